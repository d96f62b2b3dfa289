//! The llc and opt commands of real RUN lines, for comparing two ways to run them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomcheck::engine::{Engine, Job, Output, Program, Relocation, Start, Stdin};
use atomcheck::shell::Invocation;
use atomcheck::suite::{self, Directives};

use crate::tools::{self, Tools};

/// What `%t` stands for. Commands that use it depend on others, and are left out.
const TEMPORARY: &str = "/%t";

/// An llc or opt that opens a RUN line.
#[derive(Clone, Debug)]
pub struct Call {
    pub argv: Vec<OsString>,
    stdin: Option<PathBuf>,
}

/// The checkout's calls, test by test, in an order that looks random and never changes.
pub fn shuffled_calls(tools: &Tools) -> impl Iterator<Item = Call> {
    let root = tools.tests();
    let tests = tools::shuffled_tests(&root, &["Analysis", "CodeGen", "Transforms"]);
    tests.into_iter().filter_map(move |test| calls_of(&root.join(test))).flatten()
}

/// One way to run calls.
pub struct Side<'a> {
    pub engine: Engine,
    /// The program for a tool's name.
    pub program: &'a (dyn Fn(&OsString) -> Program + Sync),
    pub cwd: &'a Path,
}

impl Side<'_> {
    pub fn run(&self, call: &Call) -> Output {
        self.run_with(call, None)
    }

    /// Whether `call` gives `output` however the heap is laid out. It does not where LLVM prints
    /// addresses, or orders its output by them.
    pub fn always_gives(&self, call: &Call, output: &Output) -> bool {
        let mut layouts = (0..16).map(|count| format!("glibc.malloc.tcache_count={count}"));
        layouts.all(|tunables| self.run_with(call, Some(tunables)) == *output)
    }

    fn run_with(&self, call: &Call, tunables: Option<String>) -> Output {
        let mut env = vec![("LLVM_DISABLE_SYMBOLIZATION".into(), "1".into())];
        env.extend(tunables.map(|tunables| ("GLIBC_TUNABLES".into(), tunables.into())));
        let output = self.engine.execute(&Job {
            program: &(self.program)(&call.argv[0]),
            argv: &call.argv,
            env: &env,
            cwd: self.cwd,
            stdin: call.stdin.as_deref().map_or(Stdin::Nothing, Stdin::File),
            merge_stderr: false,
            // Generous, because a slow test on a busy machine must not count as a difference.
            timeout: Some(Duration::from_secs(900)),
            start: Start::Any,
            roots: &[],
            relocation: Relocation::Allowed,
            test: None,
        });
        // That says how the command was watched, and not what it did.
        Output { may_vary: false, ..output }
    }
}

fn calls_of(path: &Path) -> Option<Vec<Call>> {
    let test = suite::test_at(path, path).ok()??;
    let text = test.read().ok()?;
    let run_lines =
        Directives::scan(&test, &text).ok()?.run_lines(&test.paths(TEMPORARY.as_ref())).ok()?;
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
