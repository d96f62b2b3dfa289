//! Which llc and opt are used, how external commands start, and the cache of their output.

pub mod embedded;
pub mod interrupt;
mod job;
mod process;
mod toolchain;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub use self::job::{Job, Output, Program, Status, Stdin};
pub use self::process::Limits;
pub use self::toolchain::{
    EngineChoice, ResolveError, Toolchain, ToolchainError, ToolchainRequest, Version, which,
};

/// Where the cache lives: `ATOMCHECK_CACHE_DIR`, or else `atomcheck` in the user's cache directory.
pub fn cache_dir() -> Option<PathBuf> {
    let var = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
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
    settings: Settings,
    started: AtomicU64,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            started: AtomicU64::new(0),
        }
    }

    /// Runs `job` to its end. Whatever goes wrong is in the output's status.
    pub fn execute(&self, job: &Job<'_>) -> Output {
        self.started.fetch_add(1, Ordering::Relaxed);
        self.start(job)
    }

    pub fn counters(&self) -> Counters {
        Counters {
            started: self.started.load(Ordering::Relaxed),
            ..Counters::default()
        }
    }

    fn start(&self, job: &Job<'_>) -> Output {
        if interrupt::requested() {
            return Status::Interrupted.into();
        }
        process::run_plainly(job, self.settings.limits)
            .unwrap_or_else(|error| Status::CouldNotStart(error.to_string()).into())
    }

    fn ask_version(&self, llc: &Program) -> Output {
        let env: Vec<_> = std::env::vars_os().collect();
        self.start(&Job {
            program: llc,
            argv: &["llc".into(), "--version".into()],
            env: &env,
            cwd: ".".as_ref(),
            stdin: Stdin::Nothing,
            merge_stderr: false,
            timeout: Some(Duration::from_secs(60)),
        })
    }
}
