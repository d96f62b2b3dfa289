//! Which function a `-LABEL:` pattern names.

use bstr::ByteSlice;
use filecheck::Piece;

use crate::ir;

/// The words of a label that could be a function's name, the likeliest first.
pub struct Label<'t> {
    words: Vec<&'t [u8]>,
    is_header: bool,
}

impl<'t> Label<'t> {
    pub fn read(pattern: &'t [u8]) -> Self {
        let texts: Vec<&[u8]> = filecheck::pieces(pattern)
            .filter_map(|piece| match piece {
                Piece::Text(text) => Some(text),
                _ => None,
            })
            .collect();
        if let Some((name, _)) =
            texts.iter().filter(|text| has_sigil(text)).find_map(|text| ir::global_name(text))
        {
            return Self { words: vec![ir::without_quotes(name)], is_header: true };
        }
        let symbol = pattern.strip_suffix(b"\":").and_then(|rest| rest.rsplit_once_str("\""));
        if let Some((_, name)) = symbol.filter(|(_, name)| !name.contains_str("{{")) {
            return Self { words: vec![name], is_header: true };
        }
        let quoted =
            texts.iter().filter_map(|text| text.split(|byte| b"\"'".contains(byte)).nth(1));
        let bare = texts
            .iter()
            .flat_map(|text| text.split(|&byte| byte.is_ascii() && !ir::is_name_byte(byte)));
        let words: Vec<&[u8]> = bare.chain(quoted).filter(|word| !word.is_empty()).rev().collect();
        let is_symbol =
            matches!(words[..], [word] if !word.starts_with(b".")) && pattern.ends_with(b":");
        Self { words, is_header: is_symbol || pattern.starts_with(b"name:") }
    }

    /// The candidates, then the same without the `_` or `.` that some object formats put in front.
    pub fn names(&self) -> impl Iterator<Item = &'t [u8]> {
        let undecorated = self.words.iter().filter_map(|&word| match word {
            [b'_' | b'.', name @ ..] => Some(name),
            _ => None,
        });
        self.words.iter().copied().chain(undecorated)
    }

    /// The first function that the label may name, of those whose symbol `look_up` knows.
    pub fn find<T>(&self, look_up: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        self.names().find_map(|name| look_up(&ir::symbol(name)))
    }

    /// Whether the label has the form with which a function starts in IR, MIR or assembly.
    pub fn is_header(&self) -> bool {
        self.is_header
    }
}

/// Whether the first `@` opens a name, and is not part of a quoted one such as `"a@b"`.
fn has_sigil(text: &[u8]) -> bool {
    text.split_once_str("@").is_some_and(|(before, _)| {
        before.iter().filter(|byte| b"\"'".contains(byte)).count() % 2 == 0
    })
}
