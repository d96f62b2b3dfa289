//! Warm starts: running a tool's `main` without loading and initialising the tool again.
//!
//! The crate in `preload/` is the half that runs inside the tool, and explains how. This half keeps a
//! server for each job that runs at once. A warm start must be invisible, so on any doubt or mishap
//! there is no result, and the job starts plainly.

mod server;

use std::collections::hash_map::Entry;
use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::{Mutex, OnceLock};

use preload::protocol;
use rustc_hash::FxHashMap;
use testfile::split_option;

use self::server::Server;
use super::addresses::ServerMappings;
use super::decision::NotWarm;
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Status, TEST_VARIABLE};
use super::preloaded::Library;
use super::process::{self, Limits};
use super::record::Trace;
use super::tool::Tool;
use crate::sync::lock;

/// A linker's tests take turns with a dozen tools. The more jobs run at once, the better they share.
const IDLE_SERVERS: usize = 24;
const IDLE_SERVERS_PER_CPU: usize = 3;

#[derive(Default)]
pub struct WarmStarts {
    /// The least recently used first, each with the digest of its build, name and environment.
    idle: Mutex<Vec<(Digest, Server)>>,
    /// For each such digest that has had a job, why its server failed to start, if it did.
    known: Mutex<FxHashMap<Digest, Result<(), NotWarm>>>,
    idle_limit: OnceLock<usize>,
}

impl WarmStarts {
    /// Also gives where the job had its code and data.
    ///
    /// Fails if the job has to start plainly, after what `trace` holds is undone. That includes a job
    /// that has died by a signal, so that a crash that is reported is the real one.
    pub fn run(
        &self,
        job: &Job<'_>,
        tool: &Tool,
        library: &Library,
        limits: Limits,
        trace: &mut Trace<'_>,
    ) -> Result<(Output, ServerMappings), NotWarm> {
        if !tool.is_built_on_llvm() {
            return Err(NotWarm::NotBuiltOnLlvm);
        }
        check_job(job)?;
        // Static initialisers may read the environment, so each environment gets its own servers.
        // A server for each test would gain nothing.
        let env = Vec::from_iter(job.env.iter().filter(|(name, _)| name != TEST_VARIABLE));
        let identity = digest_of(&(tool.identity, &job.argv[0], env, trace.probed.is_some()));
        self.note_job_of(identity)?;
        let request = encode(job).ok_or(NotWarm::LongCommand)?;
        let idle = self.take_idle(identity).filter(|server| trace.begin_after(&server.prelude));
        let mut server = match idle {
            Some(server) => server,
            None => Server::start(job, tool, library, trace).inspect_err(|why| {
                lock(&self.known).insert(identity, Err(why.clone()));
            })?,
        };
        let output = server.run(job, &request, limits, trace)?;
        let mappings = server.mappings.clone();
        if server.is_ready {
            self.keep_idle(identity, server);
        }
        match output.status {
            Status::Signalled(_) => Err(NotWarm::DiedBySignal),
            _ => Ok((output, mappings)),
        }
    }

    /// Fails for a tool that could not serve, and for any tool's first job: a server costs a little
    /// more than a plain start, and there may be no second job.
    fn note_job_of(&self, identity: Digest) -> Result<(), NotWarm> {
        match lock(&self.known).entry(identity) {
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
        let limit = *self.idle_limit.get_or_init(|| IDLE_SERVERS + IDLE_SERVERS_PER_CPU * cpus());
        let mut idle = lock(&self.idle);
        idle.push((identity, server));
        let surplus = (idle.len() > limit).then(|| idle.remove(0));
        // Ending a server takes a moment, for which no other job should wait.
        drop(idle);
        drop(surplus);
    }
}

impl From<io::Error> for NotWarm {
    fn from(error: io::Error) -> Self {
        Self::ServerFailed(error.to_string())
    }
}

impl Drop for WarmStarts {
    /// Tells all servers to end before waiting for any, so that they end in parallel.
    fn drop(&mut self) {
        for (_, server) in lock(&self.idle).iter() {
            server.channel.hang_up();
        }
    }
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

/// `None` for arguments and an environment that do not fit in a request.
fn encode(job: &Job<'_>) -> Option<Vec<u8>> {
    let command = process::command(job);
    let variables =
        command.get_envs().filter_map(|(name, value)| Some([name, value?].join(OsStr::new("="))));
    let strings: Vec<OsString> = job.argv.iter().cloned().chain(variables).collect();
    let mut request = u32::try_from(job.argv.len()).ok()?.to_ne_bytes().to_vec();
    for string in strings.iter().map(|string| string.as_encoded_bytes()) {
        request.extend_from_slice(Some(string).filter(|bytes| !bytes.contains(&0))?);
        request.push(0);
    }
    let fits =
        strings.len() <= protocol::REQUEST_STRINGS && request.len() <= protocol::REQUEST_BYTES;
    fits.then_some(request)
}
