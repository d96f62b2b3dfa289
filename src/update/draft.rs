//! Makes a test's new text in memory, with everything that speaks against writing it.

use std::path::PathBuf;
use std::{fs, io};

use update_tool::{Generated, Mode, Plan, PlanError, RemovedLine, Request, Warning};

use super::calls::{Calls, generate};
use super::merge::{self, MergeError, Sides};
use super::outcome::Skip;
use super::problem::Problem;
use super::{side_effects, verify};
use crate::engine::Start;
use crate::engine::interrupt::ScratchDir;
use crate::runner::{CaptureError, Captured, Runner};
use crate::suite::{self, FeedId, PrefixFilter, Script, Test, conflict};

/// What the user asks for, the same for every test.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub request: Request,
    pub prefixes: PrefixFilter,
    pub action: Action,
    /// The command line names one file, and nothing else.
    pub is_only_test: bool,
}

/// What becomes of a new text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Write,
    /// As [`Self::Write`], for tests that are known to fail: one that does not change is run, too.
    Mend,
    /// Write nothing, and fail what would change.
    Check,
}

#[derive(Debug)]
pub struct Draft {
    pub text: Vec<u8>,
    pub warnings: Vec<Problem>,
    /// Reasons not to write it. With `--force` they are among the warnings.
    pub objections: Vec<Problem>,
    pub removed: Vec<RemovedLine>,
    /// The indices of the RUN lines that are known to pass. `None` if the test need not pass.
    pub verified: Option<Vec<usize>>,
}

/// Why there is no draft.
#[derive(Debug)]
pub enum Stop {
    Skip(Skip),
    Fail(Problem),
}

impl<E: Into<Problem>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Fail(error.into())
    }
}

/// What the new text has to achieve.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Pass,
    /// The test is marked `XFAIL`.
    Fail,
    /// LLVM's scripts heed no conditions, and never run FileCheck.
    None,
}

/// The text that `test` should have in place of `old`. Nothing is written.
pub fn draft(runner: &Runner, test: &Test, old: &[u8], options: &Options) -> Result<Draft, Stop> {
    let sides = merge::sides(old)?;
    match (
        draft_if_supported(runner, test, old, sides.as_ref(), options),
        conflict::first_line(old),
    ) {
        // Whoever updates a conflicted file goes on to commit it.
        (Err(Stop::Skip(reason)), Some(line)) => Err(MergeError::Skipped { line, reason }.into()),
        (result, _) => result,
    }
}

fn draft_if_supported(
    runner: &Runner,
    test: &Test,
    old: &[u8],
    sides: Option<&Sides>,
    options: &Options,
) -> Result<Draft, Stop> {
    let text = sides.map_or(old, |sides| &sides.ours.text);
    let conditions = Script::scan(test, text)?.conditions()?;
    let goal = match options.request.mode {
        Mode::StandIn(_) => Goal::None,
        _ if conditions.expects_failure => Goal::Fail,
        _ => Goal::Pass,
    };
    let drafter = Drafter { runner, test, options, text, sides, goal };
    let Some(reason) = conditions.unsupported.filter(|_| goal != Goal::None) else {
        return drafter.draft();
    };
    // Assertions change no code, so only a RUN line that asks for debug output needs them.
    let worth_trying = conditions.lacks_only_assertions || options.request.mode == Mode::Forced;
    match worth_trying.then(|| drafter.draft()) {
        Some(Ok(draft)) if draft.objections.is_empty() => Ok(draft),
        Some(Err(Stop::Skip(other))) => Err(Stop::Skip(other)),
        _ => Err(Stop::Skip(Skip::Unsupported(reason))),
    }
}

struct Drafter<'a> {
    runner: &'a Runner<'a>,
    test: &'a Test,
    options: &'a Options,
    /// The file's text, or if it has merge conflicts, our side of them.
    text: &'a [u8],
    sides: Option<&'a Sides>,
    goal: Goal,
}

