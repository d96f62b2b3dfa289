//! Runs the RUN lines of one test.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, io};

use filecheck::CheckFile;
use rayon::prelude::*;

use super::check::{InProcess, Purpose};
use super::outcome::{Captured, Code, Outcome, Problem};
use super::schedule::Schedule;
use crate::engine::Engine;
use crate::engine::interrupt::{self, ScratchDir};
use crate::shell::{self, Effects, Invocation, Shell, State};
use crate::suite::{Conditions, FeedId, Paths, PrefixFilter, RunLine, Script, ScriptError, Test};

/// For each command. LLVM's slowest tests take about a minute in a debug build.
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

/// One test, with its RUN lines expanded for a temporary folder of its own.
struct Prepared<'a> {
    test: &'a Test,
    folder: PathBuf,
    paths: Paths,
    run_lines: Vec<RunLine>,
}

#[derive(Default)]
struct Progress {
    problems: Vec<Problem>,
    captured: Vec<Captured>,
    run_lines: usize,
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
        if let Some(reason) = &test.folder.unsupported {
            return prefixes
                .is_everything()
                .then(|| Outcome::not_run(Code::Unsupported, None, reason));
        }
        let outcome = self.try_run(test, checks, prefixes, capture);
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
    ) -> Result<Option<Outcome>, ScriptError> {
        let script = Script::scan(test, checks.text())?;
        let Conditions { unsupported, expects_failure, retries, .. } = script.conditions()?;
        if let Some(reason) = unsupported {
            return Ok(prefixes
                .is_everything()
                .then(|| Outcome::not_run(Code::Unsupported, None, reason)));
        }
        let prepared = self.prepare(
            test,
            &script,
            None,
            test.folder.external_shell && prefixes.is_everything(),
        )?;
        let is_wanted = |index: usize| {
            prefixes.is_everything() || has_selected_call(&prepared.run_lines[index], prefixes)
        };
        // What follows an expected failure has never run, and may hang.
        let schedule =
            Schedule::new(&prepared.run_lines, &prepared.folder, expects_failure, is_wanted);
        if schedule.chains.is_empty() {
            return Ok(None);
        }
        let purpose = Purpose::Verify { checks, prefixes, capture };
        let mut attempt = 0;
        let (code, Progress { mut problems, captured, run_lines }) = loop {
            let progress = self.execute(&prepared, &schedule, purpose, !expects_failure);
            match progress.problems.first().map(Problem::code) {
                _ if interrupt::requested() => break (Code::Skipped, Progress::default()),
                Some(Code::Fail) if attempt < retries => attempt += 1,
                Some(Code::Fail) if expects_failure => {
                    break (Code::XFail, Progress { problems: Vec::new(), ..progress });
                }
                Some(code) => break (code, progress),
                None if attempt > 0 => break (Code::FlakyPass, progress),
                // The failure may be on a line that was not selected.
                None if expects_failure && prefixes.is_everything() => {
                    break (Code::XPass, progress);
                }
                None => break (Code::Pass, progress),
            }
        };
        prepared.clean_up(&schedule);
        if code == Code::XPass {
            problems.push(Problem::Other {
                line: None,
                message: "it passes; remove its `XFAIL:` line".into(),
            });
        }
        let is_generated = update_tool::is_generated(checks.text());
        Ok(Some(Outcome { code, problems, run_lines, is_generated, captured }))
    }

    /// What the `wanted` FileCheck calls of `text` would read, in their order. Nothing is checked.
    /// `source` stands in for the test as `%s`.
    pub fn capture(
        &self,
        test: &Test,
        text: &[u8],
        wanted: &[FeedId],
        source: Option<&Path>,
    ) -> Result<Vec<Captured>, CaptureError> {
        let prepared = self.prepare(test, &Script::scan(test, text)?, source, false)?;
        let is_wanted = |index| wanted.iter().any(|id| id.run == index);
        let schedule = Schedule::new(&prepared.run_lines, &prepared.folder, false, is_wanted);
        let Progress { problems, mut captured, .. } =
            self.execute(&prepared, &schedule, Purpose::Capture(wanted), false);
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

    fn prepare<'t>(
        &self,
        test: &'t Test,
        script: &Script,
        source: Option<&Path>,
        with_bash: bool,
    ) -> Result<Prepared<'t>, ScriptError> {
        let folder = self
            .scratch
            .path()
            .join(self.tests_started.fetch_add(1, Ordering::Relaxed).to_string());
        let mut paths = test.paths(&folder);
        if let Some(source) = source {
            paths.source = source.to_owned();
        }
        let run_lines =
            if with_bash { vec![script.as_bash(&paths)?] } else { script.run_lines(&paths)? };
        Ok(Prepared { test, folder, paths, run_lines })
    }

    /// With `persist`, a chain goes on after a mismatch, so that every failing prefix is found.
    fn execute(
        &self,
        prepared: &Prepared,
        schedule: &Schedule,
        purpose: Purpose,
        persist: bool,
    ) -> Progress {
        let state = match self.initial_state(prepared, schedule.effects) {
            Ok(state) => state,
            Err(error) => {
                let message = format!("cannot make a folder for the test to run in: {error}");
                return Progress {
                    problems: vec![Problem::Other { line: None, message }],
                    ..Progress::default()
                };
            }
        };
        let chains = schedule.chains.par_iter().with_max_len(1);
        let each = chains
            .map(|chain| self.execute_chain(prepared, chain, state.clone(), purpose, persist));
        let mut all = each.reduce(Progress::default, |mut all, more| {
            all.problems.extend(more.problems);
            all.captured.extend(more.captured);
            all.run_lines += more.run_lines;
            all
        });
        all.problems.sort_by_key(Problem::line);
        all
    }

    fn initial_state(&self, prepared: &Prepared, effects: Effects) -> io::Result<State> {
        let test = prepared.test;
        let mut state = State::new(self.scratch.path().to_owned(), test.folder.environment.clone());
        // What tools leave behind then goes with the scratch folder.
        state.environment.set("TMPDIR", self.scratch.path());
        if effects != Effects::None {
            fs::create_dir_all(prepared.folder.join("Output"))?;
            state.cwd.clone_from(&prepared.folder);
        }
        if effects == Effects::Unknown {
            state.environment.set("LIT_CURRENT_TESTCASE", test.name());
            // Relative paths in a lit suite's tests start where lit would run them.
            if let Some(exec_root) = test.suite.exec_root.as_ref().filter(|root| root.is_dir()) {
                state.cwd = exec_root.join(test.path_in_suite().parent().unwrap_or(Path::new("")));
                fs::create_dir_all(&state.cwd)?;
            }
        }
        Ok(state)
    }

    fn execute_chain(
        &self,
        prepared: &Prepared,
        chain: &[usize],
        state: State,
        purpose: Purpose,
        persist: bool,
    ) -> Progress {
        let Test { suite, folder, .. } = prepared.test;
        let configured = suite.config.as_ref().and_then(|config| config.timeout);
        let seconds = self.timeout_seconds.or(configured).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let timeout = (seconds > 0).then(|| Duration::from_secs(seconds));
        let mut shell = Shell {
            engine: self.engine,
            tools: &suite.tools,
            state,
            pipefail: folder.pipefail,
            timeout,
        };
        let mut checker = InProcess::new(purpose, &prepared.paths.source);
        let mut progress = Progress::default();
        for &index in chain {
            let RunLine { line, ref commands, .. } = prepared.run_lines[index];
            checker.begin(index, line);
            progress.run_lines += 1;
            let Err(failure) = shell.run(commands, &mut checker) else {
                continue;
            };
            let mismatch = checker.take_mismatch(failure.position);
            // Only if the whole line ran are the next one's inputs in place.
            let goes_on = persist && mismatch.is_some() && commands.pipelines.len() == 1;
            progress.problems.push(mismatch.unwrap_or_else(|| Problem::Command {
                line,
                command: commands.to_string(),
                failure,
            }));
            if !goes_on {
                break;
            }
        }
        Progress { captured: checker.captured, ..progress }
    }
}

impl Prepared<'_> {
    fn clean_up(&self, schedule: &Schedule) {
        if schedule.effects != Effects::None {
            // The whole scratch folder goes at the end in any case.
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

fn has_selected_call(run_line: &RunLine, prefixes: &PrefixFilter) -> bool {
    let calls =
        run_line.commands.commands().map(Invocation::of).filter(|call| call.name() == "FileCheck");
    let mut options =
        calls.filter_map(|call| filecheck::Options::parse(&call.argv, None, Path::new("/")).ok());
    options.any(|options| prefixes.selects(&options.check_prefixes))
}
