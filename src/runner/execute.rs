//! Runs one test, for lit's verdict or for what its FileCheck calls would read.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use filecheck::CheckFile;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bash::is_plain;
use super::check::{FileCheckChoice, Purpose, StandIn};
use super::intercept::Intercepted;
use super::outcome::{Captured, Code, Outcome, Problem};
use super::prepared::{Executed, Prepared};
use super::schedule::{Order, Schedule};
use super::starts::Starts;
use super::transcript::Recording;
use super::workspace::Workspaces;
use crate::engine::{Engine, Output, interrupt};
use crate::suite::{Conditions, Parsed, PrefixFilter, RunLine, ScriptError, Test};
use crate::sync::lock;
use testfile::FeedId;

/// For each command.
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

#[derive(Clone, Default)]
pub struct Settings {
    /// For each command. It overrides the suites' own limits, and zero means none.
    pub timeout_seconds: Option<u64>,
    /// For a whole test, likewise.
    pub time_limit_seconds: Option<u64>,
    pub filecheck: FileCheckChoice,
    /// Where `%t` is kept for tests that have no lit configuration.
    pub output_root: Option<PathBuf>,
    pub recording: Recording,
}

pub struct Runner<'a> {
    pub(super) engine: &'a Engine,
    pub(super) settings: Settings,
    stand_in: StandIn,
    pub(super) workspaces: Workspaces,
}

impl<'a> Runner<'a> {
    pub fn new(engine: &'a Engine, settings: Settings) -> io::Result<Self> {
        Ok(Self {
            engine,
            stand_in: StandIn { choice: settings.filecheck, replaced: Default::default() },
            workspaces: Workspaces::new(settings.output_root.as_deref())?,
            settings,
        })
    }

    /// The FileCheck programs for which ours has stood in so far.
    pub fn replaced_filechecks(&self) -> BTreeSet<PathBuf> {
        lock(&self.stand_in.replaced).clone()
    }

    /// Parses a version of `test` with the `%t` that it has when it runs.
    pub fn parse<'t>(&self, test: &'t Test, checks: &'t CheckFile) -> Parsed<'t> {
        self.parse_copy(test, checks, &test.path)
    }

    /// As [`Self::parse`], with the file `copy` as `%s`.
    pub fn parse_copy<'t>(&self, test: &'t Test, checks: &'t CheckFile, copy: &Path) -> Parsed<'t> {
        let mut paths = self.workspaces.of(test).paths();
        paths.source = copy.to_owned();
        Parsed::with_paths(test, checks, paths)
    }

    /// lit's verdict on a test that [`Self::parse`] gave. The RUN lines at the indices `passed` are
    /// left out, unless others depend on them. `None` if no RUN line is left, or selected.
    pub fn run(
        &self,
        parsed: &Parsed,
        prefixes: &PrefixFilter,
        passed: &[usize],
    ) -> Option<Outcome> {
        let outcome = self.try_run(parsed, prefixes, passed);
        outcome.unwrap_or_else(|error| Some(Outcome::not_run(Code::Unresolved, error.into())))
    }

