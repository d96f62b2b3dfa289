//! Runs one test, for lit's verdict or for what its FileCheck calls would read.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use filecheck::CheckFile;

use super::check::Purpose;
use super::outcome::{Captured, Code, Outcome, Problem};
use super::prepared::{Executed, Prepared};
use super::schedule::Schedule;
use crate::engine::interrupt::{self, ScratchDir};
use crate::engine::{Engine, Start};
use crate::shell::{self, Invocation};
use crate::suite::{Conditions, FeedId, PrefixFilter, RunLine, Script, ScriptError, Test};

/// For each command.
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

pub struct Runner<'a> {
    engine: &'a Engine,
    /// Overrides the suites' own. Zero means no limit.
    timeout_seconds: Option<u64>,
    scratch: ScratchDir,
    tests_started: AtomicUsize,
}

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(transparent)]
    Script(#[from] ScriptError),
    #[error("line {line}: {failure}")]
    Command { line: usize, command: String, failure: shell::Failure },
    #[error("{0}")]
    Other(String),
}

impl<'a> Runner<'a> {
    pub fn new(engine: &'a Engine, timeout_seconds: Option<u64>) -> io::Result<Self> {
        Ok(Self {
            engine,
            timeout_seconds,
            scratch: ScratchDir::new()?,
            tests_started: AtomicUsize::new(0),
        })
    }

    /// lit's verdict on `test`, whose text is `checks`. With `capture`, the outcome also holds what each
    /// FileCheck call read. `None` if `prefixes` selects none of its RUN lines.
    pub fn run(
        &self,
        test: &Test,
        checks: &CheckFile,
        prefixes: &PrefixFilter,
        capture: bool,
    ) -> Option<Outcome> {
        let outcome = self.try_run(test, checks, prefixes, capture, &[]);
        outcome.unwrap_or_else(|error| {
            Some(Outcome::not_run(Code::Unresolved, error.line, error.problem))
        })
    }

    /// As [`Self::run`], without the RUN lines at the indices `passed`, unless others depend on them.
    pub fn run_without(
        &self,
        test: &Test,
        checks: &CheckFile,
        prefixes: &PrefixFilter,
        passed: &[usize],
    ) -> Option<Outcome> {
        let outcome = self.try_run(test, checks, prefixes, false, passed);
        outcome.unwrap_or_else(|error| {
            Some(Outcome::not_run(Code::Unresolved, error.line, error.problem))
        })
    }

    fn try_run(
        &self,
        test: &Test,
        checks: &CheckFile,
        prefixes: &PrefixFilter,
        capture: bool,
        passed: &[usize],
    ) -> Result<Option<Outcome>, ScriptError> {
        let unsupported = |reason: &String| {
            prefixes.is_everything().then(|| Outcome::not_run(Code::Unsupported, None, reason))
        };
        // As in lit, a test in an unsupported folder is not even parsed.
        if let Some(reason) = &test.folder.unsupported {
            return Ok(unsupported(reason));
        }
        let script = Script::scan(test, checks.text())?;
        let conditions = script.conditions()?;
        if let Some(reason) = &conditions.unsupported {
            return Ok(unsupported(reason));
        }
        let with_bash = test.folder.external_shell && prefixes.is_everything();
        let prepared = self.prepare(test, &script, None, with_bash, Start::Any)?;
        let is_wanted = |index: usize| {
            (with_bash || passed.binary_search(&index).is_err())
                && (prefixes.is_everything()
                    || has_selected_call(&prepared.run_lines[index], prefixes))
        };
        // What follows an expected failure has never run, and may hang.
        let schedule = Schedule::new(
            &prepared.run_lines,
            &prepared.folder,
            conditions.expects_failure,
            is_wanted,
        );
        if schedule.chains.is_empty() {
            return Ok(None);
        }
        let purpose = Purpose::Verify { checks, prefixes, capture };
        let (code, Executed { problems, captured, run_lines }) =
            judge(&conditions, prefixes.is_everything(), || {
                prepared.execute(&schedule, purpose, !conditions.expects_failure)
            });
        prepared.clean_up(&schedule);
        Ok(Some(Outcome { code, problems, run_lines, is_updatable: false, captured }))
    }

