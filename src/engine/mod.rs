//! Which LLVM is used, how external commands start, and the cache of what they print and write.

#![cfg_attr(not(warm_start), allow(dead_code, reason = "only the shortcuts use some of it"))]

#[cfg(warm_start)]
mod addresses;
#[cfg(warm_start)]
mod builds;
#[cfg(warm_start)]
mod cache;
#[cfg(warm_start)]
mod contents;
pub mod decision;
mod digest;
pub mod interrupt;
mod job;
#[cfg(warm_start)]
mod preloaded;
mod process;
#[cfg(warm_start)]
mod record;
mod refusal;
#[cfg_attr(not(warm_start), path = "no_shortcuts.rs")]
mod shortcuts;
mod slots;
mod stamp;
mod store;
pub mod survey;
#[cfg(warm_start)]
mod tool;
mod toolchain;
#[cfg(warm_start)]
mod warm;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

pub(crate) use embedded::BACKENDS;

use self::decision::{Decision, Ineligible, Launch, Listener, Reuse};
pub use self::job::{Job, Output, Program, Relocation, Start, Status, Stdin};
pub use self::process::Limits;
pub use self::refusal::REFUSAL_MARK;
use self::shortcuts::Shortcuts;
pub use self::store::Store;
pub use self::toolchain::{
    EngineChoice, ResolveError, Toolchain, ToolchainError, ToolchainRequest, which,
};
use crate::sync::lock;

/// The most that the cached outputs take on disk, in bytes.
pub const CACHE_LIMIT: u64 = 4 << 30;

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
    pub earlier_builds: EarlierBuilds,
}

/// What is done with the outputs of a tool's earlier builds. All but `Ignore` record executed functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EarlierBuilds {
    #[default]
    Ignore,
    /// They answer the jobs that executed nothing that has changed since.
    Reuse,
    /// Every job runs, and is compared with what `Reuse` would have given.
    Verify,
    /// No compiler runs. They answer every job, to find which tests execute what has changed.
    Survey(survey::Baseline),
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
    /// Jobs answered with the output of an earlier build. They are not among `cached`.
    pub unaffected: u64,
    /// Jobs that ran, and did not do what the cache or an earlier build's output says.
    pub wrongly_reusable: u64,
}

/// Runs external commands. One engine serves all threads; dropping it ends its helper processes.
pub struct Engine {
    limits: Limits,
    is_survey: bool,
    shortcuts: Shortcuts,
    counters: Mutex<Counters>,
    listeners: Vec<Box<dyn Listener>>,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self {
            limits: settings.limits,
            is_survey: matches!(settings.earlier_builds, EarlierBuilds::Survey(_)),
            shortcuts: Shortcuts::new(&settings),
            counters: Mutex::default(),
            listeners: Vec::new(),
        }
    }

    pub fn with_listener(mut self, listener: impl Listener + 'static) -> Self {
        self.listeners.push(Box::new(listener));
        self
    }

    /// Runs `job` to its end. Whatever goes wrong is in the output's status.
    pub fn execute(&self, job: &Job<'_>) -> Output {
        if interrupt::requested() {
            return Status::Interrupted.into();
        }
        let (output, decision) = self.serve(job);
        for listener in &self.listeners {
            listener.served(job, &decision);
        }
        let mut counters = lock(&self.counters);
        counters.cached += u64::from(decision == Decision::Cached);
        counters.unaffected += u64::from(decision == Decision::Unaffected);
        counters.wrongly_reusable += u64::from(decision == Decision::Verified(Reuse::Wrong));
        counters.started += u64::from(!output.cached);
        counters.warm += u64::from(matches!(decision, Decision::Ran(Launch::Warm, _)));
        output
    }

    /// As [`Self::execute`], for a command that is no test's. It is neither counted nor explained.
    pub fn consult(&self, job: &Job<'_>) -> Output {
        self.serve(job).0
    }

    fn serve(&self, job: &Job<'_>) -> (Output, Decision) {
        let served = match job.start {
            // A survey starts no compiler, and notes that the job has no record.
            Start::Plain if self.is_survey => self.shortcuts.serve(job),
            Start::Any | Start::Separate(_) | Start::NewProcess(_) => self.shortcuts.serve(job),
            Start::Plain => Err(Ineligible::PlainStartAsked),
        };
        let (output, decision) = served
            .unwrap_or_else(|why| (start_plainly(job, self.limits), Decision::NoShortcut(why)));
        (Output { may_vary: decision.may_vary(), is_fresh: !output.cached, ..output }, decision)
    }

    pub fn counters(&self) -> Counters {
        *lock(&self.counters)
    }

    /// What the jobs so far have shown under [`EarlierBuilds::Survey`].
    pub fn survey(&self) -> Vec<survey::ToolSurvey> {
        self.shortcuts.survey()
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
            roots: &[],
            relocation: Relocation::Allowed,
            test: None,
        };
        self.shortcuts.version(&job).unwrap_or_else(|| start_plainly(&job, self.limits))
    }
}

/// A new process, with nothing of ours in it.
fn start_plainly(job: &Job<'_>, limits: Limits) -> Output {
    match process::run_plainly(job, limits) {
        Ok(output) => refusal::recognise(job, output),
        Err(error) => Status::CouldNotStart(error.to_string()).into(),
    }
}
