//! Which shortcuts served a job, and why the others did not. `--explain` puts these into words.

use std::ffi::OsString;

use super::job::{Job, Status};

/// Hears how each job was served, on the thread that ran it.
pub trait Listener: Send + Sync {
    fn served(&self, job: &Job<'_>, decision: &Decision);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The cache had the output.
    Cached,
    /// It started plainly, and the cache was not asked.
    NoShortcut(Ineligible),
    Ran(Launch, Caching),
}

impl Decision {
    /// Whether nothing vouches that a second start would print the same.
    pub fn may_vary(&self) -> bool {
        match self {
            Self::Cached | Self::Ran(_, Caching::Stored(_)) => false,
            Self::Ran(launch, Caching::NotStored(NotCached::TurnedOff)) => {
                *launch == Launch::Plain(NotWarm::PrintedAddress)
            }
            _ => true,
        }
    }
}

/// Why neither the cache nor a warm start applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ineligible {
    PlainStartAsked,
    OtherProgram,
    /// It has the name of llc or opt, but is a script or another program.
    Wrapper,
    UnknownLibraries,
    BeingRebuilt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launch {
    Warm,
    Plain(NotWarm),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotWarm {
    TurnedOff,
    UntestedPlatform,
    FirstJob,
    /// This variable steers the loader or the allocator.
    Variable(OsString),
    LoadsPlugin,
    LongCommand,
    /// The tool is static or sanitized, or has its own allocator or shared memory.
    CannotServe,
    /// The tool prints, opens a file or starts a thread before `main`.
    ActsBeforeMain,
    /// The system's message.
    ServerFailed(String),
    DiedBySignal,
    PrintedAddress,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caching {
    Stored(Miss),
    NotStored(NotCached),
}

/// The first part of a job's key that the cache had not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Build,
    Environment,
    ArgumentsOrInput,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotCached {
    TurnedOff,
    /// This argument may reach a file, the clock or the host.
    Argument(String),
    WritesBesideInput,
    TwoInputs,
    UnreadableInput,
    BitcodeInput,
    /// Inline assembly holds this directive, which may read a file.
    Directive(&'static str),
    /// BPF's back end reads the source files that debug information names.
    BpfSources,
    Ended(Status),
    ChangedWhileRunning,
    WritesCoverage,
    OutputVaries,
    TooLarge,
    /// The system's message.
    Unwritable(String),
}
