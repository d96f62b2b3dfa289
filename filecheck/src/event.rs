//! What happened to one check. Messages, the input dump and failures are all views of these.

use std::borrow::Cow;
use std::ops::Range;

use crate::diagnostic::Diagnostic;
use crate::directive::Kind;
use crate::script::{Check, Substitution};

#[derive(Debug)]
pub enum SearchResult<'a> {
    Found,
    NotFound,
    /// The pattern has no meaning, so nothing was searched.
    Invalid(Vec<Diagnostic<'a>>),
    /// The match is not where `-NEXT`, `-SAME` or `-EMPTY` wants it, given where the previous match ended.
    WrongLine {
        previous_end: usize,
    },
    /// A `-DAG` match is discarded because it overlaps this earlier one.
    Overlaps(Range<usize>),
}

#[derive(Debug)]
pub struct Event<'a> {
    pub check: &'a Check<'a>,
    pub result: SearchResult<'a>,
    /// The match, or the range that was searched in vain.
    pub range: Range<usize>,
    /// Which of the matches of a `-COUNT` this is, from 1.
    pub repetition: u32,
    /// The substitutions that have a value.
    pub substituted: Vec<(&'a Substitution<'a>, Cow<'a, [u8]>)>,
    /// The variables that the match defined, from left to right.
    pub captured: Vec<(&'a [u8], Range<usize>)>,
}

impl Event<'_> {
    pub fn is_error(&self) -> bool {
        match self.result {
            SearchResult::Found => self.check.kind == Kind::Not,
            SearchResult::NotFound => self.check.kind != Kind::Not,
            SearchResult::Invalid(_) | SearchResult::WrongLine { .. } => true,
            SearchResult::Overlaps(_) => false,
        }
    }

    /// LLVM's one-line account of it.
    pub fn message(&self, input: &[u8]) -> String {
        let Check { prefix, kind, .. } = *self.check;
        let wanted = if kind == Kind::Not { "excluded" } else { "expected" };
        let found = match self.result {
            SearchResult::Found => "found",
            SearchResult::NotFound | SearchResult::Invalid(_) => "not found",
            SearchResult::Overlaps(_) => {
                return "match discarded, overlaps earlier DAG match here".to_owned();
            }
            SearchResult::WrongLine { previous_end } => {
                let place = match line_starts(&input[previous_end..self.range.start]).next() {
                    _ if kind == Kind::Same => "not on the same line as the",
                    None => "on the same line as",
                    Some(_) => "not on the line after the",
                };
                return format!("{prefix}{kind}: is {place} previous match");
            }
        };
        let mut message = format!("{}: {wanted} string {found} in input", self.check.name());
        if kind.count() > 1 {
            message += &format!(" ({} out of {})", self.repetition, kind.count());
        }
        message
    }
}

/// The offset after each line break in `text`. A CR, an LF or one of each is a break.
pub fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += text[at..].iter().position(|byte| matches!(byte, b'\n' | b'\r'))?;
        at += if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(at)
    })
}
