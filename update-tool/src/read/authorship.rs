//! Tells the checks that a generator wrote from those that a person added.
//!
//! A generator writes blocks of one fixed form, down to the blanks after each colon. Whatever does
//! not fit that form is hand-written. A line that a person spelt just as the generator would, inside
//! a block, counts as generated: nothing sets it apart from a stale one.

use std::cell::LazyCell;
use std::ops::Range;

use bstr::ByteSlice;
use filecheck::{Directive, Kind};

use crate::generators::{OutputKind, mc, mca, mlir};
use crate::read::strays;
use testfile::{Language, Line, Source};

/// The blanks after the colon of a generated check, unless it is of MIR.
const WIDE: &[u8] = b"  ";
/// Those of an IR check that follows a line which is not checked.
const AFTER_GAP: &[u8] = b"       ";

/// What is needed to judge the checks of one test.
pub(crate) struct Authorship<'a> {
    pub lines: &'a [Line<'a>],
    /// What starts a check.
    pub comment: &'a str,
    /// What the checks under a prefix are generated from. `None` if no generator has it.
    pub output_of: &'a dyn Fn(&str) -> Option<OutputKind>,
    /// Whether the test defines a function of this name.
    pub is_function: &'a dyn Fn(&[u8]) -> bool,
}

impl Authorship<'_> {
    /// For each line, whether it is a check of a generator's form. Only `range` is looked at.
    pub fn generated(&self, range: Range<usize>) -> Vec<bool> {
        let lines = &self.lines[range.clone()];
        match lines.iter().find_map(|line| line.prefix().and_then(self.output_of)) {
            Some(OutputKind::Encodings) => {
                mc::generated_lines(lines, |prefix| (self.output_of)(prefix).is_some())
            }
            Some(OutputKind::Timings) => lines.iter().map(mca::is_generated).collect(),
            Some(OutputKind::Mlir) => mlir::generated_lines(lines),
            _ => self.in_labelled_blocks(range),
        }
    }

    fn in_labelled_blocks(&self, range: Range<usize>) -> Vec<bool> {
        let mut generated = vec![false; range.len()];
        let mut start = range.start;
        let is_divider = |line: &Line| line.is_separator(self.comment) || line.is_code();
        for run in self.lines[range.clone()].split(is_divider) {
            let marks = &mut generated[start - range.start..][..run.len()];
            let is_fence = |index: Option<usize>| {
                index
                    .and_then(|it| self.lines.get(it))
                    .is_some_and(|line| line.is_fence(self.comment))
            };
            if is_fence(start.checked_sub(1)) && is_fence(Some(start + run.len())) {
                run.iter().zip(&mut *marks).for_each(|(line, mark)| *mark = is_of_global(line));
            }
            self.mark_blocks(run, marks);
            start += run.len() + 1;
        }
        generated
    }

    /// `run` holds comments and no separator. Older scripts wrote none between two blocks.
    fn mark_blocks(&self, run: &[Line], marks: &mut [bool]) {
        let labels: Vec<usize> =
            (0..run.len()).filter(|&at| run[at].kind() == Some(Kind::Label)).collect();
        for (nth, &at) in labels.iter().enumerate() {
            let (label, end) = (&run[at], labels.get(nth + 1).copied().unwrap_or(run.len()));
            self.mark_body(&run[at..end], &mut marks[at..end]);
            // A function may have been renamed since, but a generator labels it only once.
            let is_repeated = nth > 0 && run[labels[nth - 1]].prefix() == label.prefix();
            let names_function =
                || strays::function_of(label, |name| (self.is_function)(name).then_some(()));
            marks[at] = !is_repeated && marks[at + 1..end].contains(&true) && is_plain(label)
                || names_function().is_some();
            if let Some(above) = at.checked_sub(1) {
                marks[above] |= run[above].pattern().starts_with(b"Function Attrs:");
            }
        }
    }

    /// `block` starts with its label.
    fn mark_body(&self, block: &[Line], marks: &mut [bool]) {
        let label = &block[0];
        let output = label.prefix().and_then(self.output_of);
        let is_mir = output.map_or(label.pattern().starts_with(b"name:"), |it| {
            matches!(it, OutputKind::Mir | OutputKind::KnownBits)
        });
        // After a merge, a block may hold lines under its prefix's former name.
        let belongs = |line: &Line| {
            let is_unread = |prefix| (self.output_of)(prefix).is_none();
            line.prefix() == label.prefix() || line.prefix().is_some_and(is_unread)
        };
        let count = |kind| block.iter().filter(|it| belongs(it) && it.kind() == Some(kind)).count();
        // Filters, and older scripts, write plain checks throughout.
        let is_all_plain = count(Kind::Next) == 0;
        let has_stack = is_mir && block.iter().any(|line| line.pattern() == b"fixedStack:");
        let is_sole_plain = count(Kind::Plain) <= 1 + usize::from(has_stack);
        let is_sole_same = count(Kind::Same) == 1;
        for (index, line) in block.iter().enumerate().skip(1) {
            let is_spaced = match is_mir {
                true => line.indent() == label.indent(),
                false => has_blanks(line, WIDE),
            };
            let follows_label = index == 1 || has_stack;
            marks[index] |= belongs(line)
                && is_plain(line)
                && match (line.kind(), output) {
                    (Some(Kind::Empty), _) => true,
                    (Some(Kind::Next), _) => is_spaced,
                    (Some(Kind::Same), None | Some(OutputKind::Ir)) => {
                        follows_label && is_sole_same
                    }
                    (Some(Kind::Plain), _) if is_all_plain => is_spaced,
                    (Some(Kind::Plain), None | Some(OutputKind::Ir)) => has_blanks(line, AFTER_GAP),
                    (Some(Kind::Plain), _) => is_spaced && follows_label && is_sole_plain,
                    _ => false,
                };
        }
    }
}

