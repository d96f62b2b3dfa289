//! What came of running a test.

use std::time::Duration;
use std::{fmt, io};

use super::transcript::LineRecord;
use crate::engine::Status;
use crate::shell::{self, Cause};
use crate::suite::ScriptError;
use testfile::FeedId;

/// lit's result codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Code {
    Pass,
    /// Passed on a retry that `ALLOW_RETRIES` allowed.
    FlakyPass,
    XFail,
    Unsupported,
    /// Not run, or not to its end, because the run was cut short.
    Skipped,
    Fail,
    XPass,
    Timeout,
    Unresolved,
}

impl Code {
    pub fn is_failure(self) -> bool {
        self >= Self::Fail
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Code,
    /// In the order of the RUN lines.
    pub problems: Vec<Problem>,
    /// How many RUN lines ran.
    pub run_lines: usize,
    /// What each FileCheck call of a generated test read.
    pub captured: Vec<Captured>,
    /// Empty unless the runner is recording.
    pub transcript: Vec<LineRecord>,
}

impl Outcome {
    /// The outcome of a test of which nothing ran.
    pub fn not_run(code: Code, problem: Problem) -> Self {
        Self {
            code,
            problems: vec![problem],
            run_lines: 0,
            captured: Vec::new(),
            transcript: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Problem {
    #[error("FileCheck rejects its input")]
    Mismatch {
        /// Where the RUN line starts.
        line: usize,
        prefixes: Vec<String>,
        /// Whether the failures' line numbers are the test's, and not another check file's.
        in_test: bool,
        failures: Vec<filecheck::Failure>,
    },
    /// Any other command failed.
    #[error("{failure}")]
    Command { line: Option<usize>, command: String, failure: Box<shell::Failure> },
    #[error("{}", .0.problem)]
    BadDirective(#[from] ScriptError),
    #[error("{0}")]
    Unsupported(String),
    #[error("it passes; remove its `XFAIL:` line")]
    UnexpectedPass,
    #[error(
        "the file begins with a byte order mark, which LLVM's tools reject; save it without one"
    )]
    ByteOrderMark,
    #[error("the RUN line never reached its FileCheck")]
    Unreached { line: usize },
    #[error("cannot make a folder for the test to run in: {0}")]
    NoFolder(String),
    #[error("the test took more than its limit of {limit:?}")]
    TooSlow { line: usize, limit: Duration },
    #[error("it calls `GTEST_SKIP`")]
    SkipsItself,
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::NoFolder(error.to_string())
    }
}

impl Problem {
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Mismatch { line, .. } | Self::Unreached { line } | Self::TooSlow { line, .. } => {
                Some(*line)
            }
            Self::Command { line, .. } => *line,
            Self::BadDirective(error) => error.line,
            Self::ByteOrderMark => Some(1),
            Self::Unsupported(_) | Self::UnexpectedPass | Self::NoFolder(_) | Self::SkipsItself => {
                None
            }
        }
    }

    /// The likely cause, if this is a tool's failure on a `test` that begins with a byte order mark.
    pub fn byte_order_mark(&self, test: &[u8]) -> Option<Self> {
        (matches!(self, Self::Command { .. }) && test.starts_with(testfile::BYTE_ORDER_MARK))
            .then_some(Self::ByteOrderMark)
    }

    /// The code of a test whose first problem this is.
    pub(super) fn code(&self) -> Code {
        let failure = match self {
            Self::Command { failure, .. } => failure,
            Self::TooSlow { .. } => return Code::Timeout,
            // No `XFAIL` is about this.
            Self::NoFolder(_) => return Code::Unresolved,
            _ => return Code::Fail,
        };
        match failure.cause {
            Cause::Ended(Status::TimedOut(_)) => Code::Timeout,
            Cause::Ended(Status::Interrupted) => Code::Skipped,
            Cause::Ended(Status::Refused(_)) | Cause::Unresolved(_) => Code::Unresolved,
            _ => Code::Fail,
        }
    }

    /// Whether one of our limits stopped a command. lit has none, so this is no expected failure.
    pub(super) fn is_our_limit(&self) -> bool {
        let Self::Command { failure, .. } = self else {
            return false;
        };
        matches!(failure.cause, Cause::Ended(Status::TooMuchOutput(_) | Status::TooMuchMemory(_)))
    }
}

/// What one FileCheck call read.
#[derive(Clone, Debug)]
pub struct Captured {
    pub id: FeedId,
    pub input: Vec<u8>,
    /// What the commands since the previous call wrote to stderr, unless it was merged into stdout.
    pub stderr: Vec<u8>,
    /// A second start of those commands might give another input.
    pub may_vary: bool,
}
