//! The verdict of `atomcheck run` on one test: lit's, and then what its suite asks for besides.

use std::path::Path;

use crate::amdgpu::audit::{self, Unjudged, Violation};
use crate::clearance::Clearance;
use crate::files::ReadError;
use crate::review::golden;
use crate::runner::{self, Code, LineRecord, Runner};
use crate::skipped::{Item, Skipped};
use crate::suite::{Config, Parsed, PrefixFilter, ScriptProblem, Test};
use crate::update::{self, Change};

#[derive(Debug)]
pub struct Verdict {
    pub code: Code,
    pub problems: Vec<Problem>,
    /// How many RUN lines ran.
    pub run_lines: usize,
    pub transcript: Vec<LineRecord>,
    /// The lines of the RUN lines whose checks `update` would change.
    pub stale_run_lines: Vec<usize>,
    /// What the audit could not judge, and a digest that was not compared.
    pub skipped: Skipped,
}

#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Problem {
    #[error(transparent)]
    #[strum(transparent)]
    Run(runner::Problem),
    #[error(transparent)]
    Unreadable(ReadError),
    #[error("{0}")]
    Stale(Change),
    #[error(transparent)]
    Digest(golden::Problem),
    #[error("{0}")]
    Violation(Box<Violation>),
    #[error("the suite has `audit = true`, and no function can be judged: {}", .0.reason)]
    NothingAudited(Unjudged),
    #[error("--max-failures was reached")]
    MaxFailures,
    #[error("--max-time was reached")]
    MaxTime,
    #[error("the run was interrupted")]
    Interrupted,
}

impl Verdict {
    /// That on a test of which nothing ran.
    pub fn not_run(code: Code, problem: Problem) -> Self {
        let (transcript, stale_run_lines, skipped) = Default::default();
        Self { code, problems: vec![problem], run_lines: 0, transcript, stale_run_lines, skipped }
    }

    /// That on a test of which nothing more is asked than lit's verdict.
    pub fn of(outcome: runner::Outcome) -> Self {
        let runner::Outcome { code, problems, run_lines, transcript, .. } = outcome;
        let problems = problems.into_iter().map(Problem::Run).collect();
        let (stale_run_lines, skipped) = Default::default();
        Self { code, problems, run_lines, transcript, stale_run_lines, skipped }
    }

    fn fail(&mut self, problem: Problem) {
        self.code = Code::Fail;
        self.problems.push(problem);
    }
}

/// `None` if `prefixes` selects none of the test's RUN lines.
pub fn judge(
    runner: &Runner,
    test: &Test,
    prefixes: &PrefixFilter,
    state_dir: Option<&Path>,
) -> Option<Verdict> {
    let checks = match test.read_checks() {
        Ok(checks) => checks,
        Err(error) => return Some(Verdict::not_run(Code::Unresolved, Problem::Unreadable(error))),
    };
    let parsed = &runner.parse(test, &checks);
    let runner::Outcome { code, mut problems, run_lines, captured, transcript } =
        runner.run(parsed, prefixes, &[])?;
    let is_exact =
        parsed.is_generated() && test.suite.config.as_ref().is_some_and(Config::is_exact);
    let may_be_stale = match code {
        Code::Fail => problems.iter().all(|it| matches!(it, runner::Problem::Mismatch { .. })),
        Code::Pass | Code::FlakyPass => is_exact,
        _ => false,
    };
    let pending = may_be_stale.then(|| update::pending_change(runner, parsed, prefixes, captured));
    let (change, stale_run_lines) = pending.flatten().unzip();
    if code == Code::Fail {
        add_likely_causes(parsed, &mut problems);
    }
    let mut verdict = Verdict {
        code,
        problems: problems.into_iter().map(Problem::Run).collect(),
        run_lines,
        transcript,
        stale_run_lines: stale_run_lines.unwrap_or_default(),
        skipped: Skipped::default(),
    };
    if let Some(change) = change.filter(|_| code != Code::Fail) {
        verdict.fail(Problem::Stale(change));
    }
    let is_clean = |it: &Verdict| it.code == Code::Pass && it.skipped.is_empty();
    let clearance = state_dir
        .filter(|_| prefixes.is_everything() && is_clean(&verdict))
        .and_then(|dir| Clearance::of(parsed, dir));
    if !clearance.as_ref().is_some_and(Clearance::is_granted) {
        check_text(parsed, prefixes, &mut verdict);
        clearance.iter().filter(|_| is_clean(&verdict)).for_each(Clearance::grant);
    }
    Some(verdict)
}

/// Holds the checks themselves against their digest and the audit's rules.
fn check_text(parsed: &Parsed, prefixes: &PrefixFilter, verdict: &mut Verdict) {
    if matches!(verdict.code, Code::Pass | Code::FlakyPass | Code::XFail)
        && let Err(problem) = golden::check(parsed)
    {
        match problem {
            golden::Problem::Older(path) => {
                verdict.skipped.add(Item::File(path), &golden::NotMigrated)
            }
            problem => verdict.fail(Problem::Digest(problem)),
        }
    }
    if matches!(verdict.code, Code::Pass | Code::FlakyPass | Code::Fail) {
        let audit = audit::gate(parsed, prefixes);
        audit.tally_unjudged(&mut verdict.skipped);
        let blind = audit.misunderstood_run_line().cloned().map(Problem::NothingAudited);
        let violations = audit.violations.into_iter().map(|it| Problem::Violation(Box::new(it)));
        blind.into_iter().chain(violations).for_each(|problem| verdict.fail(problem));
    }
}

fn add_likely_causes(parsed: &Parsed, problems: &mut Vec<runner::Problem>) {
    let conflict =
        parsed.feeds().err().filter(|it| matches!(it.problem, ScriptProblem::MergeConflict));
    problems.splice(..0, conflict.map(Into::into));
    problems.extend(problems.iter().find_map(|it| it.byte_order_mark(parsed.text())));
}