/// Whether the checks within `range` that `is_meant` picks, if there are any, are as the generator
/// for `output` leaves them.
pub(crate) fn seems_generated(
    source: &Source,
    range: Range<usize>,
    output: OutputKind,
    comment: &str,
    is_meant: impl Fn(&Line) -> bool,
) -> bool {
    let lines = &source.lines;
    let authorship =
        Authorship { lines, comment, output_of: &|_| Some(output), is_function: &|_| true };
    let generated = LazyCell::new(|| authorship.generated(range.clone()));
    range.clone().filter(|&index| is_meant(&lines[index])).all(|index| match lines[index].kind() {
        Some(Kind::Label) => !is_above_function(source, index),
        _ => generated[index - range.start] || lines[index].pattern() == b"{{.*}}",
    })
}

fn is_above_function(source: &Source, label: usize) -> bool {
    let is_past_block =
        |index: &usize| matches!(source.lines[*index].kind(), None | Some(Kind::Label));
    let next = (label + 1..source.lines.len()).find(is_past_block);
    next.and_then(|index| source.named_at(index)).is_some_and(|it| it.language != Language::Mir)
}

/// `@g = ...`, `attributes #0 = ...` or `[[META0]] = ...`.
fn is_of_global(line: &Line) -> bool {
    let pattern = line.pattern();
    line.kind() == Some(Kind::Plain)
        && (matches!(pattern, [b'@' | b'!' | b'[', ..]) || pattern.starts_with(b"attributes "))
        && pattern.contains_str(" = ")
}

/// No generator writes `{LITERAL}`.
pub(crate) fn is_plain(line: &Line) -> bool {
    Directive::parse(line.text).is_some_and(|directive| !directive.literal)
}

/// Whether the check has at least these `blanks` after its colon.
pub(crate) fn has_blanks(line: &Line, blanks: &[u8]) -> bool {
    Directive::parse(line.text).is_some_and(|it| {
        it.pattern.is_empty() || line.text[it.pattern_start..].starts_with(blanks)
    })
}
