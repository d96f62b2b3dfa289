//! `atomcheck update`

mod script_flags;

use std::time::Instant;

use anyhow::Context;
use update_tool::{Mode, Request};

use self::script_flags::ScriptFlags;
use super::common::{self, Compiler, Format, Selection};
use super::progress::Progress;
use super::{Exit, terminal};
use crate::engine::{Engine, interrupt};
use crate::report::update::{Text, Updates};
use crate::review::golden;
use crate::runner::{self, LastFailures, Runner};
use crate::skipped::{Item, Skipped};
use crate::suite::{Discovery, Test};
use crate::update::{self, Action, Options, Skip, TestUpdate};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck update                             the nearest suite
  atomcheck update --failed                    what `atomcheck run` failed
  atomcheck update --check                     in CI: is anything stale?
  atomcheck update --convert old.ll            replace its hand-written checks
  atomcheck update --split-prefixes fence.ll   after two RUN lines began to differ
  atomcheck update --llvm-bin build/bin llvm/test/CodeGen/AMDGPU")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Write nothing, and fail if anything would change
    #[arg(long)]
    check: bool,

    /// Only tests that failed when they last ran
    #[arg(long)]
    failed: bool,

    /// Replace hand-written checks with generated ones
    #[arg(long)]
    convert: bool,

    /// Give RUN lines that no longer agree a prefix each
    #[arg(long)]
    split_prefixes: bool,

    /// Remove the checks that no RUN line reads
    #[arg(long)]
    prune: bool,

    /// Write what LLVM's script would, even if it fails or loses checks
    #[arg(long)]
    force: bool,

    /// What stdout holds
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every test and every finding
    #[arg(short, long)]
    verbose: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    compiler: Compiler,

    #[command(flatten)]
    script_flags: ScriptFlags,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let started = Instant::now();
    let options = args.options()?;
    let engine = args.compiler.engine()?;
    let failures = args.failed.then(|| LastFailures::load(common::state_dir()));
    let Discovery { mut tests, mut skipped } =
        args.selection.tests_or_failures(&args.compiler, &engine, failures.as_ref())?;
    let compiler = common::describe_compilers(&tests);
    match args.format {
        Format::Text => terminal::print(format_args!("{compiler}\n"))?,
        Format::Json => terminal::note(&compiler),
    }
    golden::require_own_folders(&tests)?;
    let orphans = golden::orphans(&tests, &args.selection.paths)?;
    tests.retain(|test| failures.as_ref().is_none_or(|failures| failures.contains(test)));

    let progress = if args.quiet { Progress::hidden() } else { Progress::new(tests.len()) };
    let outcomes = update_all(&args.compiler.runner(&engine)?, &tests, &options, progress);
    let is_selected = |(_, outcome): &(_, TestUpdate)| outcome.skip != Some(Skip::NotSelected);
    if !outcomes.is_empty() && !outcomes.iter().any(is_selected) && !interrupt::requested() {
        return Err(common::no_such_prefix(&tests));
    }
    if !args.check {
        for orphan in &orphans {
            std::fs::remove_file(orphan).with_context(|| {
                format!("cannot remove {}, whose test is gone", orphan.display())
            })?;
        }
    }
    tally_skips(&outcomes, &mut skipped);
    let updates = Updates {
        skipped: &skipped,
        tests: outcomes,
        orphans,
        is_check: args.check,
        compiler,
        jobs: engine.counters(),
        elapsed: started.elapsed(),
    };
    match args.format {
        Format::Text => terminal::print(Text {
            updates: &updates,
            compiler_flags: &args.compiler.flags(),
            verbose: args.verbose,
        })?,
        Format::Json => terminal::print_json(&skipped.added_to(&updates.json()))?,
    }
    let has_failed = updates.has_failures() || updates.jobs.wrongly_reusable > 0;
    Ok(Exit::failure_if(has_failed).considering(&skipped).unless_interrupted())
}

impl Args {
    fn options(&self) -> anyhow::Result<Options> {
        let request = Request {
            flags: self.script_flags.words()?,
            mode: if self.force { Mode::Forced } else { Mode::Careful },
            convert: self.convert,
            split_prefixes: self.split_prefixes,
            prune: self.prune,
            ..Request::default()
        };
        let action = match (self.check, self.failed) {
            (true, _) => Action::Check,
            (false, true) => Action::Mend,
            (false, false) => Action::Write,
        };
        // A hook checks whatever is staged, which may be one hand-written test.
        let is_only_test =
            !self.check && matches!(&self.selection.paths[..], [path] if path.is_file());
        Ok(Options { request, prefixes: self.selection.prefixes(), action, is_only_test })
    }
}

/// What `update --failed` does with `tests`, for `run --update-tests`. It gives the report.
pub(super) fn mend(tests: &[Test], compiler: &Compiler, engine: &Engine) -> anyhow::Result<String> {
    let started = Instant::now();
    let options = Options { action: Action::Mend, ..Options::default() };
    let outcomes = update_all(&compiler.runner(engine)?, tests, &options, Progress::hidden());
    let mut skipped = Skipped::default();
    tally_skips(&outcomes, &mut skipped);
    let updates = Updates {
        skipped: &skipped,
        tests: outcomes,
        orphans: Vec::new(),
        is_check: false,
        compiler: String::new(),
        jobs: engine.counters(),
        elapsed: started.elapsed(),
    };
    Ok(Text { updates: &updates, compiler_flags: &compiler.flags(), verbose: false }.to_string())
}

fn tally_skips(outcomes: &[(&Test, TestUpdate)], skipped: &mut Skipped) {
    for (test, outcome) in outcomes {
        outcome.skip.iter().for_each(|it| skipped.add(Item::Test(test.display_path().into()), it));
    }
}

/// The outcomes, in path order. After an interrupt some tests have none.
pub(super) fn update_all<'a>(
    runner: &Runner,
    tests: &'a [Test],
    options: &Options,
    progress: Progress,
) -> Vec<(&'a Test, TestUpdate)> {
    runner::map_tests(tests, |test| {
        let outcome = update::update(runner, test, options);
        progress.advance(outcome.is_failure());
        outcome
    })
}
