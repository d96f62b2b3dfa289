//! One external command, and what came of it.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::interrupt::ScratchDir;

/// lit sets this to `SUITE :: PATH`, the name of the test.
pub(super) const TEST_VARIABLE: &str = "LIT_CURRENT_TESTCASE";

/// An executable that a command name resolved to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// An absolute path.
    pub path: PathBuf,
    /// For the embedded engine, the libLLVM through which `path` acts as the tool in `argv[0]`.
    pub library: Option<PathBuf>,
}

impl Program {
    /// The variable that passes `library` to the started process.
    pub const LIBRARY_VARIABLE: &str = "ATOMCHECK_EMBEDDED_LIBRARY";

    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), library: None }
    }
}

/// What a command reads on its standard input.
#[derive(Clone, Copy, Debug)]
pub enum Stdin<'a> {
    Nothing,
    /// Absolute, or relative to the job's directory.
    File(&'a Path),
    Bytes(&'a [u8]),
}

/// Which shortcuts may serve a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// The cache or a warm start, where they apply.
    Any,
    /// The same, but jobs with different numbers never share a result.
    Separate(u64),
    /// As `Separate`, and no warm start, whose jobs share their addresses.
    NewProcess(u64),
    /// None: a new process, with an address space of its own. Only so can two runs of one command
    /// show that its output varies.
    Plain,
}

impl Start {
    /// For a job that is expected to crash.
    pub const DOOMED: Self = Self::NewProcess(0);
}

/// Whether a result that was recorded under other [`Job::roots`] may serve a job that sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Allowed,
    Refused,
}

/// One external command.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub program: &'a Program,
    /// Starts with the name that the program sees as its own.
    pub argv: &'a [OsString],
    /// The whole environment: nothing is inherited.
    pub env: &'a [(OsString, OsString)],
    pub cwd: &'a Path,
    pub stdin: Stdin<'a>,
    /// Sends stderr into stdout, as `2>&1` does.
    pub merge_stderr: bool,
    pub timeout: Option<Duration>,
    pub start: Start,
    /// The folders that are elsewhere in another checkout, such as the sources and the build. The cache
    /// knows a path by its place in one of them, so their order must not vary.
    pub roots: &'a [PathBuf],
    pub relocation: Relocation,
    /// The test whose command it is.
    pub test: Option<&'a Path>,
}

impl<'a> Job<'a> {
    pub(super) fn variable(&self, name: &str) -> Option<&'a OsStr> {
        self.env.iter().rfind(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    /// Its `TMPDIR`, if that is the folder which we make anew for each run.
    pub(super) fn scratch(&self) -> Option<&'a OsStr> {
        self.variable("TMPDIR").filter(|folder| ScratchDir::is_at(folder.as_ref()))
    }

    /// The variables that steer the dynamic loader.
    pub(super) fn loader_variables(&self) -> impl Iterator<Item = &(OsString, OsString)> {
        let steers = |name: &[u8]| name.starts_with(b"LD_") || name == b"GLIBC_TUNABLES";
        self.env.iter().filter(move |(name, _)| steers(name.as_encoded_bytes()))
    }
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
    /// It wrote more than this many bytes.
    TooMuchOutput(u64),
    /// It and its children held more than this many bytes of memory.
    TooMuchMemory(u64),
    CouldNotStart(String),
    /// The embedded engine cannot honour this, so what the real tool would do is unknown.
    Refused(Box<str>),
    Interrupted,
}

impl Status {
    pub fn success(&self) -> bool {
        *self == Self::Exited(0)
    }
}

/// Reads as the rest of a sentence that begins with the command's name.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(*signal) {
                Some(name) => write!(f, "was killed by signal {signal} ({name})"),
                None => write!(f, "was killed by signal {signal}"),
            },
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Self::TooMuchOutput(limit) => {
                write!(f, "was stopped at the output limit of {} MiB", limit >> 20)
            }
            Self::TooMuchMemory(limit) => {
                write!(f, "was stopped at the memory limit of {} MiB", limit >> 20)
            }
            Self::CouldNotStart(cause) => write!(f, "could not start: {cause}"),
            Self::Refused(what) => write!(
                f,
                "has no result: the embedded engine cannot honour {what}; \
                 install LLVM {}'s own tools, or pass --llvm-bin with the bin directory of a build",
                embedded::MAJOR
            ),
            Self::Interrupted => f.write_str("was interrupted"),
        }
    }
}

/// What a command did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub status: Status,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// No process was started for this job.
    pub cached: bool,
    /// See [`Decision::may_vary`](super::decision::Decision::may_vary).
    pub may_vary: bool,
    /// Its record shows that it changed a file right in its working folder.
    pub wrote_in_folder: bool,
    /// It comes from a process that has just run, and not from the cache or a builtin.
    pub is_fresh: bool,
    /// It comes from another checkout, and may hold a hash of a path there.
    pub is_relocated: bool,
}

impl From<Status> for Output {
    fn from(status: Status) -> Self {
        Self {
            status,
            stdout: Vec::new(),
            stderr: Vec::new(),
            cached: false,
            may_vary: false,
            wrote_in_folder: false,
            is_fresh: false,
            is_relocated: false,
        }
    }
}
