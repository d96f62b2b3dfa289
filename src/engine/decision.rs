//! Which shortcuts served a job, and why the others did not. `--explain` puts these into words.

use std::ffi::OsString;
use std::path::PathBuf;

use affected::{Change, Unsupported};

use super::job::{Job, Status};

/// Hears how each job was served, on the thread that ran it.
pub trait Listener: Send + Sync {
    fn served(&self, job: &Job<'_>, decision: &Decision);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The cache had the output.
    Cached,
    /// An earlier build's output stands, because the job executed nothing that has changed since.
    Unaffected,
    /// It ran although there was an output to reuse.
    Verified(Reuse),
    /// It started plainly, and the cache was not asked.
    NoShortcut(Ineligible),
    Ran(Launch, Caching),
}

impl Decision {
    /// Whether nothing vouches that a second start would print the same.
    pub fn may_vary(&self) -> bool {
        !matches!(
            self,
            Self::Cached
                | Self::Unaffected
                | Self::Verified(Reuse::Right)
                | Self::Ran(_, Caching::Stored(_) | Caching::NotStored(NotCached::TurnedOff))
        )
    }

    /// Why this system cannot record, if that is what kept the job out of the cache.
    pub fn missing_recorder(&self) -> Option<&str> {
        match self {
            Self::NoShortcut(Ineligible::NoRecorder(why))
            | Self::Ran(_, Caching::NotStored(NotCached::NoRecorder(why))) => Some(why),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Right,
    Wrong,
}

/// Why neither the cache nor a warm start applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ineligible {
    TurnedOff,
    PlainStartAsked,
    NoRecorder(String),
    Script,
    /// It does not start through glibc's loader, or that preloads nothing into it.
    NotDynamic,
    Sanitized,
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
    NewProcessAsked,
    NotBuiltOnLlvm,
    /// Nothing could undo what a warm job did to files before it had to run again.
    NoRecorder,
    FirstJob,
    /// This variable steers the loader or the allocator.
    Variable(OsString),
    LoadsPlugin,
    LongCommand,
    /// The tool has its own allocator or shared memory.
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

/// What was new about a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    Build,
    Environment,
    ArgumentsOrInput,
    /// Something that it reads, lists or looks for has changed.
    File(PathBuf),
    /// It was recorded in another folder, on which its result depends.
    Moved,
    /// Its output is stored without the functions that it executed.
    FunctionsUnknown,
    /// Under an earlier build it executed something that has changed.
    Affected(Box<Cause>),
    /// The functions of this file cannot be told apart.
    Indivisible(String, Unsupported),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub change: Change,
    /// Of the function, unless it was removed, or of the file.
    pub name: Option<String>,
    /// Why the file, or its data, is compared as a whole.
    pub obstacle: Option<Unsupported>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotCached {
    /// Nothing else kept it out of the cache.
    TurnedOff,
    /// The system's message.
    NoRecorder(String),
    /// The recorder failed for this one job, with this message.
    NotRecorded(String),
    Unrecordable(Unrecordable),
    UnreadableInput,
    Ended(Status),
    ChangedWhileRunning,
    OutputVaries,
    TooLarge,
    /// The system's message.
    Unwritable(String),
}

/// Something that a job did, and that no record can stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unrecordable {
    ChildProcess,
    Socket,
    Clock,
    Random,
    ProcessId,
    Host,
    GeneratedCode,
    Lock,
    Link,
    Appends,
    SetsDate,
    ChangesFolder,
    /// It used a device or the like, or changed something other than an ordinary, writable file.
    Path(PathBuf),
    SystemCall(i64),
}

impl From<Unrecordable> for NotCached {
    fn from(what: Unrecordable) -> Self {
        Self::Unrecordable(what)
    }
}
