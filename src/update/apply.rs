//! Stores a test's proposal and its golden digest, or says why not.

use update_tool::PlanError;

use super::outcome::{Skip, Status, TestUpdate};
use super::problem::Problem;
use super::proposal::{Action, Options, Proposal, Stop, propose};
use super::staleness::Change;
use super::write::{self, HardLinks};
use crate::amdgpu::audit;
use crate::engine::interrupt;
use crate::review::golden;
use crate::runner::{self, Runner};
use crate::suite::{Parsed, PrefixFilter, Test, display_path};

/// Brings one test up to date.
pub fn update(runner: &Runner, test: &Test, options: &Options) -> TestUpdate {
    let mut outcome = TestUpdate::new(Status::Unchanged);
    let checks = match test.read_checks() {
        Ok(checks) => checks,
        Err(error) => {
            outcome.fail(Status::Failed, error);
            return outcome;
        }
    };
    let old = &runner.parse(test, &checks);
    match propose(runner, old, options) {
        _ if interrupt::requested() => outcome.skip(Skip::Interrupted),
        Err(Stop::Skip(Skip::NotSelected)) => outcome.skip(Skip::NotSelected),
        // Some tests of diagnostics have a header, and no call of FileCheck.
        Err(Stop::Skip(Skip::Plan(PlanError::NothingGenerated)))
            if !old.source().run_words().any(|word| word.ends_with(b"FileCheck")) =>
        {
            if options.action == Action::Mend {
                outcome.errors = other_failures(runner, old, &[], options);
            }
            store_golden(old, options, &mut outcome);
        }
        Err(Stop::Skip(reason)) => {
            // A generated test is expected to pass after an update, even one with nothing to regenerate.
            if reason == Skip::Plan(PlanError::NothingGenerated) {
                outcome.warnings = other_failures(runner, old, &[], options);
            }
            outcome.skip(reason);
            // Hand-written checks have a digest too.
            store_golden(old, options, &mut outcome);
        }
        Err(Stop::Fail(problem)) => {
            let cause = match &problem {
                Problem::Run(failure) => failure.byte_order_mark(old.text()),
                _ => None,
            };
            outcome.fail(Status::Failed, problem);
            outcome.errors.extend(cause.map(Problem::Run));
        }
        Ok(proposal) => accept(runner, old, proposal, options, &mut outcome),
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

fn accept(
    runner: &Runner,
    old: &Parsed,
    proposal: Proposal,
    options: &Options,
    outcome: &mut TestUpdate,
) {
    let Proposal { checks, warnings, objections, removed, verified } = proposal;
    outcome.warnings = warnings;
    if !objections.is_empty() {
        (outcome.status, outcome.errors) = (Status::Refused, objections);
        return;
    }
    let new = &runner.parse(old.test, &checks);
    if new.text() != old.text() {
        if options.action == Action::Check {
            outcome.status = Status::Stale;
            return outcome.errors.extend(Change::first(old, new.text()).map(Problem::Stale));
        }
        match write::replace(&old.test.path, old.text(), new.text()) {
            Ok(HardLinks::Detached) => outcome.warnings.push(Problem::HardLinks),
            Ok(HardLinks::None) => {}
            Err(error) => return outcome.fail(Status::Failed, error),
        }
        (outcome.status, outcome.removed) = (Status::Updated, removed);
        outcome.violations = audit::newly_violated(old, new);
    }
    let should_pass = outcome.status == Status::Updated || options.action == Action::Mend;
    if let Some(verified) = verified.filter(|_| should_pass) {
        let failures = other_failures(runner, new, &verified, options);
        match options.request.mode.is_careful() {
            true => outcome.errors.extend(failures),
            false => outcome.warnings.extend(failures),
        }
    }
    match outcome.status {
        Status::Updated => store_golden(new, options, outcome),
        _ => store_golden(old, options, outcome),
    }
}

/// Runs a test's RUN lines but for the `verified` ones, and says how they fail.
fn other_failures(
    runner: &Runner,
    parsed: &Parsed,
    verified: &[usize],
    options: &Options,
) -> Vec<Problem> {
    match options.request.mode.script() {
        Some(_) => Vec::new(),
        None => failures(runner, parsed, &options.prefixes, verified),
    }
}

pub(super) fn failures(
    runner: &Runner,
    parsed: &Parsed,
    prefixes: &PrefixFilter,
    verified: &[usize],
) -> Vec<Problem> {
    let outcome = runner.run(parsed, prefixes, verified);
    let problems = outcome.filter(|it| it.code.is_failure()).map_or(Vec::new(), |it| it.problems);
    let headed = |problem: runner::Problem| {
        let heading = problem.line().map(|line| Problem::StillFails { line });
        heading.into_iter().chain([Problem::Run(problem)])
    };
    problems.into_iter().flat_map(headed).collect()
}

fn store_golden(parsed: &Parsed, options: &Options, outcome: &mut TestUpdate) {
    let (Some(path), Err(problem)) = (golden::path(parsed.test), golden::check(parsed)) else {
        return;
    };
    match problem {
        _ if !problem.allows_writing() => outcome.fail(Status::Failed, problem),
        _ if options.action == Action::Check => outcome.fail(Status::Stale, problem),
        _ => match write::put(&path, &golden::digest(parsed)) {
            Ok(()) => outcome.wrote_golden = true,
            Err(cause) => {
                let path = display_path(&path).to_owned();
                outcome.fail(Status::Failed, Problem::DigestWrite { path, cause });
            }
        },
    }
}
