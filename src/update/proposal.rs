//! Makes a test's new text in memory, with everything that speaks against writing it.

use filecheck::CheckFile;
use update_tool::{Mode, Plan, PlanError, RemovedLine, Request, Warning};

use super::calls::{Calls, Outputs, inputs};
use super::copy::TestCopy;
use super::merge::{self, MergeError, Sides};
use super::outcome::Skip;
use super::problem::Problem;
use super::trial::Trial;
use super::verify::Verifier;
use super::{outside_script, side_effects};
use crate::runner::Runner;
use crate::suite::{Parsed, PrefixFilter, conflict};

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
pub struct Proposal {
    pub checks: CheckFile,
    pub warnings: Vec<Problem>,
    /// Reasons not to write it. With `--force` they are among the warnings.
    pub objections: Vec<Problem>,
    pub removed: Vec<RemovedLine>,
    /// The indices of the RUN lines that are known to pass. `None` if the test need not pass.
    pub verified: Option<Vec<usize>>,
}

/// Why there is no proposal.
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

/// What a new text would do to the file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Unchanged,
    /// It differs, but is only to be reported.
    NotWritten,
    /// It differs, and nothing speaks against it so far.
    MayBeWritten,
}

/// What running a new text has shown.
#[derive(Default)]
struct Review {
    faults: Vec<Problem>,
    warnings: Vec<Problem>,
    /// See [`Proposal::verified`].
    verified: Option<Vec<usize>>,
}

/// The text that a test should have. Nothing is written.
pub fn propose(runner: &Runner, old: &Parsed, options: &Options) -> Result<Proposal, Stop> {
    let (Some(sides), Some(line)) = (merge::sides(old.text())?, conflict::first_line(old.text()))
    else {
        return propose_if_supported(runner, old, None, options);
    };
    // The tools cannot read merge markers.
    let copy = TestCopy::new(&old.test.path, &sides.ours.text)?;
    let ours = CheckFile::new(&sides.ours.text[..]);
    match propose_if_supported(
        runner,
        &runner.parse_copy(old.test, &ours, &copy.path),
        Some(&sides),
        options,
    ) {
        // Whoever updates a conflicted file goes on to commit it.
        Err(Stop::Skip(reason)) => Err(MergeError::Skipped { line, reason }.into()),
        other => other,
    }
}

fn propose_if_supported(
    runner: &Runner,
    old: &Parsed,
    sides: Option<&Sides>,
    options: &Options,
) -> Result<Proposal, Stop> {
    let conditions = old.script()?.conditions()?;
    let goal = match options.request.mode {
        Mode::StandIn(_) => Goal::None,
        _ if conditions.expects_failure => Goal::Fail,
        _ => Goal::Pass,
    };
    let proposer = Proposer { runner, old, options, sides, goal };
    let Some(reason) = conditions.unsupported.filter(|_| goal != Goal::None) else {
        return proposer.propose();
    };
    // Assertions change no code, so only a RUN line that asks for debug output needs them.
    let worth_trying = conditions.lacks_only_assertions || options.request.mode == Mode::Forced;
    match worth_trying.then(|| proposer.propose()) {
        Some(Ok(proposal)) if proposal.objections.is_empty() => Ok(proposal),
        Some(Err(Stop::Skip(other))) => Err(Stop::Skip(other)),
        _ => Err(Stop::Skip(Skip::Unsupported(reason))),
    }
}

struct Proposer<'a, 't> {
    runner: &'a Runner<'a>,
    /// The file, or if it has merge conflicts, our side of them.
    old: &'a Parsed<'t>,
    options: &'a Options,
    sides: Option<&'a Sides>,
    goal: Goal,
}

