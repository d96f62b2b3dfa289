//! Why a function under a RUN line is neither passed nor failed.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[error("the RUN line has no checks for the function; try --live")]
    NoChecks,
    #[error("the checks leave out lines or hide them behind patterns; try --live")]
    PartialChecks,
    #[error("the compiler's output does not hold the function")]
    NoOutput,
    #[error("another tool changes llc's input or output")]
    Rewritten,
    #[error("the file defines several functions of that name")]
    Namesake,
    #[error("the document has no table for the processor")]
    UnknownProcessor,
    #[error("the document has no row for a scope or an intrinsic")]
    UndocumentedOperation,
    #[error("the document forbids LDS under tgsplit, and has no sequence for it")]
    LdsUnderTgsplit,
    #[error("the destination of a jump cannot be told")]
    UnknownJump,
    #[error("an operation has no instruction, or an atomic instruction no operation")]
    Unmatched,
    #[error("the verdict depends on which instruction belongs to which operation")]
    Ambiguous,
    #[error("the IR and the assembly are too large and too unlike to be aligned")]
    TooLarge,
}
