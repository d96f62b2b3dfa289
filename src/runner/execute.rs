//! Runs one test, for lit's verdict or for what its FileCheck calls would read.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use filecheck::CheckFile;
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{FileCheckChoice, Purpose, StandIn};
use super::outcome::{Captured, Code, Outcome, Problem};
use super::prepared::{Executed, Prepared};
use super::schedule::{Order, Schedule};
use super::starts::Starts;
use crate::engine::interrupt::{self, ScratchDir};
use crate::engine::{Engine, Start};
use crate::shell::{self, Invocation};
use crate::suite::{Conditions, FeedId, PrefixFilter, RunLine, Script, ScriptError, Test};
use crate::sync::lock;

/// For each command.
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

pub struct Runner<'a> {
    engine: &'a Engine,
    /// Overrides the suites' own. Zero means no limit.
    timeout_seconds: Option<u64>,
    stand_in: StandIn,
    _scratch_guard: ScratchDir,
    /// Without links, so that every spelling of `%t` starts with it.
    scratch: PathBuf,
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
    pub fn new(
        engine: &'a Engine,
        timeout_seconds: Option<u64>,
        filecheck: FileCheckChoice,
    ) -> io::Result<Self> {
        let scratch = ScratchDir::new()?;
        Ok(Self {
            engine,
            timeout_seconds,
            stand_in: StandIn { choice: filecheck, replaced: Default::default() },
            scratch: scratch.path().canonicalize()?,
            _scratch_guard: scratch,
            tests_started: AtomicUsize::new(0),
        })
    }

    /// The FileCheck programs for which ours has stood in so far.
    pub fn replaced_filechecks(&self) -> BTreeSet<PathBuf> {
        lock(&self.stand_in.replaced).clone()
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
        // A cached output would make every attempt the same.
        let start = if conditions.retries > 0 { Start::Plain } else { Start::Any };
        let prepared = self.prepare(test, &script, None, start)?;
        let is_wanted = |index: usize| {
            (test.folder.external_shell || passed.binary_search(&index).is_err())
                && (prefixes.is_everything()
                    || has_selected_call(&prepared.run_lines[index], prefixes))
        };
        // What follows an expected failure has never run, and may hang. What follows a failed
        // attempt could change the next one.
        let order = match conditions.expects_failure || conditions.retries > 0 {
            true => Order::Strict,
            false => Order::Free,
        };
        let schedule = plan(&prepared, order, is_wanted);
        if schedule.chains.is_empty() {
            return Ok(None);
        }
        let purpose = Purpose::Verify { checks, prefixes, capture };
        let (code, Executed { problems, captured, run_lines }) =
            judge(&conditions, prefixes.is_everything(), || prepared.execute(&schedule, purpose));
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
        self.capture_each(test, text, wanted, source, start)?.into_iter().collect()
    }

    /// As [`Self::capture`], with an error in the place of each call that its RUN line passes by, as
    /// one does in the branch of an `if`.
    pub fn capture_each(
        &self,
        test: &Test,
        text: &[u8],
        wanted: &[FeedId],
        source: Option<&Path>,
        start: Start,
    ) -> Result<Vec<Result<Captured, CaptureError>>, CaptureError> {
        let prepared = self.prepare(test, &Script::scan(test, text)?, source, start)?;
        let wanted_runs: FxHashSet<usize> = wanted.iter().map(|id| id.run).collect();
        let schedule = plan(&prepared, Order::Free, |index| wanted_runs.contains(&index));
        if schedule.chains.is_empty() {
            return Ok(Vec::new());
        }
        let Executed { problems, captured, .. } =
            prepared.execute(&schedule, Purpose::Capture(&wanted.iter().copied().collect()));
        prepared.clean_up(&schedule);
        match problems.into_iter().next() {
            Some(Problem::Command { line, command, failure }) => {
                return Err(CaptureError::Command { line, command, failure });
            }
            Some(Problem::Other { message, .. }) => return Err(CaptureError::Other(message)),
            Some(Problem::Mismatch { .. }) | None => {}
        }
        let mut captured: FxHashMap<_, _> =
            captured.into_iter().map(|each| (each.id, each)).collect();
        let take = |id: &FeedId| match captured.remove(id) {
            Some(each) => Ok(each),
            None => Err(CaptureError::Other(format!(
                "line {}: the RUN line never reached its FileCheck",
                prepared.run_lines[id.run].line
            ))),
        };
        Ok(wanted.iter().map(take).collect())
    }

    /// Gives `test` a temporary folder that no other has.
    fn prepare<'t>(
        &'t self,
        test: &'t Test,
        script: &Script,
        source: Option<&Path>,
        start: Start,
    ) -> Result<Prepared<'t>, ScriptError> {
        let scratch = &self.scratch;
        let folder = scratch.join(self.tests_started.fetch_add(1, Ordering::Relaxed).to_string());
        let mut paths = test.paths(&folder);
        if let Some(source) = source {
            paths.source = source.to_owned();
        }
        let run_lines = script.run_lines(&paths)?;
        let starts = match start {
            Start::Any => Starts::of(&run_lines, &folder),
            Start::Plain => Starts::AllPlain,
        };
        Ok(Prepared {
            engine: self.engine,
            stand_in: &self.stand_in,
            timeout: self.timeout(test),
            starts,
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

fn plan(prepared: &Prepared, order: Order, is_wanted: impl Fn(usize) -> bool) -> Schedule {
    let order = if prepared.test.folder.external_shell { Order::External } else { order };
    Schedule::new(&prepared.run_lines, &prepared.folder, order, is_wanted)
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
            Some(Code::Fail)
                if conditions.expects_failure && !executed.problems[0].is_our_limit() =>
            {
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
