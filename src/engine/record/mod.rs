//! The recorder: what a job read, listed, looked for and wrote.
//!
//! The preloaded library puts a seccomp filter on the job, at which each system call that takes a path
//! stops. We look at the path ourselves, before the kernel does, and let the call go on. So we see a
//! file as it was before the job changed it, and the job's calls have their usual results.

mod calls;
mod change;
pub mod filter;
mod incidental;
mod listener;
mod observation;
mod paths;
mod trace;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

pub use self::change::{Change, PathState};
pub use self::listener::CallListener;
pub use self::observation::{Found, Look, Observation};
pub use self::trace::{Prelude, Trace};
use super::job::{Output, Status};
use super::process::Child;
use crate::files::real_path;

/// All that a job has learnt from the file system, and all that it has changed there.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub observations: Vec<Observation>,
    /// A folder comes before what is in it.
    pub changes: Vec<Change>,
    /// Its working folder, if it used that.
    pub folder: Option<OsString>,
    /// The files that it opened more than once.
    #[serde(skip)]
    pub reread: Vec<OsString>,
}

impl Record {
    /// Whether the job changed a file right in its working folder, by a relative path.
    pub fn wrote_in_folder(&self) -> bool {
        let folder = self.folder.as_ref().filter(|_| !self.changes.is_empty());
        folder.map(|folder| real_path(folder.as_ref())).is_some_and(|folder| {
            self.changes.iter().any(|change| Path::new(&change.path).parent() == Some(&folder))
        })
    }

    /// Stdout, stderr and each written file.
    pub fn products<'a>(&'a self, output: &'a Output) -> impl Iterator<Item = &'a [u8]> {
        let streams = [&output.stdout[..], &output.stderr];
        streams.into_iter().chain(self.changes.iter().filter_map(Change::bytes))
    }
}

/// A job whose calls stop at `listener`, and go into `trace`.
pub struct Recorded<'a, 't, C> {
    pub child: C,
    /// `None` where the system has refused the filter.
    pub listener: Option<&'a CallListener>,
    pub trace: &'a mut Trace<'t>,
}

impl<C: Child> Child for Recorded<'_, '_, C> {
    fn pid(&self) -> Pid {
        self.child.pid()
    }

    fn end_notice(&self) -> Option<BorrowedFd<'_>> {
        self.child.end_notice()
    }

    fn call_notice(&self) -> Option<BorrowedFd<'_>> {
        self.listener.map(AsFd::as_fd)
    }

    fn resume_call(&mut self) {
        self.listener.inspect(|listener| self.trace.take_call(listener));
    }

    fn has_ended(&mut self) -> io::Result<bool> {
        self.child.has_ended()
    }

    fn reap(&mut self) -> io::Result<Status> {
        if let Some(listener) = self.listener.filter(|_| self.trace.may_leave_process()) {
            listener.outlive_job();
        }
        self.child.reap()
    }
}
