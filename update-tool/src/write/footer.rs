//! The list at the end of a test that keeps FileCheck from rejecting prefixes without checks.

use filecheck::Directive;
use memchr::memmem;

use crate::write::writer::Writer;
use testfile::scan::{self, Cursor};
use testfile::{FOOTER_NOTE, Source};

const ANYTHING: &str = "{{.*}}";

/// The footer of the old text. Whatever else is below its note is the user's, and stays.
#[derive(Default)]
pub(crate) struct Footer<'a> {
    pub lines: Vec<usize>,
    pub prefixes: Vec<&'a str>,
}

impl<'a> Footer<'a> {
    pub fn of(source: &Source<'a>) -> Self {
        let mut footer =
            Self { lines: source.lines_with(FOOTER_NOTE).collect(), prefixes: Vec::new() };
        let Some(&start) = footer.lines.first() else {
            return footer;
        };
        let notes = footer.lines.clone();
        let mut only_blanks_follow = true;
        for (index, line) in source.lines.iter().enumerate().skip(start).rev() {
            let entry = line.prefix().filter(|_| line.pattern() == ANYTHING.as_bytes());
            if entry.is_some() || only_blanks_follow && line.text.is_empty() {
                footer.lines.push(index);
                footer.prefixes.extend(entry);
            } else {
                only_blanks_follow &= notes.contains(&index);
            }
        }
        footer
    }
}

pub(crate) fn write(mut prefixes: Vec<&str>, comment: &str, out: &mut Writer) {
    prefixes.sort_unstable();
    prefixes.dedup();
    if !prefixes.is_empty() && memmem::find(out.text(), FOOTER_NOTE.as_bytes()).is_none() {
        out.line(0, format!("{comment}{comment} {FOOTER_NOTE}"));
    }
    for prefix in prefixes {
        out.line(0, format!("{comment} {prefix}: {ANYTHING}"));
    }
}

/// Whether FileCheck would find a check of `prefix` in `text`.
pub(crate) fn is_used(prefix: &str, text: &[u8]) -> bool {
    memmem::find_iter(text, prefix).any(|at| {
        let starts_word = !text[..at].last().is_some_and(|&byte| scan::is_prefix_byte(byte));
        let directive_at = |offset| Cursor::new(text, offset).peek().and_then(Directive::parse);
        // A check that starts the line takes the rest of it as its pattern.
        let directive = directive_at(scan::line_start(text, at)).or_else(|| directive_at(at));
        starts_word && directive.is_some_and(|it| it.prefix == prefix)
    })
}
