//! Which RUN lines of a test expect the same, and how far apart the others are.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use filecheck::Kind;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use testfile::expected::{Blocks, Function};

use super::block::{Block, Step};
use super::compare::Filter;
use super::form::Forms;
use super::target::{Class, Counter, Input, Mark};
use super::version::{Configuration, FILE_SCOPE, Version};
use crate::skipped::{Item, Reason, Skipped};

/// The prefixes of some tests, compared within each test.
#[derive(Default)]
pub struct Matrix<'t> {
    /// How many tests have a prefix.
    pub(super) files: usize,
    /// How many pairs of a file and a prefix there are.
    pub(super) columns: usize,
    /// In the order of the RUN lines.
    pub(super) prefixes: Vec<&'t str>,
    pub(super) same: Vec<Same<'t>>,
    /// By the indices of two prefixes that some test has both of, the lower first.
    pub(super) distances: BTreeMap<(usize, usize), Distance>,
    pub skipped: Skipped,
}

/// RUN lines that expect the same throughout a file.
#[derive(Serialize)]
pub(super) struct Same<'t> {
    pub file: &'t str,
    pub prefixes: Vec<&'t str>,
}

/// How far apart two RUN lines are.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Distance {
    /// The functions that either of them checks.
    pub functions: usize,
    /// Those of which they expect other lines.
    pub code: usize,
    /// Those of which they expect another ordering.
    pub ordering: usize,
}

/// What each RUN line of one test expects of each function, as numbers that are equal for equals.
pub(super) struct Columns<'t> {
    pub names: Vec<&'t str>,
    cells: Vec<Vec<Option<Cell>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    code: u32,
    ordering: u32,
    /// The checks outside functions count as one, but only where they differ.
    is_function: bool,
}

/// A [`Step`] without its mnemonic, which each generation of a target spells differently.
#[derive(PartialEq, Eq, Hash)]
enum Effect {
    Instruction { class: Class, fence: Option<String>, order: u32, scope: u32, marks: Vec<Mark> },
    Waits(Vec<(Counter, u8)>),
}

#[derive(Debug, thiserror::Error)]
#[error("more than {} prefixes, so only the equal ones are listed", Columns::MAX_COMPARED)]
struct TooManyPrefixes;

impl Reason for TooManyPrefixes {
    fn kind(&self) -> &'static str {
        "too-many-prefixes"
    }
}

impl<'t> Matrix<'t> {
    pub fn of(tests: &[&'t Version<'t>], filter: &Filter) -> Self {
        let columns =
            |&test: &&'t Version<'t>| match Configuration::distinct(&test.configurations).nth(1) {
                Some(_) => (test, Columns::of(test, &test.functions(), filter)),
                None => (test, Columns::of(test, &[], filter)),
            };
        let mut tests: Vec<_> = tests.par_iter().map(columns).collect();
        tests.retain(|(_, it)| !it.names.is_empty());
        let mut matrix = Self { files: tests.len(), ..Self::default() };
        let mut fullest_first: Vec<_> = tests.iter().map(|(_, columns)| &columns.names).collect();
        fullest_first.sort_by_key(|names| std::cmp::Reverse(names.len()));
        let mut index_of = FxHashMap::default();
        for &name in fullest_first.into_iter().flatten() {
            index_of.entry(name).or_insert_with(|| {
                matrix.prefixes.push(name);
                matrix.prefixes.len() - 1
            });
        }
        for (test, columns) in &tests {
            let (names, file) = (&columns.names, test.path.as_str());
            matrix.columns += names.len();
            // A file in which `--function` selects nothing says nothing.
            if columns.cells[0].is_empty() {
                continue;
            }
            matrix.same.extend(columns.equal().into_iter().map(|prefixes| Same { file, prefixes }));
            if names.len() > Columns::MAX_COMPARED {
                matrix.skipped.add(Item::Test(file.into()), &TooManyPrefixes);
                continue;
            }
            for (a, b) in (0..names.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
                let (first, second) = (index_of[names[a]], index_of[names[b]]);
                *matrix.distances.entry((first.min(second), first.max(second))).or_default() +=
                    columns.distance(a, b);
            }
        }
        matrix
    }

