//! Makes a test's new text in memory, with everything that speaks against writing it.

use std::path::Path;

use update_tool::{Generated, Plan, PlanError, Request};

use super::merge::{self, MergeError, Sides};
use super::outcome::{Skip, remark};
use super::verify;
use crate::runner::{CaptureError, Captured, Problem, Runner};
use crate::suite::{self, Feed, PrefixFilter, Script, ScriptError, Test};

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
    let job = Job {
        runner,
        test,
        options,
        expects_failure: conditions.expects_failure,
    };
    // LLVM's scripts pay no heed to conditions.
    let Some(reason) = conditions
        .unsupported
        .filter(|_| options.request.script.is_none())
    else {
        return job.draft(text, sides.as_ref());
    };
    // Assertions change no code, so only a RUN line that asks for debug output needs them.
    let worth_trying = conditions.lacks_only_assertions || options.request.force;
    match worth_trying.then(|| job.draft(text, sides.as_ref())) {
        Some(Ok(draft)) if draft.objections.is_empty() => Ok(draft),
        _ => Err(Stop::Skip(Skip::Unsupported(reason))),
    }
}

struct Job<'a> {
    runner: &'a Runner<'a>,
    test: &'a Test,
    options: &'a Options,
    expects_failure: bool,
}

impl Job<'_> {
    /// `text` has no merge markers. If the file has, it is the first of their `sides`.
    fn draft(&self, text: &[u8], sides: Option<&Sides>) -> Result<Draft, Stop> {
        let feeds = positive_feeds(self.test, text)?;
        let only = selected(&feeds, &self.options.prefixes)?;
        let request = Request {
            named: self.test.named,
            only,
            ..self.options.request.clone()
        };
        let inputs = library_feeds(&feeds);
        let plan = update_tool::plan(&self.test.path, text, &inputs, &request).map_err(
            |error| match error {
                // A folder may hold tests that only compile, or that run other tools.
                PlanError::NoUsableRunLine
                    if !request.named && !update_tool::is_generated(text) =>
                {
                    Stop::Skip(Skip::NoCompilerOutput)
                }
                other => other.into(),
            },
        )?;

        let resolved = sides.map(|_| stand_in_file(self.test, text)).transpose()?;
        let resolved_path = resolved.as_ref().map(|folder| {
            folder
                .path()
                .join(self.test.path.file_name().unwrap_or_default())
        });
        let capture =
            |indices: &[usize]| self.capture(text, &feeds, indices, resolved_path.as_deref());
        let mut checked = plan.needed();
        let mut captured = capture(&checked)?;
        let mut generated = generate(&plan, &captured);
        if let Some(sides) = sides {
            generated
                .objections
                .extend(self.reconcile(sides, &inputs, &request, &captured)?);
        }
        let changed = sides.is_some() || generated.text != text;

        let mut warnings: Vec<Problem> = generated
            .warnings
            .iter()
            .map(|it| self.word(it.line(), it, it.llvm_wording()))
            .collect();
        let mut objections: Vec<Problem> = generated
            .objections
            .iter()
            .map(|it| self.word(it.line(), it, it.llvm_wording()))
            .collect();
        let unknown = verify::unknown_targets(
            checked.iter().map(|&index| &feeds[index]).zip(&captured),
            text,
        );
        if changed {
            &mut objections
        } else {
            &mut warnings
        }
        .extend(unknown);

        if !self.expects_failure {
            if changed && !request.force {
                let readers = other_readers(&feeds, &checked);
                captured.extend(capture(&readers)?);
                checked.extend(readers);
            }
            let feeds = if generated.run_lines_changed {
                positive_feeds(self.test, &generated.text)?
            } else {
                feeds
            };
            let calls = checked
                .iter()
                .map(|&index| &feeds[index])
                .zip(&captured)
                .collect();
            objections.extend(verify::failures(calls, text, &generated.text));
        }
        if request.force {
            warnings.append(&mut objections);
        }
        Ok(Draft {
            text: generated.text,
            warnings,
            objections,
        })
    }

    fn capture(
        &self,
        text: &[u8],
        feeds: &[Feed],
        indices: &[usize],
        source: Option<&Path>,
    ) -> Result<Vec<Captured>, Stop> {
        let wanted: Vec<_> = indices.iter().map(|&index| feeds[index].id).collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.runner.capture(self.test, text, &wanted, source)?)
    }

    /// Makes sure that nothing is lost by regenerating from our side alone, and gives what speaks
    /// against replacing theirs.
    fn reconcile(
        &self,
        sides: &Sides,
        feeds: &[update_tool::Feed],
        request: &Request,
        captured: &[Captured],
    ) -> Result<Vec<update_tool::Objection>, Stop> {
        // Each side may keep its own names for FileCheck's variables, and either will do.
        let mut request = request.clone();
        request.flags.push("--reset-variable-names".into());
        let their_feeds = library_feeds(&positive_feeds(self.test, &sides.theirs)?);
        let ours = update_tool::plan(&self.test.path, &sides.ours, feeds, &request)?;
        let theirs = update_tool::plan(&self.test.path, &sides.theirs, &their_feeds, &request).ok();
        let theirs = theirs
            .filter(|theirs| theirs.needed() == ours.needed())
            .map(|theirs| generate(&theirs, captured));
        let ours = generate(&ours, captured);
        match theirs {
            Some(theirs) if theirs.text == ours.text => Ok(theirs
                .objections
                .into_iter()
                .filter(|it| !ours.objections.contains(it))
                .collect()),
            other => Err(sides
                .blame(
                    &ours.text,
                    other.as_ref().map_or(&[], |theirs| &theirs.text),
                )
                .into()),
        }
    }

    /// Whoever calls us in place of a script may match on that script's words.
    fn word(&self, line: Option<usize>, ours: impl ToString, llvms: Option<String>) -> Problem {
        let llvms = llvms.filter(|_| self.options.request.script.is_some());
        remark(line, llvms.unwrap_or_else(|| ours.to_string()))
    }
}

