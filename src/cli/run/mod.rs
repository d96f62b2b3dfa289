//! `atomcheck run`, which also stands in for lit.

mod filter;
mod launcher;
pub mod lit;
mod output;
mod overrides;
mod report_file;

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::ensure;

use self::filter::Chosen;
use super::common::{self, Compiler, Selection};
use super::{Exit, terminal};
use crate::engine::{Engine, interrupt};
use crate::report::{NotRun, Results};
use crate::review::golden;
use crate::runner::{self, Code, LastFailures, Runner, Work};
use crate::suite::{self, Discovery, Omission, Test, UnitTests};
use crate::sync::lock;
use crate::verdict::{self, Problem, Verdict};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck run                                  the nearest suite
  atomcheck run suites --prefix 'GFX942-*'       two of its RUN lines
  atomcheck run --llvm-bin build/bin llvm/test/CodeGen/AMDGPU
  atomcheck run --shard 2/4 --junit report.xml   one job of a CI matrix

The words of LIT_OPTS count as further arguments.")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Start no more tests once this many have failed
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,

    /// Start no more tests after this long
    #[arg(long, value_name = "SECONDS")]
    max_time: Option<NonZeroU64>,

    /// Exit with 0 even if tests fail
    #[arg(long)]
    ignore_fail: bool,

    /// Afterwards, regenerate the checks of the tests that failed
    #[arg(long)]
    update_tests: bool,

    /// List the tests, and run none
    #[arg(long)]
    show_tests: bool,

    /// Give each GoogleTest program one process
    #[arg(long, hide = true, overrides_with = "gtest_sharding")]
    no_gtest_sharding: bool,

    /// These ask for what is done anyway.
    #[arg(long, hide = true, short = 'i', aliases = ["incremental", "skip-test-time-recording"])]
    gtest_sharding: bool,

    #[command(flatten)]
    filter: filter::Filter,

    #[command(flatten)]
    overrides: overrides::Overrides,

    #[command(flatten)]
    compiler: Compiler,

    #[command(flatten)]
    output: output::Output,
}

/// Under which name the command was called.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Voice {
    #[default]
    Atomcheck,
    Lit,
}

pub fn main(mut args: Args, voice: Voice) -> anyhow::Result<Exit> {
    let started = Instant::now();
    (args.compiler.unit_tests, args.output.voice) = (UnitTests::Listed, voice);
    let engine = args.compiler.engine()?;
    let mut last_failures = LastFailures::load(common::state_dir());
    let failures = args.filter.failed.then_some(&last_failures);
    let Discovery { mut tests, mut skipped } =
        args.selection.tests_or_failures(&args.compiler, &engine, failures)?;
    ensure!(voice != Voice::Lit || !tests.is_empty(), "there are no tests to run\n{skipped}");
    // Other commands have nothing to do with such tests, but a green run would vouch for them.
    skipped.escalate(Omission::OTHER_FORMAT);
    if args.show_tests {
        output::list(&tests, &skipped)?;
        return Ok(Exit::Success.considering(&skipped));
    }
    let compiler = common::describe_compilers(&tests);
    let orphans = golden::orphans(&tests, &args.selection.paths)?;
    tests.iter_mut().for_each(|test| test.overrides = args.overrides.of(test));
    let Chosen { tests, excluded } =
        args.filter.apply(tests, &last_failures, voice, &mut skipped)?;
    args.output.begin(&compiler, &tests, &excluded)?;

    let runner = args.runner(&engine, voice)?;
    let mut results = run_all(&args, &tests, &runner);
    for path in runner.replaced_filechecks() {
        args.output.remark(format_args!(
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
            last_failures.record(result.test, result.code);
        }
    }
    if let Err(error) = last_failures.save() {
        terminal::warn(format_args!("cannot record the failures for --failed: {error}"));
    }
    let failed = Vec::from_iter(results.failures().map(|result| result.test));
    args.output.finish(&mut results, &excluded, &args.compiler.flags())?;
    for orphan in &orphans {
        let path = suite::display_path(orphan).display();
        terminal::error(format_args!(
            "the golden digest {path} is orphaned: its test is gone; `atomcheck update` deletes it"
        ));
    }
    let has_failed = !failed.is_empty() || !orphans.is_empty();
    if args.update_tests && has_failed && !interrupt::requested() {
        let files = Vec::from_iter(failed.into_iter().filter(|it| it.case.is_none()).cloned());
        terminal::note(super::update::mend(&files, &args.compiler, &engine)?.trim_end());
    }
    if has_failed && args.ignore_fail {
        terminal::note("Tests failed, but --ignore-fail makes the exit status 0.");
    }
    let exit =
        Exit::failure_if((has_failed && !args.ignore_fail) || results.jobs.wrongly_reusable > 0);
    Ok(exit.considering(&results.skipped).unless_interrupted())
}

impl Args {
    fn runner<'a>(&self, engine: &'a Engine, voice: Voice) -> anyhow::Result<Runner<'a>> {
        let mut settings = self.compiler.runner_settings();
        settings.recording = self.output.recording();
        // lit's `--timeout` is for a whole test, and it has no other.
        if voice == Voice::Lit {
            settings.time_limit_seconds = settings.timeout_seconds.replace(0);
        }
        common::runner_with(engine, settings)
    }

    /// Why no further test is to start.
    fn reason_to_stop(&self, failures: usize, elapsed: Duration) -> Option<Problem> {
        if self.max_failures.is_some_and(|limit| failures >= limit.get()) {
            return Some(Problem::MaxFailures);
        }
        self.max_time.filter(|limit| elapsed.as_secs() >= limit.get()).map(|_| Problem::MaxTime)
    }
}

