//! LLVM's diagnostics, to the byte.

mod annotation;
mod dump;
mod hunks;
pub mod notes;
mod snippet;

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use crate::diagnostic::Diagnostic;
use crate::directive::Kind;
use crate::event::{Event, SearchResult, line_starts};
use crate::options::{DumpWhen, Options};
use crate::paint::Painter;
use crate::source::{Source, Sources};
use snippet::Severity;

/// The standard error of one FileCheck call.
pub struct Report<'a> {
    options: &'a Options,
    sources: Sources<'a>,
    painter: Painter,
}

impl<'a> Report<'a> {
    pub fn new(options: &'a Options, check_text: &'a [u8]) -> Self {
        Self {
            options,
            sources: Sources::new(options, check_text),
            painter: Painter::new(options.reporting.is_colored()),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.painter.out
    }

    pub fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for Diagnostic { at, message, spaced } in diagnostics {
            match at {
                Some(at) => self.at_pattern(at, Severity::Error, message),
                None => self.painter.text(message),
            }
            if *spaced || at.is_none() {
                self.painter.text("\n");
            }
        }
    }

    /// The messages for `events`, and then the annotated input if the options ask for it.
    pub fn events(&mut self, events: &[Event], input: &[u8]) {
        let input = Source::input(self.options, input);
        let when = self.options.reporting.dump_when();
        let guesses: Vec<_> =
            events.iter().map(|event| notes::intended_match(event, &input.text)).collect();
        // An invalid pattern is no mismatch, and needs its message.
        let is_valid = |event: &Event| !matches!(event.result, SearchResult::Invalid(_));
        if self.options.reporting.as_diff && events.iter().all(is_valid) {
            let errors = events.iter().zip(guesses).filter(|(event, _)| event.is_error());
            return hunks::print(&mut self.painter, &self.sources, &input, &Vec::from_iter(errors));
        }
        for (event, &guess) in events.iter().zip(&guesses) {
            // Where a dump is possible, successes are left to it.
            if event.is_error() || when == DumpWhen::Never {
                self.event(event, guess, &input);
            }
        }
        if when == DumpWhen::Always || when == DumpWhen::Fail && events.iter().any(Event::is_error)
        {
            let check_file = self.options.check_file.as_os_str().as_bytes();
            for text in [b"\nInput file: ", input.name, b"\nCheck file: ", check_file] {
                self.painter.text(text);
            }
            self.painter.text("\n\n-dump-input=help explains the following input dump.\n\n");
            let annotations =
                annotation::annotate(events, &guesses, &self.sources, &self.options.reporting);
            dump::print(&mut self.painter, &self.options.reporting, &input, &annotations);
        }
    }

    fn event(&mut self, event: &Event, guess: Option<usize>, input: &Source) {
        let (message, start) = (event.message(&input.text), event.range.start);
        let severity = if event.is_error() { Severity::Error } else { Severity::Remark };
        match &event.result {
            SearchResult::Overlaps(earlier) => return self.note(input, earlier.clone(), &message),
            SearchResult::Invalid(errors) => self.diagnostics(errors),
            _ => self.at_pattern(event.check.text, severity, message.as_bytes()),
        }
        match event.result {
            SearchResult::Found => self.note(input, event.range.clone(), "found here"),
            SearchResult::NotFound => self.point(input, start, "scanning from here"),
            SearchResult::WrongLine { previous_end } => {
                self.point(input, start, "'next' match was here");
                self.point(input, previous_end, "previous match ended here");
                let next_line = line_starts(&input.text[previous_end..start]).next();
                if let Some(next_line) = next_line.filter(|_| event.check.kind != Kind::Same) {
                    self.point(
                        input,
                        previous_end + next_line,
                        "non-matching line after previous match is here",
                    );
                }
                return;
            }
            SearchResult::Invalid(_) | SearchResult::Overlaps(_) => {}
        }
        for (range, note) in notes::variables(event) {
            self.note(input, range, &note);
        }
        if let Some(guess) = guess {
            self.point(input, guess, "possible intended match here");
        }
    }

    fn at_pattern(&mut self, at: &[u8], severity: Severity, message: &[u8]) {
        let (source, offset) = self.sources.locate(at);
        snippet::print(&mut self.painter, source, offset..offset, severity, message);
    }

    fn note(&mut self, input: &Source, range: Range<usize>, message: &str) {
        snippet::print(&mut self.painter, input, range, Severity::Note, message.as_bytes());
    }

    fn point(&mut self, input: &Source, at: usize, message: &str) {
        self.note(input, at..at, message);
    }
}
