//! `--explain`: how each command was served, and why no faster.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Mutex;

use super::terminal;
use crate::engine::decision::{
    Caching, Decision, Ineligible, Launch, Listener, Miss, NotCached, NotWarm,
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
        let mut words: Vec<String> = job.argv.iter().map(quote).collect();
        if let Stdin::File(path) = job.stdin {
            words.push(format!("< {}", quote(path)));
        }
        lock(&self.0).push((words.join(" "), decision.clone()));
    }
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

fn reasons(decision: &Decision) -> Vec<String> {
    let (launch, caching) = match decision {
        Decision::Cached => return vec!["cached".into()],
        Decision::NoShortcut(why) => {
            return vec![format!("started cold and not cached ({})", ineligible(*why))];
        }
        Decision::Ran(launch, caching) => (launch, caching),
    };
    let launch = match launch {
        Launch::Warm => "started warm".into(),
        Launch::Plain(why) => format!("started cold ({})", not_warm(why)),
    };
    let caching = match caching {
        Caching::Stored(why) => format!("cache miss ({})", miss(*why)),
        Caching::NotStored(why) => format!("not cached ({})", not_cached(why)),
    };
    vec![launch, caching]
}

fn ineligible(why: Ineligible) -> impl Display {
    match why {
        Ineligible::PlainStartAsked => "it is repeated, to show whether its output varies",
        Ineligible::OtherProgram => "the program is neither llc nor opt",
        Ineligible::Wrapper => "the program is a wrapper, or no ELF file",
        Ineligible::UnknownLibraries => "the loader cannot say which libraries the tool uses",
        Ineligible::BeingRebuilt => "the tool has just changed",
    }
}

fn not_warm(why: &NotWarm) -> String {
    match why {
        NotWarm::TurnedOff => "--no-warm-start".into(),
        NotWarm::UntestedPlatform => "warm start is untested on this platform".into(),
        NotWarm::FirstJob => "the tool's first job".into(),
        NotWarm::Variable(name) => format!("{} is set", name.display()),
        NotWarm::LoadsPlugin => "it loads a plugin".into(),
        NotWarm::LongCommand => "its arguments are too long".into(),
        NotWarm::CannotServe => {
            "the tool is static or sanitized, or has its own allocator or shared memory".into()
        }
        NotWarm::ActsBeforeMain => {
            "the tool prints, opens a file or starts a thread before main".into()
        }
        NotWarm::ServerFailed(error) => format!("the warm start failed: {error}"),
        NotWarm::DiedBySignal => "the warm job died by a signal".into(),
        NotWarm::PrintedAddress => "the warm job printed one of its addresses".into(),
    }
}

fn miss(why: Miss) -> impl Display {
    match why {
        Miss::Build => "a new build of the tool or its libraries",
        Miss::Environment => "a new environment",
        Miss::ArgumentsOrInput => "new arguments or input",
    }
}

fn not_cached(why: &NotCached) -> String {
    match why {
        NotCached::TurnedOff => "the cache is off".into(),
        NotCached::Argument(argument) => {
            format!("`{argument}` may use a file, the clock or the host")
        }
        NotCached::WritesBesideInput => "it writes a file beside its input".into(),
        NotCached::TwoInputs => "it has more than one input".into(),
        NotCached::UnreadableInput => "its input is no readable file".into(),
        NotCached::BitcodeInput => "its input is bitcode".into(),
        NotCached::Directive(name) => format!("`{name}` in its input may read a file"),
        NotCached::BpfSources => "BPF's debug information reads source files".into(),
        NotCached::Ended(Status::Refused(_)) => "the embedded engine refused it".into(),
        NotCached::Ended(status) => format!("it {status}"),
        NotCached::ChangedWhileRunning => "the tool or a file changed while it ran".into(),
        NotCached::WritesCoverage => "the tool writes a coverage profile".into(),
        NotCached::OutputVaries => "its output differs from start to start".into(),
        NotCached::TooLarge => "its output is too large".into(),
        NotCached::Unwritable(error) => format!("the cache cannot be written: {error}"),
    }
}
