//! Our side of one server: a tool stopped before `main`, which runs one job at a time.

use std::fs;
use std::io::{self, ErrorKind, IoSlice, PipeReader};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use preload::protocol::{self, REQUEST_DESCRIPTORS};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{
    self, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags,
};
use rustix::process::Pid;

use crate::engine::addresses::{AddressRanges, ServerMappings};
use crate::engine::decision::NotWarm;
use crate::engine::interrupt;
use crate::engine::job::{Job, Output, Status};
use crate::engine::process::{self, Child, Limits, Pipes};

/// How long a tool may take to reach `main`, and a server to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// Address space that a job may map beside the server's, such as the stacks and heaps of threads.
const MAPPING_MARGIN: u64 = 16 << 30;
const TUNABLES: &str = concat!(
    // All allocations come from one heap that never shrinks, so that jobs leave the mappings alone.
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x7fffffffffffffff:",
    // LLVM frees and allocates small blocks by the thousand.
    "glibc.malloc.tcache_count=60000:",
    // The kernel writes to a thread's restartable-sequence area, so it could not be restored.
    "glibc.pthread.rseq=0",
);

pub struct Server {
    process: std::process::Child,
    socket: OwnedFd,
    /// Whether it takes another request.
    pub is_ready: bool,
    mappings: ServerMappings,
    /// The last job allocated nothing above this.
    heap_end: u64,
}

/// What a server sends. `protocol` gives the meaning of the fields.
#[derive(Clone, Copy)]
struct ServerReport {
    kind: i32,
    value: i32,
    heap_mib: i32,
}

impl Server {
    /// Starts the job's tool with `library` preloaded. Fails if its jobs could differ from plain ones.
    pub fn start(job: &Job<'_>, library: &Path) -> Result<Self, NotWarm> {
        let (socket, theirs) = net::socketpair(
            net::AddressFamily::UNIX,
            net::SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        set_socket_timeout(&socket, Timeout::Recv, Some(process::TICK))?;
        let (printed, output) = io::pipe()?;
        let preloaded =
            std::env::join_paths([library].into_iter().chain(job.program.library.as_deref()));
        let argv = &job.argv[..1];
        let mut command = process::command(&Job { argv, ..*job });
        command
            // If the library fails to take over, the tool only prints its version. The note is for `ps`.
            .args(["--version", "(atomcheck warm start)"])
            .env("LD_PRELOAD", preloaded.map_err(io::Error::other)?)
            .env("LD_BIND_NOW", "1")
            .env("GLIBC_TUNABLES", TUNABLES)
            .stdin(theirs)
            .stdout(output.try_clone()?)
            .stderr(output);
        let process = command.spawn()?;
        // `command` holds the server's end of the socket, which would hide the server's death.
        drop(command);
        let mappings = ServerMappings::default();
        let mut server = Self { process, socket, is_ready: true, mappings, heap_end: 0 };
        let wait = job.timeout.map_or(ANSWER_TIMEOUT, |timeout| timeout.min(ANSWER_TIMEOUT));
        match server.await_report(wait, interrupt::requested) {
            Ok(ServerReport { kind: protocol::READY, .. }) => {}
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error.into()),
            _ => return Err(NotWarm::CannotServe),
        }
        if server.has_acted_before_main(&printed)? {
            return Err(NotWarm::ActsBeforeMain);
        }
        let listing = fs::read(format!("/proc/{}/maps", server.process.id()))?;
        server.mappings = ServerMappings::parse(&String::from_utf8_lossy(&listing));
        Ok(server)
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

    /// Where the last job had its code and data.
    pub fn address_ranges(&self) -> AddressRanges {
        AddressRanges::of_job(&self.mappings, self.heap_end, MAPPING_MARGIN)
    }

    /// Tells a server that is listening to reap its last job and leave.
    pub fn hang_up(&self) {
        let _ = net::shutdown(&self.socket, net::Shutdown::Write);
    }

    /// `request` is the job's encoded arguments.
    pub fn run(&mut self, job: &Job<'_>, request: &[u8], limits: Limits) -> io::Result<Output> {
        let (streams, ends) = Pipes::open(job)?;
        let directory = rustix::fs::open(
            job.cwd,
            OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        self.is_ready = false;
        self.send(request, [ends[0].as_fd(), ends[1].as_fd(), ends[2].as_fd(), directory.as_fd()])?;
        drop(ends);
        // Not even an interrupt cuts this short: without the id, the job could not be stopped.
        let ServerReport { kind, value: pid, .. } = self.await_report(ANSWER_TIMEOUT, || false)?;
        let pid = Pid::from_raw(pid)
            .filter(|_| kind == protocol::STARTED)
            .ok_or(ErrorKind::InvalidData)?;
        process::supervise(&mut WarmChild { server: self, pid, end: None }, streams, job, limits)
    }

    fn send(
        &self,
        request: &[u8],
        descriptors: [BorrowedFd<'_>; REQUEST_DESCRIPTORS],
    ) -> io::Result<()> {
        let mut space =
            [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(REQUEST_DESCRIPTORS))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&descriptors));
        net::sendmsg(&self.socket, &[IoSlice::new(request)], &mut attached, SendFlags::NOSIGNAL)?;
        Ok(())
    }

    fn await_report(&self, wait: Duration, give_up: fn() -> bool) -> io::Result<ServerReport> {
        let start = Instant::now();
        loop {
            match self.receive(RecvFlags::empty())? {
                Some(report) => return Ok(report),
                None if give_up() || start.elapsed() > wait => {
                    return Err(ErrorKind::TimedOut.into());
                }
                None => {}
            }
        }
    }

    fn receive(&self, flags: RecvFlags) -> io::Result<Option<ServerReport>> {
        let mut packet = [[0; 4]; 3];
        match net::recv(&self.socket, packet.as_flattened_mut(), flags) {
            Ok((12, _)) => {
                let [kind, value, heap_mib] = packet.map(i32::from_ne_bytes);
                Ok(Some(ServerReport { kind, value, heap_mib }))
            }
            Ok(_) => Err(ErrorKind::UnexpectedEof.into()),
            Err(Errno::AGAIN | Errno::INTR) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.hang_up();
        let _ = self.await_report(process::TICK, || true);
        let _ = rustix::process::kill_process_group(
            Pid::from_child(&self.process),
            rustix::process::Signal::KILL,
        );
        let _ = self.process.wait();
    }
}

/// A job that is the server's child, and whose end the server reports.
struct WarmChild<'a> {
    server: &'a mut Server,
    pid: Pid,
    end: Option<ServerReport>,
}

impl Child for WarmChild<'_> {
    fn pid(&self) -> Pid {
        self.pid
    }

    fn end_notice(&self) -> Option<BorrowedFd<'_>> {
        Some(self.server.socket.as_fd())
    }

    fn has_ended(&mut self) -> io::Result<bool> {
        self.end = self.server.receive(RecvFlags::DONTWAIT)?;
        Ok(self.end.is_some())
    }

    fn reap(&mut self) -> io::Result<Status> {
        let ServerReport { kind, value, heap_mib } = match self.end {
            Some(end) => end,
            None => self.server.await_report(ANSWER_TIMEOUT, || false)?,
        };
        self.server.is_ready = kind == protocol::EXITED;
        self.server.heap_end = u64::from(heap_mib.unsigned_abs()) << 20;
        match kind {
            protocol::EXITED | protocol::EXITED_LAST => Ok(Status::Exited(value)),
            protocol::SIGNALLED => Ok(Status::Signalled(value)),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }
}
