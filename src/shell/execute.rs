//! Runs a parsed RUN line.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Input;
use super::builtin::{self, Call};
use super::failure::{Cause, Failure};
use super::invocation::Invocation;
use super::redirect::Undelivered;
use super::stage::{Action, Stage};
use super::state::{Environment, State};
use super::syntax::{Command, Joint, List, Pipeline};
use super::tools::{Search, Tools, Utility};
use crate::engine::{Engine, Job, Output, Relocation, Start, Status, Stdin};

/// One FileCheck command, which the shell leaves to its caller.
pub struct FileCheckCall<'a> {
    /// The command's position in its RUN line.
    pub position: usize,
    /// What the command's name leads to.
    pub program: &'a Utility,
    pub args: &'a [OsString],
    pub environment: &'a Environment,
    pub cwd: &'a Path,
    pub stdin: Stdin<'a>,
    /// Whether the test reads FileCheck's diagnostics. If not, they need not be rendered.
    pub wants_stderr: bool,
    pub timeout: Option<Duration>,
}

pub enum Reply {
    /// The call counts as passed, even under `not`.
    Skipped,
    Checked(Output),
    /// The shell is to start the program that the command names.
    RunProgram,
}

/// A command that has run.
pub struct Heard<'a> {
    /// Its position in its RUN line.
    pub position: usize,
    pub program: &'a str,
    /// What it wrote, before any redirection but `2>&1`.
    pub output: &'a Output,
    /// Whether it counts as failed, after any `not`.
    pub is_rejected: bool,
    /// Whether a later stage or a file takes the stream.
    pub is_stdout_read: bool,
    pub is_stderr_read: bool,
}

pub trait Checker {
    fn check(&mut self, call: FileCheckCall) -> Result<Reply, Cause>;

    /// May keep the command at `position` from starting its program.
    fn allow(&mut self, _position: usize, _job: &Job) -> Result<(), Cause> {
        Ok(())
    }

    fn overhear(&mut self, heard: Heard);
}

pub struct Shell<'a> {
    pub engine: &'a Engine,
    pub tools: &'a Tools,
    /// The `PATH` that the test starts with.
    pub suite_path: &'a OsStr,
    pub state: State,
    /// Whether any stage can fail a pipeline, or only the last.
    pub pipefail: bool,
    /// For each command.
    pub timeout: Option<Duration>,
    /// See [`Job::roots`].
    pub roots: Vec<PathBuf>,
    pub relocation: Relocation,
    pub test: &'a Path,
}

/// Where a stage stands in its pipeline.
struct Place<'a> {
    /// What the stage before it wrote.
    piped: Option<&'a [u8]>,
    is_last: bool,
    start: Start,
}

