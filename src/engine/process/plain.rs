//! The ordinary way to start a job.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, WaitId, WaitIdOptions};

use super::{Child, Limits, Pipes, supervise};
use crate::engine::job::{Job, Output, Program, Status};

pub fn run(job: &Job<'_>, limits: Limits) -> io::Result<Output> {
    let (streams, [stdin, stdout, stderr]) = Pipes::open(job)?;
    // The command is dropped at the end of the statement, and our copies of the child's ends with it.
    let mut child = command(job).stdin(stdin).stdout(stdout).stderr(stderr).spawn()?;
    supervise(&mut child, streams, job, limits)
}

/// The command for `job`, but for its streams.
pub fn command(job: &Job<'_>) -> Command {
    let mut command = Command::new(&job.program.path);
    if let Some((name, arguments)) = job.argv.split_first() {
        command.arg0(name).args(arguments);
    }
    command.env_clear().envs(job.env.iter().map(|(name, value)| (name, value)));
    if let Some(library) = &job.program.library {
        command.env(Program::LIBRARY_VARIABLE, library);
    }
    command.current_dir(job.cwd).process_group(0);
    command
}

impl Child for std::process::Child {
    fn pid(&self) -> Pid {
        Pid::from_child(self)
    }

    fn end_notice(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn has_ended(&mut self) -> io::Result<bool> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(rustix::process::waitid(WaitId::Pid(self.pid()), peek)?.is_some())
    }

    fn reap(&mut self) -> io::Result<Status> {
        self.wait().map(Status::from)
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        match status.code() {
            Some(code) => Self::Exited(code),
            None => Self::Signalled(status.signal().unwrap_or_default()),
        }
    }
}
