//! Failures as data, for callers that present them in their own way.

mod align;
mod compare;

use bstr::ByteSlice;

use crate::bytes::{first_line, trim};
use crate::checker::{Checker, FailedBlock};
use crate::diagnostic::Diagnostic;
use crate::event::SearchResult;
use crate::lexical::{split_once, split_while};
use crate::report::notes;
use crate::source::{Origin, Sources};

/// A label's block that failed, or the reason why nothing could be checked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    /// The line of the check file, unless the fault is in an option or in the call as a whole.
    pub line: Option<usize>,
    /// The prefix of the directive that failed.
    pub prefix: Option<String>,
    /// The function that the block's label names.
    pub label: Option<String>,
    /// One line, in LLVM's words.
    pub message: String,
    /// Every line of the block that differs, with a little context. Empty if nothing was compared.
    pub rows: Vec<Row>,
    /// What the failing pattern's variables stood for, each as `with "X" equal to "v1"`.
    pub variables: Vec<String>,
}

/// A line of a comparison, with its blanks in canonical form. Equal changes give equal rows, wherever they are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Row {
    /// A line of the input that is as the checks allow.
    Same(String),
    /// A pattern that no line matches.
    Expected(String),
    /// A line of the input that stands where another was expected, or that is forbidden.
    Actual(String),
    /// Lines that are left out between two changes.
    Gap,
}

impl Failure {
    pub(crate) fn of_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let message = first_line(&diagnostic.message).to_str_lossy();
        Self {
            line: diagnostic.at.and_then(|at| line_of(at, sources)),
            message: message.strip_prefix("error: ").unwrap_or(&message).to_owned(),
            ..Self::default()
        }
    }

    pub(crate) fn of_block<'a>(
        block: &FailedBlock<'a>,
        checker: &Checker<'a>,
        sources: &Sources,
    ) -> Option<Self> {
        let event = checker.events[block.first_event..].iter().find(|event| event.is_error())?;
        let input = checker.matcher.input();
        let (message, rows) = match &event.result {
            SearchResult::Invalid(errors) => {
                (errors.first()?.message.to_str_lossy().into_owned(), Vec::new())
            }
            _ => (event.message(input), compare::rows(block, event, &checker.matcher)),
        };
        let label = block.label.as_ref().map(|(check, found)| match &input[found.clone()] {
            [] => function_name(check.text),
            text => function_name(text),
        });
        Some(Self {
            line: line_of(event.check.text, sources),
            prefix: Some(event.check.prefix.to_owned()),
            label,
            message,
            rows,
            variables: notes::substitutions(event).collect(),
        })
    }
}

fn line_of(slice: &[u8], sources: &Sources) -> Option<usize> {
    match sources.origin(slice) {
        Origin::File { offset } => Some(sources.file.line(offset)),
        Origin::Implicit { .. } | Origin::Define { .. } => None,
    }
}

/// The name in `foo:`, `"a@b":`, `define void @foo(`, `name: foo` or `'foo'`, or else the whole label.
fn function_name(label: &[u8]) -> String {
    let label = trim(first_line(label));
    let quoted = |text, quote| split_once(text, quote).map_or(text, |(name, _)| name);
    let name =
        match (label.strip_prefix(b"name:"), split_once(label, b'@'), split_once(label, b'\'')) {
            (Some(name), ..) => trim(name),
            // An `@` inside quotes is part of a name.
            (_, Some((before, _)), _)
                if before.iter().filter(|&&byte| byte == b'"').count() == 1 =>
            {
                split_once(label, b'"').map_or(label, |(_, rest)| quoted(rest, b'"'))
            }
            (_, Some((before, _)), Some((opening, rest))) if opening.len() < before.len() => {
                quoted(rest, b'\'')
            }
            (_, Some((_, [b'"', rest @ ..])), _) => quoted(rest, b'"'),
            (_, Some((_, rest)), _) => split_while(rest, |byte| !b"( :{".contains(&byte)).0,
            (_, _, Some((_, rest))) => quoted(rest, b'\''),
            _ => label.strip_suffix(b":").unwrap_or(label),
        };
    if name.is_empty() { label } else { name }.to_str_lossy().into_owned()
}
