//! The old text of a test, as lines.

use std::ops::Range;

use bstr::ByteSlice;
use filecheck::{Directive, Kind};
use memchr::memmem;

use crate::feed::Feed;
use crate::scan::{self, Cursor};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Without trailing white space, which no script of LLVM keeps.
    pub text: &'a [u8],
    /// Where it starts in [`Source::text`].
    pub offset: usize,
    pub crlf: bool,
    /// It continues a string of the IR, so it is no comment and must stay as it is.
    pub in_string: bool,
    /// The prefix and the kind, if the line is a comment that starts like `PREFIX-NEXT:`.
    pub check: Option<(&'a str, Kind)>,
}

impl<'a> Line<'a> {
    pub fn prefix(&self) -> Option<&'a str> {
        self.check.map(|(prefix, _)| prefix)
    }

    pub fn kind(&self) -> Option<Kind> {
        self.check.map(|(_, kind)| kind)
    }

    /// What a check line looks for.
    pub fn pattern(&self) -> &'a [u8] {
        Directive::parse(self.text).map_or(b"", |directive| directive.pattern)
    }

    pub fn trimmed(&self) -> &'a [u8] {
        self.text.trim_ascii_start()
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.trimmed().len()
    }

    pub fn is_comment(&self) -> bool {
        comment_text(self.text).is_some()
    }

    pub fn is_code(&self) -> bool {
        self.in_string || !self.text.is_empty() && !self.is_comment()
    }

    /// The `;` between blocks, or the `;.` around globals.
    pub fn is_separator(&self) -> bool {
        matches!(self.trimmed(), b";" | b";.")
    }
}

/// What follows the comment marker, if `line` starts with one.
fn comment_text(line: &[u8]) -> Option<&[u8]> {
    match line.trim_ascii_start() {
        [b';' | b'#', text @ ..] | [b'/', b'/', text @ ..] => Some(text.trim_ascii_start()),
        _ => None,
    }
}

/// `;; CHECK:` is none, being how people keep a check of their own from being replaced.
fn check_in_comment(text: &[u8]) -> Option<(&str, Kind)> {
    let directive = Directive::parse(text).filter(|directive| directive.start == 0)?;
    Some((directive.prefix, directive.kind))
}

/// Finds the strings that span lines, as inline assembly may, and gives them their blanks back.
fn mark_strings<'a>(text: &'a [u8], lines: &mut [Line<'a>]) {
    let mut opened: Option<usize> = None;
    for index in 0..lines.len() {
        let line = &lines[index];
        // A quote that is still open here was none of the IR's.
        if line.text.starts_with(b"define ")
            || matches!(line.kind(), Some(Kind::Label | Kind::Next))
        {
            opened = None;
        }
        if opened.is_none() && (line.check.is_some() || line.is_comment()) {
            continue;
        }
        match (opened, ends_in_string(line.text, opened.is_some())) {
            (None, true) => opened = Some(index),
            (Some(first), false) => {
                for inner in first..index {
                    let end = lines[inner + 1].offset - 1 - usize::from(lines[inner].crlf);
                    lines[inner].text = &text[lines[inner].offset..end];
                    (lines[inner + 1].in_string, lines[inner + 1].check) = (true, None);
                }
                opened = None;
            }
            _ => {}
        }
    }
}

fn ends_in_string(line: &[u8], mut inside: bool) -> bool {
    for at in memchr::memchr2_iter(b'"', b';', line) {
        match line[at] {
            b'"' => inside = !inside,
            _ if !inside => break,
            _ => {}
        }
    }
    inside
}

/// `GFX9-DAG:` is a plain check if `GFX9-DAG` is a prefix, as it may be beside `GFX9-GISEL`.
fn claim_plain_checks<'a>(prefix: &'a str, lines: &mut [Line<'a>]) {
    let written = format!("{prefix}:");
    let Some(misread) =
        check_in_comment(written.as_bytes()).filter(|(_, kind)| *kind != Kind::Plain)
    else {
        return;
    };
    for line in lines.iter_mut().filter(|line| line.check == Some(misread)) {
        line.check = Some((prefix, Kind::Plain));
    }
}

#[derive(Clone)]
pub(crate) struct Source<'a> {
    /// The test without its byte order mark.
    pub text: &'a [u8],
    /// Empty if it has none.
    pub byte_order_mark: &'a [u8],
    pub lines: Vec<Line<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(whole: &'a [u8], feeds: &'a [Feed]) -> Self {
        let text = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', text).count() + 1);
        let mut cursor = Cursor::new(text, 0);
        while let (offset, Some(raw)) = (cursor.offset, cursor.next()) {
            let text = raw.trim_ascii_end();
            lines.push(Line {
                text,
                offset,
                crlf: raw.ends_with(b"\r"),
                in_string: false,
                check: comment_text(text).and_then(check_in_comment),
            });
        }
        mark_strings(text, &mut lines);
        for prefix in feeds.iter().flat_map(|feed| &feed.prefixes) {
            claim_plain_checks(prefix, &mut lines);
        }
        if let [.., before, last] = &mut lines[..]
            && !text.ends_with(b"\n")
        {
            last.crlf = before.crlf;
        }
        Self { text, byte_order_mark: &whole[..whole.len() - text.len()], lines }
    }

    /// Whether new lines end in CRLF, as most of the old ones do.
    pub fn crlf(&self) -> bool {
        self.lines.iter().filter(|line| line.crlf).count() * 2 > self.lines.len()
    }

    /// The index of each line that holds `needle`, once for each time that it does.
    pub fn lines_with(&self, needle: &'static str) -> impl Iterator<Item = usize> {
        memmem::find_iter(self.text, needle)
            .map(|at| self.lines.partition_point(|line| line.offset <= at) - 1)
    }

    /// The indices of the lines that the RUN line at `first` is continued over.
    pub fn run_line(&self, first: usize) -> Range<usize> {
        let rest = self.lines.iter().enumerate().skip(first);
        let mut parts = rest.filter(|(_, line)| line.text.contains_str("RUN:"));
        let last = parts.find(|(_, line)| !line.text.ends_with(b"\\"));
        last.map_or(0..0, |(index, _)| first..index + 1)
    }

    /// The RUN line at `first` as it is written, in one piece.
    pub fn run_text(&self, first: usize) -> String {
        let parts = self.lines[self.run_line(first)]
            .iter()
            .filter_map(|line| line.text.split_once_str("RUN:"));
        let parts = parts.map(|(_, text)| scan::lossy(text.strip_suffix(b"\\").unwrap_or(text)));
        parts.collect()
    }

    /// The words of all RUN lines and their definitions, including those that do not run here.
    pub fn run_words(&self) -> impl Iterator<Item = &'a [u8]> {
        let indices = self.lines_with("RUN:").chain(self.lines_with("DEFINE:"));
        indices.flat_map(|index| self.lines[index].text.split(|&byte| !scan::is_prefix_byte(byte)))
    }
}
