//! The report for a person: each distinct failure once, the failing tests, and a summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use filecheck::Row;

use super::finding::{Finding, Triage};
use super::lit::Framed;
use super::results::{Group, Results, TestResult};
use crate::runner::{Code, Recording};
use crate::shell::quote;
use crate::style::{ADDED, BAD, FAINT, GOOD, HEADING, REMOVED, WARNING, printable};
use crate::suite::Test;
use crate::words::{count, grouped, list};

/// How many distinct failures of each triage are shown without `--verbose`.
const GROUPS_SHOWN: usize = 20;
/// Beside other failures, more tests than this that `update` would mend get one line in all.
const MENDABLE_SHOWN: usize = 5;

pub struct Report<'a> {
    pub results: &'a Results<'a>,
    /// The flags that a suggested command needs in order to use the same compiler.
    pub compiler_flags: &'a str,
    pub verbose: bool,
    /// Whose transcripts are shown.
    pub transcripts: Recording,
    /// The codes, besides failures, whose tests are listed.
    pub listed: &'a [Code],
    /// How many of the slowest tests to list.
    pub slowest: usize,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for result in self.results.tests().filter(|it| self.transcripts.covers(it.code)) {
            let heading = format!("{}: {}", result.code, printable(result.test.name()));
            write!(f, "\n{HEADING}{heading}{HEADING:#}\n{}", Framed(result))?;
        }
        let groups = self.results.groups();
        let is_folded = !self.verbose
            && self.mendable().count() > MENDABLE_SHOWN
            && groups.iter().any(|group| group.finding.triage != Triage::Update);
        for alike in groups.chunk_by(|one, other| one.finding.triage == other.finding.triage) {
            if !is_folded || alike[0].finding.triage != Triage::Update {
                self.write_groups(f, alike)?;
            }
        }
        if !groups.is_empty() {
            writeln!(f)?;
        }
        let is_listed = |result: &&TestResult| match result.triage {
            Some(Triage::Update) => !is_folded,
            _ => result.code.is_failure() || self.listed.contains(&result.code),
        };
        let mut listed = Vec::from_iter(self.results.tests().filter(is_listed));
        listed.sort_by_key(|result| result.triage);
        listed.into_iter().try_for_each(|result| write_test(f, result))?;
        f.write_str(&self.advice())?;
        f.write_str(&self.slowest())?;
        self.results.skipped.fmt(f)?;
        self.write_summary(f)
    }
}

impl Report<'_> {
    fn mendable(&self) -> impl Iterator<Item = &Test> {
        let results = self.results.tests().filter(|result| result.triage == Some(Triage::Update));
        results.map(|result| result.test)
    }

    /// One line for all the tests that `update` would mend, if there are several.
    pub fn advice(&self) -> String {
        let tests = Vec::from_iter(self.mendable());
        let [first, .., last] = &tests[..] else {
            return String::new();
        };
        let folder = first.path.ancestors().find(|folder| last.path.starts_with(folder));
        format!(
            "{HEADING}{} only need new checks:{HEADING:#} atomcheck update --failed {}{}\n",
            count(tests.len(), "test"),
            self.compiler_flags,
            first.suite.argument_for(folder.unwrap_or(&first.path)),
        )
    }

    /// `groups` have one triage. No crash goes unnamed.
    fn write_groups(&self, f: &mut fmt::Formatter, groups: &[&Group]) -> fmt::Result {
        let limit = if self.verbose { groups.len() } else { groups.len().min(GROUPS_SHOWN) };
        let (common, rare) = groups.split_at(limit);
        for group in common {
            writeln!(f)?;
            self.write_group(f, group)?;
        }
        if !rare.is_empty() {
            writeln!(f, "\n... and {}; --verbose shows them", count(rare.len(), "rarer failure"))?;
        }
        for Group { test, finding, .. } in
            rare.iter().filter(|it| it.finding.triage == Triage::Crash)
        {
            let cause = finding.cause.iter().flat_map(|cause| cause.lines()).next();
            let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
            writeln!(f, "  {}: {}", shown(test), printable(finding.message.clone() + &cause))?;
        }
        Ok(())
    }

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
        // A unit test's own command is the way to run it again.
        if test.case.is_some() {
            return Ok(());
        }
        let arguments = format!("{}{}", self.compiler_flags, test.suite.argument_for(&test.path));
        // The last prefix is by convention the one that only this RUN line has.
        let prefix = finding.prefixes.last().filter(|prefix| *prefix != "CHECK");
        let selection =
            prefix.map(|prefix| format!(" --prefix {}", quote(prefix))).unwrap_or_default();
        writeln!(f, "  {FAINT}rerun:{FAINT:#}  atomcheck run {arguments}{selection}")?;
        match (finding.triage, &finding.command, finding.line) {
            (Triage::Update, ..) => {
                writeln!(f, "  {FAINT}update:{FAINT:#} atomcheck update {arguments}")
            }
            (_, Some(_), Some(line)) => {
                writeln!(f, "  {FAINT}show:{FAINT:#}   atomcheck show {arguments} --line {line}")
            }
            _ if finding.kind == "mismatch" => {
                writeln!(f, "  {FAINT}show:{FAINT:#}   atomcheck show {arguments}{selection}")
            }
            _ => Ok(()),
        }
    }

    pub fn slowest(&self) -> String {
        if self.slowest == 0 {
            return String::new();
        }
        let mut tests: Vec<&TestResult> = self.results.tests().collect();
        tests.sort_by_key(|result| Reverse(result.elapsed));
        let row =
            |it: &&TestResult| format!("{:8.2} s  {}\n", it.elapsed.as_secs_f64(), shown(it.test));
        let rows = String::from_iter(tests.iter().take(self.slowest).map(row));
        format!("{HEADING}Slowest tests{HEADING:#}\n{rows}")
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
            "{} in {:.2} s {FAINT}({}; {} started, {} cached{}){FAINT:#}",
            list(tally.into_iter().map(describe), usize::MAX),
            elapsed.as_secs_f64(),
            count(*run_lines, "RUN line"),
            count(jobs.started as usize, "command"),
            grouped(jobs.cached as usize),
            super::affected::unaffected(jobs),
        )
    }
}

fn write_test(f: &mut fmt::Formatter, result: &TestResult) -> fmt::Result {
    let TestResult { test, code, failing_prefixes, findings, .. } = result;
    let style = if code.is_failure() { BAD } else { HEADING };
    write!(f, "{style}{code}{style:#}: {}", shown(test))?;
    match findings.first() {
        Some(reason) if *code == Code::Unsupported => writeln!(f, " ({})", reason.message),
        _ if failing_prefixes.is_empty() => writeln!(f),
        _ => writeln!(f, " [{}]", failing_prefixes.join(" ")),
    }
}

pub(super) fn shown(test: &Test) -> String {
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