    /// What the `wanted` FileCheck calls of `text` would read, in their order. Nothing is checked.
    /// `source` stands in for the test as `%s`, and `start` applies to every command.
    pub fn capture(
        &self,
        test: &Test,
        text: &[u8],
        wanted: &[FeedId],
        source: Option<&Path>,
        start: Start,
    ) -> Result<Vec<Captured>, CaptureError> {
        let prepared = self.prepare(test, &Script::scan(test, text)?, source, false, start)?;
        let is_wanted = |index| wanted.iter().any(|id| id.run == index);
        let schedule = Schedule::new(&prepared.run_lines, &prepared.folder, false, is_wanted);
        let Executed { problems, mut captured, .. } =
            prepared.execute(&schedule, Purpose::Capture(wanted), false);
        prepared.clean_up(&schedule);
        match problems.into_iter().next() {
            Some(Problem::Command { line, command, failure }) => {
                return Err(CaptureError::Command { line, command, failure });
            }
            Some(Problem::Other { message, .. }) => return Err(CaptureError::Other(message)),
            Some(Problem::Mismatch { .. }) | None => {}
        }
        let take = |id: &FeedId| match captured.iter().position(|each| each.id == *id) {
            Some(index) => Ok(captured.swap_remove(index)),
            None => Err(CaptureError::Other(format!(
                "line {}: the RUN line never reached its FileCheck",
                prepared.run_lines[id.run].line
            ))),
        };
        wanted.iter().map(take).collect()
    }

    /// Gives `test` a temporary folder that no other has.
    fn prepare<'t>(
        &'t self,
        test: &'t Test,
        script: &Script,
        source: Option<&Path>,
        with_bash: bool,
        start: Start,
    ) -> Result<Prepared<'t>, ScriptError> {
        let scratch = self.scratch.path();
        let folder = scratch.join(self.tests_started.fetch_add(1, Ordering::Relaxed).to_string());
        let mut paths = test.paths(&folder);
        if let Some(source) = source {
            paths.source = source.to_owned();
        }
        let run_lines =
            if with_bash { vec![script.as_bash(&paths)?] } else { script.run_lines(&paths)? };
        let (engine, timeout) = (self.engine, self.timeout(test));
        Ok(Prepared {
            engine,
            timeout,
            start,
            test,
            scratch,
            folder,
            source: paths.source,
            run_lines,
        })
    }

    fn timeout(&self, test: &Test) -> Option<Duration> {
        let configured = test.suite.config.as_ref().and_then(|config| config.timeout);
        let seconds = self.timeout_seconds.or(configured).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        (seconds > 0).then(|| Duration::from_secs(seconds))
    }
}

/// Makes as many attempts as the test is allowed, and gives the last with its code. `is_whole` is
/// false if RUN lines are left out, one of which may hold an expected failure.
fn judge(
    conditions: &Conditions,
    is_whole: bool,
    attempt: impl Fn() -> Executed,
) -> (Code, Executed) {
    let mut retried = 0;
    loop {
        let mut executed = attempt();
        let code = match executed.problems.first().map(Problem::code) {
            _ if interrupt::requested() => return (Code::Skipped, Executed::default()),
            Some(Code::Fail) if retried < conditions.retries => {
                retried += 1;
                continue;
            }
            Some(Code::Fail) if conditions.expects_failure => {
                executed.problems.clear();
                Code::XFail
            }
            Some(code) => code,
            None if retried > 0 => Code::FlakyPass,
            None if conditions.expects_failure && is_whole => {
                let message = "it passes; remove its `XFAIL:` line".into();
                executed.problems.push(Problem::Other { line: None, message });
                Code::XPass
            }
            None => Code::Pass,
        };
        return (code, executed);
    }
}

fn has_selected_call(run_line: &RunLine, prefixes: &PrefixFilter) -> bool {
    let calls = run_line.commands.commands().map(Invocation::of);
    let mut options = calls.filter_map(|call| call.filecheck_options()?.ok());
    options.any(|options| prefixes.selects(&options.check_prefixes))
}
