//! Results go to stdout and remarks to stderr. Colour is stripped where it is not wanted.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Context;

use crate::style::{BAD, WARNING};

pub fn print(results: impl Display) -> anyhow::Result<()> {
    write_results(anstream::stdout(), &results.to_string())
}

pub fn print_json(results: &impl serde::Serialize) -> anyhow::Result<()> {
    write_results(io::stdout(), &(serde_json::to_string_pretty(results)? + "\n"))
}

/// A reader that has left is no error, and does not change the exit status.
fn write_results(mut stdout: impl Write, text: &str) -> anyhow::Result<()> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
pub fn note(message: impl Display) {
    let _ = anstream::stderr().write_all(format!("{message}\n").as_bytes());
}

pub fn warn(message: impl Display) {
    note(format_args!("{WARNING}warning{WARNING:#}: {message}"));
}

pub fn error(message: impl Display) {
    note(format_args!("{BAD}error{BAD:#}: {message:#}"));
}
