//! The report in lit's own layout, for the build systems and scripts that read it.

use std::fmt::{self, Display};
use std::time::Duration;

use super::results::{Results, TestResult};
use super::text;
use crate::runner::Code;
use crate::style::printable;
use crate::suite::Test;

const STARS: &str = "********************";
/// In the order of lit's summary.
const LABELS: [(Code, &str); 9] = [
    (Code::Skipped, "Skipped"),
    (Code::Unsupported, "Unsupported"),
    (Code::Pass, "Passed"),
    (Code::FlakyPass, "Passed With Retry"),
    (Code::XFail, "Expectedly Failed"),
    (Code::Unresolved, "Unresolved"),
    (Code::Timeout, "Timed Out"),
    (Code::Fail, "Failed"),
    (Code::XPass, "Unexpectedly Passed"),
];

/// A test's output between its rules of stars.
pub struct Framed<'a>(pub &'a TestResult<'a>);

impl Display for Framed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let TestResult { test, code, findings, transcript, .. } = self.0;
        if code.is_failure() {
            writeln!(f, "{STARS} TEST '{}' FAILED {STARS}", printable(test.name()))?;
        }
        writeln!(f, "{transcript}{}\n{STARS}", text::plain(test, findings))
    }
}

pub struct Summary<'a> {
    pub results: &'a Results<'a>,
    /// The tests that the flags ruled out.
    pub excluded: &'a [Test],
    pub lists_excluded: bool,
    /// The codes, besides failures, whose tests are listed.
    pub listed: &'a [Code],
    /// Only the failures are counted.
    pub is_terse: bool,
    pub name: fn(&Test) -> String,
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let with_code = |code| {
            let results = self.results.tests().filter(|result| result.code == code);
            Vec::from_iter(results.map(|result| result.test))
        };
        let is_listed = |code: Code| code.is_failure() || self.listed.contains(&code);
        let mut groups =
            vec![("Excluded", Vec::from_iter(self.excluded), self.lists_excluded, false)];
        groups.extend(
            LABELS.map(|(it, label)| (label, with_code(it), is_listed(it), it.is_failure())),
        );
        groups.retain(|(_, tests, ..)| !tests.is_empty());
        for (label, tests, ..) in groups.iter().filter(|(_, _, is_listed, _)| *is_listed) {
            writeln!(f, "{STARS}\n{label} Tests ({}):", tests.len())?;
            tests.iter().try_for_each(|test| writeln!(f, "  {}", printable((self.name)(test))))?;
            writeln!(f)?;
        }
        if !self.is_terse {
            writeln!(f, "\nTesting Time: {:.2}s", Duration::as_secs_f64(&self.results.elapsed))?;
        }
        let total: usize = groups.iter().map(|(_, tests, ..)| tests.len()).sum();
        writeln!(f, "\nTotal Discovered Tests: {total}")?;
        groups.retain(|(.., is_failure)| *is_failure || !self.is_terse);
        let width = groups.iter().map(|(label, ..)| label.len()).max().unwrap_or(0);
        let digits = groups.iter().map(|(_, tests, ..)| tests.len().to_string().len()).max();
        for (label, tests, ..) in groups {
            let (number, digits) = (tests.len(), digits.unwrap_or(0));
            let share = 100.0 * number as f64 / total as f64;
            writeln!(f, "  {label:width$}: {number:digits$} ({share:.2}%)")?;
        }
        Ok(())
    }
}
