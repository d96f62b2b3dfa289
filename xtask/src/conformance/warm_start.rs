//! Warm starts against plain ones, on the commands of real RUN lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use atomcheck::engine::{Engine, Job, Program, Settings, Status, Stdin};
use atomcheck::shell::Invocation;
use atomcheck::suite::{self, Script};
use rayon::prelude::*;

use super::Row;
use crate::tools::{self, Tools};

/// What `%t` stands for. Commands that use it depend on others, and are left out.
const TEMPORARY: &str = "/%t";

/// An llc or opt that opens a RUN line.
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
        .take(sample)
        .collect();
    let [plain, warm] = [false, true].map(|warm_start| {
        Engine::new(Settings {
            warm_start,
            ..Settings::default()
        })
    });
    let scratch = tempfile::tempdir()?;
    let differs = |call: &&Call| {
        let job = Job {
            program: &Program::new(tools.llvm_bin.join(&call.argv[0])),
            argv: &call.argv,
            env: &[("LLVM_DISABLE_SYMBOLIZATION".into(), "1".into())],
            cwd: scratch.path(),
            stdin: call.stdin.as_deref().map_or(Stdin::Nothing, Stdin::File),
            merge_stderr: false,
            timeout: Some(Duration::from_secs(60)),
        };
        let (expected, actual) = (plain.execute(&job), warm.execute(&job));
        // A crash prints addresses, which differ between any two runs.
        let prints_alike = (&expected.stdout, &expected.stderr) == (&actual.stdout, &actual.stderr);
        expected.status != actual.status
            || !(prints_alike || matches!(expected.status, Status::Signalled(_)))
    };
    let describe = |call: &Call| {
        format!(
            "{:?} < {:?}: warm and plain starts differ",
            call.argv, call.stdin
        )
    };
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(tools.jobs)
        .build()?;
    let differences = threads.install(|| calls.par_iter().filter(differs).map(describe).collect());
    ensure!(
        warm.counters().warm > warm.counters().started / 2,
        "these tools do not start warm here"
    );
    let name = "Warm start: a plain start's stdout, stderr and status";
    Ok(vec![Row {
        name,
        total: calls.len(),
        differences,
    }])
}

fn calls_of(path: &Path) -> Option<Vec<Call>> {
    let test = suite::test_at(path, path).ok()??;
    let text = test.read().ok()?;
    let run_lines = Script::scan(&test, &text)
        .ok()?
        .run_lines(&test.paths(TEMPORARY.as_ref()))
        .ok()?;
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
