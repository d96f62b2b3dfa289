//! Turns events into the marks of the input dump.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::notes;
use crate::directive::Kind;
use crate::event::{Event, SearchResult};
use crate::options::Reporting;
use crate::paint::Color;
use crate::script::{Body, Check};
use crate::source::{Origin, Sources};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Style {
    /// The first character of the marker. Tildes follow.
    pub lead: u8,
    pub color: Color,
    /// What it says when the annotation has no note of its own.
    pub note: &'static str,
}

impl Style {
    pub const MATCH: Self = Self::new(b'^', Color::Green, "");
    const FORBIDDEN: Self = Self::new(b'!', Color::Red, "error: no match expected");
    const WRONG_LINE: Self = Self::new(b'!', Color::Red, "error: match on wrong line");
    const DISCARDED: Self = Self::new(b'!', Color::Cyan, "discard: overlaps earlier match");
    const ABSENT: Self = Self::new(b'X', Color::Green, "");
    const MISSING: Self = Self::new(b'X', Color::Red, "error: no match found");
    const INVALID: Self = Self::new(b'X', Color::Red, "error: match failed for invalid pattern");
    const GUESS: Self = Self::new(b'?', Color::Magenta, "possible intended match");

    const fn new(lead: u8, color: Color, note: &'static str) -> Self {
        Self { lead, color, note }
    }

    pub fn is_error(self) -> bool {
        matches!(self.color, Color::Red | Color::Magenta)
    }
}

pub struct Annotation<'a> {
    check: &'a Check<'a>,
    /// Such as `next:12'1`: the kind, the line, and which of the check's annotations this is.
    pub label: String,
    pub style: Style,
    pub range: Range<usize>,
    pub note: Option<String>,
}

/// The annotations in the order of their events. `guesses` has each event's intended match.
pub fn annotate<'a>(
    events: &[Event<'a>],
    guesses: &[Option<usize>],
    sources: &Sources,
    reporting: &Reporting,
) -> Vec<Annotation<'a>> {
    let mut annotations: Vec<Annotation> = Vec::new();
    for (event, guess) in events.iter().zip(guesses) {
        let (check, style, start) = (event.check, style_of(event), event.range.start);
        let mark =
            |style, range, note| Annotation { check, label: String::new(), style, range, note };
        // These outcomes take back a match, which is already marked if matches are shown.
        let retracts =
            matches!(event.result, SearchResult::WrongLine { .. } | SearchResult::Overlaps(_));
        if retracts && reporting.shows_matches() {
            let own = annotations
                .iter_mut()
                .rev()
                .take_while(|earlier| place(earlier.check) == place(check));
            own.for_each(|earlier| earlier.style = style);
            continue;
        }
        annotations.push(mark(style, event.range.clone(), None));
        if let SearchResult::Invalid(errors) = &event.result {
            let messages = errors.iter().map(|error| error.message.to_str_lossy().into_owned());
            annotations.extend(messages.map(|message| mark(style, start..start, Some(message))));
        }
        if !retracts {
            annotations.extend(
                notes::variables(event)
                    .into_iter()
                    .map(|(range, note)| mark(style, range, Some(note))),
            );
        }
        annotations.extend(guess.map(|at| mark(Style::GUESS, at..at, None)));
    }
    add_labels(&mut annotations, sources);
    annotations
}

fn style_of(event: &Event) -> Style {
    match (&event.result, event.is_error()) {
        (SearchResult::Found, false) => Style::MATCH,
        (SearchResult::Found, true) => Style::FORBIDDEN,
        (SearchResult::NotFound, false) => Style::ABSENT,
        (SearchResult::NotFound, true) => Style::MISSING,
        (SearchResult::Invalid(_), _) => Style::INVALID,
        (SearchResult::WrongLine { .. }, _) => Style::WRONG_LINE,
        (SearchResult::Overlaps(_), _) => Style::DISCARDED,
    }
}

/// Checks are told apart by where their patterns are.
fn place(check: &Check) -> *const u8 {
    check.text.as_ptr()
}

fn add_labels(annotations: &mut [Annotation], sources: &Sources) {
    // For each check: how many annotations it has, and how many of those have a label.
    let mut counts = FxHashMap::<_, (usize, usize)>::default();
    for annotation in &*annotations {
        counts.entry(place(annotation.check)).or_default().0 += 1;
    }
    for Annotation { check, label, .. } in annotations {
        let kind = abbreviation(check);
        *label = match sources.origin(check.text) {
            Origin::File { offset } => format!("{kind}:{}", sources.file.line(offset)),
            Origin::Implicit { index, .. } | Origin::Define { index, .. } => {
                format!("{kind}:imp{}", index + 1)
            }
        };
        if let Some((2.., labelled)) = counts.get_mut(&place(check)) {
            *label += &format!("'{labelled}");
            *labelled += 1;
        }
    }
}

fn abbreviation(check: &Check) -> &'static str {
    match check.kind {
        _ if matches!(check.body, Body::End) => "eof",
        Kind::Plain | Kind::Count(1) => "check",
        Kind::Count(_) => "count",
        Kind::Next => "next",
        Kind::Same => "same",
        Kind::Empty => "empty",
        Kind::Not => "not",
        Kind::Dag => "dag",
        Kind::Label => "label",
    }
}
