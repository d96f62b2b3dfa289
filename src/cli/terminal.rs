//! Results go to stdout and remarks to stderr. Colour is stripped where it is not wanted.
//!
//! Every command prints through here, and no escape from a user's text gets past.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Context;

use crate::style::{BAD, WARNING, for_terminal, steers};

pub fn print(results: impl Display) -> anyhow::Result<()> {
    write_results(anstream::stdout(), &for_terminal(&results.to_string()))
}

pub fn print_json(results: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut json = serde_json::to_string_pretty(results)? + "\n";
    // JSON itself escapes only the first 32 characters.
    while let Some(c) = json.chars().find(|&c| steers(c)) {
        json = json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    }
    write_results(io::stdout(), &json)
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
    let _ = anstream::stderr().write_all(for_terminal(&format!("{message}\n")).as_bytes());
}

pub fn warn(message: impl Display) {
    note(format_args!("{WARNING}warning{WARNING:#}: {message}"));
}

pub fn error(message: impl Display) {
    note(format_args!("{BAD}error{BAD:#}: {message:#}"));
}
