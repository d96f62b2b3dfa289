//! Runs a parsed RUN line.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use super::builtin;
use super::failure::{Cause, Failure};
use super::invocation::Invocation;
use super::redirect::{Streams, Undelivered};
use super::state::{Environment, State};
use super::syntax::{Command, Joint, List, Pipeline};
use super::tools::Tools;
use crate::engine::{Engine, Job, Output, Start, Status, Stdin};
use crate::files;

/// One FileCheck command, which the shell leaves to its caller.
pub struct FileCheckCall<'a> {
    /// The command's position in its RUN line.
    pub position: usize,
    pub args: &'a [OsString],
    pub environment: &'a Environment,
    pub cwd: &'a Path,
    pub stdin: Stdin<'a>,
    /// Whether the test reads FileCheck's diagnostics. If not, they need not be rendered.
    pub wants_stderr: bool,
}

pub trait Checker {
    /// `None` skips the call, which then counts as passed, even under `not`.
    fn check(&mut self, call: FileCheckCall) -> Option<Output>;

    /// Hears what a command wrote to stderr, unless the test merged that into its stdout.
    fn overhear(&mut self, _stderr: &[u8]) {}
}

pub struct Shell<'a> {
    pub engine: &'a Engine,
    pub tools: &'a Tools,
    pub state: State,
    /// Whether any stage can fail a pipeline, or only the last.
    pub pipefail: bool,
    /// For each command.
    pub timeout: Option<Duration>,
    pub start: Start,
}

impl Shell<'_> {
    pub fn run(&mut self, list: &List, checker: &mut dyn Checker) -> Result<(), Failure> {
        let mut result = Ok(());
        for (joint, pipeline) in &list.pipelines {
            match (joint, &result) {
                (_, Err(Failure { cause, .. })) if !cause.is_recoverable() => break,
                (Joint::OnSuccess, Err(_)) | (Joint::OnFailure, Ok(())) => {}
                _ => result = self.run_pipeline(pipeline, checker),
            }
        }
        result
    }

    /// Fails with the first stage that does: the later ones only suffer from it.
    fn run_pipeline(
        &mut self,
        pipeline: &Pipeline,
        checker: &mut dyn Checker,
    ) -> Result<(), Failure> {
        let mut piped = None;
        let mut result = Ok(());
        for (index, command) in pipeline.commands.iter().enumerate() {
            let is_last = index + 1 == pipeline.commands.len();
            let (rejection, mut output) = self
                .run_command(command, piped.as_deref(), pipeline.commands.len() == 1, checker)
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

    /// Gives the reason that the command counts as failed, if it does, and what it wrote.
    fn run_command(
        &mut self,
        command: &Command,
        piped: Option<&[u8]>,
        is_alone: bool,
        checker: &mut dyn Checker,
    ) -> Result<(Option<Cause>, Undelivered), Cause> {
        let invocation = Invocation::new(self.expand(command)?);
        let streams = Streams::open(&command.redirects, &self.state)?;
        let stdin = match (&streams.input, piped) {
            (Some(path), _) => Stdin::File(path),
            (None, Some(bytes)) => Stdin::Bytes(bytes),
            (None, None) => Stdin::Nothing,
        };
        let environment = invocation.environment(&self.state.environment);
        let is_overridden =
            invocation.argv.first().is_some_and(|name| self.tools.overrides.contains_key(name));
        let builtin = builtin::find(&invocation, is_alone)?.filter(|_| !is_overridden);

        let output = if let Some(builtin) = builtin {
            builtin.run(&invocation, stdin, &mut self.state)?
        } else if invocation.name() == "FileCheck" && !is_overridden {
            let call = FileCheckCall {
                position: command.position,
                args: &invocation.argv[1..],
                environment: &environment,
                cwd: &self.state.cwd,
                stdin,
                wants_stderr: streams.keeps_stderr(),
            };
            match checker.check(call) {
                Some(output) => output,
                None => return Ok((None, Undelivered::default())),
            }
        } else {
            self.start(&invocation.argv, &environment, stdin, streams.are_merged())?
        };
        checker.overhear(&output.stderr);

        let rejection = match output.status {
            status @ (Status::Exited(_) | Status::Signalled(_)) if invocation.accepts(&status) => {
                None
            }
            status @ (Status::Exited(_) | Status::Signalled(_)) if invocation.is_negated() => {
                Some(Cause::Unexpected(status))
            }
            status => Some(Cause::Ended(status)),
        };
        Ok((rejection, streams.deliver(output.stdout, output.stderr)?))
    }

    /// Expands globs and `%{readfile:PATH}`, which both depend on what earlier commands did.
    fn expand(&self, command: &Command) -> Result<Vec<OsString>, Cause> {
        let words = command.words.iter().flat_map(|word| word.expand(&self.state.cwd));
        words.map(|word| self.read_files(word)).collect()
    }

    fn read_files(&self, word: OsString) -> Result<OsString, Cause> {
        let Some((before, rest)) = word.as_encoded_bytes().split_once_str("%{readfile:") else {
            return Ok(word);
        };
        let Some((path, after)) = rest.split_once_str("}") else {
            return Ok(word);
        };
        let path = self.state.cwd.join(path.to_os_str_lossy());
        let content = files::read(&path)
            .map_err(|error| Cause::Refused(format!("%{{readfile}}: {error}")))?;
        let mut expanded = [before, &content].concat().to_os_str_lossy().into_owned();
        expanded.push(self.read_files(after.to_os_str_lossy().into_owned())?);
        Ok(expanded)
    }

    fn start(
        &self,
        argv: &[OsString],
        environment: &Environment,
        stdin: Stdin,
        merge_stderr: bool,
    ) -> Result<Output, Cause> {
        let cwd = &self.state.cwd;
        let search_path = environment.get("PATH").or(self.state.environment.get("PATH"));
        let resolve = |name: &OsStr| {
            let program = self.tools.resolve(name, search_path.unwrap_or_default(), cwd);
            program.map_err(|error| Cause::Refused(error.to_string()))
        };
        let mut program = resolve(&argv[0])?;
        let mut argv = argv.to_vec();
        if !self.state.limits.is_empty() {
            if program.library.is_some() {
                return Ok(Status::Refused("`ulimit` or `umask`".into()).into());
            }
            let script = format!(r#"{} exec "$0" "$@""#, self.state.limits);
            argv.splice(..1, ["sh".into(), "-c".into(), script.into(), program.path.into()]);
            program = resolve("/bin/sh".as_ref())?;
        }
        Ok(self.engine.execute(&Job {
            program: &program,
            argv: &argv,
            env: environment.variables(),
            cwd,
            stdin,
            merge_stderr,
            timeout: self.timeout,
            start: self.start,
        }))
    }
}

fn failure(command: &Command, cause: Cause, output: Vec<u8>) -> Failure {
    let program = Invocation::of(command).name().to_owned();
    Failure { position: command.position, program, cause, output }
}
