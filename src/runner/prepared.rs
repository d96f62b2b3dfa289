//! Hands the RUN lines of one test to shells, and gathers what came of them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rayon::prelude::*;

use super::check::{InProcess, Purpose};
use super::outcome::{Captured, Problem};
use super::schedule::Schedule;
use crate::engine::{Engine, Start};
use crate::shell::{Effects, Shell, State};
use crate::suite::{RunLine, Test};

/// One test, with its RUN lines expanded for a temporary folder of its own.
pub struct Prepared<'a> {
    pub engine: &'a Engine,
    /// For each command.
    pub timeout: Option<Duration>,
    pub start: Start,
    pub test: &'a Test,
    /// The temporary folder of the whole run.
    pub scratch: &'a Path,
    /// The test's own, inside `scratch`. It is made only if a RUN line may use it.
    pub folder: PathBuf,
    /// `%s`
    pub source: PathBuf,
    pub run_lines: Vec<RunLine>,
}

/// What came of some RUN lines.
#[derive(Default)]
pub struct Executed {
    pub problems: Vec<Problem>,
    pub captured: Vec<Captured>,
    /// How many ran.
    pub run_lines: usize,
}

impl Prepared<'_> {
    /// With `persist`, a chain goes on after a mismatch, so that every failing prefix is found.
    pub fn execute(&self, schedule: &Schedule, purpose: Purpose, persist: bool) -> Executed {
        let state = match self.initial_state(schedule.effects) {
            Ok(state) => state,
            Err(error) => {
                let message = format!("cannot make a folder for the test to run in: {error}");
                return Executed {
                    problems: vec![Problem::Other { line: None, message }],
                    ..Executed::default()
                };
            }
        };
        let chains = schedule.chains.par_iter().with_max_len(1);
        let each = chains.map(|chain| self.execute_chain(chain, state.clone(), purpose, persist));
        let mut all = each.reduce(Executed::default, |mut all, more| {
            all.problems.extend(more.problems);
            all.captured.extend(more.captured);
            all.run_lines += more.run_lines;
            all
        });
        all.problems.sort_by_key(Problem::line);
        all
    }

    fn initial_state(&self, effects: Effects) -> io::Result<State> {
        let test = self.test;
        let mut state = State::new(self.scratch.to_owned(), test.folder.environment.clone());
        // What tools leave behind then goes with the scratch folder.
        state.environment.set("TMPDIR", self.scratch);
        if effects != Effects::None {
            fs::create_dir_all(self.folder.join("Output"))?;
            state.cwd.clone_from(&self.folder);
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

        chain: &[usize],
        state: State,
        purpose: Purpose,
        persist: bool,
    ) -> Executed {
        let Test { suite, folder, .. } = self.test;

        let mut shell = Shell {
            engine: self.engine,
            tools: &suite.tools,
            state,
            pipefail: folder.pipefail,
            timeout: self.timeout,
            start: self.start,
        };
        let mut checker = InProcess::new(purpose, &self.source);
        let mut executed = Executed::default();
        for &index in chain {
            let RunLine { line, ref commands, .. } = self.run_lines[index];
            checker.begin(index, line);
            executed.run_lines += 1;
            let Err(failure) = shell.run(commands, &mut checker) else {
                continue;
            };
            let mismatch = checker.take_mismatch(failure.position);
            // Only if the whole line ran are the next one's inputs in place.
            let goes_on = persist && mismatch.is_some() && commands.pipelines.len() == 1;
            executed.problems.push(mismatch.unwrap_or_else(|| Problem::Command {
                line,
                command: commands.to_string(),
                failure,
            }));
            if !goes_on {
                break;
            }
        }
        Executed { captured: checker.captured, ..executed }
    }

    pub fn clean_up(&self, schedule: &Schedule) {
        if schedule.effects != Effects::None {
            // The whole scratch folder goes at the end in any case.
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
