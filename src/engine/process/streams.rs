//! Our ends of a job's standard streams, served without ever blocking on one of them.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::engine::job::{Job, Stdin};

/// LLVM writes 4 KiB at a time, and stderr by the word. Waking for each write would cost a twentieth
/// of a job, so output is left to gather for this long.
const GATHER: Duration = Duration::from_millis(3);
/// A read of this size means that the pipe may have been full, and the job blocked on it.
const NEARLY_FULL: u64 = 56 << 10;
/// Then the pipe grows to this, which a job seldom fills in [`GATHER`]. Linux allows no more by default.
const WIDE_PIPE: usize = 1 << 20;

pub struct Pipes<'a> {
    /// The pipe to the job's stdin, and what is still to be written to it.
    input: Option<(PipeWriter, &'a [u8])>,
    /// Stdout and stderr.
    outputs: [OutputPipe; 2],
    rate: OutputRate,
}

/// What a job is waiting for.
pub(super) enum Ready {
    Call,
    Other,
}

/// Slow output is read every [`GATHER`]. Fast output is read as it comes, so that the job never waits.
#[derive(Clone, Copy, PartialEq)]
enum OutputRate {
    Silent,
    Slow,
    Fast,
}

#[derive(Default)]
struct OutputPipe {
    /// `None` after the end of the stream.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl<'a> Pipes<'a> {
    /// Also returns the job's ends: its stdin, stdout and stderr.
    pub fn open(job: &Job<'a>) -> io::Result<(Self, [OwnedFd; 3])> {
        let mut input = None;
        let stdin = match job.stdin {
            Stdin::Nothing => File::open("/dev/null")?.into(),
            Stdin::File(path) => File::open(job.cwd.join(path))
                .map_err(|e| io::Error::new(e.kind(), format!("{}: {e}", path.display())))?
                .into(),
            Stdin::Bytes(bytes) => {
                let (reader, writer) = io::pipe()?;
                rustix::io::ioctl_fionbio(&writer, true)?;
                input = Some((writer, bytes));
                reader.into()
            }
        };
        let (out, stdout) = OutputPipe::open()?;
        let (err, stderr) = if job.merge_stderr {
            (OutputPipe::default(), stdout.try_clone()?)
        } else {
            OutputPipe::open()?
        };
        Ok((Self { input, outputs: [out, err], rate: OutputRate::Silent }, [stdin, stdout, stderr]))
    }

    pub(super) fn are_closed(&self) -> bool {
        self.outputs.iter().all(|output| output.pipe.is_none())
    }

    pub(super) fn received(&self) -> u64 {
        self.outputs.iter().map(|output| output.bytes.len() as u64).sum()
    }

    /// Waits no longer than `wait` for a stream, a stopped `call` or the job's `end`.
    pub(super) fn wait(
        &self,
        call: Option<BorrowedFd<'_>>,
        end: Option<BorrowedFd<'_>>,
        wait: Duration,
    ) -> io::Result<Ready> {
        // The end of a stream is reported even when no event is asked for.
        let (events, wait) = match self.rate {
            OutputRate::Slow => (PollFlags::empty(), wait.min(GATHER)),
            OutputRate::Silent | OutputRate::Fast => (PollFlags::IN, wait),
        };
        let readers = self.outputs.iter().flat_map(|output| &output.pipe);
        let notices = call.into_iter().chain(end);
        let mut waiting: Vec<_> =
            notices.map(|notice| PollFd::from_borrowed_fd(notice, PollFlags::IN)).collect();
        waiting.extend(readers.map(|pipe| PollFd::new(pipe, events)));
        waiting.extend(self.input.iter().map(|(pipe, _)| PollFd::new(pipe, PollFlags::OUT)));
        let timeout = Timespec::try_from(wait).map_err(io::Error::other)?;
        match rustix::event::poll(&mut waiting, Some(&timeout)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let has_call = call.is_some() && waiting[0].revents().contains(PollFlags::IN);
        Ok(if has_call { Ready::Call } else { Ready::Other })
    }

    /// Moves what can be moved.
    pub(super) fn pump(&mut self, limit: u64) -> io::Result<()> {
        self.feed();
        let before = self.received();
        self.drain(limit)?;
        self.rate = match self.received() - before {
            _ if self.rate == OutputRate::Fast => OutputRate::Fast,
            0 => OutputRate::Silent,
            1..NEARLY_FULL => OutputRate::Slow,
            NEARLY_FULL.. if self.widen() => OutputRate::Slow,
            NEARLY_FULL.. => OutputRate::Fast,
        };
        Ok(())
    }

    fn widen(&self) -> bool {
        let mut pipes = self.outputs.iter().flat_map(|output| &output.pipe);
        cfg_select! {
            target_os = "linux" => {
                pipes.all(|pipe| rustix::pipe::fcntl_setpipe_size(pipe, WIDE_PIPE).is_ok())
            }
            _ => { pipes.next().is_none() }
        }
    }

    /// Takes what is left in the pipes, without waiting for a stray process that holds them open.
    pub(super) fn finish(mut self, limit: u64) -> io::Result<(Vec<u8>, Vec<u8>)> {
        self.drain(limit)?;
        let [stdout, stderr] = self.outputs;
        Ok((stdout.bytes, stderr.bytes))
    }

    fn feed(&mut self) {
        let Some((pipe, rest)) = &mut self.input else {
            return;
        };
        match pipe.write(rest) {
            Ok(written) if written < rest.len() => *rest = &rest[written..],
            Err(e) if matches!(e.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // Everything is written, or the job has closed its input, as it may.
            _ => self.input = None,
        }
    }

    /// Reads at most one byte past `limit`, so that the caller can see that the limit was exceeded.
    fn drain(&mut self, limit: u64) -> io::Result<()> {
        for index in 0..self.outputs.len() {
            let room = limit.saturating_add(1).saturating_sub(self.received());
            self.outputs[index].drain(room)?;
        }
        Ok(())
    }
}

impl OutputPipe {
    fn open() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok((Self { pipe: Some(reader), bytes: Vec::new() }, writer.into()))
    }

    fn drain(&mut self, room: u64) -> io::Result<()> {
        let Some(pipe) = &self.pipe else {
            return Ok(());
        };
        match pipe.take(room).read_to_end(&mut self.bytes) {
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
