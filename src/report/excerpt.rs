//! The few lines of a failing command's output that say why it failed.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::words::count;

/// How many lines are kept, besides the stack.
const OUTPUT_LINES: usize = 12;
const STACK_FRAMES: usize = 4;
const LINE_WIDTH: usize = 300;
/// How many lines are kept before the one that names the cause. A verifier explains itself there.
const LEAD_IN: usize = 3;
/// How a line that names the cause of a failure is known, surest first.
const CAUSES: [&[&str]; 2] = [
    &[
        "*** Bad machine code",
        "Assertion `",
        "Assertion failed",
        "LLVM ERROR",
        "UNREACHABLE executed",
        "Sanitizer: ",
    ],
    &["error:", ": Failure"],
];
/// How the report begins that LLVM's tools print as they crash.
const CRASH_REPORTS: [&str; 2] = ["PLEASE submit a bug report", "Stack dump"];
/// Frames that only carry a crash to its report.
const MESSENGERS: [&str; 11] = [
    "PrintStackTrace",
    "SignalHandler",
    "CleanupOnSignal",
    "libc.so",
    "__restore_rt",
    "pthread_kill",
    " raise ",
    " abort ",
    "__assert_fail",
    "report_fatal_error",
    "llvm_unreachable_internal",
];

pub struct Excerpt {
    pub lines: Vec<String>,
    /// What equal failures have in common.
    pub cause: Option<String>,
    pub has_crash_report: bool,
}

impl Excerpt {
    /// The start of `output`, or the part around the cause, and then the top of any stack.
    pub fn of(output: &[u8]) -> Self {
        let all: Vec<&[u8]> = output.trim_end().lines().collect();
        let begins_report = |line: &&[u8]| CRASH_REPORTS.iter().any(|it| line.starts_with_str(it));
        let (said, report) = all.split_at(all.iter().position(begins_report).unwrap_or(all.len()));
        let cause = CAUSES.iter().find_map(|signs| {
            said.iter().position(|line| signs.iter().any(|sign| line.contains_str(sign)))
        });
        let start = match cause {
            Some(cause) if said.len() > OUTPUT_LINES && cause >= OUTPUT_LINES / 2 => {
                cause - LEAD_IN
            }
            _ => 0,
        };
        let end = said.len().min(start + OUTPUT_LINES);
        let omitted = |number, what| (number > 0).then(|| count(number, what));
        let before = omitted(start, "earlier line").map(|lines| format!("... {lines}"));
        let after = omitted(said.len() - end, "more line").map(|lines| format!("... and {lines}"));
        let kept = said[start..end].iter().map(|line| shorten(line));
        let (activity, frames) = stack(report);
        let place = (!frames.is_empty()).then(|| frames.join("\n"));
        Self {
            cause: (cause.map(|at| shorten(said[at])).or(place))
                .or_else(|| said.first().map(|line| shorten(line))),
            lines: before
                .into_iter()
                .chain(kept)
                .chain(after)
                .chain(activity)
                .chain(frames)
                .collect(),
            has_crash_report: !report.is_empty(),
        }
    }
}

/// What the tool was doing last, and the frames where it crashed, without their addresses.
fn stack(report: &[&[u8]]) -> (Option<String>, Vec<String>) {
    static FRAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(#?\d+)\s+(\S+\s+)?0x[0-9a-f]+\s*(.*)").expect("valid"));
    static ACTIVITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[1-9]\d*\.\t(.*)").expect("valid"));
    let lines: Vec<String> = report.iter().map(|line| shorten(line)).collect();
    let activity = lines.iter().rev().find_map(|line| Some(ACTIVITY.captures(line)?[1].to_owned()));
    let frames = lines.iter().filter(|line| FRAME.is_match(line));
    let frames: Vec<String> = frames.map(|line| FRAME.replace(line, "$1 $2$3").into()).collect();
    // The C library is at the bottom of the stack too.
    let depth = frames.iter().position(|it| it.contains(" main ")).unwrap_or(frames.len());
    let is_messenger = |frame: &String| MESSENGERS.iter().any(|name| frame.contains(name));
    let top = frames[..depth.min(12)].iter().rposition(is_messenger).map_or(0, |last| last + 1);
    (activity, frames.into_iter().skip(top).take(STACK_FRAMES).collect())
}

fn shorten(line: &[u8]) -> String {
    line.chars().take(LINE_WIDTH).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_keeps_its_assertion_its_pass_and_the_top_of_its_stack() {
        let output = "noise\n".repeat(40)
            + "tool: a.cpp:7: f(): Assertion `x' failed.\n\
               PLEASE submit a bug report\nStack dump:\n0.\tProgram arguments: tool\n\
               1.\tRunning pass 'P' on function '@f'\n \
               #0 0x00007f01 llvm::sys::PrintStackTrace(int) (lib.so+0x1)\n \
               #1 0x00007f02 (/lib/libc.so.6+0x2)\n \
               #2 0x00007f03 culprit(int) a.cpp:7:0\n \
               #3 0x00007f04 main (tool+0x4)\n \
               #4 0x00007f05 (/lib/libc.so.6+0x5)\n";
        let Excerpt { lines, cause, has_crash_report } = Excerpt::of(output.as_bytes());
        assert!(has_crash_report && cause.unwrap().contains("Assertion `x'"));
        assert_eq!(lines[0], "... 37 earlier lines");
        assert_eq!(lines[5..7], ["Running pass 'P' on function '@f'", "#2 culprit(int) a.cpp:7:0"]);
    }
}
