//! `atomcheck run`

mod filter;
mod output;
mod report_file;

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::common::{self, Compiler, Selection};
use super::progress::Progress;
use super::{Exit, terminal};
use crate::engine::interrupt;
use crate::report::{NotRun, Results};
use crate::review::golden;
use crate::runner::{self, Code, LastFailures, Runner};
use crate::suite::{self, Discovery, Omission, Test};
use crate::sync::lock;
use crate::verdict::{self, Problem, Verdict};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck run                                  the nearest suite
  atomcheck run suites --prefix 'GFX942-*'       two of its RUN lines
  atomcheck run --llvm-bin build/bin llvm/test/CodeGen/AMDGPU
  atomcheck run --shard 2/4 --junit report.xml   one job of a CI matrix")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Start no more tests once this many have failed
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,

    #[command(flatten)]
    filter: filter::Filter,

    #[command(flatten)]
    compiler: Compiler,

    #[command(flatten)]
    output: output::Output,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let started = Instant::now();
    let engine = args.compiler.engine()?;
    let mut last_failures = LastFailures::load(common::state_dir());
    let failures = args.filter.failed.then_some(&last_failures);
    let Discovery { tests, mut skipped } =
        args.selection.tests_or_failures(&args.compiler, &engine, failures)?;
    // Other commands have nothing to do with such tests, but a green run would vouch for them.
    skipped.escalate(Omission::OTHER_FORMAT);
    let compiler = common::describe_compilers(&tests);
    let orphans = golden::orphans(&tests, &args.selection.paths)?;
    let tests = args.filter.apply(tests, &last_failures, &mut skipped)?;
    args.output.begin(&compiler, &tests)?;

    let runner = args.compiler.runner(&engine)?;
    let mut results = run_all(&args, &tests, &runner);
    for path in runner.replaced_filechecks() {
        terminal::note(format_args!(
            "atomcheck's FileCheck stood in for {}; --external-filecheck runs that one",
            path.display()
        ));
    }
    (results.compiler, results.jobs, results.elapsed) =
        (compiler, engine.counters(), started.elapsed());
    results.skipped.merge(skipped);
    let is_whole = args.selection.prefixes().is_everything();
    if !is_whole && results.tests().next().is_none() && !tests.is_empty() && !interrupt::requested()
    {
        return Err(common::no_such_prefix(&tests));
    }

    // Passing under some prefixes says nothing about the others.
    for result in results.tests().filter(|result| result.code != Code::Skipped) {
        if is_whole || result.code.is_failure() {
            last_failures.record(&result.test.path, result.code.is_failure());
        }
    }
    if let Err(error) = last_failures.save() {
        terminal::warn(format_args!("cannot record the failures for --failed: {error}"));
    }
    args.output.finish(&results, &args.compiler.flags())?;
    for orphan in &orphans {
        let path = suite::display_path(orphan).display();
        terminal::error(format_args!(
            "the golden digest {path} is orphaned: its test is gone; `atomcheck update` deletes it"
        ));
    }
    let has_failed = results.failures().next().is_some() || !orphans.is_empty();
    Ok(Exit::failure_if(has_failed).considering(&results.skipped).unless_interrupted())
}

fn run_all<'a>(args: &Args, tests: &'a [Test], runner: &Runner) -> Results<'a> {
    let prefixes = args.selection.prefixes();
    let progress = Progress::new(tests.len(), !args.output.quiet);
    let results = Mutex::new(Results::default());
    let has_enough_failures = AtomicBool::new(false);
    // Each outcome is added at once, which drops the failures that repeat a known one.
    runner::map_tests(tests, |test| {
        let started = Instant::now();
        let outcome = match has_enough_failures.load(Ordering::Relaxed) {
            true => Some(Verdict::not_run(Code::Skipped, Problem::MaxFailures)),
            false => verdict::judge(runner, test, &prefixes),
        };
        let failures =
            progress.advance(outcome.as_ref().is_some_and(|outcome| outcome.code.is_failure()));
        if args.max_failures.is_some_and(|limit| failures >= limit.get()) {
            has_enough_failures.store(true, Ordering::Relaxed);
        }
        let elapsed = started.elapsed();
        match outcome {
            Some(outcome) => lock(&results).add(test, outcome, elapsed),
            None => lock(&results).leave_out(test, &NotRun::NoSelectedPrefix),
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    if interrupt::requested() {
        results.skip_the_rest(tests);
    }
    results
}
