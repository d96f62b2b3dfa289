//! The verdict of `atomcheck run` on one test: lit's, and then what its suite asks for besides.

use std::sync::Mutex;

use filecheck::CheckFile;

use crate::amdgpu::audit;
use crate::review::golden;
use crate::runner::{Code, Outcome, Problem, Runner};
use crate::skipped::Skipped;
use crate::suite::{Config, PrefixFilter, ScriptProblem, Test, conflict};
use crate::sync::lock;
use crate::update;

/// What the audit cannot judge is added to `skipped`.
///
/// `None` if `prefixes` selects none of the test's RUN lines.
pub fn judge(
    runner: &Runner,
    test: &Test,
    prefixes: &PrefixFilter,
    skipped: &Mutex<Skipped>,
) -> Option<Outcome> {
    let checks = match test.read() {
        Ok(text) => CheckFile::new(text),
        Err(error) => return Some(Outcome::not_run(Code::Unresolved, None, error)),
    };
    let is_generated = update_tool::is_generated(checks.text());
    let is_exact = is_generated && test.suite.config.as_ref().is_some_and(Config::is_exact);
    let mut outcome = runner.run(test, &checks, prefixes, is_generated)?;
    let captured = std::mem::take(&mut outcome.captured);
    let pending = || update::pending_change(runner, test, checks.text(), prefixes, captured);
    let is_mismatch = |problem: &Problem| matches!(problem, Problem::Mismatch { .. });
    match outcome.code {
        Code::Fail if outcome.problems.iter().all(is_mismatch) => {
            let regenerated = pending().map_or(Vec::new(), |(_, run_lines)| run_lines);
            let mut failing = outcome.problems.iter().filter_map(Problem::line);
            outcome.is_updatable = failing.any(|line| regenerated.contains(&line));
        }
        Code::Pass | Code::FlakyPass if is_exact => {
            if let Some((change, _)) = pending() {
                (outcome.code, outcome.is_updatable) = (Code::Fail, true);
                outcome.problems.push(change.into());
            }
        }
        _ => {}
    }
    if outcome.code == Code::Fail
        && let Some(line) = conflict::first_line(checks.text())
    {
        let message = ScriptProblem::MergeConflict.to_string();
        outcome.problems.insert(0, Problem::Other { line: Some(line), message });
    }
    let cause = outcome.problems.iter().find_map(|it| it.byte_order_mark(checks.text()));
    outcome.problems.extend(cause);
    if matches!(outcome.code, Code::Pass | Code::FlakyPass | Code::XFail)
        && let Err(problem) = golden::check(test, checks.text())
    {
        outcome.code = Code::Fail;
        outcome.problems.push(Problem::Other { line: None, message: problem.to_string() });
    }
    if matches!(outcome.code, Code::Pass | Code::FlakyPass | Code::Fail) {
        // Checks that the compiler does not even satisfy are about to change, so a line will do.
        let is_brief =
            outcome.problems.iter().any(|problem| matches!(problem, Problem::Mismatch { .. }));
        let audit = audit::gate(test, checks.text(), prefixes);
        if let Some(problem) = audit.misunderstood_test() {
            outcome.code = Code::Fail;
            outcome.problems.push(problem);
        }
        audit.tally_unjudged(&mut lock(skipped));
        for violation in audit.violations {
            outcome.code = Code::Fail;
            outcome.problems.push(match is_brief {
                true => {
                    Problem::Other { line: Some(violation.line), message: violation.to_string() }
                }
                false => violation.into(),
            });
        }
    }
    Some(outcome)
}
