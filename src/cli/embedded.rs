//! The hidden entry of the embedded engine: this executable, started as `llc` or `opt`.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use embedded::Driver;

use super::terminal;
use crate::engine::{Program, REFUSAL_MARK};

/// Acts as the tool, if that is what the engine started this process for.
pub fn act_as_tool() -> Option<ExitCode> {
    let library = env::var_os(Program::LIBRARY_VARIABLE)?;
    let argv: Vec<_> = env::args_os().collect();
    let (name, arguments) = argv.split_first()?;
    Some(match embedded::run(Driver::named(name)?, Path::new(&library), arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            terminal::note(format_args!("{REFUSAL_MARK}{refusal}"));
            // Under `2>&1`, assembly that `exit` flushed would follow the message.
            signal_hook::low_level::exit(1)
        }
    })
}
