//! The commands that lit's shell provides itself, and LLVM's `count`.

mod diff;
mod files;
mod state;
mod text;

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::failure::Cause;
use super::invocation::Invocation;
use super::state::State;
use crate::engine::{Output, Status, Stdin};

#[derive(Clone, Copy)]
pub enum Builtin {
    /// Stands alone, and may change the shell's state. Misuse ends the test, even under `not`.
    Special(fn(&[OsString], &mut State) -> Result<(), String>),
    /// Behaves like a program. An error is its message, with exit status 1.
    Utility(fn(&Call) -> Result<Vec<u8>, String>),
    PrintEnvironment,
}

pub struct Call<'a> {
    args: &'a [OsString],
    stdin: Stdin<'a>,
    cwd: &'a Path,
}

pub fn find(invocation: &Invocation, is_alone: bool) -> Result<Option<Builtin>, Cause> {
    let Some(program) = invocation.argv.first() else {
        return match invocation.is_negated() {
            true => Err(Cause::Refused("`not` needs a command".into())),
            false => Ok(Some(Builtin::PrintEnvironment)),
        };
    };
    let name = program.to_str().unwrap_or_default();
    let must_stand_alone = match name {
        _ if invocation.name() == "count" => return Ok(Some(Builtin::Utility(text::count))),
        "cat" => return Ok(Some(Builtin::Utility(text::cat))),
        "diff" => return Ok(Some(Builtin::Utility(diff::diff))),
        // In a pipeline lit takes the system's, which reads escapes differently.
        "echo" if is_alone => Builtin::Utility(text::echo),
        "mkdir" => Builtin::Utility(files::mkdir),
        "rm" => Builtin::Utility(files::rm),
        ":" => Builtin::Special(|_, _| Ok(())),
        "cd" => Builtin::Special(state::cd),
        "export" => Builtin::Special(state::export),
        "popd" => Builtin::Special(state::popd),
        "pushd" => Builtin::Special(state::pushd),
        "ulimit" => Builtin::Special(state::ulimit),
        "umask" => Builtin::Special(state::umask),
        _ => return Ok(None),
    };
    if !is_alone {
        Err(Cause::Refused(format!("`{name}` cannot be part of a pipeline")))
    } else if invocation.changes_environment() {
        Err(Cause::Refused(format!("`env` and `not --crash` cannot call `{name}`")))
    } else {
        Ok(Some(must_stand_alone))
    }
}

impl Builtin {
    pub fn run(
        self,
        invocation: &Invocation,
        stdin: Stdin,
        state: &mut State,
    ) -> Result<Output, Cause> {
        let name = invocation.name();
        let args = invocation.argv.get(1..).unwrap_or_default();
        let result = match self {
            Self::Special(run) => {
                run(args, state).map_err(|reason| Cause::Refused(format!("{name}: {reason}")))?;
                Ok(Vec::new())
            }
            Self::Utility(run) => run(&Call { args, stdin, cwd: &state.cwd }),
            Self::PrintEnvironment => Ok(text::list(&invocation.environment(&state.environment))),
        };
        Ok(match result {
            // What `diff` prints is a difference.
            Ok(stdout) if name == "diff" && !stdout.is_empty() => {
                Output { stdout, ..Status::Exited(1).into() }
            }
            Ok(stdout) => Output { stdout, ..Status::Exited(0).into() },
            Err(message) => {
                Output { stderr: format!("{name}: {message}\n").into(), ..Status::Exited(1).into() }
            }
        })
    }
}

impl<'a> Call<'a> {
    /// The content of a file, or of standard input for `-`.
    fn read(&self, operand: &OsStr) -> Result<Cow<'a, [u8]>, String> {
        let path = match self.stdin {
            _ if operand != "-" => &self.cwd.join(operand),
            Stdin::File(path) => path,
            Stdin::Bytes(bytes) => return Ok(bytes.into()),
            Stdin::Nothing => return Ok(Cow::default()),
        };
        crate::files::read(path).map(Cow::Owned).map_err(|error| error.to_string())
    }

    fn parse<T: clap::Parser>(&self) -> Result<T, String> {
        let command =
            T::command().no_binary_name(true).disable_help_flag(true).args_override_self(true);
        let matches = command.try_get_matches_from(self.args).map_err(|error| error.to_string())?;
        T::from_arg_matches(&matches).map_err(|error| error.to_string())
    }
}
