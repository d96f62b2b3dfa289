//! The report for a person: each distinct failure once, the failing tests, and a summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use filecheck::Row;

use super::finding::Finding;
use super::results::{Group, Results, TestResult};
use crate::runner::Code;
use crate::shell::quote;
use crate::style::{ADDED, BAD, FAINT, GOOD, HEADING, REMOVED, WARNING, printable};
use crate::suite::{Test, as_argument};
use crate::words::{count, grouped, list};

/// How many distinct failures are shown without `--verbose`.
const GROUPS_SHOWN: usize = 20;

pub struct Report<'a> {
    pub results: &'a Results<'a>,
    /// The flags that a suggested command needs in order to use the same compiler.
    pub compiler_flags: &'a str,
    pub verbose: bool,
    /// The codes, besides failures, whose tests are listed.
    pub listed: &'a [Code],
    /// How many of the slowest tests to list.
    pub slowest: usize,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let groups = self.results.groups();
        let shown = if self.verbose { groups.len() } else { groups.len().min(GROUPS_SHOWN) };
        for group in &groups[..shown] {
            writeln!(f)?;
            self.write_group(f, group)?;
        }
        if shown < groups.len() {
            writeln!(
                f,
                "\n... and {}; --verbose shows them",
                count(groups.len() - shown, "rarer failure")
            )?;
        }
        if !groups.is_empty() {
            writeln!(f)?;
        }
        self.write_tests(f)?;
        self.write_slowest(f)?;
        self.results.skipped.fmt(f)?;
        self.write_summary(f)
    }
}

impl Report<'_> {
    fn write_group(&self, f: &mut fmt::Formatter, group: &Group) -> fmt::Result {
        let Group { test, finding, .. } = group;
        write_finding(f, test, finding)?;
        if group.count > 1 {
            writeln!(
                f,
                "  {HEADING}The same {} times{HEADING:#}, in {}",
                grouped(group.count),
                count(group.files.len(), "file")
            )?;
            if group.files.len() > 1 {
                let files =
                    group.files.iter().map(|path| printable(path.as_os_str().as_encoded_bytes()));
                writeln!(f, "    files:     {}", list(files, 3))?;
            }
            if !group.functions.is_empty() {
                writeln!(f, "    functions: {}", list(&group.functions, 3))?;
            }
            if !group.prefixes.is_empty() {
                writeln!(f, "    prefixes:  {}", list(&group.prefixes, 14))?;
            }
        }
        let arguments = format!("{}{}", self.compiler_flags, as_argument(test.display_path()));
        // The last prefix is by convention the one that only this RUN line has.
        let prefix = finding.prefixes.last().filter(|prefix| *prefix != "CHECK");
        let selection =
            prefix.map(|prefix| format!(" --prefix {}", quote(prefix))).unwrap_or_default();
        writeln!(f, "  {FAINT}rerun:{FAINT:#}  atomcheck run {arguments}{selection}")?;
        if finding.is_updatable {
            writeln!(f, "  {FAINT}update:{FAINT:#} atomcheck update {arguments}")?;
        }
        Ok(())
    }

    fn write_tests(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_listed =
            |result: &&TestResult| result.code.is_failure() || self.listed.contains(&result.code);
        for TestResult { test, code, failing_prefixes, findings, .. } in
            self.results.tests().filter(is_listed)
        {
            let style = if code.is_failure() { BAD } else { HEADING };
            write!(f, "{style}{code}{style:#}: {}", shown(test))?;
            match findings.first() {
                Some(reason) if *code == Code::Unsupported => writeln!(f, " ({})", reason.message)?,
                _ if failing_prefixes.is_empty() => writeln!(f)?,
                _ => writeln!(f, " [{}]", failing_prefixes.join(" "))?,
            }
        }
        Ok(())
    }

    fn write_slowest(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.slowest == 0 {
            return Ok(());
        }
        let mut tests: Vec<&TestResult> = self.results.tests().collect();
        tests.sort_by_key(|result| Reverse(result.elapsed));
        writeln!(f, "{HEADING}Slowest tests{HEADING:#}")?;
        for result in tests.iter().take(self.slowest) {
            writeln!(f, "{:8.2} s  {}", result.elapsed.as_secs_f64(), shown(result.test))?;
        }
        Ok(())
    }

    fn write_summary(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Results { run_lines, jobs, elapsed, .. } = self.results;
        let mut tally = BTreeMap::from([(Code::Pass, 0), (Code::Fail, 0)]);
        for result in self.results.tests() {
            *tally.entry(result.code).or_default() += 1;
        }
        let describe = |(code, number): (Code, usize)| {
            let (label, style) = match code {
                Code::Pass => ("passed", GOOD),
                Code::FlakyPass => ("passed on a retry", WARNING),
                Code::XFail => ("failed as expected", HEADING),
                Code::Unsupported => ("unsupported", WARNING),
                Code::Skipped => ("skipped", WARNING),
                Code::Fail => ("failed", BAD),
                Code::XPass => ("passed unexpectedly", BAD),
                Code::Timeout => ("timed out", BAD),
                Code::Unresolved => ("unresolved", BAD),
            };
            let style = if number == 0 { FAINT } else { style };
            format!("{style}{} {label}{style:#}", grouped(number))
        };
        writeln!(
            f,
            "{} in {:.2} s {FAINT}({}; {} started, {} cached){FAINT:#}",
            list(tally.into_iter().map(describe), usize::MAX),
            elapsed.as_secs_f64(),
            count(*run_lines, "RUN line"),
            count(jobs.started as usize, "command"),
            grouped(jobs.cached as usize),
        )
    }
}

fn shown(test: &Test) -> String {
    printable(test.display_path().as_os_str().as_encoded_bytes())
}

pub(super) fn write_finding(f: &mut impl Write, test: &Test, finding: &Finding) -> fmt::Result {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    write!(f, "{HEADING}{}{line}:{HEADING:#} ", shown(test))?;
    if let Some(subject) = finding.subject() {
        write!(f, "{BAD}{}{BAD:#}: ", printable(&subject))?;
    }
    writeln!(f, "{}", printable(&finding.message))?;
    write_explanation(f, finding)
}

fn write_explanation(f: &mut impl Write, finding: &Finding) -> fmt::Result {
    if let Some(command) = &finding.command {
        writeln!(f, "  {FAINT}$ {}{FAINT:#}", printable(command))?;
    }
    for row in &finding.rows {
        match row {
            Row::Same(text) => writeln!(f, "    {}", printable(text))?,
            Row::Expected(text) => writeln!(f, "  {REMOVED}- {}{REMOVED:#}", printable(text))?,
            Row::Actual(text) => writeln!(f, "  {ADDED}+ {}{ADDED:#}", printable(text))?,
            Row::Gap => writeln!(f, "    {FAINT}...{FAINT:#}")?,
        }
    }
    finding.details.iter().try_for_each(|line| writeln!(f, "  | {}", printable(line)))
}

/// The findings of one test without colour, for the other views.
pub(super) fn plain(test: &Test, findings: &[Finding]) -> String {
    let mut text = String::new();
    for finding in findings {
        write_finding(&mut text, test, finding).expect("a string takes any text");
    }
    crate::style::without_colour(&text)
}
