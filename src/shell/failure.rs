//! Why a RUN line failed.

use std::fmt;

use crate::engine::Status;
use crate::files::ReadError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The failing command's position in its RUN line.
    pub position: usize,
    pub program: String,
    pub cause: Cause,
    /// What the command said that nothing else read.
    pub output: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Ended(Status),
    /// The status was not the one that `not` or `not --crash` asked for.
    Unexpected(Status),
    /// The shell would not run the command.
    Refused(String),
    /// lit would stop with a Python error, or what it would do is beyond us. No `XFAIL` covers it.
    Unresolved(String),
}

impl From<ReadError> for Cause {
    fn from(error: ReadError) -> Self {
        Self::Unresolved(error.to_string())
    }
}

impl Cause {
    pub fn is_crash_or_hang(&self) -> bool {
        let (Self::Ended(status) | Self::Unexpected(status)) = self else {
            return false;
        };
        matches!(status, Status::Signalled(_) | Status::TimedOut(_) | Status::TooMuchMemory(_))
    }

    /// Whether `||` and `;` carry on after it.
    pub(super) fn is_recoverable(&self) -> bool {
        matches!(self, Self::Ended(Status::Exited(_) | Status::Signalled(_)) | Self::Unexpected(_))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let program = &self.program;
        match &self.cause {
            Cause::Ended(status) => write!(f, "{program} {status}"),
            Cause::Unexpected(status) => {
                write!(f, "{program} {status}, which its `not` does not allow")
            }
            Cause::Refused(reason) | Cause::Unresolved(reason) => f.write_str(reason),
        }
    }
}
