//! Why a function under a RUN line is neither passed nor failed.

use serde::Serialize;

use crate::skipped::{self, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[error("the RUN line has no checks for the function; try `audit --live`")]
    NoChecks,
    #[error("the checks leave out lines or hide them behind patterns; try `audit --live`")]
    PartialChecks,
    #[error("the compiler's output does not hold the function")]
    NoOutput,
    #[error("another tool changes the compiler's input or output")]
    Rewritten,
    #[error("the file defines several functions of that name")]
    Namesake,
    #[error(
        "the assembly may be AMDGPU's, but not llc's; name the tool with --tool in the header's UTC_ARGS"
    )]
    UnknownTool,
    #[error("the RUN line does not spell out its triple")]
    UnknownTarget,
    #[error("the processor is not spelt out, or the document has no table for it")]
    UnknownProcessor,
    #[error("the document has no row for a scope or an intrinsic")]
    UndocumentedOperation,
    #[error("the destination of a jump cannot be told")]
    UnknownJump,
    #[error("an operation has no instruction, or an atomic instruction no operation")]
    Unmatched,
    #[error("the verdict depends on which instruction belongs to which operation")]
    Ambiguous,
    #[error("the IR and the assembly are too large and too unlike to be aligned")]
    TooLarge,
    #[error("a wait is missing if a flat instruction reaches LDS, and it may be a global access")]
    FlatOrGlobal,
    #[error("LDS is accessed while a load into LDS is in flight, and the two may not alias")]
    MayNotAlias,
    #[error("the function has synchronous and asynchronous loads into LDS, which look alike")]
    MixedLdsLoads,
    #[error("a register is chosen at run time while a load is in flight")]
    IndirectRegister,
    #[error("an atomic became a call of an intrinsic or a library function")]
    BecameCall,
    #[error("the atomics changed, and a pass of the RUN line may legally remove or weaken one")]
    PassMayRemove,
}

impl Reason {
    /// Whether the audit does not understand the RUN line, whatever the function.
    pub fn is_about_run_line(self) -> bool {
        matches!(self, Self::UnknownTool | Self::UnknownTarget | Self::UnknownProcessor)
    }
}

/// A [`Reason`], as the summary of `run` gives it.
#[derive(Debug, thiserror::Error)]
#[error("not audited under some RUN line: {0}")]
pub struct NotAudited(pub Reason);

impl skipped::Reason for NotAudited {
    fn kind(&self) -> &'static str {
        "not-audited"
    }
}

/// Why a test, or one of its RUN lines, makes no pair at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OutOfScope {
    #[error("not for AMDGPU")]
    OtherTarget,
    #[error("the output is neither assembly nor IR")]
    NoAssembly,
    #[error("expected to fail")]
    ExpectedToFail,
    #[error("no FileCheck call is seen to read the test's checks")]
    NoFileCheck,
    #[error("it defines no function in LLVM IR")]
    NoIr,
    #[error("no RUN line names a target; give one with --llc")]
    NoRunLine,
    #[error("the RUN lines cannot be read; `atomcheck lint` says why")]
    BadRunLines,
}

impl skipped::Reason for OutOfScope {
    fn kind(&self) -> &'static str {
        match self {
            Self::OtherTarget => "other-target",
            Self::NoAssembly => "no-assembly",
            Self::ExpectedToFail => "expected-to-fail",
            Self::NoFileCheck => "no-filecheck",
            Self::NoIr => "no-ir",
            Self::NoRunLine => "no-run-line",
            Self::BadRunLines => "bad-run-lines",
        }
    }

    fn severity(&self) -> Severity {
        if *self == Self::BadRunLines { Severity::Failure } else { Severity::Harmless }
    }
}
