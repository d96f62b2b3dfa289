//! What a digest says of each function. Any change here needs a new format version.

use std::iter;

use filecheck::Kind;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::review::form::{Forms, repeats};
use crate::review::target::{Class, Count, Dialect, Instruction};
use crate::review::version::Configuration;
use crate::suite::Parsed;
use testfile::expected::{Blocks, Check, Function};

/// For each function, a line for each set of RUN lines that expect the same sequence of it.
pub fn of(parsed: &Parsed) -> String {
    // A test whose RUN lines do not parse expects nothing, and fails for that.
    let all = Configuration::all(parsed.feeds().unwrap_or_default());
    let mut seen = FxHashSet::default();
    let configurations: Vec<_> = all.iter().filter(|run| seen.insert(&run.prefixes)).collect();
    let functions = &parsed.expectations().functions;
    functions
        .par_iter()
        .map_init(Forms::default, |forms, function| of_function(function, &configurations, forms))
        .collect()
}

fn of_function<'t>(
    function: &Function<'t>,
    configurations: &[&Configuration],
    forms: &mut Forms<'t>,
) -> String {
    let blocks = Blocks::of(&function.checks);
    let mut line_of: FxHashMap<String, usize> = FxHashMap::default();
    let mut lines: Vec<(Vec<&str>, String)> = Vec::new();
    for configuration in configurations {
        let checks = blocks.expected_by(&configuration.prefixes);
        if checks.is_empty() {
            continue;
        }
        let dialect = configuration.origin.dialect(&checks);
        let line = line_of.entry(sequence(&checks, dialect, forms).join("; ")).or_insert_with_key(
            |sequence| {
                lines.push((Vec::new(), sequence.clone()));
                lines.len() - 1
            },
        );
        lines[*line].0.push(&configuration.name);
    }
    let mut digest =
        if lines.is_empty() { String::new() } else { format!("\n@{}\n", function.name) };
    for (names, sequence) in lines {
        let names = if names.len() == configurations.len() && names.len() > 2 {
            "(all)".to_owned()
        } else {
            names.join(" ")
        };
        digest += &format!("  {names}: {}\n", if sequence.is_empty() { "-" } else { &sequence });
    }
    digest
}

/// Waits in a row are one item, sorted by counter, whichever instructions they are written with.
fn sequence<'t>(checks: &[&Check<'t>], dialect: Dialect, forms: &mut Forms<'t>) -> Vec<String> {
    let lines = checks.iter().filter(|check| !matches!(check.kind, Kind::Label | Kind::Not));
    let forms: Vec<_> = lines.map(|check| (check.kind, forms.of(check.pattern, dialect))).collect();
    let listed = forms.iter().flat_map(|(kind, form)| {
        let times = match form.instruction.class {
            Class::Other => usize::from(!form.instruction.spelling.is_empty()),
            class => usize::from(class.is_ordering()) * repeats(*kind),
        };
        iter::repeat_n(&form.instruction, times)
    });
    let listed: Vec<&Instruction> = listed.collect();
    let runs = listed.chunk_by(|a, b| a.class == Class::Wait && b.class == Class::Wait);
    runs.map(|run| if run[0].class == Class::Wait { waits(run) } else { run[0].spelling.clone() })
        .collect()
}

/// `wait vm lgkm(1)`: a count of 0 goes without saying.
fn waits(run: &[&Instruction]) -> String {
    let mut counts: Vec<&Count> = run.iter().flat_map(|wait| &wait.counts).collect();
    counts.sort_unstable();
    counts.into_iter().fold("wait".to_owned(), |mut item, Count { counter, count, .. }| {
        item.extend([" ", counter.name.trim_end_matches("cnt")]);
        if *count > 0 { format!("{item}({count})") } else { item }
    })
}
