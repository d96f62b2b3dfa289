//! Makes a test's new text in memory, with everything that speaks against writing it.

use std::path::PathBuf;
use std::{fs, io};

use update_tool::{Generated, Objection, Plan, PlanError, Request, Warning};

use super::calls::{Calls, generate};
use super::merge::{self, MergeError, Sides};
use super::outcome::{Skip, remark};
use super::{side_effects, verify};
use crate::engine::Start;
use crate::engine::interrupt::ScratchDir;
use crate::runner::{CaptureError, Captured, Problem, Runner};
use crate::suite::{self, FeedId, PrefixFilter, Script, ScriptError, Test};

/// What the user asks for, the same for every test.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `named` and `only` are set for each test.
    pub request: Request,
    pub prefixes: PrefixFilter,
    /// Write nothing, and fail what would change.
    pub check: bool,
}

#[derive(Debug)]
pub struct Draft {
    pub text: Vec<u8>,
    pub warnings: Vec<Problem>,
    /// Reasons not to write it. With `force` they are among the warnings.
    pub objections: Vec<Problem>,
}

/// Why there is no draft.
#[derive(Debug)]
pub enum Stop {
    Skip(Skip),
    Fail(Problem),
}

/// The text that `test` should have in place of `old`. Nothing is written.
pub fn draft(runner: &Runner, test: &Test, old: &[u8], options: &Options) -> Result<Draft, Stop> {
    let sides = merge::sides(old)?;
    let text = sides.as_ref().map_or(old, |sides| &sides.ours);
    let conditions = Script::scan(test, text)?.conditions()?;
    // LLVM's scripts heed no conditions, and never run FileCheck.
    let standing_in = options.request.script.is_some();
    let job = Job {
        runner,
        test,
        options,
        text,
        sides: sides.as_ref(),
        verifies: !standing_in && !conditions.expects_failure,
    };
    let Some(reason) = conditions.unsupported.filter(|_| !standing_in) else {
        return job.draft();
    };
    // Assertions change no code, so only a RUN line that asks for debug output needs them.
    let worth_trying = conditions.lacks_only_assertions || options.request.force;
    match worth_trying.then(|| job.draft()) {
        Some(Ok(draft)) if draft.objections.is_empty() => Ok(draft),
        Some(Err(Stop::Skip(other))) => Err(Stop::Skip(other)),
        _ => Err(Stop::Skip(Skip::Unsupported(reason))),
    }
}

struct Job<'a> {
    runner: &'a Runner<'a>,
    test: &'a Test,
    options: &'a Options,
    /// The file's text, or if it has merge conflicts, our side of them.
    text: &'a [u8],
    sides: Option<&'a Sides>,
    verifies: bool,
}

