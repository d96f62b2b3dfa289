//! What came of updating a test.

use std::fmt;

use update_tool::{PlanError, RemovedLine};

use super::problem::Problem;
use crate::amdgpu::audit::Violation;
use crate::skipped::Reason;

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

/// Why a test is none of `update`'s business.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error(transparent)]
    Plan(PlanError),
    #[error("no RUN line hands the output of llc or opt to FileCheck")]
    NoCompilerOutput,
    #[error("unsupported: {0}")]
    Unsupported(String),
    #[error("no RUN line has a prefix that --prefix matches")]
    NotSelected,
    #[error("interrupted")]
    Interrupted,
}

impl Reason for Skip {
    fn kind(&self) -> &'static str {
        match self {
            Self::Plan(error) => error.into(),
            Self::NoCompilerOutput => "no-compiler-output",
            Self::Unsupported(_) => "unsupported",
            Self::NotSelected => "not-selected",
            Self::Interrupted => "interrupted",
        }
    }
}

#[derive(Debug)]
pub struct TestUpdate {
    pub status: Status,
    pub skip: Option<Skip>,
    /// Why the status is a failure, or why a test that was written still fails.
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// What the audit finds in the new text and did not find in the old.
    pub violations: Vec<Violation>,
    /// The lines that went, other than generated checks that were replaced.
    pub removed: Vec<RemovedLine>,
    pub wrote_golden: bool,
}

impl TestUpdate {
    pub(super) fn new(status: Status) -> Self {
        Self {
            status,
            skip: None,
            errors: Vec::new(),
            warnings: Vec::new(),
            violations: Vec::new(),
            removed: Vec::new(),
            wrote_golden: false,
        }
    }

    pub fn is_failure(&self) -> bool {
        !self.errors.is_empty()
    }

    pub(super) fn skip(&mut self, reason: Skip) {
        (self.status, self.skip) = (Status::Skipped, Some(reason));
    }

    pub(super) fn fail(&mut self, status: Status, error: impl Into<Problem>) {
        (self.status, self.skip) = (status, None);
        self.errors.push(error.into());
    }
}
