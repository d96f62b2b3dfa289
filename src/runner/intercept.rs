//! Runs a test up to one command, and gives that command instead of starting it.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::engine::{Job, Program, Stdin};
use crate::shell::{Cause, Checker, FileCheckCall, Heard, Reply};

/// All that it takes to start the command as the test would have.
pub struct Intercepted {
    pub program: Program,
    pub argv: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub stdin: Option<PathBuf>,
}

pub(super) struct Interceptor {
    /// In the present RUN line, if the command is in that one.
    pub position: Option<usize>,
    /// Where to keep what a pipe brings to the command.
    pub input_file: PathBuf,
    pub caught: Option<Intercepted>,
}

impl Checker for Interceptor {
    fn check(&mut self, _: FileCheckCall) -> Result<Reply, Cause> {
        Ok(Reply::Skipped)
    }

    fn allow(&mut self, position: usize, job: &Job) -> Result<(), Cause> {
        if self.position != Some(position) {
            return Ok(());
        }
        let stdin = match job.stdin {
            Stdin::Nothing => None,
            Stdin::File(path) => Some(job.cwd.join(path)),
            Stdin::Bytes(bytes) => {
                let stored = crate::files::write_state(&self.input_file, bytes);
                stored
                    .map_err(|error| Cause::Refused(format!("cannot keep its input: {error}")))?;
                Some(self.input_file.clone())
            }
        };
        self.caught = Some(Intercepted {
            program: job.program.clone(),
            argv: job.argv.to_vec(),
            environment: job.env.to_vec(),
            cwd: job.cwd.to_owned(),
            stdin,
        });
        Err(Cause::Refused("intercepted".into()))
    }

    fn overhear(&mut self, _: Heard) {}
}
