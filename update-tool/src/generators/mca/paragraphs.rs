//! Lines up the paragraphs that several runs of llvm-mca print, and finds the prefixes for each.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use testfile::scan;

use crate::generators::Run;

/// The lines between two empty ones. One without any fills a gap.
type Paragraph<'a> = Vec<&'a [u8]>;

/// What the runs print at one position.
pub(super) struct Row<'a> {
    pub variants: Vec<Variant<'a>>,
}

/// What some of them print there.
pub(super) struct Variant<'a> {
    pub lines: Paragraph<'a>,
    /// Those to check it under.
    pub prefixes: BTreeSet<&'a str>,
    /// The runs that print it and share every prefix with a run that does not.
    pub unchecked_runs: Vec<usize>,
}

pub(super) fn rows<'a>(runs: &[Run<'a>]) -> Vec<Row<'a>> {
    let columns = aligned(runs.iter().map(|run| split(run.output)));
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let row = |position: usize| {
        let mut groups: Vec<(&Paragraph, Vec<usize>)> = Vec::new();
        for (run, column) in columns.iter().enumerate() {
            let Some(paragraph) = column.get(position) else { continue };
            match groups.iter_mut().find(|(it, _)| *it == paragraph) {
                Some((_, members)) => members.push(run),
                None => groups.push((paragraph, vec![run])),
            }
        }
        let variant = |(lines, members): &(&Paragraph<'a>, Vec<usize>)| {
            let others = groups.iter().flat_map(|(_, it)| it).filter(|run| !members.contains(run));
            let taken: BTreeSet<&str> =
                others.flat_map(|&run| runs[run].prefixes.clone()).collect();
            let free =
                |&run: &usize| runs[run].prefixes.iter().copied().filter(|it| !taken.contains(it));
            let is_shared =
                |prefix: &&str| members.iter().all(|&run| runs[run].prefixes.contains(prefix));
            let prefixes = match free(&members[0]).filter(is_shared).min() {
                Some(shared) => [shared].into(),
                None => members.iter().filter_map(|run| free(run).min()).collect(),
            };
            let unchecked_runs =
                members.iter().copied().filter(|run| free(run).next().is_none()).collect();
            Variant { lines: lines.to_vec(), prefixes, unchecked_runs }
        };
        Row { variants: groups.iter().map(variant).collect() }
    };
    (0..height).map(row).collect()
}

/// As LLVM's script does, this takes every second one of several empty lines for a paragraph.
fn split(output: &[u8]) -> Vec<Paragraph<'_>> {
    let mut paragraphs = vec![Vec::new()];
    let mut has_line = false;
    let mut lines = scan::lines(output).peekable();
    while let Some(line) = lines.next() {
        let is_empty = line.trim_ascii().is_empty();
        if is_empty && has_line && lines.peek().is_some() {
            paragraphs.push(Vec::new());
            has_line = false;
        } else {
            has_line = true;
            paragraphs.last_mut().into_iter().filter(|_| !is_empty).for_each(|it| it.push(line));
        }
    }
    for last in paragraphs.iter_mut().filter_map(|it| it.last_mut()) {
        *last = last.trim_ascii_end();
    }
    paragraphs
}

/// Puts gaps before paragraphs that another run prints further down, so that equal ones share a
/// position. The checks depend on the order of the moves, so this has the same results as
/// `_align_matching_blocks` in LLVM's script.
fn aligned<'a>(outputs: impl Iterator<Item = Vec<Paragraph<'a>>>) -> Vec<Vec<Paragraph<'a>>> {
    const GAP: usize = 0;
    let mut texts: Vec<Paragraph> = vec![Vec::new()];
    let mut ids: FxHashMap<Paragraph, usize> = [(Vec::new(), GAP)].into_iter().collect();
    let mut columns: Vec<Vec<usize>> = Vec::new();
    // For each text, the last position at which it has been the first of its kind in a column.
    let mut lowest: Vec<usize> = Vec::new();
    let mut height = 0;
    for output in outputs {
        height = height.max(output.len());
        let id_of = |text: Paragraph<'a>| {
            *ids.entry(text).or_insert_with_key(|text| {
                texts.push(text.clone());
                texts.len() - 1
            })
        };
        columns.push(output.into_iter().map(id_of).collect());
        lowest.resize(texts.len(), 0);
        let mut changed = Some(columns.len() - 1);
        while let Some(column) = changed {
            let mut seen = vec![false; texts.len()];
            for (position, &id) in columns[column].iter().enumerate() {
                if !std::mem::replace(&mut seen[id], true) {
                    lowest[id] = lowest[id].max(position);
                }
            }
            changed = columns.iter_mut().position(|column| {
                let is_high = |&at: &usize| {
                    column[at] != GAP && column[at - 1] != GAP && at < lowest[column[at]]
                };
                let high = (1..column.len()).find(is_high);
                high.map(|at| column.splice(at..at, vec![GAP; lowest[column[at]] - at]).count())
                    .is_some()
            });
        }
    }
    let with_texts = |mut column: Vec<usize>| {
        column.resize(column.len().max(height), GAP);
        column.into_iter().map(|id| texts[id].clone()).collect()
    };
    columns.into_iter().map(with_texts).collect()
}

impl<'a> Row<'a> {
    /// If the variants have as many lines and the same first one: the checks that give each line
    /// which they agree on to the `common` prefix.
    pub fn line_by_line(&self, common: &'a str) -> Option<Vec<(&'a str, &'a [u8])>> {
        let [first, others @ ..] = &self.variants[..] else { return None };
        let agree_at = |at: usize| others.iter().all(|it| it.lines.get(at) == first.lines.get(at));
        if others.is_empty()
            || others.iter().any(|it| it.lines.len() != first.lines.len())
            || !agree_at(0)
        {
            return None;
        }
        let mut checks = Vec::new();
        let positions: Vec<usize> = (0..first.lines.len()).collect();
        for stretch in positions.chunk_by(|&left, &right| agree_at(left) == agree_at(right)) {
            let readers: BTreeMap<&str, &Variant> = match agree_at(stretch[0]) {
                true => [(common, first)].into(),
                false => self
                    .variants
                    .iter()
                    .flat_map(|it| it.prefixes.iter().map(move |&prefix| (prefix, it)))
                    .collect(),
            };
            for (prefix, variant) in readers {
                checks.extend(stretch.iter().map(|&at| (prefix, variant.lines[at])));
            }
        }
        Some(checks)
    }
}
