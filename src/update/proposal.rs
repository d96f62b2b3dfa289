//! Makes a test's new text in memory, with everything that speaks against writing it.

use std::path::PathBuf;
use std::{fs, io};

use filecheck::CheckFile;
use testfile::FeedId;
use update_tool::{Mode, Plan, PlanError, RemovedLine, Request, Warning};

use super::calls::{Calls, generate, pair};
use super::merge::{self, MergeError, Sides};
use super::outcome::Skip;
use super::problem::Problem;
use super::{side_effects, verify};
use crate::engine::interrupt::ScratchDir;
use crate::runner::{Captured, Runner};
use crate::suite::{Parsed, PrefixFilter, Test, conflict};

/// What the user asks for, the same for every test.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub request: Request,
    pub prefixes: PrefixFilter,
    pub action: Action,
    /// The command line names one file, and nothing else.
    pub is_only_test: bool,
}

/// What becomes of a new text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Write,
    /// As [`Self::Write`], for tests that are known to fail: one that does not change is run, too.
    Mend,
    /// Write nothing, and fail what would change.
    Check,
}

#[derive(Debug)]
pub struct Proposal {
    pub checks: CheckFile,
    pub warnings: Vec<Problem>,
    /// Reasons not to write it. With `--force` they are among the warnings.
    pub objections: Vec<Problem>,
    pub removed: Vec<RemovedLine>,
    /// The indices of the RUN lines that are known to pass. `None` if the test need not pass.
    pub verified: Option<Vec<usize>>,
}

/// Why there is no proposal.
#[derive(Debug)]
pub enum Stop {
    Skip(Skip),
    Fail(Problem),
}

impl<E: Into<Problem>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Fail(error.into())
    }
}

/// What the new text has to achieve.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Pass,
    /// The test is marked `XFAIL`.
    Fail,
    /// LLVM's scripts heed no conditions, and never run FileCheck.
    None,
}

/// The text that a test should have. Nothing is written.
pub fn propose(runner: &Runner, old: &Parsed, options: &Options) -> Result<Proposal, Stop> {
    let (Some(sides), Some(line)) = (merge::sides(old.text())?, conflict::first_line(old.text()))
    else {
        return propose_if_supported(runner, old, None, options);
    };
    // The tools cannot read merge markers.
    let (_folder, copy) =
        temporary_copy(old.test, &sides.ours.text).map_err(Problem::TemporaryCopy)?;
    let ours = CheckFile::new(&sides.ours.text[..]);
    match propose_if_supported(
        runner,
        &runner.parse_copy(old.test, &ours, &copy),
        Some(&sides),
        options,
    ) {
        // Whoever updates a conflicted file goes on to commit it.
        Err(Stop::Skip(reason)) => Err(MergeError::Skipped { line, reason }.into()),
        other => other,
    }
}

fn temporary_copy(test: &Test, text: &[u8]) -> io::Result<(ScratchDir, PathBuf)> {
    let folder = ScratchDir::new()?;
    let path = folder.path().join(test.path.file_name().unwrap_or_default());
    fs::write(&path, text)?;
    Ok((folder, path))
}

fn propose_if_supported(
    runner: &Runner,
    old: &Parsed,
    sides: Option<&Sides>,
    options: &Options,
) -> Result<Proposal, Stop> {
    let conditions = old.script()?.conditions()?;
    let goal = match options.request.mode {
        Mode::StandIn(_) => Goal::None,
        _ if conditions.expects_failure => Goal::Fail,
        _ => Goal::Pass,
    };
    let proposer = Proposer { runner, old, options, sides, goal };
    let Some(reason) = conditions.unsupported.filter(|_| goal != Goal::None) else {
        return proposer.propose();
    };
    // Assertions change no code, so only a RUN line that asks for debug output needs them.
    let worth_trying = conditions.lacks_only_assertions || options.request.mode == Mode::Forced;
    match worth_trying.then(|| proposer.propose()) {
        Some(Ok(proposal)) if proposal.objections.is_empty() => Ok(proposal),
        Some(Err(Stop::Skip(other))) => Err(Stop::Skip(other)),
        _ => Err(Stop::Skip(Skip::Unsupported(reason))),
    }
}

struct Proposer<'a, 't> {
    runner: &'a Runner<'a>,
    /// The file, or if it has merge conflicts, our side of them.
    old: &'a Parsed<'t>,
    options: &'a Options,
    sides: Option<&'a Sides>,
    goal: Goal,
}

