//! The first lines of a generated test, which name its scripts and their flags.

use bstr::ByteSlice;

use crate::plan::request::Mode;
use crate::plan::script::Script;
use crate::read::flags::{Flags, UTC_ARGS};
use testfile::scan;
use testfile::{HEADER_NOTE, Source, Tool};

const OPT_OUT: &str = "NOTE: Do not autogenerate";

/// What the first line of a generated test says about its compiler.
#[derive(Debug, Default)]
pub struct DeclaredCompiler {
    /// `--tool`: the name of a program, and the tool that it behaves like.
    pub alias: Option<(String, &'static Tool)>,
    /// `--default-march`: the architecture of a RUN line that names none.
    pub default_march: Option<String>,
}

impl DeclaredCompiler {
    /// Any other test, and a header that does not parse, say nothing.
    pub fn of(text: &[u8]) -> Self {
        let read = || {
            let note = Note::read(0, scan::lines(text).next()?)?;
            let (script, mut flags) = (note.script()?, Flags::default());
            flags.apply_line(script, note.text).ok()?;
            let name = flags.tool.and_then(|path| Some(path.rsplit('/').next()?.to_owned()));
            Some(Self {
                alias: name.zip(Tool::named(script.tool())),
                default_march: flags.default_march,
            })
        };
        read().unwrap_or_default()
    }
}

/// The file name of the script that the first line of a test names.
pub fn script_in_header(text: &[u8]) -> Option<String> {
    Some(Note::read(0, scan::lines(text).next()?)?.name)
}

pub(crate) fn opts_out(source: &Source) -> bool {
    source.lines.first().is_some_and(|line| line.text.contains_str(OPT_OUT))
}

/// A header line.
pub(crate) struct Note<'a> {
    pub index: usize,
    pub text: &'a [u8],
    /// The script's file name.
    pub name: String,
}

impl<'a> Note<'a> {
    pub fn at(source: &Source<'a>, index: usize) -> Option<Self> {
        Self::read(index, source.lines.get(index)?.text)
    }

    fn read(index: usize, text: &'a [u8]) -> Option<Self> {
        let path = text.split_once_str(HEADER_NOTE)?.1.fields().next().unwrap_or_default();
        let name = path.rsplit_once_str("/").map_or(path, |(_, name)| name);
        let length = name.find(".py").map_or(name.len(), |at| at + ".py".len());
        Some(Self { index, text, name: scan::lossy(&name[..length]) })
    }

    pub fn script(&self) -> Option<Script> {
        Script::from_file_name(&self.name)
    }
}

/// The notes that the test starts with.
pub(crate) fn notes<'a>(source: &Source<'a>) -> Vec<Note<'a>> {
    (0..).map_while(|index| Note::at(source, index)).collect()
}

/// The indices of the old notes that the new ones for `scripts` replace.
pub(crate) fn replaced(
    source: &Source,
    comment: &str,
    scripts: &[Script],
    mode: Mode,
) -> Vec<usize> {
    let start = format!("{comment} {HEADER_NOTE}");
    let notes = source.lines_with(HEADER_NOTE).filter_map(|index| Note::at(source, index));
    let mut notes: Vec<Note> = notes.filter(|note| note.text.starts_with_str(&start)).collect();
    if mode.is_careful() {
        // LLVM's scripts delete each other's notes.
        notes.retain(|note| note.script().is_some_and(|script| scripts.contains(&script)));
    }
    if let [script @ (Script::Mir | Script::ValueTracking)] = *scripts {
        // These leave every note alone that is not a copy of their own.
        let own = notes.iter().find(|note| note.script() == Some(script)).map(|note| note.text);
        notes.retain(|note| Some(note.text) == own);
    }
    notes.iter().map(|note| note.index).collect()
}

pub(crate) fn note(comment: &str, script: Script, flags: &Flags) -> String {
    let note = format!("{comment} {HEADER_NOTE}utils/{script}");
    match flags.recorded(script).join(" ") {
        words if words.is_empty() => note,
        words => format!("{note} {UTC_ARGS} {words}"),
    }
}