pub(super) fn generate(plan: &Plan, captured: &[Captured]) -> Generated {
    let outputs: Vec<&[u8]> = captured.iter().map(|it| &it.input[..]).collect();
    update_tool::generate(plan, &outputs)
}

/// Checks that must fail cannot be generated.
pub(super) fn positive_feeds(test: &Test, text: &[u8]) -> Result<Vec<Feed>, ScriptError> {
    let mut feeds = suite::feeds(test, text)?;
    feeds.retain(|feed| !feed.negated);
    Ok(feeds)
}

pub(super) fn library_feeds(feeds: &[Feed]) -> Vec<update_tool::Feed> {
    let convert = |feed: &Feed| update_tool::Feed {
        line: feed.line,
        producers: feed.producers.clone(),
        filecheck: feed.arguments.clone(),
        prefixes: feed.prefixes().to_vec(),
    };
    feeds.iter().map(convert).collect()
}

/// The feeds that `prefixes` selects, and those tied to them: a shared block must suit all its readers.
pub(super) fn selected(
    feeds: &[Feed],
    prefixes: &PrefixFilter,
) -> Result<Option<Vec<usize>>, Stop> {
    if prefixes.is_everything() {
        return Ok(None);
    }
    let mut selected: Vec<usize> = (0..feeds.len())
        .filter(|&index| prefixes.selects(feeds[index].prefixes()))
        .collect();
    if selected.is_empty() {
        return Err(Stop::Skip(Skip::NotSelected));
    }
    while let readers @ [_, ..] = &other_readers(feeds, &selected)[..] {
        selected.extend(readers);
    }
    selected.sort_unstable();
    Ok(Some(selected))
}

/// The feeds outside `group` that read a prefix of one inside it.
fn other_readers(feeds: &[Feed], group: &[usize]) -> Vec<usize> {
    let prefixes: std::collections::HashSet<&String> = group
        .iter()
        .flat_map(|&index| feeds[index].prefixes())
        .collect();
    let reads = |index: &usize| {
        feeds[*index]
            .prefixes()
            .iter()
            .any(|prefix| prefixes.contains(prefix))
    };
    (0..feeds.len())
        .filter(|index| !group.contains(index))
        .filter(reads)
        .collect()
}

/// A folder with `text` under the test's name, for tools that cannot read merge markers.
fn stand_in_file(test: &Test, text: &[u8]) -> Result<tempfile::TempDir, Stop> {
    let write = |folder: tempfile::TempDir| {
        std::fs::write(
            folder
                .path()
                .join(test.path.file_name().unwrap_or_default()),
            text,
        )?;
        Ok(folder)
    };
    let folder = tempfile::tempdir().and_then(write);
    folder.map_err(|error| {
        Stop::Fail(remark(
            None,
            format!("cannot write a temporary copy: {error}; check TMPDIR"),
        ))
    })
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

impl From<PlanError> for Stop {
    fn from(error: PlanError) -> Self {
        match error.is_skip() {
            true => Self::Skip(Skip::NotOurs(error.to_string())),
            false => Self::Fail(remark(error.line(), error)),
        }
    }
}

impl From<CaptureError> for Stop {
    fn from(error: CaptureError) -> Self {
        match error {
            CaptureError::Script(error) => error.into(),
            CaptureError::Command {
                line,
                command,
                failure,
            } => Self::Fail(Problem::Command {
                line,
                command,
                failure,
            }),
            CaptureError::Other(message) => Self::Fail(remark(None, message)),
        }
    }
}
