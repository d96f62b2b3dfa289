//! The user's regular expressions, and the `--filter` family that selects lines with them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use fancy_regex::{BytesMode, Regex, RegexBuilder};

use testfile::scan;

/// A regular expression in Python's syntax, look-around included, that matches bytes.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(Arc<Regex>);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, fancy_regex::Error> {
        let regex = RegexBuilder::new(source).bytes_mode(BytesMode::Ascii).build()?;
        Ok(Self(Arc::new(regex)))
    }

    pub fn source(&self) -> &str {
        self.0.as_str()
    }

    /// A search that backtracks without end counts as no match.
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.0.is_match(text).unwrap_or(false)
    }

    /// The span of each match, with what its groups matched.
    pub fn matches<'t>(
        &self,
        text: &'t [u8],
    ) -> impl Iterator<Item = (Range<usize>, Vec<&'t [u8]>)> {
        self.0.captures_iter(text).map_while(|found| {
            let found = found.ok()?;
            let groups =
                found.iter().skip(1).map(|group| group.map_or(&b""[..], |it| &text[it.range()]));
            Some((found.get(0)?.range(), groups.collect()))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Keep,
    Drop,
    DropAfter,
}

/// The filters of a test, in the order given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filters(pub(super) Vec<(Action, Pattern)>);

impl Filters {
    pub(super) fn add(&mut self, action: Action, pattern: Pattern) {
        let same = |old: &(Action, Pattern)| old.0 == action && old.1.source() == pattern.source();
        if !self.0.iter().any(same) {
            self.0.push((action, pattern));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the lines that remain may not be adjacent in the output, which rules out `-NEXT`.
    pub fn leave_gaps(&self) -> bool {
        self.0.iter().any(|(action, _)| *action != Action::DropAfter)
    }

    /// The lines of a function's `body` that remain.
    pub fn apply<'a>(&self, body: &'a [u8]) -> Cow<'a, [u8]> {
        if self.0.is_empty() {
            return body.into();
        }
        let mut kept = Vec::new();
        for line in scan::lines(body) {
            if self.keeps(line) {
                kept.push(line);
            }
            if self.first_match(line, |action| action == Action::DropAfter).is_some() {
                break;
            }
        }
        kept.join(&b'\n').into()
    }

    fn keeps(&self, line: &[u8]) -> bool {
        match self.first_match(line, |action| action != Action::DropAfter) {
            Some(action) => action == Action::Keep,
            None => self.0.iter().all(|(action, _)| *action != Action::Keep),
        }
    }

    fn first_match(&self, line: &[u8], among: impl Fn(Action) -> bool) -> Option<Action> {
        let matches =
            |(action, pattern): &&(Action, Pattern)| among(*action) && pattern.is_match(line);
        self.0.iter().find(matches).map(|(action, _)| *action)
    }
}
