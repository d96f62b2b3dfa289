//! What can be wrong with a suite, and with the directives of a test.

use std::io;
use std::path::PathBuf;

use super::condition::ConditionError;
use crate::engine::ToolchainError;
use crate::files::ReadError;
use crate::shell::SyntaxError;

/// A fault of set-up, which stops the whole command.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error("cannot use {}: {cause}", path.display())]
    Path { path: PathBuf, cause: io::Error },
    #[error("no file matches `{0}`")]
    NoMatch(String),
    #[error(
        "this folder has no tests and no suites/, and there is no atomcheck.toml here or above\nName the tests, or write a configuration with `atomcheck init`."
    )]
    NothingNamed,
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{}: {message}", path.display())]
    Config { path: PathBuf, message: String },
    #[error("cannot evaluate the lit configuration in {}:\n{message}\nMend it, give it its parameters with -D, name its build tree's bin folder with --llvm-bin, or write an atomcheck.toml.", folder.display())]
    Lit { folder: PathBuf, message: String },
    #[error("the lit configuration in {} needs a build tree\nName the tests in the build tree, or pass its bin folder as --llvm-bin.", .0.display())]
    NeedsBuildTree(PathBuf),
    #[error("the checkout has several build trees\nPass one of these as --llvm-bin, or set ATOMCHECK_LLVM_BIN: {}", .0.join(", "))]
    SeveralBuilds(Vec<String>),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
}

/// A fault in one test's directives. lit calls such a test unresolved.
#[derive(Clone, Debug)]
pub struct ScriptError {
    pub line: Option<usize>,
    pub problem: ScriptProblem,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ScriptProblem {
    #[error("the test has no `RUN:` line; add one, or exclude the file")]
    NoRunLine,
    #[error("the test has no `RUN:` line, and its NUL bytes suggest UTF-16; save it as UTF-8")]
    WideEncoding,
    #[error(
        "its lines end in a lone carriage return, which lit does not take for a line end; save it with LF"
    )]
    CarriageReturns,
    #[error("this merge conflict is unresolved; `atomcheck update` resolves those between checks")]
    MergeConflict,
    #[error("the directive is not valid UTF-8; save the file as UTF-8")]
    NotUtf8,
    #[error("the directive ends in `\\`, but no directive of its kind continues it")]
    Unterminated,
    #[error("the directive continues another, but is empty")]
    EmptyContinuation,
    #[error("a test takes one `ALLOW_RETRIES:`, with a number")]
    BadRetries,
    #[error(
        "a definition reads `%{{name}} = value`, with letters, digits, `-`, `_` and `:` in the name"
    )]
    BadDefinition,
    #[error("{0} is already defined; use `REDEFINE:`")]
    AlreadyDefined(String),
    #[error("{0} is not defined yet; use `DEFINE:`")]
    NotDefined(String),
    #[error("{0} is part of another substitution's pattern, so it cannot be redefined")]
    AmbiguousRedefinition(String),
    #[error("`%if` needs {0}")]
    BadConditional(&'static str),
    #[error("lit no longer has `%T`; make a folder with a name based on `%t`")]
    TemporaryFolder,
    #[error("the configured substitution `{pattern}` cannot be used: {cause}")]
    BadPattern { pattern: String, cause: String },
    #[error("substitutions still change the line after {0} rounds")]
    EndlessSubstitution(usize),
    #[error("substitutions make the line longer than the limit of {} MiB", .0 >> 20)]
    TooLong(usize),
    #[error(transparent)]
    Condition(#[from] ConditionError),
    #[error("the RUN line does not parse: {0}")]
    Syntax(#[from] SyntaxError),
}

impl ScriptProblem {
    pub(super) fn at(self, line: usize) -> ScriptError {
        ScriptError { line: Some(line), problem: self }
    }
}

impl std::fmt::Display for ScriptError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.problem),
            None => self.problem.fmt(f),
        }
    }
}

impl std::error::Error for ScriptError {}
