//! Compares what is left of a failed block with its input, line by line.
//!
//! FileCheck stops at a block's first failure. To show every changed line, the remaining checks are
//! aligned with the remaining lines, first with variables matching anything, and then each pair is
//! tried with the values that the pairs before it captured.

use std::ops::Range;

use bstr::ByteSlice;

use super::Row;
use super::align::Aligner;
use crate::bytes::trim;
use crate::checker::FailedBlock;
use crate::directive::Kind;
use crate::event::{Event, SearchResult};
use crate::fuzzy;
use crate::matcher::Matcher;
use crate::script::{Body, Check};
use crate::variables::Values;

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 2;

/// What becomes of the text that a match captures.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Captures {
    Bound,
    Dropped,
}

/// A check and the `-SAME` checks after it: what one line should be.
struct ExpectedLine<'a>(Vec<&'a Check<'a>>);

impl<'a> ExpectedLine<'a> {
    fn all(checks: &'a [Check<'a>]) -> Vec<Self> {
        let has_line = |check: &&Check| {
            !check.is_floating() && check.kind != Kind::Label && !matches!(check.body, Body::End)
        };
        let checks: Vec<_> = checks.iter().filter(has_line).collect();
        checks.chunk_by(|_, next| next.kind == Kind::Same).map(|line| Self(line.to_vec())).collect()
    }

    fn is_adjacent(&self) -> bool {
        matches!(self.0[0].kind, Kind::Next | Kind::Empty | Kind::Same)
    }

    fn matches(
        &self,
        matcher: &mut Matcher<'a>,
        mut line: Range<usize>,
        captures: Captures,
    ) -> bool {
        self.0.iter().all(|check| {
            if check.kind == Kind::Empty {
                return line.is_empty();
            }
            let found = matcher.find(check, line.clone()).ok().flatten();
            if captures == Captures::Bound && found.is_some() {
                matcher.bind(check);
            }
            found.map(|found| line.start = found.end).is_some()
        })
    }

    /// Makes its variables match anything from now on.
    fn forget(&self, matcher: &mut Matcher<'a>) {
        for definition in self.0.iter().flat_map(|check| check.definitions()) {
            matcher.values.set(definition.variable, None);
        }
    }

    fn row(&self) -> Row {
        let patterns: Vec<_> = self.0.iter().map(|check| check.text.to_str_lossy()).collect();
        Row::Expected(patterns.join(" "))
    }
}

pub fn rows<'a>(block: &FailedBlock<'a>, event: &Event<'a>, matcher: &Matcher<'a>) -> Vec<Row> {
    let input = matcher.input();
    let start = block.label.as_ref().map_or(0, |(_, found)| found.start);
    let mut comparison = Comparison::new(input, start..block.rest.end.max(event.range.start));
    match event.check.kind {
        Kind::Not => comparison.actual.push(comparison.line_of(event.range.start)),
        Kind::Dag | Kind::Label | Kind::Count(2..) => {
            let first = comparison.line_of(event.range.start) + usize::from(event.range.start > 0);
            comparison.missing(&ExpectedLine(vec![event.check]), first..comparison.lines.len());
        }
        _ => comparison.compare_rest(block, event, matcher),
    }
    comparison.rows()
}

struct Comparison<'a> {
    input: &'a [u8],
    lines: Vec<Range<usize>>,
    /// The patterns that have no line, each with the line that it goes before.
    expected: Vec<(usize, Row)>,
    /// The lines that are wrong.
    actual: Vec<usize>,
}

impl<'a> Comparison<'a> {
    /// Takes the whole lines that `range` touches.
    fn new(input: &'a [u8], range: Range<usize>) -> Self {
        let mut start = input[..range.start].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let mut lines = Vec::new();
        while start <= range.end && start < input.len() {
            let end = input[start..].find_byte(b'\n').map_or(input.len(), |len| start + len);
            lines.push(start..end);
            start = end + 1;
        }
        Self { input, lines, expected: Vec::new(), actual: Vec::new() }
    }

