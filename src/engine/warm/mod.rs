//! Warm starts: running llc's or opt's `main` without loading and initialising the tool again.
//!
//! `preload/` is the half that runs inside the tool, and explains how. This half keeps a server for
//! each job that runs at once. A warm start must be invisible, so on any doubt or mishap there is no
//! result, and the job starts plainly.

// Never compiled here. The declaration lets rustfmt find it.
#[cfg(false)]
mod preload;
#[path = "preload/protocol.rs"]
mod protocol;
mod server;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;
use rustix::fs::MemfdFlags;

use self::server::Server;
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Status};
use super::process::Limits;
use super::syntax::split_option;
use super::tool::Tool;
use crate::sync::lock;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
/// Enough for an llc and an opt under two environments on each processor.
const IDLE_SERVERS_PER_CPU: usize = 4;

#[derive(Default)]
pub struct WarmStarts {
    /// `LIBRARY` as a file in memory, which leaves nothing to clean up.
    library: OnceLock<io::Result<File>>,
    /// The least recently used first, each with the digest of what it was started as.
    idle: Mutex<Vec<(Digest, Server)>>,
    /// For each build that has had a job, whether it is still thought fit to serve.
    fit: Mutex<FxHashMap<Digest, bool>>,
    idle_limit: OnceLock<usize>,
}

impl WarmStarts {
    /// `None` if the job has to start plainly. That includes a job that has died by a signal, so that
    /// a crash that is reported is the real one.
    pub fn run(&self, job: &Job<'_>, tool: &Tool, limits: Limits) -> Option<Output> {
        if !suits(job) || !self.is_worth_it(tool) {
            return None;
        }
        let request = encode(job.argv)?;
        // Static initialisers may read the environment, so each one gets its own servers.
        let identity = digest_of(&(tool.build.digest, &job.argv[0], job.env));
        let mut server = self.take_idle(identity).or_else(|| self.start_server(job, tool))?;
        let output = server.run(job, &request, limits);
        if server.is_ready {
            self.keep_idle(identity, server);
        }
        output.ok().filter(|output| !matches!(output.status, Status::Signalled(_)))
    }

    /// A tool's first job starts plainly: a server costs a little more, and there may be no second.
    fn is_worth_it(&self, tool: &Tool) -> bool {
        let mut fit = lock(&self.fit);
        let known = fit.get(&tool.build.digest).copied();
        fit.entry(tool.build.digest).or_insert(true);
        known.unwrap_or(false)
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

    fn start_server(&self, job: &Job<'_>, tool: &Tool) -> Option<Server> {
        let library = self.library.get_or_init(library_in_memory).as_ref().ok()?;
        let path =
            PathBuf::from(format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd()));
        let server = Server::start(job, &path).ok();
        if server.is_none() {
            lock(&self.fit).insert(tool.build.digest, false);
        }
        server
    }
}

impl Drop for WarmStarts {
    /// Lets the servers end side by side, before each is waited for.
    fn drop(&mut self) {
        for (_, server) in lock(&self.idle).iter() {
            server.hang_up();
        }
    }
}

fn library_in_memory() -> io::Result<File> {
    let mut file = File::from(rustix::fs::memfd_create("atomcheck-preload", MemfdFlags::CLOEXEC)?);
    file.write_all(LIBRARY)?;
    Ok(file)
}

/// Not a job that steers the loader or the allocator, as a server does, nor one that loads a plugin.
fn suits(job: &Job<'_>) -> bool {
    let loads_plugin = |argument: &OsString| {
        matches!(argument.to_str().and_then(split_option), Some(("load" | "load-pass-plugin", _)))
    };
    job.loader_variables().all(|(name, _)| name == "LD_LIBRARY_PATH")
        && !job.env.iter().any(|(name, _)| name.as_encoded_bytes().starts_with(b"MALLOC_"))
        && !job.argv.iter().any(loads_plugin)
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
