//! Builds the new text, and keeps what a compiler printed from being read as syntax.

use std::borrow::Cow;

use filecheck::Directive;
use filecheck::lexical::next_opening;

use crate::generate::repairs::Repairs;
use testfile::scan;
use testfile::{Line, Source};

/// lit and the scripts act on these wherever in a line they stand before a colon.
const KEYWORDS: [&str; 7] =
    ["RUN", "XFAIL", "REQUIRES", "UNSUPPORTED", "DEFINE", "ALLOW_RETRIES", "UTC_ARGS"];

/// The start of a block's check lines.
#[derive(Clone, Copy)]
pub(crate) struct Tag<'a> {
    pub indent: usize,
    pub prefix: &'a str,
}

pub(crate) struct Writer<'a> {
    text: Vec<u8>,
    /// What starts a check.
    comment: &'static str,
    line_end: &'static str,
    /// The prefixes of every RUN line.
    prefixes: Vec<&'a str>,
    repairs: &'a Repairs,
    has_checks: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        source: &Source,
        comment: &'static str,
        prefixes: Vec<&'a str>,
        repairs: &'a Repairs,
    ) -> Self {
        let mut text = Vec::with_capacity(source.text.len() + source.text.len() / 8);
        text.extend(source.byte_order_mark);
        Self {
            text,
            comment,
            line_end: if source.crlf() { "\r\n" } else { "\n" },
            prefixes,
            repairs,
            has_checks: false,
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Whether any check has been written, other than by copying.
    pub fn has_checks(&self) -> bool {
        self.has_checks
    }

    pub fn finish(self) -> Vec<u8> {
        self.text
    }

    /// Copies an old line, with a new indentation if one is given.
    pub fn copy(&mut self, line: &Line, indent: Option<usize>) {
        self.indent(indent.unwrap_or(0));
        self.text.extend(if indent.is_some() { line.trimmed() } else { line.text });
        self.text.extend(if line.crlf { &b"\r\n"[..] } else { b"\n" });
    }

    /// Writes a line that is no check.
    pub fn line(&mut self, indent: usize, text: impl AsRef<[u8]>) {
        self.indent(indent);
        self.text.extend(text.as_ref());
        self.end_line();
    }

    /// Writes the bare comment marker that goes between blocks.
    pub fn separator(&mut self, indent: usize) {
        self.line(indent, self.comment);
    }

    /// Writes a separator, unless the last line is one.
    pub fn end_with_separator(&mut self) {
        if !self.text.ends_with(format!("\n{}{}", self.comment, self.line_end).as_bytes()) {
            self.separator(0);
        }
    }

    /// Writes the `;.` that goes around the checks of globals.
    pub fn fence(&mut self) {
        self.line(0, format!("{}.", self.comment));
    }

    /// Writes the comment marker and the prefix, then `suffix` (such as `"-NEXT:  "`), then `pattern`.
    pub fn check(&mut self, tag: Tag, suffix: &str, pattern: &[u8]) {
        match pattern.trim_ascii_end() {
            [] => self.check_untrimmed(tag, suffix.trim_end(), b""),
            pattern => self.check_untrimmed(tag, suffix, pattern),
        }
    }

    /// The same with any trailing white space, which LLVM's scripts leave in a few places.
    pub fn check_untrimmed(&mut self, tag: Tag, suffix: &str, pattern: &[u8]) {
        self.has_checks = true;
        self.indent(tag.indent);
        for part in [self.comment, " ", tag.prefix, suffix] {
            self.text.extend(part.as_bytes());
        }
        let mut copied = 0;
        for colon in memchr::memchr_iter(b':', pattern) {
            if self.reads_as_directive(&pattern[..=colon], tag.prefix) {
                self.text.extend(&pattern[copied..colon]);
                self.text.extend(b"{{:}}");
                copied = colon + 1;
            }
        }
        self.text.extend(&pattern[copied..]);

        self.end_line();
    }

    /// Whether lit, or FileCheck under another prefix, would act on the colon that ends `text`.
    fn reads_as_directive(&self, text: &[u8], own_prefix: &str) -> bool {
        let (before, word) = scan::rsplit_while(&text[..text.len() - 1], scan::is_prefix_byte);
        if !word.first().is_some_and(u8::is_ascii_alphabetic)
            || before.ends_with(b"[[")
            || before.ends_with(b"[[#")
        {
            return false;
        }
        let is_keyword = |keyword: &&str| word.ends_with(keyword.as_bytes());
        let is_foreign =
            |it: Directive| it.prefix != own_prefix && self.prefixes.contains(&it.prefix);
        if word.last().is_some_and(u8::is_ascii_uppercase) && KEYWORDS.iter().any(is_keyword) {
            return true;
        }
        let is_hazard = Directive::parse(&text[before.len()..]).is_some_and(is_foreign);
        self.repairs.note_if(is_hazard);
        is_hazard && self.repairs.wanted()
    }

    fn indent(&mut self, width: usize) {
        self.text.resize(self.text.len() + width, b' ');
    }

    fn end_line(&mut self) {
        self.text.extend(self.line_end.as_bytes());
    }
}

/// Makes `[[` and `{{` in a compiler's `text` match themselves, if that repair is wanted.
pub(crate) fn escape<'a>(text: &'a [u8], repairs: &Repairs) -> Cow<'a, [u8]> {
    let has_opening = next_opening(text).is_some();
    repairs.note_if(has_opening);
    if !has_opening || !repairs.wanted() {
        return text.into();
    }
    let mut escaped = Vec::with_capacity(text.len());
    for run in text.chunk_by(|left, right| left == right) {
        match run {
            [b'[' | b'{', _, ..] => push_as_regex(run, &mut escaped),
            _ => escaped.extend(run),
        }
    }
    escaped.into()
}

/// Appends a regex that matches just these brackets.
pub(crate) fn push_as_regex(brackets: &[u8], out: &mut Vec<u8>) {
    out.extend(b"{{");
    out.extend(brackets.iter().flat_map(|&bracket| [b'\\', bracket]));
    out.extend(b"}}");
}
