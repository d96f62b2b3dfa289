//! One thing that went wrong in a test, in the one shape that every view shows.

use std::fmt::Display;

use filecheck::Row;

use super::excerpt::Excerpt;
use crate::amdgpu::audit::Violation;
use crate::update::{self, Change};
use crate::{runner, verdict};

/// Who has to deal with a finding, most urgent first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Triage {
    /// A tool crashed or hung.
    Crash,
    #[default]
    Person,
    /// Regenerating the test would mend it.
    Update,
}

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
    /// The line of the details that tells this failure from others with its message.
    pub cause: Option<String>,
    pub triage: Triage,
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
                let is_stale = problem.line().is_some_and(|it| stale_run_lines.contains(&it));
                let mended = |it| Self { triage: Triage::Update, details: Vec::new(), ..it };
                let findings = Self::of_run(problem).into_iter();
                findings.map(|it| if is_stale { mended(it) } else { it }).collect()
            }
            verdict::Problem::Stale(change) => {
                vec![Self { triage: Triage::Update, ..Self::of_change(&change) }]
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
                    details: failure.variables,
                    ..whole.clone()
                };
                failures.into_iter().map(finding).collect()
            }
            runner::Problem::Command { command, failure, .. } => {
                let Excerpt { lines: details, cause, has_crash_report } =
                    Excerpt::of(&failure.output);
                let is_crash = has_crash_report || failure.cause.is_crash_or_hang();
                let triage = if is_crash { Triage::Crash } else { Triage::Person };
                let (message, command) = (failure.to_string(), Some(command));
                vec![Self { message, details, command, cause, triage, ..whole }]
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
                let cause = self.cause.as_ref().or(self.details.first());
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