impl Job<'_> {
    fn draft(&self) -> Result<Draft, Stop> {
        let calls = Calls::of(self.test, self.text)?;
        let request = calls.narrow(&self.options.request, &self.options.prefixes);
        let request = request.ok_or(Stop::Skip(Skip::NotSelected))?;
        let plan = self.plan(&calls, &request)?;
        let needed = plan.needed();
        let captured = self.capture(&calls.ids(&needed))?;
        let mut generated = generate(&plan, &captured);
        if let Some(sides) = self.sides {
            generated.objections.extend(self.reconcile(sides, &calls, &request, &captured)?);
        }
        let changes = self.sides.is_some() || generated.text != self.text;

        let mut unknown = verify::unknown_targets(&calls.pair(&captured), self.text);
        let mut faults = if changes { std::mem::take(&mut unknown) } else { Vec::new() };
        if self.verifies {
            let readers =
                if changes && !request.force { calls.other_readers(&needed) } else { Vec::new() };
            let more = self.capture(&calls.ids(&readers))?;
            // Splitting gives the calls more prefixes.
            let split = generated
                .run_lines_changed
                .then(|| Calls::of(self.test, &generated.text))
                .transpose()?;
            let reads = [&captured, &more]
                .map(|reads| split.as_ref().unwrap_or(&calls).pair(reads))
                .concat();
            faults.extend(verify::failures(&reads, self.text, &generated.text));
        }
        if changes && request.script.is_none() {
            faults.extend(side_effects::objections(self.test, self.text, &generated.text));
        }
        if changes && !self.options.check && faults.is_empty() && generated.objections.is_empty() {
            self.renumber_warnings(&mut generated, &request, &needed, &captured);
        }
        let mut draft = self.in_words(generated);
        draft.warnings.extend(unknown);
        if changes && request.script.is_none() && !self.verifies {
            draft.warnings.extend(verify::unexpected_pass(&calls.pair(&captured), &draft.text));
        }
        if self.verifies && request.only.is_none() {
            draft.warnings.extend(verify::left_without_checks(&calls, &needed, &draft.text));
        }
        draft.objections.extend(faults);
        if request.force {
            draft.warnings.append(&mut draft.objections);
        }
        Ok(draft)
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
        if self.verifies
            && !request.force
            && !plan.as_ref().is_err_and(is_passed_over)
            && let Some((line, complaint)) = suite::misused_filecheck(self.test, self.text)
        {
            let message = format!(
                "FileCheck rejects these arguments; correct them, then update again\n{complaint}"
            );
            return Err(Stop::Fail(remark(Some(line), message)));
        }
        plan.map_err(|error| match error {
            // A folder may hold tests that only compile, or that run other tools.
            PlanError::NoUsableRunLine if !self.test.named => Stop::Skip(Skip::NoCompilerOutput),
            PlanError::NothingGenerated => Stop::Skip(Skip::NothingGenerated),
            _ if error.is_skip() => Stop::Skip(Skip::NotOurs(error.to_string())),
            _ => Stop::Fail(remark(error.line(), error)),
        })
    }

    fn capture(&self, wanted: &[FeedId]) -> Result<Vec<Captured>, Stop> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        // The tools cannot read merge markers.
        let copy = self.sides.map(|_| self.temporary_copy()).transpose().map_err(|error| {
            Stop::Fail(remark(
                None,
                format!("cannot write a temporary copy: {error}; check TMPDIR"),
            ))
        })?;
        let source = copy.as_ref().map(|(_folder, path)| path.as_path());
        Ok(self.runner.capture(self.test, self.text, wanted, source, Start::Any)?)
    }

    fn temporary_copy(&self) -> io::Result<(ScratchDir, PathBuf)> {
        let folder = ScratchDir::new()?;
        let path = folder.path().join(self.test.path.file_name().unwrap_or_default());
        fs::write(&path, self.text)?;
        Ok((folder, path))
    }

    /// Makes sure that nothing is lost by regenerating from our side alone, and gives what speaks
    /// against replacing theirs.
    fn reconcile(
        &self,
        sides: &Sides,
        calls: &Calls,
        request: &Request,
        captured: &[Captured],
    ) -> Result<Vec<Objection>, Stop> {
        // The sides may differ in checks that nothing reads, and in their names for FileCheck's variables.
        let mut request = Request { prune: true, ..request.clone() };
        request.flags.push("--reset-variable-names".into());
        let their_calls = Calls::of(self.test, &sides.theirs)?;
        let ours = self.plan(calls, &request)?;
        let theirs =
            their_calls.plan(&request).ok().filter(|theirs| theirs.needed() == ours.needed());
        let (ours, theirs) =
            (generate(&ours, captured), theirs.map(|theirs| generate(&theirs, captured)));
        match theirs {
            Some(mut theirs) if theirs.text == ours.text => {
                theirs.objections.retain(|objection| !ours.objections.contains(objection));
                Ok(theirs.objections)
            }
            other => Err(sides
                .blame(&ours.text, other.as_ref().map_or(&[], |theirs| &theirs.text))
                .into()),
        }
    }

    fn in_words(&self, generated: Generated) -> Draft {
        // Whoever calls us in place of a script may match on that script's words.
        let word = |line, ours: String, llvms: Option<String>| {
            remark(line, llvms.filter(|_| self.options.request.script.is_some()).unwrap_or(ours))
        };
        let warning = |it: &Warning| word(it.line(), it.to_string(), it.llvm_wording());
        let objection = |it: &Objection| word(it.line(), it.to_string(), it.llvm_wording());
        Draft {
            text: generated.text,
            warnings: generated.warnings.iter().map(warning).collect(),
            objections: generated.objections.iter().map(objection).collect(),
        }
    }
}

impl From<MergeError> for Stop {
    fn from(error: MergeError) -> Self {
        Self::Fail(remark(
            Some(error.line()),
            format!("{error}; resolve it by hand, then update again"),
        ))
    }
}

impl From<ScriptError> for Stop {
    fn from(error: ScriptError) -> Self {
        Self::Fail(remark(error.line, error.problem))
    }
}

impl From<CaptureError> for Stop {
    fn from(error: CaptureError) -> Self {
        match error {
            CaptureError::Script(error) => error.into(),
            CaptureError::Command { line, command, failure } => {
                Self::Fail(Problem::Command { line, command, failure })
            }
            CaptureError::Other(message) => Self::Fail(remark(None, message)),
        }
    }
}
