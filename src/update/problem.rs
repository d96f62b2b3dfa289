//! What `update` has to say about a test.

use std::io;
use std::path::PathBuf;

use update_tool::{InputError, Objection, PlanError, Warning};

use super::merge::MergeError;
use super::staleness::Change;
use super::write::WriteError;
use crate::files::ReadError;
use crate::review::golden;
use crate::runner::{self, UnknownTarget};
use crate::suite::ScriptError;

/// An error or a warning. Lines of a message after the first are details.
#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Problem {
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    #[error("{}", .0.problem)]
    BadDirective(#[from] ScriptError),
    #[error(transparent)]
    #[strum(transparent)]
    Plan(#[from] PlanError),
    #[error("{0}; resolve it by hand, then update again")]
    MergeConflict(#[from] MergeError),
    #[error("FileCheck rejects these arguments; correct them, then update again\n{complaint}")]
    #[strum(serialize = "bad-filecheck-arguments")]
    BadFileCheckArguments { line: usize, complaint: String },
    #[error("cannot write a temporary copy: {0}; check TMPDIR")]
    TemporaryCopy(io::Error),
    #[error("{llvm} has no {tool}; build it, or pass --llvm-bin with a folder that has it")]
    NoTool { line: usize, tool: &'static str, llvm: String },
    #[error(transparent)]
    BadInput(#[from] InputError),
    #[error(
        "the checks would hold the path of the test, and fail anywhere else; leave it out with --filter-out or \
         --global-value-regex"
    )]
    PathInChecks,
    #[error("atomcheck does not know all that the header asks for, so it ran {} on a copy", script.display())]
    OutsideScript { script: PathBuf },
    #[error("atomcheck does not know all that the header asks for, and {} failed on a copy\n{said}", script.display())]
    ScriptFailed { script: PathBuf, said: String },
    /// A command failed, or a RUN line whose checks are not generated.
    #[error(transparent)]
    #[strum(transparent)]
    Run(#[from] runner::Problem),
    #[error(transparent)]
    #[strum(transparent)]
    Warning(#[from] Warning),
    #[error(transparent)]
    #[strum(transparent)]
    Objection(#[from] Objection),
    #[error("{target}")]
    UnknownTarget { line: usize, target: UnknownTarget },
    #[error("with its checks regenerated, the test would fail the RUN line {}{}", .0.run, .0.reason)]
    WouldFail(Rejection),
    #[error(
        "the RUN line {} prints something else each time, so generated checks cannot hold; \
         leave out what varies with --filter-out, or check it by hand. A second start failed{}", .0.run, .0.reason
    )]
    Unrepeatable(Rejection),
    #[error("lit would take a new check for a directive of its own; rename the prefix\n{check}")]
    NewDirective { check: String },
    #[error(
        "regenerating would alter the part `{name}`, which is not IR; move it to an Inputs folder"
    )]
    AlteredPart { line: usize, name: String },
    #[error(
        "the new checks pass, but the test is marked `XFAIL:`; remove that line if the output is right"
    )]
    UnexpectedPass,
    #[error(
        "no checks can be generated for the RUN line with {}, which fails without any; write them by hand",
        prefixes.join(",")
    )]
    NoChecks { prefixes: Vec<String> },
    #[error("{0}")]
    Stale(Change),
    #[error(transparent)]
    Unwritable(#[from] WriteError),
    #[error("the other hard links to this file keep the old text")]
    HardLinks,
    #[error("the test fails its RUN line {line}, which `update` cannot mend")]
    StillFails { line: usize },
    #[error(transparent)]
    Digest(#[from] golden::Problem),
    #[error("cannot write the golden digest {}: {cause}", path.display())]
    DigestWrite { path: PathBuf, cause: io::Error },
}

/// FileCheck's objection to a new text.
#[derive(Debug)]
pub struct Rejection {
    /// Where the RUN line starts.
    pub run: usize,
    /// The check that fails, if the old text has it too.
    pub line: Option<usize>,
    /// To follow the RUN line in a sentence: the function, FileCheck's message and the check.
    pub reason: String,
}

impl Problem {
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::BadDirective(error) => error.line,
            Self::Plan(error) => error.line(),
            Self::MergeConflict(error) => Some(error.line()),
            Self::BadInput(error) => Some(error.line),
            Self::Run(problem) => problem.line(),
            Self::Warning(warning) => warning.line(),
            Self::Objection(objection) => objection.line(),
            Self::WouldFail(rejection) | Self::Unrepeatable(rejection) => {
                rejection.line.or(Some(rejection.run))
            }
            Self::Stale(change) => Some(change.line),
            Self::BadFileCheckArguments { line, .. }
            | Self::NoTool { line, .. }
            | Self::UnknownTarget { line, .. }
            | Self::AlteredPart { line, .. }
            | Self::StillFails { line } => Some(*line),
            _ => None,
        }
    }

    /// What LLVM's scripts say in this case, for those who match on it.
    pub fn llvm_wording(&self) -> Option<String> {
        match self {
            Self::Warning(warning) => warning.llvm_wording(),
            Self::Objection(objection) => objection.llvm_wording(),
            _ => None,
        }
    }
}
