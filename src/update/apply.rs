//! Stores a test's draft and its golden digest, or says why not.

use filecheck::CheckFile;
use update_tool::PlanError;

use super::draft::{Action, Draft, Options, Stop, draft};
use super::outcome::{Outcome, Skip, Status};
use super::problem::Problem;
use super::staleness::Change;
use super::write::{self, HardLinks};
use crate::amdgpu::audit;
use crate::engine::interrupt;
use crate::review::golden;
use crate::runner::{self, Runner};
use crate::suite::{Test, display_path};

/// Brings one test up to date.
pub fn update(runner: &Runner, test: &Test, options: &Options) -> Outcome {
    let mut outcome = Outcome::new(Status::Unchanged);
    let mut text = match test.read() {
        Ok(text) => text,
        Err(error) => {
            outcome.fail(Status::Failed, error);
            return outcome;
        }
    };
    match draft(runner, test, &text, options) {
        _ if interrupt::requested() => outcome.skip(Skip::Interrupted),
        Err(Stop::Skip(reason)) => {
            // A generated test is expected to pass after an update, even one with nothing to regenerate.
            if reason == Skip::Plan(PlanError::NothingGenerated) {
                outcome.warnings = other_failures(runner, test, &text, &[], options);
            }
            outcome.skip(reason);
        }
        Err(Stop::Fail(problem)) => {
            let cause = match &problem {
                Problem::Run(failure) => failure.byte_order_mark(&text),
                _ => None,
            };
            outcome.fail(Status::Failed, problem);
            outcome.errors.extend(cause.map(Problem::Run));
        }
        Ok(Draft { text: new, warnings, objections, removed, verified }) => {
            outcome.warnings = warnings;
            if !objections.is_empty() {
                (outcome.status, outcome.errors) = (Status::Refused, objections);
            } else if let Some(change) = Change::first(&text, &new) {
                match options.action {
                    Action::Check => outcome.fail(Status::Stale, Problem::Stale(change)),
                    Action::Write | Action::Mend => store(test, &text, &new, &mut outcome),
                }
                text = new;
            }
            if outcome.status == Status::Updated {
                outcome.removed = removed;
            }
            let should_pass = outcome.status == Status::Updated
                || outcome.status == Status::Unchanged && options.action == Action::Mend;
            if let Some(verified) = verified.filter(|_| should_pass) {
                let failures = other_failures(runner, test, &text, &verified, options);
                match options.request.mode.is_careful() {
                    true => outcome.errors.extend(failures),
                    false => outcome.warnings.extend(failures),
                }
            }
        }
    }
    // Hand-written checks have a digest too.
    if !outcome.status.is_failure()
        && !matches!(outcome.skip, Some(Skip::Interrupted | Skip::NotSelected))
    {
        store_golden(test, &text, options, &mut outcome);
    }
    // Otherwise the command would do nothing, and succeed.
    if options.is_only_test
        && !outcome.wrote_golden
        && let Some(Skip::Plan(error @ (PlanError::HandWritten | PlanError::HandWrittenOnly))) =
            outcome.skip.clone()
    {
        outcome.fail(Status::Failed, error);
    }
    outcome
}

/// Runs the RUN lines of `text` but for the `verified` ones, and says how they fail.
fn other_failures(
    runner: &Runner,
    test: &Test,
    text: &[u8],
    verified: &[usize],
    options: &Options,
) -> Vec<Problem> {
    if options.request.mode.script().is_some() {
        return Vec::new();
    }
    let outcome = runner.run_without(test, &CheckFile::new(text), &options.prefixes, verified);
    let problems = outcome.filter(|it| it.code.is_failure()).map_or(Vec::new(), |it| it.problems);
    let headed = |problem: runner::Problem| {
        let heading = problem.line().map(|line| Problem::StillFails { line });
        heading.into_iter().chain([Problem::Run(problem)])
    };
    problems.into_iter().flat_map(headed).collect()
}

fn store(test: &Test, old: &[u8], new: &[u8], outcome: &mut Outcome) {
    match write::replace(&test.path, old, new) {
        Ok(links) => {
            outcome.status = Status::Updated;
            outcome.violations = audit::newly_violated(test, old, new);
            outcome.warnings.extend((links == HardLinks::Detached).then_some(Problem::HardLinks));
        }
        Err(error) => outcome.fail(Status::Failed, error),
    }
}

fn store_golden(test: &Test, text: &[u8], options: &Options, outcome: &mut Outcome) {
    let (Some(path), Err(problem)) = (golden::path(test), golden::check(test, text)) else {
        return;
    };
    match problem {
        _ if !problem.allows_writing() => outcome.fail(Status::Failed, problem),
        _ if options.action == Action::Check => outcome.fail(Status::Stale, problem),
        _ => match write::put(&path, &golden::digest(test, text)) {
            Ok(()) => outcome.wrote_golden = true,
            Err(cause) => {
                let path = display_path(&path).to_owned();
                outcome.fail(Status::Failed, Problem::DigestWrite { path, cause });
            }
        },
    }
}
