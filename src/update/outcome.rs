//! What came of updating a test.

use std::fmt;

use crate::runner::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Updated,
    Unchanged,
    Skipped,
    /// It would be updated, but nothing was to be written.
    Stale,
    /// There is a new text, and a reason not to write it.
    Refused,
    /// There is no new text, or it could not be written.
    Failed,
}

impl Status {
    pub const ALL: [Self; 6] =
        [Self::Updated, Self::Unchanged, Self::Skipped, Self::Stale, Self::Refused, Self::Failed];

    pub fn is_failure(self) -> bool {
        self >= Self::Stale
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Why a test is none of `update`'s business. Equal reasons are counted together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Skip {
    /// In `update_tool`'s words.
    #[error("{0}")]
    NotOurs(String),
    #[error("no RUN line hands the output of llc or opt to FileCheck")]
    NoCompilerOutput,
    #[error("{}", update_tool::PlanError::NothingGenerated)]
    NothingGenerated,
    #[error("unsupported: {0}")]
    Unsupported(String),
    #[error("no RUN line has a prefix that --prefix matches")]
    NotSelected,
    #[error("interrupted")]
    Interrupted,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Status,
    pub skip: Option<Skip>,
    /// Why the status is a failure.
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// What the audit finds in the new text and did not find in the old.
    pub violations: Vec<Problem>,
    pub wrote_golden: bool,
}

impl Outcome {
    pub(super) fn new(status: Status) -> Self {
        Self {
            status,
            skip: None,
            errors: Vec::new(),
            warnings: Vec::new(),
            violations: Vec::new(),
            wrote_golden: false,
        }
    }

    pub(super) fn skip(&mut self, reason: Skip) {
        (self.status, self.skip) = (Status::Skipped, Some(reason));
    }

    pub(super) fn fail(&mut self, status: Status, error: Problem) {
        (self.status, self.skip) = (status, None);
        self.errors.push(error);
    }
}

/// A problem that a sentence describes. Further lines of it are shown as details.
pub(super) fn remark(line: Option<usize>, message: impl fmt::Display) -> Problem {
    Problem::Other { line, message: message.to_string() }
}
