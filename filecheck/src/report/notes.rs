//! What is said about an event besides its message, both among the diagnostics and in the input dump.

use std::ops::Range;

use bstr::ByteSlice;

use crate::directive::Kind;
use crate::event::{Event, SearchResult};
use crate::fuzzy;
use crate::script::Substitution;

/// The values that went into a pattern and those that came out, each with its place in the input.
pub fn variables(event: &Event) -> Vec<(Range<usize>, String)> {
    let start = event.range.start;
    let substituted = substitutions(event).map(|equation| (start..start, equation));
    let captured = event
        .captured
        .iter()
        .map(|(name, range)| (range.clone(), format!("captured var \"{}\"", name.as_bstr())));
    substituted.chain(captured).collect()
}

pub fn substitutions(event: &Event) -> impl Iterator<Item = String> {
    event.substituted.iter().map(|(substitution, value)| equation(substitution, value))
}

/// Where an expected pattern that did not match may have been meant to, if not right where the search began.
pub fn intended_match(event: &Event, input: &[u8]) -> Option<usize> {
    if event.check.kind == Kind::Not
        || !matches!(event.result, SearchResult::NotFound | SearchResult::Invalid(_))
    {
        return None;
    }
    let at = fuzzy::intended_match(&event.check.example(), &input[event.range.clone()])?;
    (at > 0).then_some(event.range.start + at)
}

fn equation(substitution: &Substitution, value: &[u8]) -> String {
    let written = escape(substitution.written());
    // Backslashes alone are left as they are, for the sake of Windows paths.
    if value.iter().all(|&byte| is_printable(byte) && byte != b'"') {
        format!("with \"{written}\" equal to \"{}\"", value.as_bstr())
    } else {
        format!("with \"{written}\" equal to \"{}\" (escaped value)", escape(value))
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

fn escape(text: &[u8]) -> String {
    let mut escaped = String::new();
    for &byte in text {
        match byte {
            b'\\' | b'"' | b'\t' | b'\n' => escaped.extend(byte.escape_ascii().map(char::from)),
            _ if is_printable(byte) => escaped.push(byte.into()),
            _ => escaped += &format!("\\{byte:03o}"),
        }
    }
    escaped
}
