//! What the cache needs to know about a job's input.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::comments::{Language, without_comments};
use crate::engine::decision::NotCached;
use crate::engine::digest::Digest;
use crate::engine::slots::Slots;
use crate::engine::stamp::Stamp;
use crate::files;

/// Directives by which inline assembly reaches a file, or could spell one that does.
const FILE_DIRECTIVES: &[&str] = &[".include", ".incbin", ".secure_log", ".macro", ".irp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputFacts {
    pub whole: Digest,
    /// Of the text without its comments, where those are known not to matter.
    pub code: Option<Digest>,
    /// BPF's back end copies source lines from the files that debug information names.
    pub names_sources: bool,
    pub mentions_bpf: bool,
    /// Set for a file. It reveals an edit that was made and undone while the job ran.
    stamp: Option<Stamp>,
}

impl InputFacts {
    /// Fails if the input may make the compiler read another file. Bitcode hides that from us.
    pub fn of(text: &[u8], language: Language) -> Result<Self, NotCached> {
        if embedded::is_bitcode(text) {
            return Err(NotCached::BitcodeInput);
        }
        let code = without_comments(text, language);
        let decoded = decode_escapes(code.as_deref().unwrap_or(text));
        if let Some(directive) = FILE_DIRECTIVES.iter().find(|name| decoded.contains_str(name)) {
            return Err(NotCached::Directive(directive));
        }
        Ok(Self {
            whole: blake3::hash(text),
            code: code.as_deref().map(blake3::hash),
            names_sources: decoded.contains_str("!difile"),
            mentions_bpf: decoded.contains_str("\"bpf"),
            stamp: None,
        })
    }
}

/// In lower case, and with `\2E` and the like decoded.
fn decode_escapes(text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once_str("\\") {
        decoded.extend_from_slice(before);
        let escaped =
            after.get(..2).and_then(|hex| u8::from_str_radix(hex.to_str().ok()?, 16).ok());
        decoded.push(escaped.unwrap_or(b'\\'));
        rest = &after[if escaped.is_some() { 2 } else { 0 }..];
    }
    decoded.extend_from_slice(rest);
    decoded.make_ascii_lowercase();
    decoded
}

/// Input files, each read once for all the RUN lines that use it.
#[derive(Default)]
pub struct InputFiles(Slots<(PathBuf, Stamp, Language), Result<InputFacts, NotCached>>);

impl InputFiles {
    pub fn get(&self, path: &Path, language: Language) -> Result<InputFacts, NotCached> {
        let metadata = path.metadata().ok().filter(|file| file.is_file());
        let metadata = metadata.ok_or(NotCached::UnreadableInput)?;
        let stamp = Stamp::from(&metadata);
        let read = || {
            let text = files::read(path).map_err(|_| NotCached::UnreadableInput)?;
            Ok(InputFacts { stamp: Some(stamp), ..InputFacts::of(&text, language)? })
        };
        if stamp.unsettled_for().is_some() {
            return read();
        }
        self.0.get((path.to_owned(), stamp, language)).get_or_init(read).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_assembly_cannot_hide_an_include() {
        for asm in
            [r#".include \22a.s\22"#, r".INCBIN a", r"\2Einc\62in a", r".irp x,bin\0A.inc\5Cx a"]
        {
            let facts = InputFacts::of(format!("module asm \"{asm}\"\n").as_bytes(), Language::Ir);
            assert!(matches!(facts, Err(NotCached::Directive(_))), "{asm}");
        }
        assert!(
            InputFacts::of(b"; CHECK: .include\nmodule asm \"nop\\\\\"\n", Language::Ir).is_ok()
        );
    }
}
