//! Running a job as a process group of its own, within limits.

mod memory;
mod plain;
mod streams;

use std::io;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

#[cfg(warm_start)]
pub(super) use self::plain::command;
pub(super) use self::plain::run as run_plainly;
pub(super) use self::streams::Pipes;
use self::streams::Ready;
use super::interrupt;
use super::job::{Job, Output, Status};

/// How often a running job is checked against its limits.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// How much of an output that exceeds the limit is kept, to show what it was.
const EXCESS_SAMPLE: usize = 64 << 10;

/// What one command may use, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Stdout and stderr together.
    pub output: u64,
    /// Resident memory of the command and its descendants. Enforced on Linux.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { output: 256 << 20, memory: 4 << 30 }
    }
}

/// A started job, which leads its own process group.
pub(super) trait Child {
    fn pid(&self) -> Pid;

    /// A descriptor that becomes readable when the job ends, if there is one.
    fn end_notice(&self) -> Option<BorrowedFd<'_>>;

    /// A descriptor that is readable while one of the job's system calls waits for the recorder.
    fn call_notice(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn resume_call(&mut self) {}

    /// Does not block. The process id stays reserved until [`Child::reap`].
    fn has_ended(&mut self) -> io::Result<bool>;

    fn reap(&mut self) -> io::Result<Status>;
}

/// Feeds and drains `child` until it ends or oversteps a limit, then kills what is left of its group.
pub(super) fn supervise(
    child: &mut impl Child,
    mut streams: Pipes<'_>,
    job: &Job<'_>,
    limits: Limits,
) -> io::Result<Output> {
    let stopped = watch(child, &mut streams, job, limits);
    // An error means that the process is gone already. It may also have left its group.
    let _ = rustix::process::kill_process_group(child.pid(), Signal::KILL);
    if !matches!(stopped, Ok(None)) {
        let _ = rustix::process::kill_process(child.pid(), Signal::KILL);
    }
    let ended = child.reap()?;
    let (mut stdout, mut stderr) = streams.finish(limits.output)?;
    let mut status = stopped?.unwrap_or(ended);
    if (stdout.len() + stderr.len()) as u64 > limits.output {
        status = Status::TooMuchOutput(limits.output);
        for stream in [&mut stdout, &mut stderr] {
            stream.truncate(EXCESS_SAMPLE);
            stream.shrink_to_fit();
        }
    }
    Ok(Output { stdout, stderr, ..status.into() })
}

/// Returns the reason to stop the job, or `None` once it has ended by itself.
fn watch(
    child: &mut impl Child,
    streams: &mut Pipes<'_>,
    job: &Job<'_>,
    limits: Limits,
) -> io::Result<Option<Status>> {
    let mut last_tick = Instant::now();
    let mut elapsed = Duration::ZERO;
    let mut pause = Duration::from_micros(20);
    loop {
        // A job that has closed its streams is about to end. If no descriptor will tell us when, poll
        // at intervals that start short and double.
        let mut wait = TICK;
        if streams.are_closed() && child.end_notice().is_none() {
            pause = TICK.min(pause * 2);
            wait = pause;
        }
        match streams.wait(child.call_notice(), child.end_notice(), wait)? {
            Ready::Call => child.resume_call(),
            Ready::Other => {
                streams.pump(limits.output)?;
                if child.has_ended()? {
                    return Ok(None);
                }
            }
        }
        if interrupt::requested() {
            return Ok(Some(Status::Interrupted));
        }
        if streams.received() > limits.output {
            return Ok(Some(Status::TooMuchOutput(limits.output)));
        }
        let since_tick = last_tick.elapsed();
        if since_tick < TICK {
            continue;
        }
        last_tick += since_tick;
        // A long gap means that we were suspended, which is not the job's fault.
        elapsed += since_tick.min(Duration::from_secs(1));
        if let Some(timeout) = job.timeout.filter(|timeout| elapsed >= *timeout) {
            return Ok(Some(Status::TimedOut(timeout)));
        }
        if memory::resident_bytes(child.pid()) > limits.memory {
            return Ok(Some(Status::TooMuchMemory(limits.memory)));
        }
    }
}
