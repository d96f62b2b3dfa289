//! The commands that lit's shell provides itself, and LLVM's `count`.
//!
//! Each does what lit 22's does, oddities included: a test that passes here must pass there. Where
//! lit stops with a Python error, the test is unresolved.

mod diff;
mod files;
mod flags;
mod hunks;
mod state;
mod text;

use std::ffi::OsString;

use super::failure::Cause;
use super::input::Input;
use super::invocation::Invocation;
use super::state::State;
use crate::engine::{Output, Status};

#[derive(Clone, Copy)]
pub struct Builtin {
    pub kind: Kind,
    pub run: fn(&mut Call) -> Result<Output, Cause>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Part of the shell. It stands alone, and its redirections are ignored.
    Internal,
    /// As `Internal`, but its stdout may be redirected.
    Echo,
    /// Behaves like any program.
    Program,
}

pub struct Call<'a> {
    pub args: &'a [OsString],
    pub input: Input<'a>,
    pub state: &'a mut State,
    /// Whether the test reads what the command prints.
    pub is_read: bool,
}

/// LLVM's `count`, if its argument is a plain number. Anything else is left to the real one.
pub fn count(invocation: &Invocation) -> Option<Builtin> {
    text::expected_lines(&invocation.argv[1..])?;
    Some(Builtin { kind: Kind::Program, run: text::count })
}

/// What an `env` without a command prints.
pub fn print_environment(invocation: &Invocation, state: &State) -> Output {
    succeed(text::list(&invocation.environment(&state.environment)))
}

/// lit's builtin for `invocation`, which has `globs` among its arguments and is one of `stages`.
pub fn find(
    invocation: &Invocation,
    globs: usize,
    stages: usize,
) -> Result<Option<Builtin>, Cause> {
    let name = invocation.argv[0].to_str().unwrap_or_default();
    let (kind, run): (_, fn(&mut Call) -> _) = match name {
        _ if invocation.is_started_by_program() => return Ok(None),
        "cat" => (Kind::Program, text::cat),
        "diff" => (Kind::Program, diff::diff),
        // In a pipeline lit takes the system's, which reads escapes differently.
        "echo" if stages > 1 => return Ok(None),
        "echo" | "@echo" => (Kind::Echo, text::echo),
        "mkdir" => (Kind::Internal, files::mkdir),
        "rm" => (Kind::Internal, files::rm),
        ":" => (Kind::Internal, |_| Ok(succeed(Vec::new()))),
        "cd" => (Kind::Internal, state::cd),
        "export" => (Kind::Internal, state::export),
        "popd" => (Kind::Internal, state::popd),
        "pushd" => (Kind::Internal, state::pushd),
        "ulimit" => (Kind::Internal, state::ulimit),
        "umask" => (Kind::Internal, state::umask),
        _ => return Ok(None),
    };
    if kind == Kind::Program {
        Ok(Some(Builtin { kind, run }))
    } else if invocation.uses_env() || invocation.expects_crash() {
        Err(Cause::Refused(format!("`env` and `not --crash` cannot call `{name}`")))
    } else if stages > 1 {
        Err(Cause::Refused(format!("`{name}` cannot be part of a pipeline")))
    } else if globs > 0 && !matches!(name, "mkdir" | "rm" | ":") {
        Err(Cause::Unresolved(format!("lit's `{name}` takes no glob; quote the `*` or `?`")))
    } else {
        Ok(Some(Builtin { kind, run }))
    }
}

fn succeed(stdout: Vec<u8>) -> Output {
    Output { stdout, ..Status::Exited(0).into() }
}

fn complain(message: impl std::fmt::Display) -> Output {
    Output { stderr: format!("{message}\n").into(), ..Status::Exited(1).into() }
}
