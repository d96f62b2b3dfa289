//! Compares two versions of one test, or two of its configurations.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::mem;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::Filter;
use super::block::Comparer;
use super::matching::{self, Pair};
use super::record::Difference;
use super::{header, model};
use testfile::expected::{Blocks, Check, Expectations, Function, prose};

use crate::review::change::{Change, Rank};
use crate::review::input::{Demand, synchronising_lines};
use crate::review::report::{self, Diff, FileReport, Row};
use crate::review::version::{Configuration, Version};

pub fn compare<'t>(
    old: Option<&'t Version<'t>>,
    new: Option<&'t Version<'t>>,
    filter: &Filter,
) -> FileReport<'t> {
    let configurations =
        |version: Option<&'t Version>| version.map_or(&[][..], |version| &version.configurations);
    let mut runs = matching::configurations(configurations(old), configurations(new));
    runs.retain(|&(old, new)| old.into_iter().chain(new).any(|run| filter.selects(run)));
    let (old_functions, new_functions) = rayon::join(|| functions(old), || functions(new));

    let mut comparison = Comparison::new((old, new), runs, filter);
    for pair in matching::functions(&old_functions, &new_functions) {
        comparison.compare_function(pair);
    }
    if let (Some(old), Some(new), true) = (old, new, filter.functions.is_empty()) {
        let mut changes = header::compare_runs(&comparison.runs);
        changes.extend(header::compare_conditions(&old_functions, &new_functions));
        changes.extend(header::compare_paths(old, new));
        comparison.start_function(report::Function::HEADER);
        for (change, row) in changes {
            let differences = vec![Difference::of_row(change, &row, 0)];
            comparison.report.record(Diff { rows: vec![row], dialect: None }, differences);
        }
    }
    let mut report = comparison.report;
    report.breaches = new.map(|new| model::breaches(new, &report)).unwrap_or_default();
    report
}

/// `None` if the test lacks one of the two prefixes.
pub fn between<'t>(
    test: &'t Version<'t>,
    old: &str,
    new: &str,
    filter: &Filter,
) -> Option<FileReport<'t>> {
    let reading = |prefix: &str| {
        let readers = test.configurations.iter().filter(|run| run.prefixes.contains(prefix));
        readers.min_by_key(|run| (run.name != prefix, run.prefixes.len()))
    };
    let (old, new) = (reading(old)?, reading(new)?);
    if ![old, new].iter().any(|run| filter.selects(run)) {
        return None;
    }
    let mut comparison =
        Comparison::new((Some(test), Some(test)), vec![(Some(old), Some(new))], filter);
    for function in &functions(Some(test)) {
        comparison.compare_function((Some(function), Some(function)));
    }
    Some(FileReport { regrouped: 0, ..comparison.report })
}

fn functions<'t>(version: Option<&Version<'t>>) -> Vec<Function<'t>> {
    let Some(version) = version else {
        return Vec::new();
    };
    let Expectations { mut functions, outside } = version.expectations();
    functions.push(Function {
        name: Cow::Borrowed(report::Function::FILE_SCOPE),
        symbol: Default::default(),
        line: usize::MAX,
        source: None,
        checks: outside,
    });
    functions
}

struct Comparison<'t, 'f> {
    versions: Pair<'t, Version<'t>>,
    runs: Vec<Pair<'t, Configuration>>,
    filter: &'f Filter,
    comparer: Comparer<'t>,
    report: FileReport<'t>,
    /// The blocks of the current function that were compared, by the lines of their checks.
    compared: FxHashSet<(Vec<usize>, Vec<usize>)>,
    input_is_read: bool,
}

impl<'t, 'f> Comparison<'t, 'f> {
    fn new(
        versions: Pair<'t, Version<'t>>,
        runs: Vec<Pair<'t, Configuration>>,
        filter: &'f Filter,
    ) -> Self {
        let mut report = FileReport::default();
        report.file.path = versions.1.or(versions.0).map_or("", |version| &version.path);
        let mut named = FxHashSet::default();
        for run in runs.iter().filter_map(|(old, new)| new.or(*old)) {
            if !run.prefixes.is_empty() && named.insert(&run.name) {
                report.file.prefixes.push(&run.name);
            }
        }
        Self {
            versions,
            runs,
            filter,
            report,
            comparer: Comparer::default(),
            compared: FxHashSet::default(),
            input_is_read: false,
        }
    }

