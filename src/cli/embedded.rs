//! The hidden entry of the embedded engine: this executable, started as `llc` or `opt`.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use super::terminal;
use crate::engine::Program;
use crate::engine::embedded::{self, Error, Tool};

/// Acts as the tool, if that is what the engine started this process for.
pub fn act_as_tool() -> Option<ExitCode> {
    let library = env::var_os(Program::LIBRARY_VARIABLE)?;
    let argv: Vec<_> = env::args_os().collect();
    let (name, arguments) = argv.split_first()?;
    let tool = Tool::named(name)?;
    Some(match embedded::run(tool, Path::new(&library), arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Diagnosed) => ExitCode::FAILURE,
        Err(error @ (Error::Refused(_) | Error::Library(_))) => {
            terminal::note(error);
            ExitCode::from(embedded::REFUSED)
        }
        Err(error) => {
            terminal::note(format_args!("{}: error: {error}", tool.name()));
            ExitCode::FAILURE
        }
    })
}
