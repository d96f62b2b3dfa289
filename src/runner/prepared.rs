//! Hands the RUN lines of one test to shells, and gathers what came of them.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use rayon::prelude::*;
use testfile::FeedId;

use super::bash::BashScript;
use super::check::{InProcess, LastOutput, Noticed, Purpose, StandIn};
use super::intercept::{Intercepted, Interceptor};
use super::outcome::{Captured, Problem};
use super::schedule::Schedule;
use super::starts::Starts;
use super::transcript::{Jotting, LineRecord, Recording};
use super::workspace::Workspace;
use crate::engine::{Engine, Output, Relocation, Start, Status};
use crate::shell::{Effects, List, Shell, State};
use crate::suite::{RunLine, Test};

/// One test, with its RUN lines expanded for its workspace.
pub struct Prepared<'a> {
    pub engine: &'a Engine,
    pub stand_in: &'a StandIn,
    /// For each command.
    pub timeout: Option<Duration>,
    /// For all of them together.
    pub time_limit: Option<Duration>,
    pub starts: Starts,
    pub needs_bash: bool,
    pub recording: Recording,
    pub test: &'a Test,
    pub workspace: Workspace<'a>,
    /// `%s`
    pub source: &'a Path,
    pub run_lines: &'a [RunLine],
}

/// What came of some RUN lines.
#[derive(Default)]
pub struct Executed {
    pub problems: Vec<Problem>,
    pub captured: Vec<Captured>,
    pub transcript: Vec<Jotting>,
    /// How many ran.
    pub run_lines: usize,
    pub noticed: Noticed,
}

impl From<io::Error> for Executed {
    fn from(error: io::Error) -> Self {
        Self { problems: vec![error.into()], ..Self::default() }
    }
}

