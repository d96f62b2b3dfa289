//! Our side of one server: a tool stopped before `main`, which runs one job at a time.

use std::fs;
use std::io::{self, ErrorKind, PipeReader};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use preload::protocol;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::process::Pid;

use crate::engine::addresses::ServerMappings;
use crate::engine::decision::{NotCached, NotWarm};
use crate::engine::interrupt;
use crate::engine::job::{Job, Output, Status};
use crate::engine::preloaded::{
    self, ANSWER_TIMEOUT, Channel, Library, LibraryReport, Patience, ProbeTable,
};
use crate::engine::process::{self, Child, Limits, Pipes};
use crate::engine::record::{CallListener, Prelude, Recorded, Trace};
use crate::engine::tool::Tool;

const TUNABLES: &str = concat!(
    // All allocations come from one heap that never shrinks, so that jobs leave the mappings alone.
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x7fffffffffffffff:",
    "glibc.malloc.arena_max=1:",
    // LLVM frees and allocates small blocks by the thousand.
    "glibc.malloc.tcache_count=60000:",
    // The kernel writes to a thread's restartable-sequence area, so it could not be restored.
    "glibc.pthread.rseq=0",
);

pub struct Server {
    process: std::process::Child,
    pub channel: Channel,
    /// Of the filter that the server hands down to its jobs.
    listener: Option<CallListener>,
    probes: Option<ProbeTable>,
    pub prelude: Prelude,
    /// Whether it takes another request.
    pub is_ready: bool,
    /// Where the last job had its code and data.
    pub mappings: ServerMappings,
}

