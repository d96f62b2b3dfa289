//! `atomcheck affected`, and what `--affected` has to say after a run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::ensure;

use super::common::{Compiler, Format, Selection};
use super::explain::{command_line, ineligible, miss};
use super::{Exit, terminal};
use crate::engine::decision::{Caching, Decision, Ineligible, Listener, Miss, Reuse};
use crate::engine::survey::Baseline;
use crate::engine::{Job, interrupt};
use crate::report::affected::Survey;
use crate::style::printable;
use crate::suite::{Discovery, display_path};
use crate::sync::lock;
use crate::words::count;
use crate::{runner, verdict};

/// How many of the changes that made commands run again are named.
const MOST_CAUSES: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "\
It starts no compiler itself, and goes by what `atomcheck run --affected` has recorded.

Examples:
  ninja -C build llc && atomcheck affected --llvm-bin build/bin llvm/test/CodeGen/AMDGPU
  atomcheck run --affected && atomcheck affected --previous")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Compare with the last recorded build that differs from this one
    #[arg(long)]
    previous: bool,

    /// The form of the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every function and every test
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    compiler: Compiler,
}

pub fn main(mut args: Args) -> anyhow::Result<Exit> {
    ensure!(args.compiler.uses_cache(), "the records are in the cache; leave out --no-cache");
    let baseline = if args.previous { Baseline::Previous } else { Baseline::Last };
    args.compiler.survey = Some(baseline);
    let unseen = Unseen::default();
    let engine = args.compiler.engine()?.with_listener(unseen.clone());
    let Discovery { tests, skipped } = args.selection.tests_with(&args.compiler, &engine)?;
    let (runner, prefixes) = (args.compiler.runner(&engine)?, args.selection.prefixes());
    runner::map_in_order(&tests, |test| drop(verdict::judge(&runner, test, &prefixes, None)));
    if interrupt::requested() {
        return Ok(Exit::Interrupted);
    }
    let unseen = std::mem::take(&mut *lock(&unseen.0));
    let survey = Survey {
        tools: engine.survey(),
        unseen,
        baseline,
        tests: tests.len(),
        verbose: args.verbose,
    };
    match args.format {
        Format::Text => terminal::print(format_args!("{survey}{skipped}"))?,
        Format::Json => terminal::print_json(&skipped.added_to(&survey.json()))?,
    }
    Ok(Exit::Success.considering(&skipped))
}

/// The tests with a command, such as a script, that may run a tool where no record sees it.
#[derive(Clone, Default)]
struct Unseen(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Listener for Unseen {
    fn served(&self, job: &Job<'_>, decision: &Decision) {
        lock(&self.0).extend(job.test.filter(|_| decision.may_vary()).map(Into::into));
    }
}

/// Says at the end why commands ran again, and what `--verify-affected` has found.
#[derive(Default)]
pub struct RebuildNotice(Mutex<Findings>);

#[derive(Default)]
struct Findings {
    /// How many commands ran again for each change.
    causes: BTreeMap<String, usize>,
    /// How many ran for each reason that no change could be attributed.
    obstacles: BTreeMap<String, usize>,
    verified: usize,
    wrong: Vec<String>,
}

impl Listener for RebuildNotice {
    fn served(&self, job: &Job<'_>, decision: &Decision) {
        let mut findings = lock(&self.0);
        match decision {
            Decision::Ran(_, Caching::Stored(why @ Miss::Affected(_))) => {
                *findings.causes.entry(miss(why)).or_default() += 1;
            }
            Decision::Ran(
                _,
                Caching::Stored(why @ (Miss::Indivisible(..) | Miss::FunctionsUnknown)),
            ) => {
                *findings.obstacles.entry(miss(why)).or_default() += 1;
            }
            Decision::NoShortcut(
                why @ (Ineligible::Script | Ineligible::NotDynamic | Ineligible::Sanitized),
            ) => *findings.obstacles.entry(ineligible(why)).or_default() += 1,
            Decision::Verified(reuse) => {
                findings.verified += 1;
                if *reuse == Reuse::Wrong {
                    let test = job.test.map(|test| format!("{}: ", display_path(test).display()));
                    findings.wrong.push(test.unwrap_or_default() + &command_line(job));
                }
            }
            _ => {}
        }
    }
}

impl Drop for RebuildNotice {
    fn drop(&mut self) {
        let Findings { causes, obstacles, verified, mut wrong } =
            std::mem::take(&mut *lock(&self.0));
        let mut causes = Vec::from_iter(causes);
        causes.sort_by_key(|(_, commands)| Reverse(*commands));
        let others = causes.split_off(MOST_CAUSES.min(causes.len()));
        for (why, commands) in obstacles.into_iter().chain(causes) {
            terminal::note(format_args!(
                "note: {} ran because {}",
                count(commands, "command"),
                printable(why)
            ));
        }
        if let commands @ 1.. = others.iter().map(|(_, commands)| commands).sum() {
            let commands = count(commands, "command");
            terminal::note(format_args!(
                "note: {commands} ran for other changes; `atomcheck affected --previous` lists them"
            ));
        }
        wrong.sort();
        for command in &wrong {
            terminal::error(format_args!(
                "--affected would have wrongly reused the output of {}",
                printable(command)
            ));
        }
        if verified > 0 {
            let outputs = count(verified, "reusable output");
            terminal::note(format_args!(
                "note: compared {outputs} with a real run: {} wrong",
                wrong.len()
            ));
        }
    }
}
