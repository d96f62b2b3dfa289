//! `--explain`: how each command was served, and why no faster.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use super::terminal;
use crate::engine::decision::{
    Caching, Decision, Ineligible, Launch, Listener, Miss, NotCached, NotWarm, Reuse, Unrecordable,
};
use crate::engine::{Job, Status, Stdin};
use crate::shell::quote;
use crate::style::printable;
use crate::sync::lock;
use crate::words::count;

/// Prints to stderr when it is dropped with its engine, so that no line breaks into the progress bar.
#[derive(Default)]
pub struct Explainer(Mutex<Vec<(String, Decision)>>);

impl Listener for Explainer {
    fn served(&self, job: &Job<'_>, decision: &Decision) {
        lock(&self.0).push((command_line(job), decision.clone()));
    }
}

pub fn command_line(job: &Job<'_>) -> String {
    let mut words: Vec<String> = job.argv.iter().map(quote).collect();
    if let Stdin::File(path) = job.stdin {
        words.push(format!("< {}", quote(path)));
    }
    words.join(" ")
}

impl Drop for Explainer {
    fn drop(&mut self) {
        let mut jobs = std::mem::take(&mut *lock(&self.0));
        jobs.sort_by(|(a, _), (b, _)| a.cmp(b));
        let mut tally = BTreeMap::<String, usize>::new();
        for (command, decision) in &jobs {
            let reasons = reasons(decision);
            let line = format!("explain: {command}: {}", reasons.join("; "));
            terminal::note(printable(line));
            reasons.into_iter().for_each(|reason| *tally.entry(reason).or_default() += 1);
        }
        let mut tally = Vec::from_iter(tally);
        tally.sort_by_key(|(_, times)| Reverse(*times));
        terminal::note(format_args!("explain: {}", count(jobs.len(), "command")));
        for (reason, times) in tally {
            terminal::note(format_args!("{times:>8} {}", printable(reason)));
        }
    }
}

/// Says once, at the end, why a system without the recorder is slower. It needs no `--explain`.
#[derive(Default)]
pub struct RecorderNotice(OnceLock<String>);

impl Listener for RecorderNotice {
    fn served(&self, _: &Job<'_>, decision: &Decision) {
        decision.missing_recorder().map(|why| self.0.get_or_init(|| why.into()));
    }
}

impl Drop for RecorderNotice {
    fn drop(&mut self) {
        if let Some(why) = self.0.get() {
            terminal::note(format_args!(
                "note: this was slower than it could be: {}, so their results were not cached",
                no_recorder(why)
            ));
        }
    }
}

fn no_recorder(why: &str) -> String {
    format!("this system does not let atomcheck record which files commands use ({why})")
}

fn reasons(decision: &Decision) -> Vec<String> {
    let (launch, caching) = match decision {
        Decision::Cached => return vec!["cached".into()],
        Decision::Unaffected => return vec!["unaffected by the rebuild".into()],
        Decision::Verified(Reuse::Right) => return vec!["ran, and did as recorded".into()],
        Decision::Verified(Reuse::Wrong) => return vec!["ran, and did not do as recorded".into()],
        Decision::NoShortcut(why) => {
            return vec![format!("started cold and not cached ({})", ineligible(why))];
        }
        Decision::Ran(launch, caching) => (launch, caching),
    };
    let launch = match launch {
        Launch::Warm => "started warm".into(),
        Launch::Plain(why) => format!("started cold ({})", not_warm(why)),
    };
    let caching = match caching {
        Caching::Stored(why) => format!("cache miss ({})", miss(why)),
        Caching::NotStored(why) => format!("not cached ({})", not_cached(why)),
    };
    vec![launch, caching]
}