    fn start_function(&mut self, name: &str) {
        self.report
            .file
            .functions
            .push(report::Function { name: name.to_owned(), ..Default::default() });
        self.compared.clear();
        self.input_is_read = false;
    }

    fn compare_function(&mut self, pair: Pair<'_, Function<'t>>) {
        let Some(function) = pair.1.or(pair.0) else {
            return;
        };
        let mut sides = pair.0.into_iter().chain(pair.1);
        if !sides.any(|side| self.filter.selects_function(&side.name)) {
            return;
        }
        self.start_function(&function.name);
        let [old, new] = [pair.0, pair.1]
            .map(|function| Blocks::of(function.map_or(&[], |function| &function.checks)));
        for index in 0..self.runs.len() {
            let runs = self.runs[index];
            let [old, new] = [(&old, runs.0), (&new, runs.1)].map(|(blocks, run)| {
                run.map_or_else(Vec::new, |run| blocks.expected_by(&run.prefixes))
            });
            self.compare_blocks(pair, runs, &old, &new);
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
                && !block.iter().all(prose::is_comment)
                && self.filter.prefixes.selects(&[prefix])
        };
        blocks.filter(is_unread).map(|block| block[0].prefix).collect()
    }

    fn compare_blocks(
        &mut self,
        functions: Pair<'_, Function<'t>>,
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
        let (Some(before), Some(after), false, false) =
            (functions.0, functions.1, old.is_empty(), new.is_empty())
        else {
            return self.record_coverage(functions, runs, old, new);
        };
        let current = self.report.file.functions.len() - 1;
        let function = &mut self.report.file.functions[current];
        if !mem::replace(&mut self.input_is_read, true) {
            function.synchronisation = synchronising_lines(after).collect();
            function.edited = matching::body(before) != matching::body(after);
        }
        // Without an input to tell otherwise, every wait counts as one for ordering.
        let synchronises = !function.synchronisation.is_empty() || after.code().nth(3).is_none();
        let demand = if synchronises { Demand::Ordering } else { Demand::Nothing };
        let dialect = runs.1.map(|run| run.origin).unwrap_or_default().dialect(new);
        let (rows, mut differences) = self.comparer.compare(old, new, dialect, demand);
        if before.name != after.name {
            account_for_rename(&before.name, &after.name, &rows, &mut differences);
        }
        self.report.record(Diff { rows, dialect: Some(dialect) }, differences);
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
        let is_file_scope =
            functions.0.is_some_and(|function| function.name == report::Function::FILE_SCOPE);
        let other_version = fate.side_without(self.versions);
        let subject = match fate.side_without(runs) {
            _ if other_version.is_none() => "a test file".to_owned(),
            // Checks that other RUN lines go on reading have not changed.
            None if old.iter().chain(new).all(|check| is_read(other_version, check.prefix)) => {
                return;
            }
            None => header::run_subject(runs),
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
fn account_for_rename(
    old_name: &str,
    new_name: &str,
    rows: &[Row],
    differences: &mut Vec<Difference>,
) {
    differences.retain(|difference| {
        let follows_name = match difference.checks(rows) {
            (Some(old), Some(new)) => old.pattern.replace(old_name, new_name) == new.pattern,
            _ => false,
        };
        difference.change.section().is_ordering() || !follows_name
    });
    let change = Change::new(Rank::CoverageAltered, "renamed", "functions");
    differences.push(Difference::of_row(change, &rows[0], 0));
}

fn same(old: &[&Check], new: &[&Check]) -> bool {
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| old.kind == new.kind && old.pattern == new.pattern)
}

fn is_read(version: Option<&Version>, prefix: &str) -> bool {
    version.is_some_and(|version| version.reads(prefix))
}
