//! What a digest says of each function. Any change here needs a new format version.

use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use testfile::expected::{Blocks, Function};

use super::labels::{Labels, natural_order};
use crate::review::block::{Block, Step};
use crate::review::form::Forms;
use crate::review::target::{Count, Input};
use crate::review::version::Configuration;
use crate::suite::Parsed;

/// What each RUN line expects of one function.
struct Row {
    /// The distinct sequences.
    sequences: Vec<String>,
    /// For each RUN line, the index of its own. `None` if it has no checks here.
    cells: Vec<Option<usize>>,
}

/// A line for each RUN line, and then for each function a line for each sequence that is expected
/// of it. The labels of the `stored` digest are kept.
pub fn of(parsed: &Parsed, stored: &[u8]) -> String {
    // A test whose RUN lines do not parse expects nothing, and fails for that.
    let all = Configuration::all(parsed.feeds().unwrap_or_default());
    let runs: Vec<_> = Configuration::distinct(&all).collect();
    let functions = &parsed.expectations().functions;
    let rows = functions.par_iter().with_min_len(32);
    let rows: Vec<Row> =
        rows.map_init(Forms::default, |forms, it| Row::of(it, &runs, forms)).collect();

    let names: Vec<&str> = runs.iter().map(|run| run.name.as_str()).collect();
    let column = |run| rows.iter().map(|row| row.cells[run]).collect();
    let labels = Labels::choose(&names, &Vec::from_iter((0..runs.len()).map(column)), stored);
    let mut digest = format!("\n{labels}");
    for (function, row) in functions.iter().zip(&rows).filter(|(_, row)| !row.sequences.is_empty())
    {
        _ = writeln!(digest, "\n@{}", function.name);
        row.write(&labels, &mut digest);
    }
    digest
}

impl Row {
    fn of<'t>(function: &Function<'t>, runs: &[&Configuration], forms: &mut Forms<'t>) -> Self {
        let (blocks, input) = (Blocks::of(&function.checks), Input::of(function));
        let (mut sequences, mut index_of) = (Vec::new(), FxHashMap::default());
        let cell = |run: &&Configuration| {
            let checks = Some(blocks.expected_by(&run.prefixes)).filter(|it| !it.is_empty())?;
            let sequence = sequence(&Block::new(&checks, &run.origin, &input, forms));
            Some(*index_of.entry(sequence).or_insert_with_key(|sequence| {
                sequences.push(sequence.clone());
                sequences.len() - 1
            }))
        };
        let cells = runs.iter().map(cell).collect();
        Self { sequences, cells }
    }

    fn write(&self, labels: &Labels, digest: &mut String) {
        let mut named: BTreeMap<Option<usize>, Vec<&str>> = BTreeMap::new();
        for (name, cell) in labels.mentions(&self.cells) {
            named.entry(cell).or_default().push(name);
        }
        let mut lines: Vec<_> = named.into_iter().collect();
        lines.iter_mut().for_each(|(_, names)| names.sort_by_cached_key(|it| natural_order(it)));
        lines.sort_by_cached_key(|(_, names)| natural_order(names[0]));
        let is_unanimous = self.cells.iter().all(|&cell| cell == Some(0));
        for (cell, names) in lines {
            let names =
                if is_unanimous && names.len() > 2 { "(all)".into() } else { names.join(" ") };
            _ = writeln!(
                digest,
                "  {names}: {}",
                cell.map_or("(no checks)", |it| &self.sequences[it])
            );
        }
    }
}

fn sequence(block: &Block) -> String {
    let mut sequence = String::new();
    for step in block.steps() {
        sequence += if sequence.is_empty() { "" } else { "; " };
        match step {
            Step::Instruction(instruction) => sequence += &instruction.spelling,
            // `wait vm lgkm(1)`: a count of 0 goes without saying.
            Step::Waits(counts) => {
                sequence += "wait";
                for Count { counter, count, .. } in counts {
                    sequence.extend([" ", counter.name.trim_end_matches("cnt")]);
                    sequence.extend((*count > 0).then(|| format!("({count})")));
                }
            }
        }
    }
    if sequence.is_empty() { "-".to_owned() } else { sequence }
}
