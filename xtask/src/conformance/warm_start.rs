//! Warm starts against plain ones, on the commands of real RUN lines.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use atomcheck::engine::{Engine, Program, Settings};
use rayon::prelude::*;

use super::Row;
use super::commands::{Call, Side, shuffled_calls};
use crate::tools::Tools;

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    // A few more, for those that cannot be compared.
    let calls: Vec<Call> = shuffled_calls(tools).take(sample + sample / 50).collect();
    let scratch = tempfile::tempdir()?;
    let program = |name: &OsString| Program::new(tools.llvm_bin.join(name));
    let [plain, warm] = [false, true].map(|warm_start| Side {
        engine: Engine::new(Settings { warm_start, ..Settings::default() }),
        program: &program,
        cwd: scratch.path(),
    });
    // `None` if plain starts differ among themselves.
    let compare = |call| {
        let expected = plain.run(call);
        let agrees = warm.run(call) == expected;
        (agrees || plain.always_gives(call, &expected)).then_some((call, agrees))
    };
    let threads = rayon::ThreadPoolBuilder::new().num_threads(tools.jobs).build()?;
    let mut compared: Vec<_> = threads.install(|| calls.par_iter().filter_map(compare).collect());
    compared.truncate(sample);
    let counters = warm.engine.counters();
    ensure!(counters.warm > counters.started / 2, "these tools do not start warm here");
    let differing = compared.iter().filter(|(_, agrees)| !agrees);
    Ok(vec![Row {
        name: "Warm start: a plain start's stdout, stderr and status",
        tolerated: 0,
        total: compared.len(),
        differences: differing.map(|(call, _)| format!("started warm: {call:?}")).collect(),
    }])
}