impl Server {
    /// Starts the job's tool, and notes in `trace` what that does before `main`. Fails if its jobs could
    /// differ from plain ones.
    pub fn start(
        job: &Job<'_>,
        tool: &Tool,
        library: &Library,
        trace: &mut Trace<'_>,
    ) -> Result<Self, NotWarm> {
        let probes = trace.probed.map(ProbeTable::new).transpose()?;
        let attached = probes.as_ref().map(AsFd::as_fd);
        let (channel, theirs) = Channel::open(protocol::SERVE, attached.as_slice())?;
        let (printed, output) = io::pipe()?;
        let preloaded = std::env::join_paths(
            [library.path.as_ref()].into_iter().chain(job.program.library.as_deref()),
        );
        let argv = &job.argv[..1];
        let mut command = process::command(&Job { argv, ..*job });
        command
            // If the library fails to take over, the tool only prints its version. The note is for `ps`.
            .args(["--version", "(atomcheck warm start)"])
            .env(preloaded::VARIABLE, preloaded.map_err(io::Error::other)?)
            .env("LD_BIND_NOW", "1")
            .env("GLIBC_TUNABLES", TUNABLES)
            .stdin(theirs)
            .stdout(output.try_clone()?)
            .stderr(output);
        let process = command.spawn()?;
        // `command` holds the server's end of the socket, which would hide the server's death.
        drop(command);
        let mappings = ServerMappings::default();
        let prelude = Prelude::default();
        let mut server =
            Self { process, channel, listener: None, probes, prelude, is_ready: true, mappings };
        match server.channel.await_listener()? {
            Ok(listener) => server.listener = Some(listener),
            // A compiler writes only its output, so it can run again with nothing undone.
            Err(why) if tool.compiler.is_some() => trace.lose_track(NotCached::NoRecorder(why)),
            Err(_) => return Err(NotWarm::NoRecorder),
        }
        match server.await_main(job, trace) {
            Ok(LibraryReport { kind: protocol::READY, .. }) => {}
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error.into()),
            _ => return Err(NotWarm::CannotServe),
        }
        if server.has_acted_before_main(&printed)? {
            return Err(NotWarm::ActsBeforeMain);
        }
        server.prelude = trace.prelude().ok_or(NotWarm::ActsBeforeMain)?;
        let listing = fs::read(format!("/proc/{}/maps", server.process.id()))?;
        server.mappings = ServerMappings::parse(&String::from_utf8_lossy(&listing));
        Ok(server)
    }

    fn await_main(&self, job: &Job<'_>, trace: &mut Trace<'_>) -> io::Result<LibraryReport> {
        let wait = job.timeout.map_or(ANSWER_TIMEOUT, |timeout| timeout.min(ANSWER_TIMEOUT));
        let tick = Timespec::try_from(process::TICK).map_err(io::Error::other)?;
        let start = Instant::now();
        while start.elapsed() < wait && !interrupt::requested() {
            let mut waiting = vec![PollFd::new(&self.channel, PollFlags::IN)];
            waiting.extend(self.listener.iter().map(|it| PollFd::new(it, PollFlags::IN)));
            let _ = rustix::event::poll(&mut waiting, Some(&tick));
            let has_call = waiting.get(1).is_some_and(|it| it.revents().contains(PollFlags::IN));
            if let Some(listener) = self.listener.as_ref().filter(|_| has_call) {
                trace.take_call(listener);
            } else if let Some(report) = self.channel.waiting_report()? {
                return Ok(report);
            }
        }
        Err(ErrorKind::TimedOut.into())
    }

    /// Output, a thread or an open file from before `main` would not be each job's own.
    fn has_acted_before_main(&self, printed: &PipeReader) -> io::Result<bool> {
        let proc = Path::new("/proc").join(self.process.id().to_string());
        let opened_by_tool = |entry: fs::DirEntry| {
            let ours = fs::read_link(Path::new("/proc/self/fd").join(entry.file_name())).ok();
            !["0", "1", "2"].iter().any(|stream| entry.file_name() == *stream)
                && fs::read_link(entry.path()).ok() != ours
        };
        Ok(rustix::io::ioctl_fionread(printed)? > 0
            || fs::read_dir(proc.join("task"))?.count() > 1
            || fs::read_dir(proc.join("fd"))?.flatten().any(opened_by_tool))
    }

    /// `request` is the job's encoded arguments and environment.
    pub fn run(
        &mut self,
        job: &Job<'_>,
        request: &[u8],
        limits: Limits,
        trace: &mut Trace<'_>,
    ) -> io::Result<Output> {
        let (streams, ends) = Pipes::open(job)?;
        let directory = rustix::fs::open(
            job.cwd,
            OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        self.is_ready = false;
        let descriptors = [ends[0].as_fd(), ends[1].as_fd(), ends[2].as_fd(), directory.as_fd()];
        self.channel.send(request, &descriptors)?;
        drop(ends);
        // Not even an interrupt cuts this short: without the id, the job could not be stopped.
        let started = self.channel.await_report(ANSWER_TIMEOUT, Patience::UntilTimeout)?;
        let pid = Pid::from_raw(started.value)
            .filter(|_| started.kind == protocol::STARTED)
            .ok_or(ErrorKind::InvalidData)?;
        let child = WarmChild { channel: &self.channel, pid, end: None };
        let mut recorded = Recorded { child, listener: self.listener.as_ref(), trace };
        let output = process::supervise(&mut recorded, streams, job, limits)?;
        if let Some(end) = recorded.child.end {
            // The calls of a process that outlives its job would count as the next job's.
            self.is_ready = end.kind == protocol::EXITED && !trace.may_leave_process();
            self.mappings.heap.end = u64::from(end.heap_mib.unsigned_abs()) << 20;
        }
        self.probes.iter().for_each(|probes| probes.read_into(trace));
        Ok(output)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.channel.hang_up();
        let _ = self.channel.await_report(Duration::ZERO, Patience::UntilTimeout);
        let _ = rustix::process::kill_process_group(
            Pid::from_child(&self.process),
            rustix::process::Signal::KILL,
        );
        let _ = self.process.wait();
    }
}

/// A job that is the server's child, and whose end the server reports.
struct WarmChild<'a> {
    channel: &'a Channel,
    pid: Pid,
    end: Option<LibraryReport>,
}

impl Child for WarmChild<'_> {
    fn pid(&self) -> Pid {
        self.pid
    }

    fn end_notice(&self) -> Option<BorrowedFd<'_>> {
        Some(self.channel.as_fd())
    }

    fn has_ended(&mut self) -> io::Result<bool> {
        self.end = self.channel.waiting_report()?;
        Ok(self.end.is_some())
    }

    fn reap(&mut self) -> io::Result<Status> {
        let end = match self.end.take() {
            Some(end) => end,
            None => self.channel.await_report(ANSWER_TIMEOUT, Patience::UntilTimeout)?,
        };
        let LibraryReport { kind, value, .. } = *self.end.insert(end);
        match kind {
            protocol::EXITED | protocol::EXITED_LAST => Ok(Status::Exited(value)),
            protocol::SIGNALLED => Ok(Status::Signalled(value)),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }
}
