//! Decides, before any tool runs, whether a test is ours and which outputs it needs.

mod other_languages;
pub(crate) mod request;
pub(crate) mod script;
pub(crate) mod selection;
pub(crate) mod words;

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::generate::verify;
use crate::generators::OutputKind;
use crate::plan::request::{PlanError, Request};
use crate::plan::script::Script;
use crate::plan::selection::Part;
use crate::read::file_type::FileType;
use crate::read::flags::{Flags, Timeline, UTC_ARGS};
use crate::read::header::{self, Note};
use crate::write::footer::Footer;
use testfile::Feed;
use testfile::Source;

/// A test that can be regenerated once the outputs of [`Plan::needed`] are known.
#[derive(Clone)]
pub struct Plan<'a> {
    pub(crate) source: &'a Source<'a>,
    pub(crate) feeds: &'a [Feed],
    pub(crate) parts: Vec<Part>,
    pub(crate) request: Request,
    pub(crate) file_type: FileType,
    pub(crate) origin: Origin,
}

/// Who wrote the checks that a test has, going by its header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Generated,
    /// It has no header, and perhaps no checks.
    HandWritten,
}

impl<'a> Plan<'a> {
    /// Chooses the generators for a test. Of `path`, only the extension is used.
    pub fn new(
        path: &Path,
        source: &'a Source<'a>,
        feeds: &'a [Feed],
        request: &Request,
    ) -> Result<Self, PlanError> {
        plan(path, source, feeds, request)
    }

    /// Whether the test gets its first header.
    pub(crate) fn is_converting(&self) -> bool {
        self.origin == Origin::HandWritten
    }

    /// What starts a check, in the language of the test.
    pub(crate) fn comment(&self) -> &'static str {
        self.parts[0].script.comment(self.file_type)
    }

    /// What starts the lines of the header and the footer.
    pub(crate) fn note_comment(&self) -> &'static str {
        self.parts[0].script.note_comment(self.file_type)
    }

    /// The indices of the feeds whose output [`Self::generate`] needs, ascending.
    pub fn needed(&self) -> Vec<usize> {
        let mut needed: Vec<usize> =
            self.parts.iter().flat_map(|part| part.feeds.clone()).collect();
        needed.sort_unstable();
        needed
    }

    /// The prefixes of some of the feeds, once for each that reads them.
    pub(crate) fn prefixes(&self, feeds: &[usize]) -> impl Iterator<Item = &'a str> {
        let all = self.feeds;
        feeds.iter().flat_map(move |&feed| all[feed].prefixes()).map(String::as_str)
    }

    /// What the checks under each prefix are generated from.
    pub(crate) fn outputs_by_prefix(&self) -> FxHashMap<&'a str, OutputKind> {
        let of_part = |part: &Part| {
            let (prefixes, output) = (self.prefixes(&part.feeds), part.output);
            prefixes
                .chain(self.prefixes(&part.held))
                .map(move |it| (it, output))
                .collect::<Vec<_>>()
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// The scripts that the header will name.
    pub fn scripts(&self) -> Vec<Script> {
        let mut scripts: Vec<Script> = self.parts.iter().map(|part| part.script).collect();
        scripts.dedup();
        scripts
    }
}

fn plan<'a>(
    path: &Path,
    source: &'a Source<'a>,
    feeds: &'a [Feed],
    request: &Request,
) -> Result<Plan<'a>, PlanError> {
    if header::opts_out(source) {
        return Err(PlanError::OptedOut);
    }
    let notes = header::notes(source);
    let declared = declared_scripts(&notes, request)?;
    if source.lines_with("RUN:").next().is_none() {
        return Err(PlanError::NoRunLine);
    }
    let converting = notes.is_empty();
    let origin = if converting { Origin::HandWritten } else { Origin::Generated };
    let file_type = FileType::of(path);
    let standing_in = request.mode.script().is_some();
    let is_known_language = standing_in || file_type.is_ir_or_mir(source);
    let flags_of = |script| timeline(script, source, &notes, request);
    let other_script = match declared.first() {
        Some(script) => Some(*script).filter(|it| !it.is_for_ir()),
        None => other_languages::script_for(source, feeds, file_type),
    };
    let is_known_language = is_known_language || other_script.is_some();
    let mut parts = match other_script {
        Some(script) => Vec::from_iter(other_languages::part(
            script,
            flags_of(script)?,
            source,
            feeds,
            origin,
            file_type,
        )),
        None if is_known_language => {
            selection::parts(source, feeds, &declared, origin, file_type, request, flags_of)?
        }
        None => Vec::new(),
    };
    if let Some(only) = &request.only {
        selection::hold_back(&mut parts, only, source);
    }
    if converting
        && !request.convert
        && !standing_in
        && verify::reads_checks(feeds, source.text, &Footer::of(source).lines)
    {
        return Err(match parts.is_empty() {
            true => PlanError::HandWrittenOnly,
            false => PlanError::HandWritten,
        });
    }
    if parts.is_empty() {
        return Err(match (is_known_language, converting) {
            (false, _) => PlanError::OtherLanguage,
            (true, true) => PlanError::NoUsableRunLine,
            (true, false) => PlanError::NothingGenerated,
        });
    }
    Ok(Plan { source, feeds, parts, request: request.clone(), file_type, origin })
}

/// The scripts that the header or the request names.
fn declared_scripts(notes: &[Note], request: &Request) -> Result<Vec<Script>, PlanError> {
    let mut given = Flags::default();
    let any_script = request.mode.script().unwrap_or(Script::Llc);
    given
        .apply(any_script, &request.flags)
        .map_err(|error| PlanError::Flags { line: None, error })?;
    let mut scripts: Vec<Script> = Vec::new();
    for script in notes.iter().filter_map(Note::script) {
        if !scripts.contains(&script) {
            scripts.push(script);
        }
    }
    match (notes.first(), request.mode.script()) {
        (None, _) if given.update_only => Err(PlanError::NotGenerated),
        (Some(first), None) if first.script().is_none() => {
            Err(PlanError::Foreign { script: first.name.clone() })
        }
        (_, Some(script)) if scripts.contains(&script) => Ok(scripts),
        (Some(first), Some(_)) if !given.force_update => {
            Err(PlanError::OtherScript { script: first.name.clone() })
        }
        (_, Some(script)) => Ok(vec![script]),
        (_, None) => Ok(scripts),
    }
}

fn timeline(
    script: Script,
    source: &Source,
    notes: &[Note],
    request: &Request,
) -> Result<Timeline, PlanError> {
    let own_note = notes.iter().find(|note| note.script() == Some(script));
    let note = own_note.or(notes.first().filter(|_| request.mode.script() == Some(script)));
    let mut flags = if note.is_some() { Flags::default() } else { Flags::for_new_test() };
    flags.apply(script, &request.flags).map_err(|error| PlanError::Flags { line: None, error })?;
    let apply = |flags: &mut Flags, index: usize| {
        let applied = flags.apply_line(script, source.lines[index].text);
        applied.map_err(|error| PlanError::Flags { line: Some(index + 1), error })
    };
    if let Some(note) = note {
        apply(&mut flags, note.index)?;
    }
    let mut timeline = Timeline { header: flags.clone(), changes: Vec::new() };
    for index in source.lines_with(UTC_ARGS).filter(|&index| Note::at(source, index).is_none()) {
        apply(&mut flags, index)?;
        timeline.changes.push((index, flags.clone()));
    }
    Ok(timeline)
}