pub fn ineligible(why: &Ineligible) -> String {
    match why {
        Ineligible::TurnedOff => "the cache and warm start are off".into(),
        Ineligible::PlainStartAsked => {
            "its test repeats it, retries, sets a file's date or needs bash".into()
        }
        Ineligible::NoRecorder(why) => no_recorder(why),
        Ineligible::Script => "the program is a script, or no ELF file".into(),
        Ineligible::NotDynamic => "the program does not load glibc, or is setuid".into(),
        Ineligible::Sanitized => "the program is sanitized".into(),
        Ineligible::UnknownLibraries => {
            "the loader cannot say which libraries the tool uses".into()
        }
        Ineligible::BeingRebuilt => "the tool has just changed".into(),
    }
}

fn not_warm(why: &NotWarm) -> String {
    match why {
        NotWarm::TurnedOff => "--no-warm-start".into(),
        NotWarm::NewProcessAsked => "its test compares outputs, or expects a crash".into(),
        NotWarm::NotBuiltOnLlvm => "the program is not built on LLVM".into(),
        NotWarm::NoRecorder => "only llc and opt start warm without the recorder".into(),
        NotWarm::FirstJob => "the tool's first job".into(),
        NotWarm::Variable(name) => format!("{} is set", name.display()),
        NotWarm::LoadsPlugin => "it loads a plugin".into(),
        NotWarm::LongCommand => "its arguments are too long".into(),
        NotWarm::CannotServe => "the tool has its own allocator or shared memory".into(),
        NotWarm::ActsBeforeMain => {
            "the tool prints, writes, keeps a file open or starts a thread before main".into()
        }
        NotWarm::ServerFailed(error) => format!("the warm start failed: {error}"),
        NotWarm::DiedBySignal => "the warm job died by a signal".into(),
        NotWarm::PrintedAddress => "it prints one of its addresses".into(),
    }
}

pub fn miss(why: &Miss) -> String {
    match why {
        Miss::Build => "a new build of the tool or its libraries".into(),
        Miss::Environment => "a new environment".into(),
        Miss::ArgumentsOrInput => "new arguments or input".into(),
        Miss::File(path) => format!("{} has changed", quote(path)),
        Miss::Moved => "its result depends on a folder that has moved".into(),
        Miss::FunctionsUnknown => "there was no record of the functions executed".into(),
        Miss::Affected(cause) => crate::report::affected::describe(cause),
        Miss::Indivisible(file, why) => {
            format!("only the same build's outputs can serve: {file} {why}")
        }
    }
}

fn unrecordable(what: &Unrecordable) -> String {
    match what {
        Unrecordable::ChildProcess => "starts another program".into(),
        Unrecordable::Socket => "opens a socket".into(),
        Unrecordable::Clock => "reads the clock".into(),
        Unrecordable::Random => "draws random numbers".into(),
        Unrecordable::ProcessId => "uses a process id".into(),
        Unrecordable::Host => "asks about the host".into(),
        Unrecordable::GeneratedCode => "runs code that it generated".into(),
        Unrecordable::Lock => "locks a file".into(),
        Unrecordable::Link => "makes a link".into(),
        Unrecordable::Appends => "appends to a file".into(),
        Unrecordable::SetsDate => "sets a file's date".into(),
        Unrecordable::ChangesFolder => "changes its working folder".into(),
        Unrecordable::Path(path) => format!("uses {}, which is no ordinary file", quote(path)),
        Unrecordable::SystemCall(number) => format!("makes system call {number}"),
    }
}

fn not_cached(why: &NotCached) -> String {
    match why {
        NotCached::TurnedOff => "the cache is off".into(),
        NotCached::NoRecorder(why) => no_recorder(why),
        NotCached::NotRecorded(error) => format!("it could not be recorded: {error}"),
        NotCached::Unrecordable(what) => format!("it {}", unrecordable(what)),
        NotCached::UnreadableInput => "its input is no readable file".into(),
        NotCached::Ended(Status::Refused(_)) => "the embedded engine refused it".into(),
        NotCached::Ended(status) => format!("it {status}"),
        NotCached::ChangedWhileRunning => "the tool or a file changed while it ran".into(),
        NotCached::OutputVaries => "its output differs from start to start".into(),
        NotCached::TooLarge => "its files or its output are too large".into(),
        NotCached::Unwritable(error) => format!("the cache cannot be written: {error}"),
    }
}