    fn try_run(
        &self,
        parsed: &Parsed,
        prefixes: &PrefixFilter,
        passed: &[usize],
    ) -> Result<Option<Outcome>, ScriptError> {
        let folder = &parsed.test.folder;
        let unsupported = |reason: &String| {
            let problem = Problem::Unsupported(reason.clone());
            prefixes.is_everything().then(|| Outcome::not_run(Code::Unsupported, problem))
        };
        // As in lit, a test in an unsupported folder is not even parsed.
        if let Some(reason) = &folder.unsupported {
            return Ok(unsupported(reason));
        }
        let conditions = parsed.script()?.conditions()?;
        if let Some(reason) = &conditions.unsupported {
            return Ok(unsupported(reason));
        }
        let mut prepared = self.prepare(parsed, parsed.run_lines()?);
        // A cached output would make every attempt the same.
        if conditions.retries > 0 {
            prepared.starts = Starts::AllPlain;
        }
        let selected: Option<FxHashSet<usize>> = match prefixes.is_everything() {
            true => None,
            false => {
                let calls = parsed.filecheck_calls()?.prefixes.iter();
                Some(calls.filter(|(_, own)| prefixes.selects(own)).map(|(run, _)| *run).collect())
            }
        };
        let is_wanted = |index: usize| {
            (prepared.needs_bash || passed.binary_search(&index).is_err())
                && selected.as_ref().is_none_or(|selected| selected.contains(&index))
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
        let purpose =
            Purpose::Verify { checks: parsed.checks, prefixes, capture: parsed.is_generated() };
        prepared.recording = self.settings.recording;
        let mut code = Code::Unresolved;
        let Executed { problems, captured, transcript, run_lines, .. } =
            prepared.in_workspace(&schedule, || {
                let executed;
                (code, executed) = judge(&conditions, prefixes.is_everything(), || {
                    prepared.execute(&schedule, purpose)
                });
                executed
            });
        let is_shown = self.settings.recording.covers(code);
        let transcript = transcript.into_iter().filter(|_| is_shown);
        let transcript = transcript.map(|jotting| prepared.spell(jotting)).collect();
        Ok(Some(Outcome { code, problems, run_lines, captured, transcript }))
    }

    /// Runs what the command `wanted` depends on, and gives that command as it would have started.
    pub fn intercept(&self, parsed: &Parsed, wanted: FeedId) -> Result<Intercepted, Problem> {
        let prepared = self.prepare(parsed, parsed.run_lines()?);
        let schedule = plan(&prepared, Order::Strict, |index| index == wanted.run);
        prepared.intercept(&schedule.as_one_chain(), wanted)
    }

    /// What the `wanted` FileCheck calls would read, in their order. Nothing is checked.
    pub fn capture(&self, parsed: &Parsed, wanted: &[FeedId]) -> Result<Vec<Captured>, Problem> {
        let (captured, run_lines) = (self.capture_reached(parsed, wanted)?, parsed.run_lines()?);
        let mut captured: FxHashMap<_, _> = captured.into_iter().map(|it| (it.id, it)).collect();
        let take = |id: &FeedId| {
            captured.remove(id).ok_or(Problem::Unreached { line: run_lines[id.run].line })
        };
        wanted.iter().map(take).collect()
    }

    /// As [`Self::capture`], in no order, and without the calls that their RUN line passes by, as
    /// one does in the branch of an `if`.
    pub fn capture_reached(
        &self,
        parsed: &Parsed,
        wanted: &[FeedId],
    ) -> Result<Vec<Captured>, Problem> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let prepared = self.prepare(parsed, parsed.run_lines()?);
        let wanted_runs: FxHashSet<usize> = wanted.iter().map(|id| id.run).collect();
        let schedule = plan(&prepared, Order::Free, |index| wanted_runs.contains(&index));
        let wanted = wanted.iter().copied().collect();
        let Executed { problems, captured, .. } = prepared
            .in_workspace(&schedule, || prepared.execute(&schedule, Purpose::Capture(&wanted)));
        problems.into_iter().next().map_or(Ok(captured), Err)
    }

    /// What a command prints that is on no RUN line, with the tools and the environment of a test.
    pub fn output_of(&self, parsed: &Parsed, argv: &[String]) -> Result<Output, Problem> {
        self.prepare(parsed, &[]).output_of(argv)
    }

    pub(super) fn prepare<'t>(
        &'t self,
        parsed: &'t Parsed,
        run_lines: &'t [RunLine],
    ) -> Prepared<'t> {
        let workspace = self.workspaces.of(parsed.test);
        Prepared {
            engine: self.engine,
            stand_in: &self.stand_in,
            timeout: self.timeout(parsed.test),
            time_limit: self.time_limit(parsed.test),
            starts: Starts::of(run_lines, &workspace.output()),
            needs_bash: parsed.test.folder.external_shell && !run_lines.iter().all(is_plain),
            recording: Recording::Nothing,
            test: parsed.test,
            workspace,
            source: &parsed.paths.source,
            run_lines,
        }
    }

    pub(super) fn timeout(&self, test: &Test) -> Option<Duration> {
        let configured = test.suite.config.as_ref().and_then(|config| config.timeout);
        limit(self.settings.timeout_seconds.or(configured).unwrap_or(DEFAULT_TIMEOUT_SECONDS))
    }

    pub(super) fn time_limit(&self, test: &Test) -> Option<Duration> {
        limit(self.settings.time_limit_seconds.unwrap_or(test.folder.time_limit))
    }
}

fn limit(seconds: u64) -> Option<Duration> {
    (seconds > 0).then(|| Duration::from_secs(seconds))
}

pub(super) fn plan(
    prepared: &Prepared,
    order: Order,
    is_wanted: impl Fn(usize) -> bool,
) -> Schedule {
    let order = if prepared.needs_bash { Order::External } else { order };
    Schedule::new(prepared.run_lines, &prepared.workspace.output(), order, is_wanted)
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
                executed.problems.push(Problem::UnexpectedPass);
                Code::XPass
            }
            None => Code::Pass,
        };
        return (code, executed);
    }
}