impl Proposer<'_, '_> {
    fn propose(&self) -> Result<Proposal, Stop> {
        let calls = Calls::of(self.old)?;
        let request = calls.narrow(&self.options.request, &self.options.prefixes);
        let request = request.ok_or(Stop::Skip(Skip::NotSelected))?;
        let plan = self.plan(&calls, &request)?;
        let needed = plan.needed();
        let captured = self.runner.capture(self.old, &calls.ids(&needed))?;
        let mut generated = generate(&plan, &captured);
        if let Some(sides) = self.sides {
            sides.reconcile(self.old.test, &calls, &request, &captured, &mut generated)?;
        }
        let changes = self.sides.is_some() || generated.text != self.old.text();
        let checks = CheckFile::new(generated.text);
        let new = Parsed::new(self.old.test, &checks);
        // Splitting gives the calls more prefixes.
        let new_feeds = if generated.run_lines_changed { new.feeds()? } else { calls.feeds };
        let rejections =
            |reads| verify::rejections(&pair(new_feeds, reads), self.old.text(), &checks);

        let unknown = verify::unknown_targets(&pair(calls.feeds, &captured), self.old.text());
        let (mut faults, mut warnings): (Vec<_>, Vec<_>) = unknown.partition(|problem| {
            changes
                && matches!(problem, Problem::UnknownTarget { target, .. } if target.alters_code())
        });
        let must_pass = changes && self.goal == Goal::Pass && request.mode.is_careful();
        let readers = if must_pass { calls.other_readers(&needed) } else { Vec::new() };
        let more = self.runner.capture_reached(self.old, &calls.ids(&readers))?;
        match self.goal {
            Goal::Pass => {
                faults.extend(
                    [&captured, &more]
                        .into_iter()
                        .flat_map(|it| rejections(it))
                        .map(Problem::WouldFail),
                );
                if request.only.is_none() {
                    warnings.extend(verify::left_without_checks(&calls, &needed, &checks));
                }
            }
            Goal::Fail if changes => {
                warnings.extend(verify::unexpected_pass(&pair(calls.feeds, &captured), &checks))
            }
            _ => {}
        }
        if changes && self.goal != Goal::None {
            faults.extend(side_effects::objections(self.old, &new));
        }
        let is_written = |faults: &[Problem]| {
            changes
                && faults.is_empty()
                && generated.objections.is_empty()
                && self.options.action != Action::Check
        };
        let varied = if must_pass && is_written(&faults) {
            self.second_start(&captured)?
        } else {
            Vec::new()
        };
        faults.extend(rejections(&varied).into_iter().map(Problem::Unrepeatable));
        if is_written(&faults) {
            renumber(&mut generated.warnings, &new, &request, &needed, &captured);
        }

        warnings.splice(..0, generated.warnings.into_iter().map(Problem::from));
        let mut objections: Vec<Problem> =
            generated.objections.into_iter().map(Problem::from).chain(faults).collect();
        if !request.mode.is_careful() {
            warnings.append(&mut objections);
        }
        let verified = (self.goal == Goal::Pass)
            .then(|| calls.run_lines_covered_by(&[needed, readers].concat()));
        drop(new);
        Ok(Proposal { checks, warnings, objections, removed: generated.removed, verified })
    }

    /// Runs again the commands whose output may vary, in another temporary folder.
    fn second_start(&self, first: &[Captured]) -> Result<Vec<Captured>, Stop> {
        let ids: Vec<FeedId> = first.iter().filter(|it| it.may_vary).map(|it| it.id).collect();
        let Parsed { test, checks, paths, .. } = self.old;
        Ok(self
            .runner
            .capture_reached(&self.runner.parse_copy(test, checks, &paths.source), &ids)?)
    }

    fn plan<'c>(&self, calls: &'c Calls, request: &Request) -> Result<Plan<'c>, Stop> {
        let plan = calls.plan(request);
        let is_skipped =
            |error: &PlanError| error.is_skip() && *error != PlanError::NothingGenerated;
        if self.goal == Goal::Pass
            && request.mode.is_careful()
            && !plan.as_ref().is_err_and(is_skipped)
            && let Some((line, complaint)) = self.old.filecheck_calls()?.misused.clone()
        {
            return Err(Problem::BadFileCheckArguments { line, complaint }.into());
        }
        plan.map_err(|error| match error {
            // A folder may hold tests that only compile, or that run other tools.
            PlanError::NoUsableRunLine if !self.options.is_only_test => {
                Stop::Skip(Skip::NoCompilerOutput)
            }
            PlanError::OtherLanguage if !self.options.is_only_test => Stop::Skip(Skip::Plan(error)),
            _ if error.is_skip() => Stop::Skip(Skip::Plan(error)),
            _ => error.into(),
        })
    }
}

/// Warnings are read after the file is written, so they should name the lines of the `new` text.
fn renumber(
    warnings: &mut Vec<Warning>,
    new: &Parsed,
    request: &Request,
    needed: &[usize],
    captured: &[Captured],
) {
    let is_of_old_text = |warning: &Warning| matches!(warning, Warning::DroppedCheckNot { .. });
    if !warnings.iter().all(is_of_old_text)
        && let Ok(calls) = Calls::of(new)
        && let Some(plan) = calls.plan(request).ok().filter(|plan| plan.needed() == needed)
    {
        warnings.retain(is_of_old_text);
        warnings.extend(generate(&plan, captured).warnings);
    }
}
