//! The results of `atomcheck update`, as text and as JSON.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use update_tool::{Cause, RemovedLine};

use super::finding::Finding;
use super::text::write_finding;
use crate::engine::Counters;
use crate::skipped::Skipped;
use crate::style::{BAD, FAINT, GOOD, HEADING, Style, WARNING};
use crate::suite::{Test, display_path};
use crate::update::{Problem, Skip, Status, TestUpdate};
use crate::words::{count, grouped, list};

/// How many findings of each kind are shown for one test without `--verbose`.
const FINDINGS_SHOWN: usize = 5;

pub struct Updates<'a> {
    /// In path order.
    pub tests: Vec<(&'a Test, TestUpdate)>,
    pub skipped: &'a Skipped,
    /// Golden digests whose test is gone.
    pub orphans: Vec<PathBuf>,
    /// Nothing was written.
    pub is_check: bool,
    pub compiler: String,
    pub jobs: Counters,
    pub elapsed: Duration,
}

impl Updates<'_> {
    pub fn has_failures(&self) -> bool {
        self.tests.iter().any(|(_, outcome)| outcome.is_failure())
            || (self.is_check && !self.orphans.is_empty())
    }

    fn total(&self, of: impl Fn(&TestUpdate) -> usize) -> usize {
        self.tests.iter().map(|(_, outcome)| of(outcome)).sum()
    }

    fn with_status(&self, status: Status) -> usize {
        self.total(|outcome| usize::from(outcome.status == status))
    }

    pub fn json(&self) -> Value {
        let describe = |findings: Vec<Finding>| -> Vec<Value> {
            let describe = |it: Finding| {
                json!({
                    "kind": it.kind,
                    "line": it.line,
                    "message": it.message,
                    "command": it.command,
                    "details": it.details,
                })
            };
            findings.into_iter().map(describe).collect()
        };
        let test = |(test, outcome): &(&Test, TestUpdate)| {
            json!({
                "file": test.display_path().to_string_lossy(),
                "status": outcome.status,
                "reason": outcome.skip.as_ref().map(Skip::to_string),
                "errors": describe(findings(&outcome.errors)),
                "warnings": describe(findings(&outcome.warnings)),
                "violations": describe(violations(outcome)),
                "removed": Value::from_iter(outcome.removed.iter().map(|it| json!({ "line": it.line, "text": it.text }))),
                "wrote_golden": outcome.wrote_golden,
            })
        };
        let orphans = self.orphans.iter().map(|path| display_path(path).to_string_lossy());
        let summary = Status::ALL.map(|status| (status.to_string(), self.with_status(status)));
        json!({
            "compiler": self.compiler,
            "tests": Value::from_iter(self.tests.iter().map(test)),
            "orphans": Value::from_iter(orphans),
            "summary": Value::from_iter(summary),
        })
    }
}

fn findings(problems: &[Problem]) -> Vec<Finding> {
    problems.iter().flat_map(Finding::of_update).collect()
}

fn violations(outcome: &TestUpdate) -> Vec<Finding> {
    outcome.violations.iter().map(Finding::of_violation).collect()
}

/// "3 hand-written lines and 40 checks that no RUN line reads", or `None` for no line.
fn describe_removed<'r>(lines: impl Iterator<Item = &'r RemovedLine>) -> Option<String> {
    let (replaced, pruned): (Vec<_>, Vec<_>) = lines.partition(|it| it.cause == Cause::Replaced);
    let parts = [
        (!replaced.is_empty()).then(|| count(replaced.len(), "hand-written check")),
        (!pruned.is_empty()).then(|| count(pruned.len(), "check") + " that no RUN line reads"),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("removed {}", parts.join(" and ")))
}

/// The problems of one test without colour.
pub fn plain(test: &Test, problems: &[Problem]) -> String {
    super::text::plain(test, &findings(problems))
}

/// The report for a person: what there is to say about each test, the tests that changed or did not
/// go well, and a summary.
pub struct Text<'a> {
    pub updates: &'a Updates<'a>,
    /// The flags that a suggested command needs in order to use the same compiler.
    pub compiler_flags: &'a str,
    pub verbose: bool,
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (test, outcome) in &self.updates.tests {
            self.write_findings(f, test, findings(&outcome.errors), "error")?;
            self.write_findings(f, test, violations(outcome), "new violation")?;
            self.write_findings(f, test, findings(&outcome.warnings), "warning")?;
        }
        self.write_tests(f)?;
        self.updates.skipped.fmt(f)?;
        self.write_summary(f)?;
        self.write_advice(f)
    }
}

