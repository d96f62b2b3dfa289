//! Warm starts: running llc's or opt's `main` without loading and initialising the tool again.
//!
//! The crate in `preload/` is the half that runs inside the tool, and explains how. This half keeps a server for
//! each job that runs at once. A warm start must be invisible, so on any doubt or mishap there is no
//! result, and the job starts plainly.

mod server;

use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::{Mutex, OnceLock};

use preload::{LIBRARY, protocol};
use rustc_hash::FxHashMap;
use rustix::fs::MemfdFlags;
use rustix::io::Errno;

use self::server::Server;
use super::decision::NotWarm;
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Status};
use super::process::Limits;
use super::tool::Tool;
use crate::sync::lock;
use testfile::split_option;

/// Enough for an llc and an opt under two environments on each processor.
const IDLE_SERVERS_PER_CPU: usize = 4;

#[derive(Default)]
pub struct WarmStarts {
    /// `LIBRARY` as a file in memory, which leaves nothing to clean up.
    library: OnceLock<Result<File, NotWarm>>,
    /// The least recently used first, each with the digest of its build, name and environment.
    idle: Mutex<Vec<(Digest, Server)>>,
    /// For each build that has had a job, why its server failed to start, if it did.
    builds: Mutex<FxHashMap<Digest, Result<(), NotWarm>>>,
    idle_limit: OnceLock<usize>,
}

pub struct WarmOutput {
    pub output: Output,
    /// It has a number that lies in the server's address space.
    pub may_hold_address: bool,
}

impl WarmStarts {
    /// Fails if the job has to start plainly. That includes a job that has died by a signal, so that
    /// a crash that is reported is the real one.
    pub fn run(&self, job: &Job<'_>, tool: &Tool, limits: Limits) -> Result<WarmOutput, NotWarm> {
        check_job(job)?;
        self.note_job_of(tool)?;
        let request = encode(job.argv).ok_or(NotWarm::LongCommand)?;
        // Static initialisers may read the environment, so each environment gets its own servers.
        let identity = digest_of(&(tool.build.digest, &job.argv[0], job.env));
        let mut server = match self.take_idle(identity) {
            Some(server) => server,
            None => self.start_server(job).inspect_err(|why| {
                lock(&self.builds).insert(tool.build.digest, Err(why.clone()));
            })?,
        };
        let output = server.run(job, &request, limits)?;
        let may_hold_address = matches!(output.status, Status::Exited(_))
            && server.address_ranges().appear_in(&output);
        if server.is_ready {
            self.keep_idle(identity, server);
        }
        match output.status {
            Status::Signalled(_) => Err(NotWarm::DiedBySignal),
            _ => Ok(WarmOutput { output, may_hold_address }),
        }
    }

    /// Fails for a tool that could not serve, and for any tool's first job: a server costs a little
    /// more than a plain start, and there may be no second job.
    fn note_job_of(&self, tool: &Tool) -> Result<(), NotWarm> {
        match lock(&self.builds).entry(tool.build.digest) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(Ok(()));
                Err(NotWarm::FirstJob)
            }
        }
    }

    fn take_idle(&self, identity: Digest) -> Option<Server> {
        let mut idle = lock(&self.idle);
        let at = idle.iter().rposition(|(started_as, _)| *started_as == identity)?;
        Some(idle.remove(at).1)
    }

    fn keep_idle(&self, identity: Digest, server: Server) {
        let cpus = || std::thread::available_parallelism().map_or(1, usize::from);
        let limit = *self.idle_limit.get_or_init(|| IDLE_SERVERS_PER_CPU * cpus());
        let mut idle = lock(&self.idle);
        idle.push((identity, server));
        let surplus = (idle.len() > limit).then(|| idle.remove(0));
        // Ending a server takes a moment, for which no other job should wait.
        drop(idle);
        drop(surplus);
    }

    fn start_server(&self, job: &Job<'_>) -> Result<Server, NotWarm> {
        let library = self.library.get_or_init(library_in_memory).as_ref().map_err(Clone::clone)?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd());
        Server::start(job, path.as_ref())
    }
}

impl From<io::Error> for NotWarm {
    fn from(error: io::Error) -> Self {
        Self::ServerFailed(error.to_string())
    }
}

impl From<Errno> for NotWarm {
    fn from(error: Errno) -> Self {
        io::Error::from(error).into()
    }
}

impl Drop for WarmStarts {
    /// Tells all servers to end before waiting for any, so that they end in parallel.
    fn drop(&mut self) {
        for (_, server) in lock(&self.idle).iter() {
            server.hang_up();
        }
    }
}

fn library_in_memory() -> Result<File, NotWarm> {
    let mut file = File::from(rustix::fs::memfd_create("atomcheck-preload", MemfdFlags::CLOEXEC)?);
    file.write_all(LIBRARY)?;
    Ok(file)
}

/// Fails for a job that steers the loader or the allocator, as a server does, or that loads a plugin.
fn check_job(job: &Job<'_>) -> Result<(), NotWarm> {
    let of_loader = job.loader_variables().filter(|(name, _)| name != "LD_LIBRARY_PATH");
    let of_allocator =
        job.env.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"MALLOC_"));
    if let Some((name, _)) = of_loader.chain(of_allocator).next() {
        return Err(NotWarm::Variable(name.clone()));
    }
    let loads_plugin = |argument: &OsString| {
        matches!(argument.to_str().and_then(split_option), Some(("load" | "load-pass-plugin", _)))
    };
    if job.argv.iter().any(loads_plugin) { Err(NotWarm::LoadsPlugin) } else { Ok(()) }
}

/// `None` for arguments that do not fit in a request.
fn encode(argv: &[OsString]) -> Option<Vec<u8>> {
    let mut request = Vec::new();
    for argument in argv.iter().map(|argument| argument.as_encoded_bytes()) {
        request.extend_from_slice(Some(argument).filter(|bytes| !bytes.contains(&0))?);
        request.push(0);
    }
    let fits = (1..=protocol::REQUEST_ARGUMENTS).contains(&argv.len())
        && request.len() <= protocol::REQUEST_BYTES;
    fits.then_some(request)
}
