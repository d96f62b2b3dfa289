//! Compares the functions of a test, RUN line by RUN line.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use filecheck::Kind;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use testfile::expected::{Blocks, Check, Function, prose};

use super::block::Comparer;
use super::matching::{self, Pair};
use super::record::Difference;
use super::{Filter, header};
use crate::review::block::Block;
use crate::review::change::{Change, Rank, Section};
use crate::review::form::Forms;
use crate::review::report::{self, Diff, FileReport, Row, Size};
use crate::review::target::Input;
use crate::review::version::{Configuration, FILE_SCOPE, Version};

/// How many functions one thread takes at a time.
const BATCH: usize = 256;

pub fn compare<'t>(
    versions: Pair<'t, Version<'t>>,
    runs: &[Pair<'t, Configuration>],
    functions: &[Pair<Function<'t>>],
    filter: &Filter,
) -> FileReport<'t> {
    let batches = functions.par_chunks(BATCH).map(|functions| {
        let mut comparison = Comparison::new(versions, runs, filter);
        functions.iter().for_each(|&pair| comparison.compare_function(pair));
        comparison.report
    });
    let mut report =
        batches.collect::<Vec<_>>().into_iter().reduce(FileReport::append).unwrap_or_default();
    report.file.version = versions.1;
    report.file.path = versions.1.or(versions.0).map_or("", |version| &version.path);
    let mut named = FxHashSet::default();
    for run in runs.iter().filter_map(|(old, new)| new.or(*old)) {
        if !run.prefixes.is_empty() && named.insert(&run.name) {
            report.file.prefixes.push(&run.name);
        }
    }
    report
}

struct Comparison<'t, 'f> {
    versions: Pair<'t, Version<'t>>,
    runs: &'f [Pair<'t, Configuration>],
    filter: &'f Filter,
    /// Of the old and of the new version.
    are_generated: [bool; 2],
    forms: Forms<'t>,
    comparer: Comparer,
    report: FileReport<'t>,
    /// The blocks of the current function that were compared, by the lines of their checks.
    compared: FxHashSet<(Vec<usize>, Vec<usize>)>,
}