impl Drafter<'_> {
    fn draft(&self) -> Result<Draft, Stop> {
        let calls = Calls::of(self.test, self.text)?;
        let request = calls.narrow(&self.options.request, &self.options.prefixes);
        let request = request.ok_or(Stop::Skip(Skip::NotSelected))?;
        let plan = self.plan(&calls, &request)?;
        let needed = plan.needed();
        let captured = self.capture(&calls.ids(&needed))?;
        let mut generated = generate(&plan, &captured);
        if let Some(sides) = self.sides {
            sides.reconcile(self.test, &calls, &request, &captured, &mut generated)?;
        }
        let changes = self.sides.is_some() || generated.text != self.text;

        let unknown = verify::unknown_targets(&calls.pair(&captured), self.text);
        let (mut faults, mut warnings): (Vec<_>, Vec<_>) = unknown.partition(|problem| {
            changes
                && matches!(problem, Problem::UnknownTarget { target, .. } if target.alters_code())
        });
        let mut checked = needed.clone();
        if self.goal == Goal::Pass {
            if changes && request.mode.is_careful() {
                checked.extend(calls.other_readers(&needed));
            }
            // A call that is never reached rejects nothing.
            let more = self.capture_each(&calls.ids(&checked[needed.len()..]))?;
            let more: Vec<_> = more.into_iter().flatten().collect();
            faults.extend(self.rejections(&calls, &generated, &[&captured, &more])?);
        }
        if changes && self.goal != Goal::None {
            faults.extend(side_effects::objections(self.test, self.text, &generated.text));
        }
        if changes && self.goal == Goal::Fail {
            warnings.extend(verify::unexpected_pass(&calls.pair(&captured), &generated.text));
        }
        if self.goal == Goal::Pass && request.only.is_none() {
            warnings.extend(verify::left_without_checks(&calls, &needed, &generated.text));
        }
        let is_accepted = faults.is_empty() && generated.objections.is_empty();
        if changes && is_accepted && self.options.action != Action::Check {
            if self.goal == Goal::Pass && request.mode.is_careful() {
                faults.extend(self.second_start(&calls, &generated, &captured)?);
            }
            if faults.is_empty() {
                self.renumber_warnings(&mut generated, &request, &needed, &captured);
            }
        }

        warnings.splice(..0, generated.warnings.into_iter().map(Problem::from));
        let mut objections: Vec<Problem> =
            generated.objections.into_iter().map(Problem::from).chain(faults).collect();
        if !request.mode.is_careful() {
            warnings.append(&mut objections);
        }
        let verified = (self.goal == Goal::Pass).then(|| calls.run_lines_covered_by(&checked));
        Ok(Draft {
            text: generated.text,
            warnings,
            objections,
            removed: generated.removed,
            verified,
        })
    }

    /// A problem for each of the calls that read `captured` that would fail with the new text.
    fn rejections(
        &self,
        calls: &Calls,
        generated: &Generated,
        captured: &[&[Captured]],
    ) -> Result<Vec<Problem>, Stop> {
        // Splitting gives the calls more prefixes.
        let split = generated.run_lines_changed.then(|| Calls::of(self.test, &generated.text));
        let split = split.transpose()?;
        let calls = split.as_ref().unwrap_or(calls);
        let reads: Vec<_> = captured.iter().flat_map(|reads| calls.pair(reads)).collect();
        let rejections = verify::rejections(&reads, self.text, &generated.text);
        Ok(rejections.into_iter().map(Problem::WouldFail).collect())
    }

    /// Runs again the commands whose output may vary, and holds the new text against that too.
    fn second_start(
        &self,
        calls: &Calls,
        generated: &Generated,
        first: &[Captured],
    ) -> Result<Vec<Problem>, Stop> {
        let ids: Vec<FeedId> = first.iter().map(|read| read.id).collect();
        let mut second = self.capture(&ids)?;
        second.retain(|read| first.iter().any(|it| it.id == read.id && it.input != read.input));
        let as_unrepeatable = |problem| match problem {
            Problem::WouldFail(rejection) => Problem::Unrepeatable(rejection),
            other => other,
        };
        Ok(self
            .rejections(calls, generated, &[&second])?
            .into_iter()
            .map(as_unrepeatable)
            .collect())
    }

    /// Warnings are read after the file is written, so they should name the lines of the new text.
    fn renumber_warnings(
        &self,
        generated: &mut Generated,
        request: &Request,
        needed: &[usize],
        captured: &[Captured],
    ) {
        let is_of_old_text = |warning: &Warning| matches!(warning, Warning::DroppedCheckNot { .. });
        if !generated.warnings.iter().all(is_of_old_text)
            && let Ok(calls) = Calls::of(self.test, &generated.text)
            && let Some(plan) = calls.plan(request).ok().filter(|plan| plan.needed() == needed)
        {
            generated.warnings.retain(is_of_old_text);
            generated.warnings.extend(generate(&plan, captured).warnings);
        }
    }

    fn plan<'c>(&self, calls: &'c Calls, request: &Request) -> Result<Plan<'c>, Stop> {
        let plan = calls.plan(request);
        let is_passed_over =
            |error: &PlanError| error.is_skip() && *error != PlanError::NothingGenerated;
        if self.goal == Goal::Pass
            && request.mode.is_careful()
            && !plan.as_ref().is_err_and(is_passed_over)
            && let Some((line, complaint)) = suite::misused_filecheck(self.test, self.text)
        {
            return Err(Problem::BadFileCheckArguments { line, complaint }.into());
        }
        plan.map_err(|error| match error {
            // A folder may hold tests that only compile, or that run other tools.
            PlanError::NoUsableRunLine if !self.test.named => Stop::Skip(Skip::NoCompilerOutput),
            PlanError::OtherLanguage if !self.test.named => Stop::Skip(Skip::Plan(error)),
            _ if error.is_skip() => Stop::Skip(Skip::Plan(error)),
            _ => error.into(),
        })
    }

    fn capture(&self, wanted: &[FeedId]) -> Result<Vec<Captured>, Stop> {
        Ok(self.capture_each(wanted)?.into_iter().collect::<Result<_, _>>()?)
    }

    fn capture_each(&self, wanted: &[FeedId]) -> Result<Vec<Result<Captured, CaptureError>>, Stop> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        // The tools cannot read merge markers.
        let copy = self.sides.map(|_| self.temporary_copy()).transpose();
        let copy = copy.map_err(Problem::TemporaryCopy)?;
        let source = copy.as_ref().map(|(_folder, path)| path.as_path());
        Ok(self.runner.capture_each(self.test, self.text, wanted, source, Start::Any)?)
    }

    fn temporary_copy(&self) -> io::Result<(ScratchDir, PathBuf)> {
        let folder = ScratchDir::new()?;
        let path = folder.path().join(self.test.path.file_name().unwrap_or_default());
        fs::write(&path, self.text)?;
        Ok((folder, path))
    }
}
