//! `--diff`: each error as the line that was expected against the line that is there.

use bstr::ByteSlice;

use crate::bytes::trim;
use crate::directive::Kind;
use crate::event::{Event, SearchResult};
use crate::paint::{Color, Painter};
use crate::source::{Source, Sources};

/// Each error comes with FileCheck's guess at the intended match, if it has one.
pub fn print(
    painter: &mut Painter,
    sources: &Sources,
    input: &Source,
    errors: &[(&Event, Option<usize>)],
) {
    if errors.is_empty() {
        return;
    }
    for text in [b"--- ", sources.file.name, b"\n+++ ", input.name, b"\n"] {
        painter.text(text);
    }
    let lines: Vec<&[u8]> = input.text.lines().map(trim).collect();
    let line = |number: usize| lines.get(number.wrapping_sub(1)).copied().unwrap_or_default();
    for &(event, guess) in errors {
        let number = culprit(event, guess, input);
        let (file, offset) = sources.locate(event.check.text);
        painter.text(format!("@@ -{} +{number} @@\n", file.line(offset)));
        let mut row = |color, mark: &[u8], text: &[u8]| {
            painter.painted(color, [mark, text].concat());
            painter.text("\n");
        };
        if !line(number - 1).is_empty() && !line(number).is_empty() {
            row(Color::Plain, b" ", line(number - 1));
        }
        if event.check.kind != Kind::Not {
            row(Color::Red, b"-", event.check.text);
        }
        row(Color::Green, b"+", line(number));
        if !line(number + 1).is_empty() {
            row(Color::Plain, b" ", line(number + 1));
        }
        painter.text("\n");
    }
    let ending = if errors.len() == 1 { "" } else { "es" };
    painter.text(format!("FileCheck: Found {} unique textual mismatch{ending}.\n", errors.len()));
}

/// The number of the input's line to blame.
fn culprit(event: &Event, guess: Option<usize>, input: &Source) -> usize {
    let previous_end = match event.result {
        SearchResult::WrongLine { previous_end } => previous_end,
        _ => event.range.start,
    };
    let after_previous = input.line(previous_end) + usize::from(previous_end > 0);
    match event.check.kind {
        Kind::Not | Kind::Same => input.line(previous_end),
        Kind::Next | Kind::Empty => after_previous,
        _ => guess.map_or(after_previous, |at| input.line(at)),
    }
}