impl Proposer<'_, '_> {
    fn propose(&self) -> Result<Proposal, Stop> {
        let calls = Calls::of(self.old)?;
        let request = calls.narrow(&self.options.request, &self.options.prefixes);
        let request = request.ok_or(Stop::Skip(Skip::NotSelected))?;
        let plan = calls.plan(&request);
        if self.goal != Goal::None
            && plan.as_ref().is_err_and(PlanError::needs_newer_script)
            && let Some(script) = outside_script::find(self.old)
        {
            return Ok(outside_script::propose(
                self.runner,
                &script,
                self.old,
                self.sides,
                &request,
            )?);
        }
        let plan = self.accept(plan, &request)?;
        if self.goal != Goal::None {
            calls.require_own_tools(&plan)?;
        }
        let outputs = calls.outputs(self.runner, &plan)?;
        let mut generated = outputs.generate(&plan);
        if let Some(sides) = self.sides {
            sides.reconcile(self.old.test, &calls, &request, &outputs, &mut generated)?;
        }
        let is_careful = request.mode.is_careful();
        let is_refused = is_careful && !generated.objections.is_empty();
        let differs = generated.text != self.old.text();
        let changes = differs || self.sides.is_some();
        let needs_trial = differs && plan.depends_on_positions(&inputs(&outputs.captured));
        let (mut review, mut trial) = (Review::default(), None);
        if needs_trial && self.goal != Goal::None && !is_refused {
            match Trial::of(
                self.runner,
                self.old.test,
                &request,
                &outputs.extra,
                &mut generated.text,
            ) {
                Ok(done) => trial = Some(done),
                Err(problem) if is_careful => return Err(problem.into()),
                Err(problem) => review.warnings.push(problem),
            }
        }

        let checks = CheckFile::new(generated.text);
        let source = trial.as_ref().map_or(&self.old.test.path, |it| &it.copy.path);
        let new = self.runner.parse_copy(self.old.test, &checks, source);
        let effect = match changes {
            true if generated.objections.is_empty() && self.options.action != Action::Check => {
                Effect::MayBeWritten
            }
            true => Effect::NotWritten,
            false => Effect::Unchanged,
        };
        if changes && self.goal != Goal::None {
            review.faults.extend(side_effects::objections(self.old, &new));
        }
        let (runner, old, needed) = (self.runner, self.old.text(), &plan.needed());
        if let Some(Trial { needed, captured, .. }) = &trial {
            let verifier = Verifier {
                runner,
                ran: &new,
                needed,
                captured,
                feeds: new.feeds()?,
                old,
                new: &checks,
            };
            self.verify(&verifier, &request, effect, &mut review)?;
        } else if !needs_trial {
            let has_to_run = !plan.reads_feeds() && self.goal != Goal::None;
            let read_now =
                has_to_run.then(|| runner.capture(self.old, &calls.ids(needed))).transpose()?;
            let captured = read_now.as_ref().unwrap_or(&outputs.captured);
            // Splitting gives the calls more prefixes.
            let feeds = if generated.run_lines_changed { new.feeds()? } else { calls.feeds };
            let verifier =
                Verifier { runner, ran: self.old, needed, captured, feeds, old, new: &checks };
            self.verify(&verifier, &request, effect, &mut review)?;
        }
        let Review { faults, mut warnings, verified } = review;
        if effect == Effect::MayBeWritten && faults.is_empty() {
            renumber(&mut generated.warnings, &new, &request, needed, &outputs);
        }

        warnings.splice(..0, generated.warnings.into_iter().map(Problem::from));
        let mut objections: Vec<Problem> =
            generated.objections.into_iter().map(Problem::from).chain(faults).collect();
        if !is_careful {
            warnings.append(&mut objections);
        }
        drop(new);
        Ok(Proposal { checks, warnings, objections, removed: generated.removed, verified })
    }

    fn verify(
        &self,
        verifier: &Verifier,
        request: &Request,
        effect: Effect,
        review: &mut Review,
    ) -> Result<(), Problem> {
        let Review { faults, warnings, verified } = review;
        let changes = effect != Effect::Unchanged;
        let (altering, harmless) = verifier.unknown_targets();
        if changes { &mut *faults } else { &mut *warnings }.extend(altering);
        warnings.extend(harmless);
        if self.goal == Goal::Pass {
            let must_pass = changes && request.mode.is_careful();
            let readers = if must_pass { verifier.other_readers()? } else { Vec::new() };
            faults.extend(verifier.would_fail(&readers)?);
            if request.only.is_none() {
                warnings.extend(verifier.left_without_checks());
            }
            if must_pass && effect == Effect::MayBeWritten && faults.is_empty() {
                faults.extend(verifier.second_start()?);
            }
            *verified = Some(
                Calls::of(verifier.ran)?
                    .run_lines_covered_by(&[verifier.needed, &readers].concat()),
            );
        } else if self.goal == Goal::Fail && changes {
            warnings.extend(verifier.unexpected_pass());
        }
        Ok(())
    }

    fn accept<'c>(
        &self,
        plan: Result<Plan<'c>, PlanError>,
        request: &Request,
    ) -> Result<Plan<'c>, Stop> {
        let is_skipped =
            |error: &PlanError| error.is_skip() && *error != PlanError::NothingGenerated;
        if self.goal == Goal::Pass
            && request.mode.is_careful()
            && !plan.as_ref().is_err_and(is_skipped)
            && let Some((line, complaint)) = self.old.filecheck_calls()?.misused.clone()
        {
            return Err(Problem::BadFileCheckArguments { line, complaint }.into());
        }
        plan.map_err(|error| match error {
            // A folder may hold tests that only compile, or that run other tools.
            PlanError::NoUsableRunLine if !self.options.is_only_test => {
                Stop::Skip(Skip::NoCompilerOutput)
            }
            PlanError::OtherLanguage if !self.options.is_only_test => Stop::Skip(Skip::Plan(error)),
            _ if error.is_skip() => Stop::Skip(Skip::Plan(error)),
            _ => error.into(),
        })
    }
}

/// Warnings are read after the file is written, so they should name the lines of the `new` text.
fn renumber(
    warnings: &mut Vec<Warning>,
    new: &Parsed,
    request: &Request,
    needed: &[usize],
    outputs: &Outputs,
) {
    let is_of_old_text = |warning: &Warning| matches!(warning, Warning::DroppedCheckNot { .. });
    if !warnings.iter().all(is_of_old_text)
        && let Ok(calls) = Calls::of(new)
        && let Some(plan) = calls.plan(request).ok().filter(|plan| plan.needed() == needed)
    {
        warnings.retain(is_of_old_text);
        warnings.extend(outputs.generate(&plan).warnings);
    }
}
