//! Hands the RUN lines of one test to shells, and gathers what came of them.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use rayon::prelude::*;

use super::bash::{self, BashScript};
use super::check::{InProcess, LastOutput, Purpose, StandIn};
use super::outcome::{Captured, Problem};
use super::schedule::Schedule;
use super::starts::Starts;
use crate::engine::{Engine, Output, Start, Status};
use crate::shell::{Effects, List, Shell, State, verbatim};
use crate::suite::{RunLine, Test};

/// The folder of `%t`, inside the test's own.
const OUTPUT: &str = "Output";

/// One test, with its RUN lines expanded for a temporary folder of its own.
pub struct Prepared<'a> {
    pub engine: &'a Engine,
    pub stand_in: &'a StandIn,
    /// For each command.
    pub timeout: Option<Duration>,
    pub starts: Starts,
    pub test: &'a Test,
    /// The temporary folder of the whole run.
    pub scratch: &'a Path,
    /// The test's own, inside `scratch`. It is made only if a RUN line may use it.
    pub folder: &'a Path,
    /// `%s`
    pub source: &'a Path,
    pub run_lines: &'a [RunLine],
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
    pub fn execute(&self, schedule: &Schedule, purpose: Purpose) -> Executed {
        self.try_execute(schedule, purpose).unwrap_or_else(|error| Executed {
            problems: vec![Problem::NoFolder(error.to_string())],
            ..Executed::default()
        })
    }

    /// What a command that is on no RUN line prints. It must touch no file but those that it names.
    pub fn output_of(&self, argv: &[String]) -> Result<Output, Problem> {
        let command = List::single(argv.iter().map(Into::into));
        let mut last = LastOutput(None);
        match self.shell(self.state()).run(&command, &|_| Start::Any, &mut last) {
            Ok(()) => Ok(last.0.unwrap_or(Status::Exited(0).into())),
            Err(failure) => Err(Problem::Command {
                line: None,
                command: command.to_string(),
                failure: failure.into(),
            }),
        }
    }

    fn state(&self) -> State {
        let mut state = State::new(self.scratch.to_owned(), self.test.folder.environment.clone());
        // What tools leave behind then goes with the scratch folder.
        state.environment.set("TMPDIR", self.scratch);
        state
    }

    fn try_execute(&self, schedule: &Schedule, purpose: Purpose) -> io::Result<Executed> {
        let state = self.initial_state(schedule)?;
        if self.test.folder.external_shell {
            return self.execute_in_bash(&schedule.chains.concat(), state, purpose);
        }
        let chains = schedule.chains.par_iter().with_max_len(1);
        let each = chains.map(|chain| self.execute_chain(chain, state.clone(), purpose, schedule));
        let mut all = each.reduce(Executed::default, |mut all, more| {
            all.problems.extend(more.problems);
            all.captured.extend(more.captured);
            all.run_lines += more.run_lines;
            all
        });
        // A tool wrote a file that no word of its line gave away. Another line may depend on it.
        if schedule.chains.len() > 1
            && self.folder.read_dir()?.flatten().any(|entry| entry.file_name() != OUTPUT)
        {
            fs::remove_dir_all(self.folder)?;
            return self.try_execute(&schedule.as_one_chain(), purpose);
        }
        all.problems.sort_by_key(Problem::line);
        Ok(all)
    }

    fn initial_state(&self, schedule: &Schedule) -> io::Result<State> {
        let (test, mut state) = (self.test, self.state());
        if schedule.needs_folder() {
            state.cwd = self.folder.to_owned();
            fs::create_dir_all(match schedule.effects {
                Effects::None => self.folder.to_owned(),
                _ => self.folder.join(OUTPUT),
            })?;
        }
        if schedule.effects == Effects::Unknown {
            state.environment.set("LIT_CURRENT_TESTCASE", test.name());
            // Relative paths in a lit suite's tests start where lit would run them.
            if let Some(exec_root) = test.suite.exec_root.as_ref().filter(|root| root.is_dir()) {
                state.cwd = exec_root.join(test.path_in_suite().parent().unwrap_or(Path::new("")));
                fs::create_dir_all(&state.cwd)?;
            }
        }
        Ok(state)
    }

    fn shell(&self, state: State) -> Shell<'_> {
        let Test { suite, folder, .. } = self.test;
        Shell {
            engine: self.engine,
            tools: &suite.tools,
            suite_path: folder.environment.get("PATH").unwrap_or_default(),
            state,
            pipefail: folder.pipefail,
            timeout: self.timeout,
        }
    }

    fn execute_chain(
        &self,
        chain: &[usize],
        state: State,
        purpose: Purpose,
        schedule: &Schedule,
    ) -> Executed {
        let mut shell = self.shell(state);
        let mut checker = InProcess::new(purpose, self.source, self.stand_in);
        let mut executed = Executed::default();
        for &index in chain {
            let RunLine { line, ref commands, .. } = self.run_lines[index];
            checker.begin(index, line);
            executed.run_lines += 1;
            let start_of = |command: &_| self.starts.get(index, command);
            let Err(failure) = shell.run(commands, &start_of, &mut checker) else {
                continue;
            };
            let mismatch = checker.take_mismatch(failure.position);
            // Only if the whole line ran are the next one's inputs in place.
            let goes_on = schedule.outlasts_mismatches()
                && mismatch.is_some()
                && commands.pipelines.len() == 1;
            executed.problems.push(mismatch.unwrap_or_else(|| Problem::Command {
                line: Some(line),
                command: commands.to_string(),
                failure: failure.into(),
            }));
            if !goes_on {
                break;
            }
        }
        Executed { captured: checker.captured, ..executed }
    }

    fn execute_in_bash(
        &self,
        chain: &[usize],
        state: State,
        purpose: Purpose,
    ) -> io::Result<Executed> {
        let script = BashScript {
            run_lines: self.run_lines,
            purpose,
            environment: &self.test.folder.environment,
            folder: self.folder,
        };
        fs::write(script.path(), script.text(chain))?;
        let pipefail = if self.test.folder.pipefail { "-o" } else { "+o" };
        let bash =
            List::single(["bash".into(), pipefail.into(), "pipefail".into(), script.path().into()]);
        let mut listener = InProcess::new(purpose, self.source, self.stand_in);
        let result = self.shell(state).run(&bash, &|_| Start::Plain, &mut listener);

        let sections: Vec<_> = bash::sections(&listener.overheard).collect();
        let problems = result.err().map(|mut failure| {
            let last = sections.last();
            let RunLine { line, text, .. } =
                &self.run_lines[last.map_or(chain[0], |last| last.run)];
            failure.output = last.map_or(failure.output, |last| last.stderr.to_vec());
            let command = verbatim::restore(text.trim()).to_string_lossy().into_owned();
            Problem::Command { line: Some(*line), command, failure: failure.into() }
        });
        Ok(Executed {
            problems: Vec::from_iter(problems),
            captured: sections.iter().flat_map(|section| script.captured(section)).collect(),
            run_lines: sections.len(),
        })
    }

    pub fn clean_up(&self, schedule: &Schedule) {
        if schedule.needs_folder() {
            // The whole scratch folder goes at the end in any case.
            let _ = fs::remove_dir_all(self.folder);
        }
    }
}