impl Text<'_> {
    fn write_findings(
        &self,
        f: &mut fmt::Formatter,
        test: &Test,
        findings: Vec<Finding>,
        kind: &str,
    ) -> fmt::Result {
        let limit = if self.verbose { usize::MAX } else { FINDINGS_SHOWN };
        let mut findings = findings.into_iter();
        for finding in findings.by_ref().take(limit) {
            write_finding(
                f,
                test,
                &Finding { message: format!("{kind}: {}", finding.message), ..finding },
            )?;
        }
        match findings.count() {
            0 => Ok(()),
            more => writeln!(
                f,
                "  ... and {}; --verbose shows them",
                count(more, &format!("more {kind}"))
            ),
        }
    }

    fn write_tests(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (test, TestUpdate { status, skip, removed, .. }) in &self.updates.tests {
            if self.verbose || !matches!(status, Status::Unchanged | Status::Skipped) {
                let (style, label) = (style_of(*status), status.to_string().to_uppercase());
                let reasons =
                    skip.iter().map(Skip::to_string).chain(describe_removed(removed.iter()));
                let reason = reasons.map(|reason| format!(" ({reason})")).collect::<String>();
                writeln!(f, "{style}{label}{style:#}: {}{reason}", test.display_path().display())?;
            }
        }
        let (style, label) =
            if self.updates.is_check { (BAD, "ORPHANED") } else { (GOOD, "REMOVED") };
        for orphan in &self.updates.orphans {
            writeln!(
                f,
                "{style}{label}{style:#}: {} (its test is gone)",
                display_path(orphan).display()
            )?;
        }
        Ok(())
    }

    fn write_summary(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Updates { tests, jobs, elapsed, .. } = self.updates;
        let tally = Status::ALL.map(|status| (status, self.updates.with_status(status)));
        let tally = tally.into_iter().filter(|&(status, number)| {
            number > 0 || (tests.is_empty() && status == Status::Updated)
        });
        let describe =
            |(status, number)| format!("{0}{1} {status}{0:#}", style_of(status), grouped(number));
        writeln!(
            f,
            "{}: {} in {:.2} s {FAINT}({} started, {} cached{}){FAINT:#}",
            count(tests.len(), "test"),
            list(tally.map(describe), usize::MAX),
            elapsed.as_secs_f64(),
            count(jobs.started as usize, "command"),
            grouped(jobs.cached as usize),
            super::affected::unaffected(jobs),
        )?;
        if let Some(removed) = describe_removed(tests.iter().flat_map(|(_, it)| &it.removed)) {
            writeln!(f, "  {removed}")?;
        }
        let still_fails = |it: &TestUpdate| usize::from(it.is_failure() && !it.status.is_failure());
        if let failing @ 1.. = self.updates.total(still_fails) {
            writeln!(f, "  {BAD}still failing:{BAD:#} {}", count(failing, "test"))?;
        }
        match self.updates.total(|outcome| usize::from(outcome.wrote_golden)) {
            0 => Ok(()),
            digests => writeln!(f, "  wrote {}", count(digests, "golden digest")),
        }
    }

    fn write_advice(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let violations = self.updates.total(|outcome| outcome.violations.len());
        if violations > 0 {
            let violations = count(violations, "new violation");
            writeln!(
                f,
                "{BAD}The new checks hold {violations}{BAD:#}, which `atomcheck run` will fail."
            )?;
        }
        if self.updates.with_status(Status::Refused) > 0 {
            writeln!(
                f,
                "A refused test is left as it was; --force writes what LLVM's script would."
            )?;
        }
        let stale =
            self.updates.tests.iter().filter(|(_, outcome)| outcome.status == Status::Stale);
        match &stale.map(|(test, _)| test.suite.argument_for(&test.path)).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            paths @ ([_] | [_, _]) => writeln!(
                f,
                "{FAINT}update:{FAINT:#} atomcheck update {}{}",
                self.compiler_flags,
                paths.join(" ")
            ),
            _ => writeln!(f, "`atomcheck update` without --check rewrites what is stale."),
        }
    }
}

fn style_of(status: Status) -> Style {
    match status {
        Status::Updated => GOOD,
        Status::Unchanged => HEADING,
        Status::Skipped => WARNING,
        Status::Stale | Status::Refused | Status::Failed => BAD,
    }
}
