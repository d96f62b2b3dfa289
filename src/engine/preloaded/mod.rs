//! Starting a tool with the library of `preload/` inside it.

mod channel;
mod probes;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd};

use preload::protocol;
use rustix::fs::MemfdFlags;

pub use self::channel::{ANSWER_TIMEOUT, Channel, LibraryReport, Patience};
pub use self::probes::ProbeTable;
use super::decision::NotCached;
use super::job::{Job, Output};
use super::process::{self, Limits, Pipes};
use super::record::{Recorded, Trace};

pub const VARIABLE: &str = "LD_PRELOAD";

/// The library as a file in memory, which leaves nothing to clean up.
pub struct Library {
    _file: File,
    pub path: OsString,
}

impl Library {
    pub fn new() -> io::Result<Self> {
        let file = rustix::fs::memfd_create("atomcheck-preload", MemfdFlags::CLOEXEC)?;
        let mut file = File::from(file);
        file.write_all(preload::LIBRARY)?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        Ok(Self { _file: file, path })
    }

    /// The value of [`VARIABLE`] that loads the library ahead of those that `job` asks for.
    pub fn ahead_of(&self, job: &Job<'_>) -> OsString {
        let theirs = job.variable(VARIABLE);
        Vec::from_iter([self.path.as_os_str()].into_iter().chain(theirs)).join(OsStr::new(":"))
    }

    /// Starts `job` as a new process, and records it in `trace`.
    pub fn run(&self, job: &Job<'_>, limits: Limits, trace: &mut Trace<'_>) -> io::Result<Output> {
        let (streams, [stdin, stdout, stderr]) = Pipes::open(job)?;
        let probes = trace.probed.map(ProbeTable::new).transpose()?;
        let attached =
            Vec::from_iter([stdin.as_fd()].into_iter().chain(probes.iter().map(AsFd::as_fd)));
        let (channel, theirs) = Channel::open(protocol::RUN, &attached)?;
        drop(stdin);
        let mut child = process::command(job)
            .env(VARIABLE, self.ahead_of(job))
            .stdin(theirs)
            .stdout(stdout)
            .stderr(stderr)
            .spawn()?;
        let listener = channel.await_listener().inspect_err(|_| {
            let _ = child.kill();
            let _ = child.wait();
        })?;
        let listener = listener.map_err(|why| trace.lose_track(NotCached::NoRecorder(why))).ok();
        let mut recorded = Recorded { child, listener: listener.as_ref(), trace };
        let output = process::supervise(&mut recorded, streams, job, limits)?;
        probes.inspect(|probes| probes.read_into(trace));
        Ok(output)
    }
}
