//! Stores a test's draft and its golden digest, or says why not.

use filecheck::CheckFile;

use super::draft::{Draft, Options, Stop, draft};
use super::outcome::{Outcome, Skip, Status, remark};
use super::staleness::first_change;
use super::write::{self, HardLinks};
use crate::amdgpu::audit;
use crate::engine::interrupt;
use crate::review::golden;
use crate::runner::{Problem, Runner};
use crate::suite::{Test, display_path};

/// Brings one test up to date.
pub fn update(runner: &Runner, test: &Test, options: &Options) -> Outcome {
    let mut outcome = Outcome::new(Status::Unchanged);
    let mut text = match test.read() {
        Ok(text) => text,
        Err(error) => {
            outcome.fail(Status::Failed, remark(None, error));
            return outcome;
        }
    };
    match draft(runner, test, &text, options) {
        _ if interrupt::requested() => outcome.skip(Skip::Interrupted),
        Err(Stop::Skip(reason)) => {
            if reason == Skip::NothingGenerated && options.request.script.is_none() {
                outcome.warnings.extend(unmendable_failure(runner, test, &text, options));
            }
            outcome.skip(reason);
        }
        Err(Stop::Fail(problem)) => {
            outcome.fail(Status::Failed, problem);
            Problem::explain_byte_order_mark(&mut outcome.errors, &text);
        }
        Ok(Draft { text: new, warnings, objections }) => {
            outcome.warnings = warnings;
            if !objections.is_empty() {
                (outcome.status, outcome.errors) = (Status::Refused, objections);
            } else if new != text {
                store(test, &text, &new, options, &mut outcome);
                text = new;
            }
        }
    }
    // Hand-written checks have a digest too.
    if !outcome.status.is_failure()
        && !matches!(outcome.skip, Some(Skip::Interrupted | Skip::NotSelected))
    {
        store_golden(test, &text, options, &mut outcome);
    }
    outcome
}

/// A generated test is expected to pass after an update, even one with nothing to regenerate.
fn unmendable_failure(
    runner: &Runner,
    test: &Test,
    text: &[u8],
    options: &Options,
) -> Option<Problem> {
    let outcome = runner.run(test, &CheckFile::new(text), &options.prefixes, false)?;
    let line = outcome.problems.first().and_then(Problem::line);
    let message = "the test fails on checks that `update` does not write; see `atomcheck run`";
    outcome.code.is_failure().then(|| remark(line, message))
}

fn store(test: &Test, old: &[u8], new: &[u8], options: &Options, outcome: &mut Outcome) {
    if options.check {
        outcome.status = Status::Stale;
        outcome.errors.extend(first_change(old, new));
        return;
    }
    match write::replace(&test.path, old, new) {
        Ok(links) => {
            outcome.status = Status::Updated;
            outcome.violations =
                audit::newly_violated(test, old, new).into_iter().map(Problem::from).collect();
            if links == HardLinks::Detached {
                outcome
                    .warnings
                    .push(remark(None, "the other hard links to this file keep the old text"));
            }
        }
        Err(error) => outcome.fail(Status::Failed, remark(None, error)),
    }
}

fn store_golden(test: &Test, text: &[u8], options: &Options, outcome: &mut Outcome) {
    let (Some(path), Err(problem)) = (golden::path(test), golden::check(test, text)) else {
        return;
    };
    match problem {
        golden::Problem::Newer { .. } | golden::Problem::Read(_) => {
            outcome.fail(Status::Failed, remark(None, problem))
        }
        _ if options.check => outcome.fail(Status::Stale, remark(None, problem)),
        _ => match write::put(&path, &golden::digest(test, text)) {
            Ok(()) => outcome.wrote_golden = true,
            Err(error) => {
                let message = format!(
                    "cannot write the golden digest {}: {error}",
                    display_path(&path).display()
                );
                outcome.fail(Status::Failed, remark(None, message));
            }
        },
    }
}
