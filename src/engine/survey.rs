//! What `atomcheck affected` finds out about a tool.

use std::collections::BTreeSet;
use std::path::PathBuf;

use affected::Unsupported;

use super::decision::Cause;

/// The recorded build with which the tool is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// It may be the tool as it is.
    Last,
    /// The last one that differs from the tool as it is.
    Previous,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    NoBaseline,
    SameBuild,
    Rebuilt,
    /// The functions of this file cannot be told apart.
    Indivisible(String, Unsupported),
}

#[derive(Clone, Debug)]
pub struct ToolSurvey {
    pub path: PathBuf,
    pub comparison: Comparison,
    /// Each change, with the tests that have executed the function.
    pub changes: Vec<(Cause, BTreeSet<PathBuf>)>,
    /// The tests with a command that `--affected` would run again because of the tool's changes.
    pub affected: BTreeSet<PathBuf>,
    /// The tests with a command whose functions are unknown.
    pub unrecorded: BTreeSet<PathBuf>,
}
