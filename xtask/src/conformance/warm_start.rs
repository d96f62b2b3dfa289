//! Warm starts against plain ones, on the commands of real RUN lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use atomcheck::engine::{Engine, Job, Output, Program, Settings, Start, Stdin};
use atomcheck::shell::Invocation;
use atomcheck::suite::{self, Script};
use rayon::prelude::*;

use super::Row;
use crate::tools::{self, Tools};

/// What `%t` stands for. Commands that use it depend on others, and are left out.
const TEMPORARY: &str = "/%t";

/// An llc or opt that opens a RUN line.
#[derive(Debug)]
struct Call {
    argv: Vec<OsString>,
    stdin: Option<PathBuf>,
}

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let root = tools.tests();
    let tests = tools::shuffled_tests(&root, &["Analysis", "CodeGen", "Transforms"]);
    let calls: Vec<Call> = tests
        .iter()
        .filter_map(|test| calls_of(&root.join(test)))
        .flatten()
        // A few more, for those that cannot be compared.
        .take(sample + sample / 50)
        .collect();
    let engine = |warm_start| Engine::new(Settings { warm_start, ..Settings::default() });
    let scratch = tempfile::tempdir()?;
    let sides = Sides {
        plain: engine(false),
        warm: engine(true),
        bin: &tools.llvm_bin,
        cwd: scratch.path(),
    };
    let threads = rayon::ThreadPoolBuilder::new().num_threads(tools.jobs).build()?;
    let compare = |call| Some((call, sides.agree(call)?));
    let mut compared: Vec<_> = threads.install(|| calls.par_iter().filter_map(compare).collect());
    compared.truncate(sample);
    let counters = sides.warm.counters();
    ensure!(counters.warm > counters.started / 2, "these tools do not start warm here");
    let differing = compared.iter().filter(|(_, agree)| !agree);
    Ok(vec![Row {
        name: "Warm start: a plain start's stdout, stderr and status",
        tolerated: 0,
        total: compared.len(),
        differences: differing.map(|(call, _)| format!("started warm: {call:?}")).collect(),
    }])
}

struct Sides<'a> {
    plain: Engine,
    warm: Engine,
    bin: &'a Path,
    cwd: &'a Path,
}

impl Sides<'_> {
    /// `None` if plain starts differ among themselves, as where LLVM prints or hashes addresses.
    fn agree(&self, call: &Call) -> Option<bool> {
        let expected = self.run(&self.plain, call, None);
        if self.run(&self.warm, call, None) == expected {
            return Some(true);
        }
        let mut layouts = (0..16).map(|count| format!("glibc.malloc.tcache_count={count}"));
        layouts
            .all(|tunables| self.run(&self.plain, call, Some(tunables)) == expected)
            .then_some(false)
    }

    fn run(&self, engine: &Engine, call: &Call, tunables: Option<String>) -> Output {
        let mut env = vec![("LLVM_DISABLE_SYMBOLIZATION".into(), "1".into())];
        env.extend(tunables.map(|tunables| ("GLIBC_TUNABLES".into(), tunables.into())));
        engine.execute(&Job {
            program: &Program::new(self.bin.join(&call.argv[0])),
            argv: &call.argv,
            env: &env,
            cwd: self.cwd,
            stdin: call.stdin.as_deref().map_or(Stdin::Nothing, Stdin::File),
            merge_stderr: false,
            timeout: Some(Duration::from_secs(60)),
            start: Start::Any,
        })
    }
}

fn calls_of(path: &Path) -> Option<Vec<Call>> {
    let test = suite::test_at(path, path).ok()??;
    let text = test.read().ok()?;
    let run_lines =
        Script::scan(&test, &text).ok()?.run_lines(&test.paths(TEMPORARY.as_ref())).ok()?;
    let calls = run_lines.iter().filter_map(|line| {
        let command = line.commands.commands().next()?;
        let argv = Invocation::of(command).argv;
        let stdin = command.redirected(&["<"]).map(PathBuf::from);
        let mut words = argv.iter().map(AsRef::as_ref).chain(stdin.as_deref());
        let stands_alone = !words.any(|word: &Path| word.to_string_lossy().contains(TEMPORARY));
        let is_compiler = matches!(argv.first()?.to_str()?, "llc" | "opt");
        (is_compiler && stands_alone).then_some(Call { argv, stdin })
    });
    Some(calls.collect())
}
