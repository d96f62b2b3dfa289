//! Picks the mutants of one test, and writes them as tests that the audit can read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use atomcheck::amdgpu::instruction::Instruction;
use bstr::ByteSlice;
use testfile::Source;
use testfile::expected::{Check, Expectations};

use super::mutations::{MUTATIONS, Mutant};

/// One row of the table: a mutation, and whether the code is optimised.
pub type Row = (usize, Level);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Optimised,
    /// Every RUN line that reads the block has `-O0`.
    Unoptimised,
}

pub struct Trial {
    pub row: Row,
    /// How many places of its test it stands for.
    pub weight: f64,
    /// The file that holds the mutant.
    pub file: String,
    pub function: String,
    pub prefix: String,
    /// In the original.
    pub line: usize,
}

struct Candidate<'c> {
    function: usize,
    block: &'c [Check<'c>],
    mutant: Mutant,
}

impl Candidate<'_> {
    fn line(&self) -> usize {
        self.block[self.mutant[0].0].line
    }
}

/// Writes up to `limit` mutants for each row, in files whose names start with `stem`. Blocks are
/// judged apart, so one file holds a mutant of several.
pub fn write(text: &[u8], stem: &Path, limit: usize) -> Result<Vec<Trial>> {
    let source = Source::new(text, []);
    let expectations = Expectations::of(&source);
    let levels = levels(&source);
    let mut rows: BTreeMap<Row, Vec<Candidate>> = BTreeMap::new();
    for (function, checks) in expectations.functions.iter().map(|it| &it.checks).enumerate() {
        for block in checks.chunk_by(|a, b| a.prefix == b.prefix) {
            let Some(&level) = levels.get(block[0].prefix) else { continue };
            let lines = block.iter().map(|it| {
                (it.pattern.to_str().unwrap_or_default(), Instruction::parse(it.pattern))
            });
            let lines: Vec<_> = lines.collect();
            for (row, (_, mutate)) in MUTATIONS.iter().enumerate() {
                let mutants = (0..lines.len()).filter_map(|at| mutate(&lines, at));
                rows.entry((row, level)).or_default().extend(mutants.map(|mutant| Candidate {
                    function,
                    block,
                    mutant,
                }));
            }
        }
    }

    let (mut trials, mut rounds) = (Vec::new(), Vec::<Vec<&Candidate>>::new());
    let mut next_round: BTreeMap<usize, usize> = BTreeMap::new();
    let name = |round: usize| format!("{}-{round}.ll", stem.display());
    for (&row, candidates) in &mut rows {
        // An order that looks random and never changes.
        candidates.sort_by_cached_key(|it| {
            *blake3::hash(&(it.line() ^ text.len() << 32).to_le_bytes()).as_bytes()
        });
        let weight = candidates.len() as f64 / candidates.len().min(limit) as f64;
        for candidate in candidates.iter().take(limit) {
            let round = next_round.entry(candidate.block[0].line).or_default();
            rounds.resize_with(rounds.len().max(*round + 1), Vec::new);
            rounds[*round].push(candidate);
            let function = expectations.functions[candidate.function].name.to_string();
            let prefix = candidate.block[0].prefix.to_owned();
            trials.push(Trial {
                row,
                weight,
                file: name(*round),
                function,
                prefix,
                line: candidate.line(),
            });
            *round += 1;
        }
    }
    for (round, candidates) in rounds.iter().enumerate() {
        std::fs::write(name(round), mutated(&source, &expectations, candidates))?;
    }
    Ok(trials)
}

/// The level of each word of the RUN lines that may be for AMDGPU, prefixes among them.
fn levels(source: &Source<'_>) -> BTreeMap<String, Level> {
    let mut levels = BTreeMap::new();
    for run in source.lines_with("RUN:").map(|first| source.run_text(first)) {
        let level = if run.contains(" -O0") { Level::Unoptimised } else { Level::Optimised };
        let words = run.split([' ', ',', '=', '"', '\'']);
        let default = (!run.contains("check-prefix")).then_some("CHECK");
        for word in
            words.chain(default).filter(|_| run.contains("FileCheck") && !run.contains("=r600"))
        {
            let known = levels.entry(word.to_owned()).or_insert(level);
            *known = level.min(*known);
        }
    }
    levels
}

/// The test with only the functions and blocks of `candidates`, mutated.
fn mutated(
    source: &Source<'_>,
    expectations: &Expectations<'_>,
    candidates: &[&Candidate],
) -> Vec<u8> {
    let mut lines: Vec<Option<Vec<u8>>> = vec![None; source.lines.len()];
    let mut is_dropped = vec![false; source.lines.len()];
    let kept: BTreeSet<_> =
        candidates.iter().map(|it| expectations.functions[it.function].line).collect();
    for definition in source.definitions.iter().filter(|it| !kept.contains(&(it.start + 1))) {
        is_dropped[definition.start..definition.end].fill(true);
    }
    for check in expectations.functions.iter().flat_map(|it| &it.checks) {
        is_dropped[check.line - 1] |= check.line > 1;
    }
    for Candidate { block, mutant, .. } in candidates {
        block.iter().for_each(|check| is_dropped[check.line - 1] = false);
        for (at, new) in mutant {
            let index = block[*at].line - 1;
            let old = source.lines[index].text;
            lines[index] =
                Some([&old[..old.len() - block[*at].pattern.len()], new.as_bytes()].concat());
        }
    }
    let mut text = Vec::new();
    for index in (0..lines.len()).filter(|&index| !is_dropped[index]) {
        text.extend(lines[index].as_deref().unwrap_or(source.lines[index].text));
        text.push(b'\n');
    }
    text
}