    /// How many pairs of a file and a prefix repeat an earlier prefix of that file.
    pub(super) fn repeats(&self) -> usize {
        self.same.iter().map(|same| same.prefixes.len() - 1).sum()
    }
}

impl<'t> Columns<'t> {
    /// Every two are compared, so the work grows with the square of this.
    pub const MAX_COMPARED: usize = 500;

    pub fn of(test: &'t Version<'t>, functions: &[Function<'t>], filter: &Filter) -> Self {
        let runs: Vec<_> =
            Configuration::distinct(&test.configurations).filter(|it| filter.selects(it)).collect();
        let functions: Vec<_> =
            functions.iter().filter(|it| filter.selects_function(&it.name)).collect();
        let rows: Vec<_> = functions
            .par_iter()
            .with_min_len(32)
            .map_init(Forms::default, |forms, it| row(it, &runs, forms))
            .collect();
        Self {
            names: runs.iter().map(|run| run.name.as_str()).collect(),
            cells: (0..runs.len()).map(|run| rows.iter().map(|row| row[run]).collect()).collect(),
        }
    }

    pub fn distance(&self, a: usize, b: usize) -> Distance {
        let mut distance = Distance::default();
        for (a, b) in self.cells[a].iter().zip(&self.cells[b]) {
            let differs = a.map(|it| it.code) != b.map(|it| it.code);
            distance.functions += usize::from(differs || a.is_some_and(|it| it.is_function));
            distance.code += usize::from(differs);
            distance.ordering +=
                usize::from(a.zip(*b).is_some_and(|(a, b)| a.ordering != b.ordering));
        }
        distance
    }

    /// The sets of two or more that expect the same.
    fn equal(&self) -> Vec<Vec<&'t str>> {
        let (mut sets, mut set_of): (Vec<Vec<_>>, _) = (Vec::new(), FxHashMap::default());
        for (&name, cells) in self.names.iter().zip(&self.cells) {
            let set = *set_of.entry(cells).or_insert(sets.len());
            sets.resize_with(sets.len().max(set + 1), Vec::new);
            sets[set].push(name);
        }
        sets.retain(|set| set.len() > 1);
        sets
    }
}

fn row<'t>(
    function: &Function<'t>,
    runs: &[&Configuration],
    forms: &mut Forms<'t>,
) -> Vec<Option<Cell>> {
    let (blocks, input) = (Blocks::of(&function.checks), Input::of(function));
    let mut cells: FxHashMap<Vec<(Kind, &[u8])>, Cell> = FxHashMap::default();
    let mut orderings: FxHashMap<Vec<Effect>, u32> = FxHashMap::default();
    let cell = |run: &&Configuration| {
        let checks = Some(blocks.expected_by(&run.prefixes)).filter(|it| !it.is_empty())?;
        let code = cells.len() as u32;
        let lines = checks.iter().map(|check| (check.kind, check.pattern));
        Some(*cells.entry(lines.collect()).or_insert_with(|| {
            let effects = effects(&Block::new(&checks, &run.origin, &input, forms));
            let ordering = *orderings.entry(effects).or_insert(code);
            Cell { code, ordering, is_function: function.name != FILE_SCOPE }
        }))
    };
    runs.iter().map(cell).collect()
}

/// The steps that `diff` would rank: a plain access that came or went is no change to ordering.
fn effects(block: &Block) -> Vec<Effect> {
    let effect = |step| match step {
        Step::Waits(counts) => {
            Some(Effect::Waits(counts.iter().map(|it| (it.counter, it.count)).collect()))
        }
        Step::Instruction(it) => {
            (it.is_ordered() || !it.marks.is_empty()).then(|| Effect::Instruction {
                class: it.class,
                fence: it.class.is_fence().then(|| it.name.clone()),
                order: it.order.bits,
                scope: it.scope.bits,
                marks: it.marks.clone(),
            })
        }
    };
    block.steps().into_iter().filter_map(effect).collect()
}

impl AddAssign for Distance {
    fn add_assign(&mut self, other: Self) {
        self.functions += other.functions;
        self.code += other.code;
        self.ordering += other.ordering;
    }
}
