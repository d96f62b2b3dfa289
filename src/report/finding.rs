//! One thing that went wrong in a test, in the one shape that every view shows.

use std::fmt::Display;

use bstr::ByteSlice;
use filecheck::Row;

use crate::amdgpu::audit::Violation;
use crate::update::{self, Change};
use crate::{runner, verdict};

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
    /// A stable name for programs, such as `mismatch`.
    pub kind: &'static str,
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
    /// `stale_run_lines` are those that `update` would mend.
    pub fn of_verdict(problem: verdict::Problem, stale_run_lines: &[usize]) -> Vec<Self> {
        let kind = (&problem).into();
        match problem {
            verdict::Problem::Run(problem) => {
                let is_updatable = problem.line().is_some_and(|it| stale_run_lines.contains(&it));
                Self::of_run(problem).into_iter().map(|it| Self { is_updatable, ..it }).collect()
            }
            verdict::Problem::Stale(change) => {
                vec![Self { is_updatable: true, ..Self::of_change(&change) }]
            }
            verdict::Problem::Violation(violation) => vec![Self::of_violation(&violation)],
            verdict::Problem::NothingAudited(ref it) => {
                vec![Self::worded(kind, Some(it.pair.run_line), &problem)]
            }
            _ => vec![Self::worded(kind, None, &problem)],
        }
    }

    pub fn of_update(problem: &update::Problem) -> Vec<Self> {
        match problem {
            update::Problem::Run(problem) => Self::of_run(problem.clone()),
            update::Problem::Stale(change) => vec![Self::of_change(change)],
            _ => vec![Self::worded(problem.into(), problem.line(), problem)],
        }
    }

    pub fn of_run(problem: runner::Problem) -> Vec<Self> {
        let whole = Self::worded((&problem).into(), problem.line(), &problem);
        match problem {
            runner::Problem::Mismatch { line, prefixes, in_test, failures } => {
                let finding = |failure: filecheck::Failure| Self {
                    line: failure.line.filter(|_| in_test).or(Some(line)),
                    function: failure.label,
                    prefixes: prefixes.clone(),
                    message: failure.message,
                    rows: failure.rows,
                    ..whole.clone()
                };
                failures.into_iter().map(finding).collect()
            }
            runner::Problem::Command { command, failure, .. } => {
                let (message, details) = (failure.to_string(), excerpt(&failure.output));
                vec![Self { message, details, command: Some(command), ..whole }]
            }
            _ => vec![whole],
        }
    }

    pub fn of_violation(violation: &Violation) -> Self {
        Self::worded(
            "violation",
            Some(violation.line),
            &format_args!("{violation}\n{}", violation.explain()),
        )
    }

    fn of_change(change: &Change) -> Self {
        Self {
            function: change.function.clone(),
            prefixes: Vec::from_iter(change.prefix.clone()),
            rows: change.rows.clone(),
            ..Self::worded("stale", Some(change.line), change)
        }
    }

    /// The first line of what `problem` says is the message.
    fn worded(kind: &'static str, line: Option<usize>, problem: &dyn Display) -> Self {
        let text = problem.to_string();
        let mut lines = text.lines().map(String::from);
        let message = lines.next().unwrap_or_default();
        Self { kind, line, message, details: lines.collect(), ..Self::default() }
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

/// A problem in words, with what a failing command said.
pub fn describe(problem: runner::Problem) -> String {
    let lines =
        Finding::of_run(problem).into_iter().flat_map(|it| [vec![it.message], it.details].concat());
    Vec::from_iter(lines).join("\n")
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
