//! `diff`, with the flags and the output of lit's.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use bstr::ByteSlice;
use fancy_regex::Regex;

use super::flags::Flags;
use super::hunks::{self, Layout};
use super::{Call, complain};
use crate::engine::{Output, Status};
use crate::files::ReadError;
use crate::shell::failure::Cause;
use crate::shell::input;

/// Stands for `--strip-trailing-cr`, which has no letter.
const STRIP_CR: u8 = 0;
/// What means one thing to our regexes and another to Python's.
const AMBIGUOUS_SYNTAX: [&str; 9] = ["[:", "&&", r"\<", r"\>", r"\h", r"\p", r"\P", r"\z", r"\Z"];

struct Comparison<'c, 'a> {
    call: &'c mut Call<'a>,
    flags: &'c Flags<'a>,
    ignored_lines: Option<Regex>,
    context: usize,
    printed: Vec<u8>,
}

pub fn diff(call: &mut Call) -> Result<Output, Cause> {
    let flags = match Flags::parse(call.args, "wbuI:U:r", Some(("strip-trailing-cr", STRIP_CR))) {
        Ok(flags) => flags,
        Err(error) => return Ok(complain(format_args!("Unsupported: 'diff': {error}"))),
    };
    let context = flags.value(b'U').map_or("3".into(), |lines| lines.to_string_lossy());
    let Ok(context) = context.parse::<u32>().map(|lines| lines as usize) else {
        return Ok(complain(format_args!("Error: invalid '-U' argument: {context}")));
    };
    let [old, new] = flags.operands[..] else {
        return Ok(complain("Error: missing or extra operand"));
    };
    let [old, new] =
        [old, new].map(|path| if path == "-" { path.into() } else { call.state.resolve(path) });
    if flags.has(b'r') && (old == Path::new("-") || new == Path::new("-")) {
        return Ok(complain("Error: cannot recursively compare '-'"));
    } else if flags.has(b'r') && !(old.is_dir() && new.is_dir()) {
        return Ok(complain("lit's `diff -r` takes two folders"));
    }
    let ignored_lines =
        flags.value(b'I').map(|text| pattern(&text.to_string_lossy())).transpose()?;
    let mut comparison =
        Comparison { call, flags: &flags, ignored_lines, context, printed: Vec::new() };
    let compared = match flags.has(b'r') {
        true => comparison.compare_trees(&old, &new),
        false => comparison.compare_files(&old, &new),
    };
    let stdout = comparison.printed;
    let ending = match compared {
        Ok(()) => Status::Exited((!stdout.is_empty()).into()).into(),
        Err(error) => {
            let (ReadError::Io { path, .. } | ReadError::TooLarge(path)) = &error;
            let path = path.clone();
            let words = input::python_words(error, path.as_os_str())?;
            complain(format_args!("Error: 'diff' command failed, {words}"))
        }
    };
    Ok(Output { stdout, ..ending })
}

/// The regex of `-I`, which must match at the start of a line.
fn pattern(text: &str) -> Result<Regex, Cause> {
    let unusable = |why: String| Cause::Unresolved(format!("`diff -I` cannot use `{text}`: {why}"));
    if let Some(part) = AMBIGUOUS_SYNTAX.iter().find(|part| text.contains(**part)) {
        return Err(unusable(format!("lit reads it as Python does, so write it without `{part}`")));
    }
    Regex::new(&format!(r"(?m)\A(?:{text})")).map_err(|error| unusable(error.to_string()))
}

impl Comparison<'_, '_> {
    fn compare_trees(&mut self, old: &Path, new: &Path) -> Result<(), ReadError> {
        if !old.is_dir() && !new.is_dir() {
            return self.compare_files(old, new);
        } else if !old.is_dir() || !new.is_dir() {
            self.say(format!("File {} while file {}", describe(old), describe(new)));
            return Ok(());
        }
        let (in_old, in_new) = (entries(old)?, entries(new)?);
        for name in in_old.union(&in_new) {
            match (in_old.contains(name), in_new.contains(name)) {
                (true, true) => self.compare_trees(&old.join(name), &new.join(name))?,
                (is_old, _) => {
                    let folder = if is_old { old } else { new };
                    self.say(format!("Only in {}: {}", folder.display(), name.display()));
                }
            }
        }
        Ok(())
    }

    fn compare_files(&mut self, old: &Path, new: &Path) -> Result<(), ReadError> {
        let mut read = |path| self.call.input.read_operand(path, Path::new("/"));
        let texts = [read(old)?, read(new)?];
        if texts[0] == texts[1] {
            return Ok(());
        }
        // lit waives no difference if either file is binary.
        let is_text = texts.iter().all(|text| text.is_utf8());
        let [old_lines, new_lines] = texts.map(|text| match is_text {
            true => text.lines_with_terminator().filter_map(|line| self.normalize(line)).collect(),
            false => text.lines_with_terminator().map(<[u8]>::to_vec).collect::<Vec<_>>(),
        });
        if old_lines == new_lines {
            return Ok(());
        }
        let layout = match self.call.is_read {
            false => Layout::ForReport,
            true if !is_text || self.flags.has(b'u') || self.flags.has(b'U') => Layout::Unified,
            true => Layout::Context,
        };
        let printed = hunks::print([old, new], [&old_lines, &new_lines], layout, self.context);
        for chunk in printed.utf8_chunks() {
            self.printed.extend(chunk.valid().as_bytes());
            self.printed.extend(chunk.invalid().escape_ascii());
        }
        Ok(())
    }

    /// `line` without the differences that the flags waive.
    fn normalize(&self, line: &[u8]) -> Option<Vec<u8>> {
        let is_ignored = |regex: &Regex| regex.is_match(&*line.to_str_lossy()).unwrap_or(false);
        if self.ignored_lines.as_ref().is_some_and(is_ignored) {
            None
        } else if self.flags.has(b'w') || self.flags.has(b'b') {
            let words = bstr::join(if self.flags.has(b'w') { "" } else { " " }, line.fields());
            Some([&words[..], b"\n"].concat())
        } else if self.flags.has(STRIP_CR) {
            Some(line.replace("\r\n", "\n"))
        } else {
            Some(line.to_vec())
        }
    }

    fn say(&mut self, line: String) {
        self.printed.extend(line.bytes().chain([b'\n']));
    }
}

fn entries(folder: &Path) -> Result<BTreeSet<OsString>, ReadError> {
    let names = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect());
    names.map_err(|cause| ReadError::Io { path: folder.to_owned(), cause })
}

fn describe(path: &Path) -> String {
    let kind = match path.metadata() {
        Ok(metadata) if metadata.is_dir() => "directory",
        Ok(metadata) if metadata.len() == 0 => "regular empty file",
        _ => "regular file",
    };
    format!("{} is a {kind}", path.display())
}
