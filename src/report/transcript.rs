//! A test's commands and what they printed, in the layout of `lit -v`.

use std::fmt::{self, Display};

use bstr::ByteSlice;

use crate::engine::Status;
use crate::runner::{LineRecord, Step};
use crate::style::keeping_colours;

/// The width of the rules around a stream.
const RULE: usize = 30;

pub struct Transcript<'a>(pub &'a [LineRecord]);

impl Display for Transcript<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        // lit stops at the first failure. Later ones stay, but for FileCheck's long dumps: the
        // findings have those mismatches.
        let first = self.0.iter().position(|record| record.has_failed);
        let (up_to_first, later) = self.0.split_at(first.map_or(self.0.len(), |at| at + 1));
        let has_tool_failed = |record: &&LineRecord| {
            record.has_failed
                && record.steps.iter().any(|it| it.program != "FileCheck" && !it.status.success())
        };
        let failed_step =
            first.and_then(|at| self.0[at].steps.iter().rfind(|it| !it.status.success()));
        let code = failed_step.map_or(first.is_some().into(), |step| exit_code(&step.status));
        writeln!(f, "Exit Code: {code}\n\nCommand Output (stdout):\n--")?;
        for LineRecord { line, command, steps, .. } in
            up_to_first.iter().chain(later.iter().filter(has_tool_failed))
        {
            line.iter().try_for_each(|line| writeln!(f, "# RUN: at line {line}"))?;
            writeln!(f, "{command}")?;
            steps.iter().try_for_each(|step| write_step(f, step))?;
        }
        writeln!(f, "\n--")
    }
}

fn write_step(f: &mut fmt::Formatter, step: &Step) -> fmt::Result {
    writeln!(f, "# executed command: {}", step.command)?;
    for (title, text) in [("command stdout", &step.stdout), ("command stderr", &step.stderr)] {
        if !text.trim().is_empty() {
            writeln!(f, "# {:-<RULE$}", format!(".---{title}"))?;
            as_text(text).lines().try_for_each(|line| writeln!(f, "# | {line}"))?;
            writeln!(f, "# {:-<RULE$}", "`")?;
        }
    }
    match &step.status {
        Status::Exited(0) => Ok(()),
        Status::Exited(_) | Status::Signalled(_) => {
            writeln!(f, "# error: command failed with exit status: {}", exit_code(&step.status))
        }
        status => writeln!(f, "# error: command {status}"),
    }
}

/// A stream as it can be shown. Object code is only measured.
pub(super) fn as_text(stream: &[u8]) -> String {
    let head = &stream[..stream.len().min(64)];
    match head.contains(&0) && !head.is_utf8() || head.starts_with(b"\x7fELF") {
        true => format!("({} of binary data)\n", crate::words::count(stream.len(), "byte")),
        false => keeping_colours(&stream.to_str_lossy()),
    }
}

/// As Python gives it: negative for a signal.
fn exit_code(status: &Status) -> i32 {
    match *status {
        Status::Exited(code) => code,
        Status::Signalled(signal) => -signal,
        _ => 1,
    }
}