fn run_all<'a>(args: &Args, tests: &'a [Test], runner: &Runner) -> Results<'a> {
    let prefixes = args.selection.prefixes();
    let state_dir = args.compiler.cached_state_dir();
    let progress = args.output.progress(tests.len());
    let results = Mutex::new(Results::default());
    let (run_started, done, failures) = (Instant::now(), AtomicUsize::new(0), AtomicUsize::new(0));
    // Each verdict is added at once, which drops the failures that repeat a known one.
    let finish = |test: &'a Test, verdict: Option<Verdict>, elapsed| {
        let has_failed = verdict.as_ref().is_some_and(|verdict| verdict.code.is_failure());
        failures.fetch_max(progress.advance(has_failed), Ordering::Relaxed);
        let mut results = lock(&results);
        let number = done.fetch_add(1, Ordering::Relaxed) + 1;
        match verdict {
            Some(verdict) => {
                let result = results.add(test, verdict, elapsed);
                args.output.announce(result, (number, tests.len()), &progress);
            }
            None => results.leave_out(test, &NotRun::NoSelectedPrefix),
        }
    };
    let shares = if args.no_gtest_sharding { 1 } else { rayon::current_num_threads() };
    runner::map_in_order(&Work::divide(tests, shares), |work| {
        let (started, failures) = (Instant::now(), failures.load(Ordering::Relaxed));
        let stop = || args.reason_to_stop(failures, started - run_started);
        match work {
            Work::Test(test) if stop().is_none() => {
                finish(
                    test,
                    verdict::judge(runner, test, &prefixes, state_dir.as_deref()),
                    started.elapsed(),
                );
            }
            Work::Cases(cases) if stop().is_none() && prefixes.is_everything() => {
                for (test, outcome, elapsed) in runner.run_cases(cases) {
                    finish(test, Some(Verdict::of(outcome)), elapsed);
                }
            }
            _ => {
                let skipped = || stop().map(|reason| Verdict::not_run(Code::Skipped, reason));
                work.tests().iter().for_each(|test| finish(test, skipped(), Duration::ZERO));
            }
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    if interrupt::requested() {
        results.skip_the_rest(tests);
    }
    results
}
