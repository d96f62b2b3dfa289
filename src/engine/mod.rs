//! Which llc and opt are used, how external commands start, and the cache of their output.

mod addresses;
mod cache;
pub mod decision;
mod digest;
pub mod interrupt;
mod job;
mod process;
mod refusal;
mod slots;
mod stamp;
mod tool;
mod toolchain;
#[cfg(warm_start)]
mod warm;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

pub(crate) use embedded::BACKENDS;

use self::cache::OutputCache;
pub use self::cache::Store;
use self::decision::{Decision, Ineligible, Launch, Listener, NotWarm};
pub use self::job::{Job, Output, Program, Start, Status, Stdin};
pub use self::process::Limits;
pub use self::refusal::REFUSAL_MARK;
use self::tool::{InspectedTools, Tool};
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
    /// Jobs answered by the cache.
    pub cached: u64,
}

/// Runs external commands. One engine serves all threads; dropping it ends its helper processes.
pub struct Engine {
    limits: Limits,
    tools: InspectedTools,
    cache: OutputCache,
    #[cfg(warm_start)]
    warm_starts: Option<warm::WarmStarts>,
    counters: Mutex<Counters>,
    listener: Option<Box<dyn Listener>>,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self {
            limits: settings.limits,
            tools: InspectedTools::default(),
            cache: OutputCache::new(settings.cache_dir.map(|dir| Store::new(&dir, CACHE_LIMIT))),
            #[cfg(warm_start)]
            warm_starts: settings.warm_start.then(Default::default),
            counters: Mutex::default(),
            listener: None,
        }
    }

    pub fn with_listener(self, listener: impl Listener + 'static) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    /// Runs `job` to its end. Whatever goes wrong is in the output's status.
    pub fn execute(&self, job: &Job<'_>) -> Output {
        if interrupt::requested() {
            return Status::Interrupted.into();
        }
        let tool = match job.start {
            Start::Any => self.tools.recognise(job),
            Start::Plain => Err(Ineligible::PlainStartAsked),
        };
        let (mut output, decision) = match tool {
            Ok(tool) => {
                self.cache.answer(job, &tool, || self.start(job, &tool), || self.start_plainly(job))
            }
            Err(why) => (self.start_plainly(job), Decision::NoShortcut(why)),
        };
        output.may_vary = decision.may_vary();
        if let Some(listener) = &self.listener {
            listener.served(job, &decision);
        }
        let mut counters = lock(&self.counters);
        counters.cached += u64::from(output.cached);
        counters.started += u64::from(!output.cached);
        counters.warm += u64::from(matches!(decision, Decision::Ran(Launch::Warm, _)));
        output
    }

    pub fn counters(&self) -> Counters {
        *lock(&self.counters)
    }

    #[cfg(warm_start)]
    fn start(&self, job: &Job<'_>, tool: &Tool) -> (Output, Launch) {
        let warm_starts = self.warm_starts.as_ref().ok_or(NotWarm::TurnedOff);
        match warm_starts.and_then(|warm| warm.run(job, tool, self.limits)) {
            // A server's jobs all have the same addresses, and plain ones do not. If a plain start
            // prints the same, the number was a constant.
            Ok(warm) if warm.may_hold_address => {
                let plain = self.start_plainly(job);
                let launch = match plain == warm.output {
                    true => Launch::Warm,
                    false => Launch::Plain(NotWarm::PrintedAddress),
                };
                (plain, launch)
            }
            Ok(warm) => (refusal::recognise(job, warm.output), Launch::Warm),
            Err(why) => (self.start_plainly(job), Launch::Plain(why)),
        }
    }

    #[cfg(not(warm_start))]
    fn start(&self, job: &Job<'_>, _: &Tool) -> (Output, Launch) {
        (self.start_plainly(job), Launch::Plain(NotWarm::UntestedPlatform))
    }

    fn start_plainly(&self, job: &Job<'_>) -> Output {
        match process::run_plainly(job, self.limits) {
            Ok(output) => refusal::recognise(job, output),
            Err(error) => Status::CouldNotStart(error.to_string()).into(),
        }
    }

    fn ask_version(&self, llc: &Program) -> Output {
        let env: Vec<_> = std::env::vars_os().collect();
        let flag = if llc.library.is_some() { embedded::DESCRIBE } else { "--version" };
        let job = Job {
            program: llc,
            argv: &["llc".into(), flag.into()],
            env: &env,
            cwd: ".".as_ref(),
            stdin: Stdin::Nothing,
            merge_stderr: false,
            timeout: Some(Duration::from_secs(60)),
            start: Start::Any,
        };
        match self.tools.recognise(&job) {
            Ok(tool) => self.cache.version(&tool, || self.start_plainly(&job)),
            Err(_) => self.start_plainly(&job),
        }
    }
}