impl Prepared<'_> {
    /// Does `work` as the only user of a cleared workspace.
    pub fn in_workspace(&self, schedule: &Schedule, work: impl FnOnce() -> Executed) -> Executed {
        let _tenancy = match self.workspace.occupy(schedule) {
            Ok(tenancy) => tenancy,
            Err(error) => return error.into(),
        };
        let executed = work();
        // A command that is printed must find its files.
        let is_printed = !executed.problems.is_empty() || self.recording > Recording::Failures;
        if schedule.needs_folder() && !is_printed {
            self.workspace.discard_private();
        }
        executed
    }

    pub fn execute(&self, schedule: &Schedule, purpose: Purpose) -> Executed {
        self.try_execute(schedule, purpose, Relocation::Allowed).unwrap_or_else(Executed::from)
    }

    /// What a command that is on no RUN line prints. It must touch no file but those that it names.
    pub fn output_of(&self, argv: &[String]) -> Result<Output, Problem> {
        let command = List::single(argv.iter().map(Into::into));
        let (mut shell, mut last) = (self.shell(self.workspace.plain_state()), LastOutput(None));
        match shell.run(&command, &|_| Start::Any, &mut last) {
            Ok(()) => Ok(last.0.unwrap_or(Status::Exited(0).into())),
            Err(failure) => Err(Problem::Command {
                line: None,
                command: shell.pasteable(&command),
                failure: failure.into(),
            }),
        }
    }

    /// Runs the schedule's one chain as far as the command `wanted`.
    pub fn intercept(&self, schedule: &Schedule, wanted: FeedId) -> Result<Intercepted, Problem> {
        let _tenancy = self.workspace.occupy(schedule)?;
        let mut shell = self.shell(self.workspace.initial_state(schedule)?);
        let input_file = self.workspace.paths().temporary.with_added_extension("stdin");
        let mut interceptor = Interceptor { position: None, input_file, caught: None };
        for index in schedule.chains.concat() {
            let RunLine { line, ref commands, .. } = self.run_lines[index];
            interceptor.position = (index == wanted.run).then_some(wanted.position);
            let command = shell.pasteable(commands);
            let result = shell.run(commands, &|_| Start::Any, &mut interceptor);
            if let Some(caught) = interceptor.caught {
                return Ok(caught);
            }
            result.map_err(|failure| Problem::Command {
                line: Some(line),
                command,
                failure: failure.into(),
            })?;
        }
        Err(Problem::Unreached { line: self.run_lines[wanted.run].line })
    }

    pub fn spell(&self, jotting: Jotting) -> LineRecord {
        let Jotting { line, commands, state, mut steps, has_failed } = jotting;
        let shell = self.shell(state);
        let words: Vec<String> = commands.commands().map(|it| shell.pasteable_words(it)).collect();
        steps.iter_mut().for_each(|step| step.command.clone_from(&words[step.position]));
        LineRecord { line: Some(line), command: shell.pasteable(&commands), steps, has_failed }
    }

    fn try_execute(
        &self,
        schedule: &Schedule,
        purpose: Purpose,
        relocation: Relocation,
    ) -> io::Result<Executed> {
        let state = self.workspace.initial_state(schedule)?;
        if self.needs_bash {
            return self.execute_in_bash(&schedule.chains.concat(), state, purpose);
        }
        let overlaps = schedule.chains.len() > 1;
        let before = overlaps.then(|| self.workspace.folder_date());
        let chains = schedule.chains.par_iter().with_max_len(1);
        let shell = || Shell { relocation, ..self.shell(state.clone()) };
        let each = chains.map(|chain| self.execute_chain(chain, shell(), purpose, schedule));
        let mut all = each.reduce(Executed::default, |mut all, more| {
            all.problems.extend(more.problems);
            all.captured.extend(more.captured);
            all.transcript.extend(more.transcript);
            all.run_lines += more.run_lines;
            all.noticed.add(more.noticed);
            all
        });
        // Another line may depend on that file.
        if let Some(before) = before
            && self.workspace.has_unforeseen_file(all.noticed, before)?
        {
            self.workspace.start_over()?;
            return self.try_execute(&schedule.as_one_chain(), purpose, relocation);
        }
        // Through files, a hash of a path in another checkout may have met a hash of one in this.
        let is_in_doubt = all.noticed.is_fresh || !all.problems.is_empty();
        if all.noticed.is_relocated && is_in_doubt && schedule.effects != Effects::None {
            self.workspace.start_over()?;
            return self.try_execute(schedule, purpose, Relocation::Refused);
        }
        all.problems.sort_by_key(Problem::line);
        all.transcript.sort_by_key(|record| record.line);
        Ok(all)
    }

    pub fn shell(&self, state: State) -> Shell<'_> {
        let Test { suite, folder, .. } = self.test;
        Shell {
            engine: self.engine,
            tools: &suite.tools,
            suite_path: folder.environment.get("PATH").unwrap_or_default(),
            state,
            pipefail: folder.pipefail,
            test: &self.test.path,
            roots: [suite.movable_roots(), std::slice::from_ref(&self.workspace.private)].concat(),
            relocation: Relocation::Allowed,
            timeout: self.timeout.into_iter().chain(self.time_limit).min(),
        }
    }

    fn execute_chain(
        &self,
        chain: &[usize],
        mut shell: Shell,
        purpose: Purpose,
        schedule: &Schedule,
    ) -> Executed {
        let mut checker = InProcess::new(purpose, self);
        let (mut executed, started) = (Executed::default(), Instant::now());
        for &index in chain {
            let RunLine { line, ref commands, .. } = self.run_lines[index];
            checker.begin(index, line);
            executed.run_lines += 1;
            let before = shell.state.clone();
            let result = shell.run(commands, &|it| self.starts.get(index, it), &mut checker);
            if self.recording != Recording::Nothing {
                executed.transcript.push(Jotting {
                    line,
                    commands: commands.clone(),
                    state: before.clone(),
                    steps: std::mem::take(&mut checker.steps),
                    has_failed: result.is_err(),
                });
            }
            let Err(failure) = result else {
                match self.time_limit.filter(|limit| started.elapsed() > *limit) {
                    Some(limit) => executed.problems.push(Problem::TooSlow { line, limit }),
                    None => continue,
                }
                break;
            };
            let mismatch = checker.take_mismatch(failure.position);
            // Only if the whole line ran are the next one's inputs in place.
            let goes_on = schedule.outlasts_mismatches()
                && mismatch.is_some()
                && commands.pipelines.len() == 1;
            executed.problems.push(mismatch.unwrap_or_else(|| Problem::Command {
                line: Some(line),
                command: self.shell(before).pasteable(commands),
                failure: failure.into(),
            }));
            if !goes_on {
                break;
            }
        }
        Executed { captured: checker.captured, noticed: checker.noticed, ..executed }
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
            test: self.test,
            folder: &self.workspace.private,
        };
        fs::create_dir_all(script.folder)?;
        fs::write(script.path(), script.text(chain))?;
        let pipefail = if self.test.folder.pipefail { "-o" } else { "+o" };
        let bash =
            List::single(["bash".into(), pipefail.into(), "pipefail".into(), script.path().into()]);
        let mut listener = InProcess::new(purpose, self);
        let mut shell = self.shell(state);
        let result = shell.run(&bash, &|_| Start::Plain, &mut listener);

        let sections: Vec<_> = script.sections(&listener.overheard).collect();
        let line = self.run_lines[sections.last().map_or(chain[0], |last| last.run)].line;
        let transcript = (self.recording != Recording::Nothing).then(|| Jotting {
            line: self.run_lines[chain[0]].line,
            commands: bash.clone(),
            state: shell.state.clone(),
            steps: std::mem::take(&mut listener.steps),
            has_failed: result.is_err(),
        });
        let problems = result.err().map(|mut failure| {
            failure.output = sections.last().map_or(failure.output, |last| last.stderr.to_vec());
            Problem::Command {
                line: Some(line),
                command: shell.pasteable(&bash),
                failure: failure.into(),
            }
        });
        Ok(Executed {
            problems: Vec::from_iter(problems),
            captured: sections.iter().flat_map(|section| script.captured(section)).collect(),
            transcript: Vec::from_iter(transcript),
            run_lines: sections.len(),
            noticed: listener.noticed,
        })
    }
}
