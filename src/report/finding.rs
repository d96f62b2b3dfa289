//! One thing that went wrong in a test, in the one shape that every view shows.

use bstr::ByteSlice;
use filecheck::Row;

use crate::runner::Problem;

/// How much of a failing command's output is kept.
const OUTPUT_LINES: usize = 12;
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
    &["error:"],
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finding {
    pub line: Option<usize>,
    pub function: Option<String>,
    /// The prefixes of the RUN line, for a mismatch.
    pub prefixes: Vec<String>,
    pub message: String,
    /// Expected against actual.
    pub rows: Vec<Row>,
    /// What the failing command printed, or any longer explanation.
    pub details: Vec<String>,
    pub command: Option<String>,
    /// Whether regenerating the test would mend it.
    pub is_updatable: bool,
}

/// What equal findings in different places have in common.
#[derive(PartialEq, Eq, Hash)]
pub enum Likeness {
    Change(Vec<Row>),
    Message(String, Option<String>),
}

impl Finding {
    pub fn all_of(problem: Problem, is_updatable: bool) -> Vec<Self> {
        match problem {
            Problem::Mismatch { line, prefixes, in_test, failures } => {
                let finding = |failure: filecheck::Failure| Self {
                    line: failure.line.filter(|_| in_test).or(Some(line)),
                    function: failure.label,
                    prefixes: prefixes.clone(),
                    message: failure.message,
                    rows: failure.rows,
                    is_updatable,
                    ..Self::default()
                };
                failures.into_iter().map(finding).collect()
            }
            Problem::Command { line, command, failure } => vec![Self {
                line: Some(line),
                message: failure.to_string(),
                details: excerpt(&failure.output),
                command: Some(command),
                ..Self::default()
            }],
            Problem::Other { line, message } => vec![Self::from_text(line, &message)],
        }
    }

    /// The first line of `text` is the message.
    fn from_text(line: Option<usize>, text: &str) -> Self {
        let mut lines = text.lines().map(String::from);
        Self {
            line,
            message: lines.next().unwrap_or_default(),
            details: lines.collect(),
            ..Self::default()
        }
    }

    pub fn likeness(&self) -> Likeness {
        let changed =
            self.rows.iter().filter(|row| matches!(row, Row::Expected(_) | Row::Actual(_)));
        match changed.cloned().collect::<Vec<_>>() {
            rows if rows.is_empty() => {
                let cause = self.details.get(cause_among(&self.details).unwrap_or(0));
                Likeness::Message(self.message.clone(), cause.cloned())
            }
            rows => Likeness::Change(rows),
        }
    }

    /// The RUN line's prefixes, as "[GFX9,GFX942]".
    pub fn configuration(&self) -> Option<String> {
        (!self.prefixes.is_empty()).then(|| format!("[{}]", self.prefixes.join(",")))
    }

    /// "acquire_load [GFX942]", or as much of it as is known.
    pub fn subject(&self) -> Option<String> {
        let parts: Vec<String> =
            self.function.clone().into_iter().chain(self.configuration()).collect();
        (!parts.is_empty()).then(|| parts.join(" "))
    }
}

/// The start of `output`, or the part around the cause where a dump comes before it.
fn excerpt(output: &[u8]) -> Vec<String> {
    let lines: Vec<&[u8]> = output.trim_end().lines().collect();
    let start = match cause_among(&lines) {
        Some(cause) if lines.len() > OUTPUT_LINES && cause >= OUTPUT_LINES / 2 => cause - LEAD_IN,
        _ => 0,
    };
    let end = lines.len().min(start + OUTPUT_LINES);
    let shorten = |line: &&[u8]| line.chars().take(LINE_WIDTH).collect::<String>();
    let omitted = |count, what| (count > 0).then(|| crate::words::count(count, what));
    let before = omitted(start, "earlier line").map(|lines| format!("... {lines}"));
    let after = omitted(lines.len() - end, "more line").map(|lines| format!("... and {lines}"));
    before.into_iter().chain(lines[start..end].iter().map(shorten)).chain(after).collect()
}

fn cause_among(lines: &[impl AsRef<[u8]>]) -> Option<usize> {
    CAUSES.iter().find_map(|signs| {
        lines.iter().position(|line| signs.iter().any(|sign| line.as_ref().contains_str(sign)))
    })
}