impl<'t, 'f> Comparison<'t, 'f> {
    fn new(
        versions: Pair<'t, Version<'t>>,
        runs: &'f [Pair<'t, Configuration>],
        filter: &'f Filter,
    ) -> Self {
        Self {
            versions,
            runs,
            filter,
            are_generated: [versions.0, versions.1]
                .map(|it| it.is_some_and(|it| it.parsed.is_generated())),
            report: FileReport::default(),
            comparer: Comparer::default(),
            forms: Forms::default(),
            compared: FxHashSet::default(),
        }
    }

    fn compare_function(&mut self, pair: Pair<'_, Function<'t>>) {
        let Some(function) = pair.1.or(pair.0) else {
            return;
        };
        let mut sides = pair.0.into_iter().chain(pair.1);
        if !sides.any(|side| self.filter.selects_function(&side.name)) {
            return;
        }
        self.report.file.functions.push(report::Function::named(&function.name));
        self.compared.clear();
        let [old, new] = [pair.0, pair.1]
            .map(|function| Blocks::of(function.map_or(&[], |function| &function.checks)));
        let inputs = OnceCell::new();
        for &runs in self.runs {
            let [old, new] = [(&old, runs.0), (&new, runs.1)].map(|(blocks, run)| {
                run.map_or_else(Vec::new, |run| blocks.expected_by(&run.prefixes))
            });
            self.compare_blocks(pair, &inputs, runs, &old, &new);
        }
        for prefix in self.unread_prefixes(pair) {
            let alone = [prefix.to_owned()].into();
            let [old, new] = [&old, &new].map(|blocks| blocks.expected_by(&alone));
            if !same(&old, &new) {
                self.report.record_whole(
                    Change::new(Rank::CoverageAltered, "changed", "checks that no RUN line reads"),
                    &old,
                    &new,
                );
            }
        }
    }

    /// The prefixes that no RUN line of either version is seen to read. A lit substitution or
    /// another file's RUN line may name them.
    fn unread_prefixes(&self, (old, new): Pair<'_, Function<'t>>) -> BTreeSet<&'t str> {
        let functions = old.into_iter().chain(new);
        let blocks = functions.flat_map(|it| it.checks.chunk_by(|a, b| a.prefix == b.prefix));
        let is_unread = |block: &&[Check]| {
            let prefix = block[0].prefix;
            !is_read(self.versions.0, prefix)
                && !is_read(self.versions.1, prefix)
                && !prefix.starts_with(|c: char| c.is_ascii_digit())
                && !block.iter().all(|it| prose::is_comment(it) || it.pattern.starts_with(b"//"))
                && self.filter.prefixes.selects(&[prefix])
        };
        blocks.filter(is_unread).map(|block| block[0].prefix).collect()
    }

    fn compare_blocks(
        &mut self,
        functions: Pair<'_, Function<'t>>,
        inputs: &OnceCell<[Input<'t>; 2]>,
        runs: Pair<'t, Configuration>,
        old: &[&Check<'t>],
        new: &[&Check<'t>],
    ) {
        if same(old, new) {
            self.report.regrouped +=
                usize::from(old.iter().zip(new).any(|(old, new)| old.prefix != new.prefix));
            return;
        }
        let lines = |checks: &[&Check]| checks.iter().map(|check| check.line).collect();
        if !self.compared.insert((lines(old), lines(new))) {
            return;
        }
        let ((Some(before), Some(after)), (Some(old_run), Some(new_run)), false, false) =
            (functions, runs, old.is_empty(), new.is_empty())
        else {
            return self.record_coverage(functions, runs, old, new);
        };
        let function = self.report.file.functions.len() - 1;
        let [old_input, new_input] = inputs.get_or_init(|| {
            let (inputs, record) =
                ([before, after].map(Input::of), &mut self.report.file.functions[function]);
            record.synchronisation.clone_from(&inputs[1].synchronisation);
            record.edited = matching::body(before) != matching::body(after);
            inputs
        });
        let is_chained = |checks: &[&Check]| checks.iter().any(|check| check.kind == Kind::Next);
        let [was_generated, is_generated] = self.are_generated;
        let is_conversion = is_generated && (!was_generated || !is_chained(old) && is_chained(new));
        let old = Block::new(old, &old_run.origin, old_input, &mut self.forms);
        let new = Block::new(new, &new_run.origin, new_input, &mut self.forms);
        let (sizes, dialect) = ([old.size(), new.size()], Some(new.dialect));
        let (rows, mut differences) = self.comparer.compare(old, new);
        if before.name != after.name {
            differences = with_rename(&before.name, &after.name, &rows, &differences).into();
        }
        let diff = Diff { rows, dialect, runs: [&old_run.name, &new_run.name] };
        if is_conversion && differences.iter().any(|it| it.change.section() != Section::Cosmetic) {
            // What the old checks did not mention was no less there.
            let weaker = differences.iter().filter(|it| it.change.section() == Section::Weaker);
            let change = Change::new(
                Rank::CoverageGained,
                "replaced",
                "hand-written checks with generated ones",
            );
            differences =
                weaker.cloned().chain([Difference::of_row(change, &diff.rows[0], 0)]).collect();
        } else if sizes[0] != sizes[1] && after.name != FILE_SCOPE {
            let (prefix, [before, after]) = (diff.prefix().unwrap_or(&new_run.name), sizes);
            self.report.file.sizes.push(Size { function, prefix, before, after });
        }
        self.report.record(diff, &differences);
    }

    /// Records a block that came or went as a whole, with the widest reason for that.
    fn record_coverage(
        &mut self,
        functions: Pair<'_, Function>,
        runs: Pair<'t, Configuration>,
        old: &[&Check<'t>],
        new: &[&Check<'t>],
    ) {
        let fate = if new.is_empty() { Fate::Lost } else { Fate::Gained };
        let (rank, verb) = match fate {
            Fate::Lost => (Rank::CoverageLost, "lost"),
            Fate::Gained => (Rank::CoverageGained, "gained"),
        };
        let is_file_scope = functions.0.is_some_and(|function| function.name == FILE_SCOPE);
        let other_version = fate.side_without(self.versions);
        let subject = match fate.side_without(runs) {
            _ if other_version.is_none() => "a test file".to_owned(),
            // Checks that other RUN lines go on reading have not changed.
            None if old.iter().chain(new).all(|check| is_read(other_version, check.prefix)) => {
                return;
            }
            None => {
                return self.report.record_whole(header::run_change(rank, verb, runs), old, new);
            }
            Some(_) if fate.side_without(functions).is_none() => "functions".to_owned(),
            Some(_) if is_file_scope => "the checks outside functions".to_owned(),
            Some(_) if fate == Fate::Lost => "all checks of a function".to_owned(),
            Some(_) => "checks for a function that had none".to_owned(),
        };
        self.report.record_whole(Change::new(rank, verb, subject), old, new);
    }
}

/// What became of a block that only one version has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Lost,
    Gained,
}

impl Fate {
    /// The side of `pair` that lacks the block.
    fn side_without<T>(self, pair: Pair<'_, T>) -> Option<&T> {
        if self == Self::Lost { pair.1 } else { pair.0 }
    }
}

/// Puts one difference in the place of those for lines that differ only by the function's name.
fn with_rename(
    old_name: &str,
    new_name: &str,
    rows: &[Row],
    differences: &[Difference],
) -> Vec<Difference> {
    let mut differences = differences.to_vec();
    differences.retain(|difference| {
        let follows_name = match difference.checks(rows) {
            (Some(old), Some(new)) => old.pattern.replace(old_name, new_name) == new.pattern,
            _ => false,
        };
        difference.change.section().is_ordering() || !follows_name
    });
    let change = Change::new(Rank::CoverageAltered, "renamed", "functions");
    differences.push(Difference::of_row(change, &rows[0], 0));
    differences
}

fn same(old: &[&Check], new: &[&Check]) -> bool {
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| old.kind == new.kind && old.pattern == new.pattern)
}

fn is_read(version: Option<&Version>, prefix: &str) -> bool {
    version.is_some_and(|version| version.reads(prefix))
}