impl Shell<'_> {
    /// `start_of` says how each command may start.
    pub fn run(
        &mut self,
        list: &List,
        start_of: &dyn Fn(&Command) -> Start,
        checker: &mut dyn Checker,
    ) -> Result<(), Failure> {
        let mut result = Ok(());
        for (joint, pipeline) in &list.pipelines {
            match (joint, &result) {
                (_, Err(Failure { cause, .. })) if !cause.is_recoverable() => break,
                (Joint::OnSuccess, Err(_)) | (Joint::OnFailure, Ok(())) => {}
                _ => result = self.run_pipeline(pipeline, start_of, checker),
            }
        }
        result
    }

    /// Fails with the first stage that does: the later ones only suffer from it.
    fn run_pipeline(
        &mut self,
        pipeline: &Pipeline,
        start_of: &dyn Fn(&Command) -> Start,
        checker: &mut dyn Checker,
    ) -> Result<(), Failure> {
        let mut piped = None;
        let mut result = Ok(());
        for (index, stage) in self.prepare(pipeline)?.into_iter().enumerate() {
            let command = stage.command;
            let is_last = index + 1 == pipeline.commands.len();
            let place = Place { piped: piped.as_deref(), is_last, start: start_of(command) };
            let (rejection, mut output) = self
                .run_stage(stage, place, checker)
                .map_err(|cause| failure(command, cause, Vec::new()))?;
            if let Some(cause) = rejection {
                let is_fatal = !cause.is_recoverable();
                if output.reported.is_empty() && (is_last || !is_fatal) {
                    // With `2>&1`, or from `diff`, the explanation is on stdout.
                    output.reported.clone_from(&output.piped);
                }
                let failure = failure(command, cause, output.reported);
                if is_fatal {
                    return Err(failure);
                } else if self.pipefail || is_last {
                    result = result.and(Err(failure));
                }
            }
            piped = Some(output.piped);
        }
        result
    }

    /// lit starts all stages at once, so none of them sees another's work in its globs or its
    /// redirections: `cat %t | sort > %t` reads an empty file.
    fn prepare<'p>(&self, pipeline: &'p Pipeline) -> Result<Vec<Stage<'p>>, Failure> {
        let prepare = |command| {
            Stage::new(command, pipeline.commands.len(), self)
                .map_err(|cause| failure(command, cause, Vec::new()))
        };
        let mut stages = pipeline.commands.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
        stages.iter_mut().skip(1).for_each(|stage| stage.watch_operands(&self.state.cwd));
        Ok(stages)
    }

    /// Gives the reason that the command counts as failed, if it does, and what it wrote.
    fn run_stage(
        &mut self,
        stage: Stage,
        place: Place,
        checker: &mut dyn Checker,
    ) -> Result<(Option<Cause>, Undelivered), Cause> {
        // A stage that has input may well read it to its end before it opens its files.
        if place.piped.is_some_and(<[u8]>::is_empty) {
            stage.check_for_race()?;
        }
        let Some(mut output) = self.perform(&stage, &place, checker)? else {
            return Ok((None, Undelivered::default()));
        };
        let Stage { command, invocation, streams, .. } = stage;
        let rejection = match output.status.clone() {
            Status::Exited(_) | Status::Signalled(_) if invocation.accepts(&output.status) => None,
            status @ (Status::Exited(_) | Status::Signalled(_)) if invocation.is_negated() => {
                Some(Cause::Unexpected(status))
            }
            status => Some(Cause::Ended(status)),
        };
        checker.overhear(Heard {
            position: command.position,
            program: invocation.name(),
            output: &output,
            is_rejected: rejection.is_some(),
            is_stdout_read: !place.is_last || streams.writes_stdout_to_file(),
            is_stderr_read: streams.keeps_stderr(),
        });
        let remark = invocation.remark(&output).unwrap_or_default();
        let messages = if streams.are_merged() && output.stderr.is_empty() {
            &mut output.stdout
        } else {
            &mut output.stderr
        };
        messages.extend(remark.bytes());
        // The reason for a failure belongs in the report, wherever the test sends it.
        let filed =
            (rejection.is_some() && streams.writes_stderr_to_file()).then(|| messages.clone());
        let size_limit = self.state.limits.file_size();
        let mut rest = streams.deliver(output.stdout, output.stderr, size_limit)?;
        rest.reported.extend(filed.unwrap_or_default());
        Ok((rejection, rest))
    }

    /// `None` for a FileCheck call that is skipped.
    fn perform(
        &mut self,
        stage: &Stage,
        place: &Place,
        checker: &mut dyn Checker,
    ) -> Result<Option<Output>, Cause> {
        let Stage { command, invocation, environment, streams, .. } = stage;
        let stdin = match (&streams.input, place.piped) {
            (Some(path), _) => Stdin::File(path),
            (None, Some(bytes)) => Stdin::Bytes(bytes),
            (None, None) => Stdin::Nothing,
        };
        let args = invocation.argv.get(1..).unwrap_or_default();
        let reply = match &stage.action {
            Action::Program => Reply::RunProgram,
            Action::PrintEnvironment => {
                return Ok(Some(builtin::print_environment(invocation, &self.state)));
            }
            Action::Builtin(builtin) => {
                let is_read = !place.is_last || streams.writes_stdout_to_file();
                let input = Input::new(stdin);
                return (builtin.run)(&mut Call { args, input, state: &mut self.state, is_read })
                    .map(Some);
            }
            Action::FileCheck(program) => checker.check(FileCheckCall {
                position: command.position,
                program,
                args,
                environment,
                cwd: &self.state.cwd,
                stdin,
                wants_stderr: streams.keeps_stderr(),
                timeout: self.timeout,
            })?,
        };
        match reply {
            Reply::Skipped => Ok(None),
            Reply::Checked(output) => Ok(Some(output)),
            Reply::RunProgram => self.start(stage, stdin, place.start, checker).map(Some),
        }
    }

    pub(super) fn search<'s>(&'s self, environment: &'s Environment) -> Search<'s> {
        let path = environment.get("PATH").or(self.state.environment.get("PATH"));
        Search { path: path.unwrap_or_default(), suite_path: self.suite_path, cwd: &self.state.cwd }
    }

    fn start(
        &self,
        stage: &Stage,
        stdin: Stdin,
        start: Start,
        checker: &mut dyn Checker,
    ) -> Result<Output, Cause> {
        let Stage { invocation, environment, streams, .. } = stage;
        let resolve = |name: &OsStr| {
            let program = self.tools.resolve(name, self.search(environment));
            program.map_err(|error| Cause::Refused(error.to_string()))
        };
        let mut argv = invocation.argv.clone();
        let mut program = resolve(&argv[0])?;
        let mut limits = self.state.limits.clone();
        // lit forgets `ulimit` under `env`.
        limits.resources.retain(|_, _| !invocation.uses_env());
        if let Some(script) = limits.launcher() {
            if program.library.is_some() {
                return Ok(Status::Refused("`ulimit` or `umask`".into()).into());
            }
            argv.splice(..1, ["sh".into(), "-c".into(), script.into(), program.path.into()]);
            program = resolve("/bin/sh".as_ref())?;
        }
        // A warm job that crashed would only run again.
        let is_doomed = start == Start::Any && invocation.expects_crash();
        let job = Job {
            program: &program,
            argv: &argv,
            env: environment.variables(),
            cwd: &self.state.cwd,
            stdin,
            merge_stderr: streams.are_merged(),
            timeout: self.timeout,
            start: if is_doomed { Start::DOOMED } else { start },
            roots: &self.roots,
            relocation: self.relocation,
            test: Some(self.test),
        };
        checker.allow(stage.command.position, &job)?;
        Ok(self.engine.execute(&job))
    }
}

fn failure(command: &Command, cause: Cause, output: Vec<u8>) -> Failure {
    let program = Invocation::of(command).name().to_owned();
    Failure { position: command.position, program, cause, output }
}
