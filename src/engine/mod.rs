//! Which llc and opt are used, how external commands start, and the cache of their output.

mod backends;
mod cache;
mod digest;
pub mod embedded;
pub mod interrupt;
mod job;
mod process;
mod slots;
mod stamp;
mod syntax;
mod tool;
mod toolchain;
#[cfg(warm_start)]
mod warm;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

pub(crate) use self::backends::BACKENDS;
use self::cache::Cache;
pub use self::cache::Store;
pub use self::job::{Job, Output, Program, Start, Status, Stdin};
pub use self::process::Limits;
pub(crate) use self::syntax::split_option;
use self::tool::{Tool, Tools};
pub use self::toolchain::{
    EngineChoice, ResolveError, Toolchain, ToolchainError, ToolchainRequest, which,
};
use crate::sync::lock;

/// The most that the cached outputs take on disk, in bytes.
pub const CACHE_LIMIT: u64 = 2 << 30;

/// Where the cache lives: `ATOMCHECK_CACHE_DIR`, or else `atomcheck` in the user's cache directory.
pub fn cache_dir() -> Option<PathBuf> {
    let var = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let of_user = || var("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    var("ATOMCHECK_CACHE_DIR").or_else(|| Some(of_user()?.join("atomcheck")))
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` turns the cache off.
    pub cache_dir: Option<PathBuf>,
    pub warm_start: bool,
    pub limits: Limits,
}

/// How the jobs so far were served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Jobs that ran as a process.
    pub started: u64,
    /// Those of them that started warm.
    pub warm: u64,
    /// Jobs answered by the cache, or by an identical job that was running.
    pub cached: u64,
}

/// Runs external commands. One engine serves all threads; dropping it ends its helper processes.
pub struct Engine {
    limits: Limits,
    tools: Tools,
    cache: Cache,
    #[cfg(warm_start)]
    warm_starts: Option<warm::WarmStarts>,
    counters: Mutex<Counters>,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self {
            limits: settings.limits,
            tools: Tools::default(),
            cache: Cache::new(settings.cache_dir.map(|dir| Store::new(&dir, CACHE_LIMIT))),
            #[cfg(warm_start)]
            warm_starts: settings.warm_start.then(Default::default),
            counters: Mutex::default(),
        }
    }

    /// Runs `job` to its end. Whatever goes wrong is in the output's status.
    pub fn execute(&self, job: &Job<'_>) -> Output {
        if interrupt::requested() {
            return Status::Interrupted.into();
        }
        let tool = match job.start {
            Start::Any => self.tools.recognise(job),
            Start::Plain => None,
        };
        let mut output = match tool {
            Some(tool) => self.cache.answer(job, &tool, || self.start(job, &tool)),
            None => self.start_plainly(job),
        };
        // A refusal is no exit status of llc's, and must not satisfy `not llc`.
        if job.program.library.is_some()
            && output.status == Status::Exited(embedded::REFUSED.into())
        {
            let message = if job.merge_stderr { &output.stdout } else { &output.stderr };
            output =
                Status::CouldNotStart(String::from_utf8_lossy(message).trim().to_owned()).into();
        }
        let mut counters = lock(&self.counters);
        counters.cached += u64::from(output.cached);
        counters.started += u64::from(!output.cached);
        output
    }

    pub fn counters(&self) -> Counters {
        *lock(&self.counters)
    }

    fn start(&self, job: &Job<'_>, tool: &Tool) -> Output {
        #[cfg(warm_start)]
        if let Some(output) =
            self.warm_starts.as_ref().and_then(|warm| warm.run(job, tool, self.limits))
        {
            lock(&self.counters).warm += 1;
            return output;
        }
        self.start_plainly(job)
    }

    fn start_plainly(&self, job: &Job<'_>) -> Output {
        process::run_plainly(job, self.limits)
            .unwrap_or_else(|error| Status::CouldNotStart(error.to_string()).into())
    }

    fn ask_version(&self, llc: &Program) -> Output {
        let env: Vec<_> = std::env::vars_os().collect();
        let job = Job {
            program: llc,
            argv: &["llc".into(), "--version".into()],
            env: &env,
            cwd: ".".as_ref(),
            stdin: Stdin::Nothing,
            merge_stderr: false,
            timeout: Some(Duration::from_secs(60)),
            start: Start::Any,
        };
        match self.tools.recognise(&job) {
            Some(tool) => self.cache.version(&tool, || self.start_plainly(&job)),
            None => self.start_plainly(&job),
        }
    }
}
