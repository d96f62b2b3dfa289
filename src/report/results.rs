//! Gathers the outcomes of a run, keeping each distinct failure once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use super::finding::{Finding, Likeness, Triage};
use super::transcript::Transcript;
use crate::engine::Counters;
use crate::runner::Code;
use crate::skipped::{Item, Reason, Skipped};
use crate::suite::Test;
use crate::verdict::{Problem, Verdict};

/// How many findings a test keeps for its own entry in JSON and JUnit.
const FINDINGS_PER_TEST: usize = 20;

#[derive(Default)]
pub struct Results<'a> {
    tests: BTreeMap<&'a Path, TestResult<'a>>,
    groups: HashMap<(Triage, Likeness), Group<'a>>,
    /// What did not run, whether or not it has a result.
    pub skipped: Skipped,
    /// Which LLVM ran.
    pub compiler: String,
    pub run_lines: usize,
    pub jobs: Counters,
    pub elapsed: Duration,
}

pub struct TestResult<'a> {
    pub test: &'a Test,
    pub code: Code,
    pub elapsed: Duration,
    /// The prefixes of each RUN line that FileCheck rejected, joined by commas.
    pub failing_prefixes: Vec<String>,
    /// Its first few distinct findings.
    pub(super) findings: Vec<Finding>,
    /// That of its most urgent finding.
    pub(super) triage: Option<Triage>,
    /// Its commands and their output, if they were recorded.
    pub(super) transcript: String,
}

impl TestResult<'_> {
    /// Its findings and its transcript, without colour.
    pub(super) fn whole_output(&self) -> String {
        super::text::plain(self.test, &self.findings)
            + &crate::style::without_colour(&self.transcript)
    }
}

/// Why a test that was found did not run.
#[derive(Debug, thiserror::Error)]
pub enum NotRun {
    #[error("unsupported: {0}")]
    Unsupported(String),
    #[error("{0}")]
    Stopped(String),
    /// Either may come from the environment, unknown to the user.
    #[error("--filter or --filter-out, or their LIT_ variables")]
    Filtered,
    #[error("{0}")]
    Excluded(&'static str),
    #[error("unsupported, or no RUN line has a prefix that --prefix matches")]
    NoSelectedPrefix,
}

impl Reason for NotRun {
    fn kind(&self) -> &'static str {
        match self {
            Self::Unsupported(_) => "unsupported",
            Self::Stopped(_) => "stopped",
            Self::Filtered | Self::Excluded(_) => "filtered",
            Self::NoSelectedPrefix => "no-selected-prefix",
        }
    }
}

/// One failure, and everywhere that it occurs.
pub(super) struct Group<'a> {
    /// The first occurrence, by path and line.
    pub test: &'a Test,
    pub finding: Finding,
    pub count: usize,
    pub functions: BTreeSet<String>,
    pub prefixes: BTreeSet<String>,
    pub files: BTreeSet<&'a Path>,
}

impl<'a> Results<'a> {
    pub fn add(&mut self, test: &'a Test, verdict: Verdict, elapsed: Duration) -> &TestResult<'a> {
        let Verdict { code, problems, run_lines, transcript, stale_run_lines, skipped } = verdict;
        let (failing_prefixes, findings, triage) = Default::default();
        let transcript = Transcript(&transcript).to_string();
        let mut result =
            TestResult { test, code, elapsed, failing_prefixes, findings, triage, transcript };
        let mut has_mismatch = false;
        for mut finding in
            problems.into_iter().flat_map(|it| Finding::of_verdict(it, &stale_run_lines))
        {
            // Checks that the compiler does not even satisfy are about to change, so a line will do.
            has_mismatch |= matches!(finding.kind, "mismatch" | "stale");
            if has_mismatch && finding.kind == "violation" {
                finding.details.clear();
            }
            let prefixes = finding.prefixes.join(",");
            if !prefixes.is_empty() && !result.failing_prefixes.contains(&prefixes) {
                result.failing_prefixes.push(prefixes);
            }
            let likeness = finding.likeness();
            let is_repeat = |other: &Finding| {
                other.prefixes == finding.prefixes && other.likeness() == likeness
            };
            if result.findings.len() < FINDINGS_PER_TEST && !result.findings.iter().any(is_repeat) {
                result.findings.push(finding.clone());
            }
            if code.is_failure() {
                result.triage = result.triage.into_iter().chain([finding.triage]).min();
                self.groups
                    .entry((finding.triage, likeness))
                    .or_insert_with(|| Group::new(test, &finding))
                    .add(test, finding);
            }
        }
        let not_run = result.findings.first().and_then(|first| match code {
            Code::Unsupported => Some(NotRun::Unsupported(first.message.clone())),
            Code::Skipped => Some(NotRun::Stopped(first.message.clone())),
            _ => None,
        });
        if let Some(reason) = not_run {
            self.leave_out(test, &reason);
        }
        self.skipped.merge(skipped);
        self.run_lines += run_lines;
        self.tests.entry(&test.path).or_insert(result)
    }

    pub fn leave_out(&mut self, test: &Test, reason: &NotRun) {
        self.skipped.add(Item::Test(test.display_path().to_owned()), reason);
    }

    /// Records those of `tests` that have no result as interrupted.
    pub fn skip_the_rest(&mut self, tests: &'a [Test]) {
        for test in tests {
            if !self.tests.contains_key(&*test.path) {
                self.add(
                    test,
                    Verdict::not_run(Code::Skipped, Problem::Interrupted),
                    Duration::ZERO,
                );
            }
        }
    }

    /// Forgets the tests that did not fail.
    pub fn keep_only_failures(&mut self) {
        self.tests.retain(|_, result| result.code.is_failure());
    }

    /// In path order.
    pub fn tests(&self) -> impl Iterator<Item = &TestResult<'a>> {
        self.tests.values()
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestResult<'a>> {
        self.tests().filter(|result| result.code.is_failure())
    }

    /// The most urgent first, and of those the commonest.
    pub(super) fn groups(&self) -> Vec<&Group<'a>> {
        let mut groups: Vec<&Group> = self.groups.values().collect();
        groups.sort_by_key(|group| {
            (group.finding.triage, Reverse(group.count), position(group.test, &group.finding))
        });
        groups
    }
}

impl<'a> Group<'a> {
    fn new(test: &'a Test, finding: &Finding) -> Self {
        let (functions, prefixes, files) = Default::default();
        Self { test, finding: finding.clone(), count: 0, functions, prefixes, files }
    }

    fn add(&mut self, test: &'a Test, finding: Finding) {
        self.count += 1;
        self.functions.extend(finding.function.clone());
        self.prefixes.extend(finding.configuration());
        self.files.insert(test.display_path());
        if position(test, &finding) < position(self.test, &self.finding) {
            (self.test, self.finding) = (test, finding);
        }
    }
}

fn position<'a>(test: &'a Test, finding: &'a Finding) -> (&'a Path, Option<usize>, &'a [String]) {
    (&test.path, finding.line, &finding.prefixes)
}
