//! Runs the cases of a GoogleTest program, many to a process.

use std::collections::HashMap;
use std::time::Duration;

use bstr::ByteSlice;
use serde::Deserialize;

use super::execute::Runner;
use super::outcome::{Code, Outcome, Problem};
use super::transcript::{LineRecord, Step};
use crate::engine::{Output, Status};
use crate::shell::{Cause, Failure, quote};
use crate::suite::{Case, LISTING_ARGUMENTS, Test};

/// As many as lit gives a process.
const BATCH_SIZE: usize = 512;
/// Linux takes no argument over 128 KiB.
const FILTER_LENGTH: usize = 100_000;
const STARTED: &str = "[ RUN      ] ";

/// What a thread takes at a time.
pub enum Work<'t> {
    Test(&'t Test),
    /// All of one program.
    Cases(Vec<&'t Test>),
}

#[derive(Deserialize)]
struct Report {
    testsuites: Vec<ReportedSuite>,
}

#[derive(Deserialize)]
struct ReportedSuite {
    name: String,
    testsuite: Vec<ReportedCase>,
}

#[derive(Deserialize)]
struct ReportedCase {
    name: String,
    #[serde(default)]
    result: String,
    failures: Option<serde::de::IgnoredAny>,
    /// Such as `0.012s`.
    time: String,
}

impl<'t> Work<'t> {
    pub fn tests(&self) -> &[&'t Test] {
        match self {
            Self::Test(test) => std::slice::from_ref(test),
            Self::Cases(cases) => cases,
        }
    }

    /// `tests` in their order, but with the cases of each program in about `shares` batches.
    pub fn divide(tests: &'t [Test], shares: usize) -> Vec<Self> {
        let program = |test: &'t Test| Some(&test.case.as_ref()?.program.path);
        let mut totals = HashMap::new();
        tests.iter().filter_map(program).for_each(|it| *totals.entry(it).or_insert(0_usize) += 1);
        // For each program, the batch that has room, and the length of its filter.
        let (mut open, mut queue) = (HashMap::new(), Vec::new());
        for test in tests {
            let Some(program) = program(test) else {
                queue.push(Self::Test(test));
                continue;
            };
            let (index, length) = open.entry(program).or_insert_with(|| {
                queue.push(Self::Cases(Vec::new()));
                (queue.len() - 1, 0)
            });
            *length += name(test).len() + 1;
            if let Self::Cases(batch) = &mut queue[*index] {
                batch.push(test);
                let size = totals[program].div_ceil(shares);
                if batch.len() >= size.min(if shares > 1 { BATCH_SIZE } else { size })
                    || *length > FILTER_LENGTH
                {
                    open.remove(program);
                }
            }
        }
        queue
    }
}

impl Runner<'_> {
    /// The outcome of each case, with its time.
    pub fn run_cases<'t>(&self, batch: &[&'t Test]) -> Vec<(&'t Test, Outcome, Duration)> {
        let (mut pending, mut results) = (vec![batch], Vec::new());
        while let Some(batch) = pending.pop() {
            let Some(first) = batch.first() else { continue };
            let (output, report) = self.start_cases(batch);
            let mut settle = |test: &'t Test, code, said: &[u8], time| {
                results.push((test, self.outcome(test, code, &output.status, said), time));
            };
            let sections = sections(&output.stdout);
            let Some(mut report) = report else {
                // The case that was running ended the process. The others get another one.
                let last = output.stdout.rfind(STARTED).map(|at| &output.stdout[at..]);
                let is_last = |test: &&Test| sections.get(name(test).as_bytes()).copied() == last;
                match last.zip(batch.iter().position(is_last)) {
                    Some((said, at)) => {
                        settle(batch[at], Code::Fail, said, Duration::ZERO);
                        pending.extend([&batch[at + 1..], &batch[..at]]);
                    }
                    None => (batch.iter())
                        .for_each(|test| settle(test, Code::Fail, &output.stdout, Duration::ZERO)),
                }
                continue;
            };
            // A leak checker or a shared fixture fails the process, and no case. The report may hold
            // the fixture's failure, in an entry without a name.
            let mut cases = batch.iter().filter_map(|test| report.get(name(test)));
            let is_unexplained =
                !output.status.success() && cases.all(|case| case.code() != Code::Fail);
            for test in batch {
                let case = report.remove(name(test));
                let time = case.as_ref().map_or(Duration::ZERO, ReportedCase::time);
                let said = sections.get(name(test).as_bytes()).copied().unwrap_or_default();
                match case {
                    _ if is_unexplained && std::ptr::eq(*test, *first) => {
                        settle(test, Code::Fail, &output.stdout, time);
                    }
                    Some(case) => settle(test, case.code(), said, time),
                    None => settle(test, Code::Unresolved, &output.stdout, time),
                }
            }
        }
        results
    }

    /// What the process printed, and its report by the cases' names if it lived to write one.
    fn start_cases(&self, batch: &[&Test]) -> (Output, Option<HashMap<String, ReportedCase>>) {
        let (test, case) = (batch[0], case(batch[0]));
        let mut environment = self.workspaces.of(test).environment();
        let timeout = self.timeout(test).into_iter().chain(self.time_limit(test)).min();
        if case.name.is_none() {
            return (case.program.run(LISTING_ARGUMENTS, &environment, timeout, self.engine), None);
        }
        let key = blake3::hash(test.path.as_os_str().as_encoded_bytes());
        let file = self.workspaces.scratch().join(format!("{key}.json"));
        environment.set("GTEST_OUTPUT", format!("json:{}", file.display()));
        let patterns: Vec<_> = batch.iter().map(|test| pattern(test)).collect();
        let filter = format!("--gtest_filter={}", patterns.join(":"));
        let output = case.program.run(&[&filter], &environment, timeout, self.engine);
        let json = std::fs::read(&file).ok();
        let _ = std::fs::remove_file(&file);
        // A failure's message may quote any bytes.
        let report =
            json.and_then(|json| serde_json::from_str::<Report>(&json.to_str_lossy()).ok());
        let by_name = |ReportedSuite { name, testsuite }| {
            testsuite.into_iter().map(move |it: ReportedCase| (format!("{name}.{}", it.name), it))
        };
        (output, report.map(|report| report.testsuites.into_iter().flat_map(by_name).collect()))
    }

    /// `status` is that of the whole process.
    fn outcome(&self, test: &Test, code: Code, status: &Status, said: &[u8]) -> Outcome {
        let Case { program, name, .. } = case(test);
        let arguments = match name {
            Some(_) => quote(format!("--gtest_filter={}", pattern(test))),
            None => LISTING_ARGUMENTS[0].into(),
        };
        let command = Vec::from_iter(program.launch.iter().map(quote).chain([arguments])).join(" ");
        let program = program.path.file_name().unwrap_or_default().display().to_string();
        let cause = match code {
            Code::Unresolved => Cause::Unresolved(format!("{program} gave no result for it")),
            _ if status.success() => Cause::Refused(format!("{program} ended in the middle of it")),
            _ => Cause::Ended(status.clone()),
        };
        let failure = Failure { position: 0, program: program.clone(), cause, output: said.into() };
        let failed =
            Problem::Command { line: None, command: command.clone(), failure: failure.into() };
        let expects_failure = test.overrides.expects_failure == Some(true);
        let (code, problem) = match code {
            Code::Pass if expects_failure => (Code::XPass, Some(Problem::UnexpectedPass)),
            Code::Pass => (code, None),
            Code::Skipped => (code, Some(Problem::SkipsItself)),
            _ if expects_failure && failed.code() == Code::Fail => (Code::XFail, None),
            _ => (failed.code(), Some(failed)),
        };
        let transcript = self.settings.recording.covers(code).then(|| {
            let status = if code.is_failure() { status.clone() } else { Status::Exited(0) };
            let (stdout, stderr) = (said.to_vec(), Vec::new());
            let step =
                Step { program, command: command.clone(), position: 0, status, stdout, stderr };
            LineRecord { line: None, command, steps: vec![step], has_failed: code.is_failure() }
        });
        let (problems, transcript) = (Vec::from_iter(problem), Vec::from_iter(transcript));
        Outcome { code, problems, run_lines: 0, captured: Vec::new(), transcript }
    }
}

impl ReportedCase {
    fn code(&self) -> Code {
        match &*self.result {
            _ if self.failures.is_some() => Code::Fail,
            "COMPLETED" => Code::Pass,
            "SKIPPED" => Code::Skipped,
            _ => Code::Unresolved,
        }
    }

    fn time(&self) -> Duration {
        let seconds = self.time.trim_end_matches('s').parse().unwrap_or(0.0);
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }
}

fn case(test: &Test) -> &Case {
    test.case.as_ref().expect("a batch holds only cases")
}

fn name(test: &Test) -> &str {
    case(test).name.as_deref().unwrap_or_default()
}

/// The two characters that divide a filter have no escape, so a wildcard stands for them.
fn pattern(test: &Test) -> String {
    name(test).replace([':', '-'], "?")
}

/// What the program printed from the start of each case to that of the next, by the case's name.
fn sections(output: &[u8]) -> HashMap<&[u8], &[u8]> {
    let starts: Vec<usize> = output.find_iter(STARTED).chain([output.len()]).collect();
    let each = starts.windows(2).map(|ends| &output[ends[0]..ends[1]]);
    each.filter_map(|text| Some((text[STARTED.len()..].lines().next()?, text))).collect()
}