    fn line_of(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset).saturating_sub(1)
    }

    fn compare_rest(&mut self, block: &FailedBlock<'a>, event: &Event<'a>, matcher: &Matcher<'a>) {
        let rest = &block.checks[block.passed..];
        let failed = block.passed + rest.iter().take_while(|check| check.is_floating()).count();
        let expected = ExpectedLine::all(&block.checks[failed..]);
        let previous_end = match event.result {
            SearchResult::WrongLine { previous_end } => previous_end,
            _ => event.range.start,
        };
        let on_new_line = event.check.kind != Kind::Same && previous_end > 0;
        let first = (self.line_of(previous_end) + usize::from(on_new_line)).min(self.lines.len());
        // What a `-SAME` check may match starts at the previous match, not at the start of the line.
        let mut lines = self.lines[first..].to_vec();
        if let Some(line) = lines.first_mut() {
            line.start = line.start.max(previous_end).min(line.end);
        }

        let mut loose = matcher.lenient(Values::default());
        let adjacent: Vec<_> = expected.iter().map(ExpectedLine::is_adjacent).collect();
        let matches = |index: usize, line: usize| {
            expected[index].matches(&mut loose, lines[line].clone(), Captures::Dropped)
        };
        let partners = Aligner::new(&adjacent, lines.len(), matches).align();

        let mut exact = matcher.lenient(matcher.values.clone());
        let mut unpaired = Vec::new();
        let mut next = first;
        for (expected, partner) in expected.iter().zip(partners) {
            let Some(partner) = partner else {
                expected.forget(&mut exact);
                unpaired.push(expected);
                continue;
            };
            let line = first + partner;
            let unclaimed = self.settle(&std::mem::take(&mut unpaired), next..line);
            if expected.is_adjacent() {
                self.actual.extend(unclaimed);
            }
            if !expected.matches(&mut exact, lines[partner].clone(), Captures::Bound) {
                expected.forget(&mut exact);
                self.expected.push((line, expected.row()));
                self.actual.push(line);
            }
            next = line + 1;
        }
        self.settle(&unpaired, next..self.lines.len());
    }

    /// Accounts for what lies between two pairs. Returns the lines after the last that it blames.
    fn settle(&mut self, unpaired: &[&ExpectedLine], mut lines: Range<usize>) -> Range<usize> {
        for expected in unpaired {
            if expected.is_adjacent() {
                self.expected.push((lines.start, expected.row()));
                self.actual.extend(lines.next());
            } else {
                lines.start = self.missing(expected, lines.clone());
            }
        }
        lines
    }

    /// Shows a pattern that could be on any of `lines` against the one most like it. Returns the line after that.
    fn missing(&mut self, expected: &ExpectedLine, lines: Range<usize>) -> usize {
        let example = expected.0[0].example();
        let nearest = self.lines.get(lines.clone()).and_then(|lines| {
            let text = lines.first()?.start..lines.last()?.end;
            // FileCheck guesses only for the check that failed, and that guess is shown unless it is wild.
            let guess =
                if self.expected.is_empty() { fuzzy::likely_match } else { fuzzy::near_miss };
            Some(self.line_of(text.start + guess(&example, &self.input[text])?))
        });
        self.expected.push((nearest.unwrap_or(lines.start), expected.row()));
        self.actual.extend(nearest);
        nearest.map_or(lines.start, |line| line + 1)
    }

    /// The changes and their context. In each run of changes, the patterns come before the lines.
    fn rows(self) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut expected = self.expected.into_iter().peekable();
        let mut actual = self.actual.into_iter().peekable();
        for (index, line) in self.lines.into_iter().enumerate() {
            while let Some((_, row)) = expected.next_if(|&(before, _)| before <= index) {
                rows.push(row);
            }
            let text = trim(&self.input[line]).to_str_lossy().into_owned();
            rows.push(if actual.next_if_eq(&index).is_some() {
                Row::Actual(text)
            } else {
                Row::Same(text)
            });
        }
        rows.extend(expected.map(|(_, row)| row));
        with_context(rows)
    }
}

fn with_context(mut rows: Vec<Row>) -> Vec<Row> {
    let is_same = |row: &Row| matches!(row, Row::Same(_));
    let mut runs = rows.chunk_by_mut(|one, other| is_same(one) == is_same(other)).peekable();
    let mut kept = Vec::new();
    while let Some(run) = runs.next() {
        let before = if kept.is_empty() { 0 } else { CONTEXT };
        let after = if runs.peek().is_none() { 0 } else { CONTEXT };
        if !is_same(&run[0]) {
            run.sort_by_key(|row| matches!(row, Row::Actual(_)));
            kept.extend_from_slice(run);
        } else if run.len() <= before + after {
            kept.extend_from_slice(run);
        } else {
            kept.extend_from_slice(&run[..before]);
            kept.extend((before > 0 && after > 0).then_some(Row::Gap));
            kept.extend_from_slice(&run[run.len() - after..]);
        }
    }
    kept
}
