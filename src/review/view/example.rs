//! A few real lines that show a change.

use std::ops::Range;

use bstr::ByteSlice;
use filecheck::Kind;

use crate::review::align::Alignment;
use crate::review::change::Section;
use crate::review::compare::directive;
use crate::review::form::{Forms, repeats};
use crate::review::report::{Report, Row, Site};
use crate::review::target::Instruction;
use crate::style::printable;
use testfile::expected::Check;

/// How many rows an example shows on either side of its change.
const REACH: usize = 4;
/// How many of them may be unchanged ones at its edge.
const CONTEXT: usize = 2;

pub struct Example {
    pub prefix: String,
    pub function: String,
    /// `path:line`.
    pub location: String,
    /// The operation in the input that the lines implement, if the function has only one or two.
    pub input: Vec<String>,
    pub edited: bool,
    pub lines: Vec<Line>,
    /// The rows that it spans.
    pub rows: Range<usize>,
}

pub struct Line {
    /// `-`, `+` or a space.
    pub sign: char,
    /// The text in pieces, and whether each is a word that changed.
    pub words: Vec<(String, bool)>,
}

impl Example {
    /// The rows around the change at `site`; in a section on ordering, only accesses, waits and their like.
    pub fn around(report: &Report, site: &Site, section: Section) -> Self {
        let (rows, ordering) = (report.rows(site), section.is_ordering());
        let dialect = report.files[site.file].diffs[site.diff].dialect;
        let mut forms = Forms::default();
        let focus = [site.rows.0, site.rows.1];
        let is_shown = |&index: &usize| {
            let mut checks = rows[index].old.iter().chain(&rows[index].new);
            !ordering
                || focus.contains(&Some(index))
                || checks.any(|check| {
                    repeats(check.kind) > 0
                        && dialect.is_some_and(|it| {
                            bears_on_ordering(&forms.of(check.pattern, it).instruction)
                        })
                })
        };
        let candidates: Vec<usize> = (0..rows.len()).filter(is_shown).collect();
        let mut shown = Vec::new();
        for at in focus.iter().flatten().filter_map(|row| candidates.binary_search(row).ok()) {
            let reach = if ordering { REACH } else { CONTEXT };
            shown.extend(
                &candidates[at.saturating_sub(reach)..candidates.len().min(at + reach + 1)],
            );
        }
        shown.sort_unstable();
        shown.dedup();
        let is_changed = |&index: &usize| {
            focus.contains(&Some(index)) || rows[index].old.is_none() || rows[index].new.is_none()
        };
        let first = shown.iter().position(is_changed).unwrap_or(0).saturating_sub(CONTEXT);
        let end = shown
            .iter()
            .rposition(is_changed)
            .map_or(shown.len(), |last| shown.len().min(last + CONTEXT + 1));
        Self::of_rows(report, site, &shown[first..end])
    }

    /// The whole block of `site`.
    pub fn whole(report: &Report, site: &Site) -> Self {
        Self::of_rows(report, site, &(0..report.rows(site).len()).collect::<Vec<_>>())
    }

    fn of_rows(report: &Report, site: &Site, shown: &[usize]) -> Self {
        let (function, rows) = (report.function(site), report.rows(site));
        let mut lines: Vec<Line> = shown.iter().flat_map(|&index| lines(&rows[index])).collect();
        for hunk in lines.split_mut(|line| line.sign == ' ') {
            hunk.sort_by_key(|line| line.sign == '+');
        }
        let input =
            if function.synchronisation.len() <= 2 { &function.synchronisation[..] } else { &[] };
        Self {
            prefix: site.prefix.to_owned(),
            function: printable(function.name.as_bytes()),
            location: report.location(site),
            input: input.iter().map(printable).collect(),
            edited: function.edited,
            lines,
            rows: shown.first().map_or(0, |&first| first)..shown.last().map_or(0, |last| last + 1),
        }
    }
}

impl Line {
    pub fn text(&self) -> String {
        self.words.iter().map(|(word, _)| word.as_str()).collect()
    }
}

fn bears_on_ordering(instruction: &Instruction) -> bool {
    let counts = &instruction.counts;
    instruction.class.is_step()
        && (counts.is_empty() || counts.iter().any(|it| it.counter.may_order))
}

/// The two sides of a row as text. A directive is spelled out only where it says something.
pub fn texts(row: &Row) -> [Option<String>; 2] {
    let only_the_kind_differs = row
        .old
        .zip(row.new)
        .is_some_and(|(old, new)| old.kind != new.kind && old.pattern == new.pattern);
    let text = |check: Check| match check.kind {
        Kind::Plain | Kind::Next | Kind::Label if !only_the_kind_differs => {
            printable(check.pattern)
        }
        kind => format!("{} {}", directive(kind), printable(check.pattern)),
    };
    [row.old.map(text), row.new.map(text)]
}

fn lines(row: &Row) -> Vec<Line> {
    let whole = |sign, text| Line { sign, words: vec![(text, false)] };
    match texts(row) {
        [Some(old), Some(new)] if old != new => {
            let (old, new) = (words(&old), words(&new));
            let mut lines = ['-', '+'].map(|sign| Line { sign, words: Vec::new() });
            for (o, n) in Alignment::new(&old, &new).by(|&word| word).rows() {
                lines[0].words.extend(o.map(|index| (old[index].to_owned(), n.is_none())));
                lines[1].words.extend(n.map(|index| (new[index].to_owned(), o.is_none())));
            }
            lines.into()
        }
        [Some(_), Some(same)] => vec![whole(' ', same)],
        [old, new] => old
            .map(|old| whole('-', old))
            .into_iter()
            .chain(new.map(|new| whole('+', new)))
            .collect(),
    }
}

/// Words and the separators between them.
fn words(text: &str) -> Vec<&str> {
    let is_separator = |byte: &u8| b" ,".contains(byte);
    let words = text.as_bytes().chunk_by(|a, b| is_separator(a) == is_separator(b));
    words.filter_map(|word| word.to_str().ok()).collect()
}
