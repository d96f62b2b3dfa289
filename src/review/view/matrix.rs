//! The matrix, for a terminal and for programs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::review::matrix::{Distance, Matrix, Same};
use crate::style::{FAINT, GOOD, HEADING, PLAIN, printable};
use crate::words::{count, grouped, list};

/// A table of every prefix against every other fits a screen up to this many.
const MAX_GRID: usize = 24;
/// How many lines a list may have.
const MAX_LINES: usize = 30;

#[derive(Serialize)]
struct Document<'m> {
    files: usize,
    prefixes: &'m [&'m str],
    same: &'m [Same<'m>],
    distances: Vec<DistanceRecord<'m>>,
}

#[derive(Serialize)]
struct DistanceRecord<'m> {
    prefixes: [&'m str; 2],
    #[serde(flatten)]
    distance: Distance,
}

pub fn json<'m>(matrix: &'m Matrix) -> impl Serialize + use<'m> {
    let Matrix { files, prefixes, same, distances, .. } = matrix;
    let record = |(&(a, b), &distance)| DistanceRecord {
        prefixes: [a, b].map(|it: usize| prefixes[it]),
        distance,
    };
    Document { files: *files, prefixes, same, distances: distances.iter().map(record).collect() }
}

pub fn text<'m>(matrix: &'m Matrix) -> impl Display + use<'m> {
    fmt::from_fn(move |f| {
        writeln!(
            f,
            "{HEADING}{} in {}: {} of {} pairs of file and prefix repeat a sibling{HEADING:#}",
            count(matrix.prefixes.len(), "prefix"),
            count(matrix.files, "file"),
            grouped(matrix.repeats()),
            grouped(matrix.columns),
        )?;
        if matrix.distances.is_empty() && matrix.same.is_empty() {
            return writeln!(f, "No test has two RUN lines to compare.");
        }
        same(f, matrix)?;
        nearest(f, matrix)?;
        match matrix.prefixes.len() {
            ..=2 => {}
            3..=MAX_GRID => grid(f, matrix)?,
            _ => writeln!(
                f,
                "\n{FAINT}For a table of each against each, narrow the paths or --prefix to {MAX_GRID} prefixes.{FAINT:#}"
            )?,
        }
        writeln!(f, "\n{FAINT}More: `atomcheck diff --between A B` shows how two differ{FAINT:#}")
    })
}

fn same(f: &mut Formatter, matrix: &Matrix) -> fmt::Result {
    let mut files: BTreeMap<&[&str], Vec<&str>> = BTreeMap::new();
    for Same { file, prefixes } in &matrix.same {
        files.entry(prefixes).or_default().push(file.rsplit('/').next().unwrap_or(file));
    }
    let mut sets = Vec::from_iter(files);
    sets.sort_by_key(|(prefixes, files)| Reverse((prefixes.len() - 1) * files.len()));
    if !sets.is_empty() {
        writeln!(f, "\n{HEADING}Expect the same{HEADING:#}")?;
    }
    for (prefixes, files) in sets.iter().take(MAX_LINES) {
        write!(f, "  {}", printable(prefixes.join(" = ")))?;
        match files.len() {
            _ if matrix.files == 1 => writeln!(f),
            1 => writeln!(f, "  {FAINT}in {}{FAINT:#}", printable(files[0])),
            all if all == matrix.files => writeln!(f, "  {FAINT}in all {all} files{FAINT:#}"),
            some => writeln!(f, "  {FAINT}in {some} files: {}{FAINT:#}", printable(list(files, 2))),
        }?;
    }
    more(f, sets.len(), "more set")
}

/// For each prefix, the one that is most like it.
fn nearest(f: &mut Formatter, matrix: &Matrix) -> fmt::Result {
    let remoteness = |it: Distance| {
        let share = |part: usize| (part * 10_000).div_ceil(it.functions.max(1));
        (share(it.code), share(it.ordering), Reverse(it.functions))
    };
    let mut best: BTreeMap<usize, (usize, Distance)> = BTreeMap::new();
    for (&(a, b), &distance) in &matrix.distances {
        for (own, other) in [(a, b), (b, a)] {
            let known = best.entry(own).or_insert((other, distance));
            if remoteness(distance) < remoteness(known.1) {
                *known = (other, distance);
            }
        }
    }
    let mut rows = Vec::from_iter(best);
    if rows.len() > MAX_LINES {
        rows.sort_by_key(|(_, (_, distance))| Reverse(distance.functions));
    }
    let shown = &rows[..rows.len().min(MAX_LINES)];
    let names = shown.iter().flat_map(|&(own, (other, _))| [own, other]);
    let Some(width) = names.map(|it| matrix.prefixes[it].len().max(7)).max() else {
        return Ok(());
    };
    writeln!(f, "\n{HEADING}Functions that differ from the nearest prefix{HEADING:#}")?;
    writeln!(
        f,
        "  {FAINT}{:width$}  {:width$}  in code  in ordering       of{FAINT:#}",
        "prefix", "nearest"
    )?;
    for &(own, (other, Distance { functions, code, ordering })) in shown {
        let [own, other] = [own, other].map(|it| printable(matrix.prefixes[it]));
        let [code, ordering, functions] = [code, ordering, functions].map(grouped);
        writeln!(f, "  {own:width$}  {other:width$} {code:>8} {ordering:>12} {functions:>8}")?;
    }
    more(f, rows.len(), "more prefix")
}

fn grid(f: &mut Formatter, matrix: &Matrix) -> fmt::Result {
    let (names, width) =
        (&matrix.prefixes, matrix.prefixes.iter().map(|it| it.len()).max().unwrap_or(0));
    writeln!(
        f,
        "\n{HEADING}Percent of functions that differ{HEADING:#}: in code above the diagonal, in ordering below it, = for none"
    )?;
    let numbers: String = (1..=names.len()).map(|number| format!("{number:>4}")).collect();
    writeln!(f, "     {:width$}{FAINT}{numbers}{FAINT:#}", "")?;
    for (row, name) in names.iter().enumerate() {
        write!(f, "  {FAINT}{:>2}{FAINT:#} {:width$}", row + 1, printable(name))?;
        for column in 0..names.len() {
            let distance = matrix.distances.get(&(row.min(column), row.max(column)));
            let part =
                distance.map(|it| (if row < column { it.code } else { it.ordering }, it.functions));
            let (style, cell) = match part {
                _ if row == column => (FAINT, "\\".to_owned()),
                None => (FAINT, "·".to_owned()),
                Some((0, _)) => (GOOD, "=".to_owned()),
                Some((part, all)) if part == all => (PLAIN, "100".to_owned()),
                Some((part, all)) => (PLAIN, (part * 100 / all).max(1).to_string()),
            };
            write!(f, "{style}{cell:>4}{style:#}")?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn more(f: &mut Formatter, lines: usize, noun: &str) -> fmt::Result {
    match lines.saturating_sub(MAX_LINES) {
        0 => Ok(()),
        more => {
            writeln!(f, "  {FAINT}and {}; --format json has them all{FAINT:#}", count(more, noun))
        }
    }
}
