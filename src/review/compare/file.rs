//! Compares two versions of one test, or two of its configurations.

use std::borrow::Cow;
use std::mem;

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::FxHashSet;

use super::Filter;
use super::block::{Comparer, Finding, describe_edit};
use super::matching::{self, Pair};
use crate::expected::{Check, Expectations, Function};
use crate::review::align::Unpaired;
use crate::review::change::{Change, Rank};
use crate::review::report::{self, Diff, FileReport, Row, Site};
use crate::review::sequence::synchronising_lines;
use crate::review::version::{Configuration, Stretches, Version};

pub fn compare<'t>(
    old: Option<&'t Version>,
    new: Option<&'t Version>,
    filter: &Filter,
) -> FileReport<'t> {
    let configurations =
        |version: Option<&'t Version>| version.map_or(&[][..], |version| &version.configurations);
    let mut runs = matching::configurations(configurations(old), configurations(new));
    runs.retain(|&(old, new)| {
        old.into_iter()
            .chain(new)
            .any(|run| filter.prefixes.selects(&run.prefixes))
    });
    let (old_functions, new_functions) = rayon::join(|| functions(old), || functions(new));

    let mut comparison = Comparison::new((old, new), runs, filter);
    for pair in matching::functions(&old_functions, &new_functions) {
        comparison.compare_function(pair);
    }
    if let (Some(old), Some(new), true) = (old, new, filter.functions.is_empty()) {
        comparison.compare_headers(
            old,
            new,
            [&old_functions, &new_functions].map(|functions| conditions(functions)),
        );
    }
    comparison.report
}

/// `None` if the test lacks one of the two prefixes.
pub fn between<'t>(
    test: &'t Version,
    old: &str,
    new: &str,
    filter: &Filter,
) -> Option<FileReport<'t>> {
    let reading = |prefix| {
        let readers = test.configurations.iter().filter(|run| run.reads(prefix));
        readers.min_by_key(|run| (run.name != prefix, run.prefixes.len()))
    };
    let (old, new) = (reading(old)?, reading(new)?);
    if ![old, new]
        .iter()
        .any(|run| filter.prefixes.selects(&run.prefixes))
    {
        return None;
    }
    let mut comparison = Comparison::new(
        (Some(test), Some(test)),
        vec![(Some(old), Some(new))],
        filter,
    );
    for function in &functions(Some(test)) {
        comparison.compare_function((Some(function), Some(function)));
    }
    Some(FileReport {
        regrouped: 0,
        ..comparison.report
    })
}

fn functions(version: Option<&Version>) -> Vec<Function<'_>> {
    let Some(version) = version else {
        return Vec::new();
    };
    let Expectations {
        mut functions,
        outside,
    } = Expectations::parse(&version.text);
    functions.push(Function {
        name: Cow::Borrowed(report::Function::FILE_SCOPE),
        line: usize::MAX,
        source: None,
        checks: outside,
    });
    functions
}

/// The lines that can switch a whole test off.
fn conditions<'t>(functions: &[Function<'t>]) -> Vec<Check<'t>> {
    let checks = functions.iter().flat_map(|function| &function.checks);
    checks
        .filter(|check| matches!(check.prefix, "XFAIL" | "UNSUPPORTED" | "REQUIRES"))
        .copied()
        .collect()
}

struct Comparison<'t, 'f> {
    versions: Pair<'t, Version>,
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
        versions: Pair<'t, Version>,
        runs: Vec<Pair<'t, Configuration>>,
        filter: &'f Filter,
    ) -> Self {
        let mut report = FileReport::default();
        report.file.path = versions
            .1
            .or(versions.0)
            .map_or("", |version| &version.path);
        for run in runs.iter().filter_map(|(old, new)| new.or(*old)) {
            if !report.file.prefixes.contains(&run.name.as_str()) {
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
        self.report.file.functions.push(report::Function {
            name: name.to_owned(),
            ..Default::default()
        });
        self.compared.clear();
        self.input_is_read = false;
    }

    fn compare_function(&mut self, pair: Pair<'_, Function<'t>>) {
        let Some(function) = pair.1.or(pair.0) else {
            return;
        };
        if !pair
            .0
            .into_iter()
            .chain(pair.1)
            .any(|function| self.filter.selects_function(&function.name))
        {
            return;
        }
        self.start_function(&function.name);
        let [old, new] = [pair.0, pair.1]
            .map(|function| Stretches::of(function.map_or(&[], |function| &function.checks)));
        for index in 0..self.runs.len() {
            let runs = self.runs[index];
            let old = old.pick(|prefix| runs.0.is_some_and(|run| run.reads(prefix)));
            let new = new.pick(|prefix| runs.1.is_some_and(|run| run.reads(prefix)));
            self.compare_blocks(pair, runs, &old, &new);
        }
        for prefix in self.unread_prefixes(pair) {
            let [old, new] = [&old, &new].map(|checks| checks.pick(|own| own == prefix));
            if !same(&old, &new) {
                self.record_whole(
                    Change::new(
                        Rank::CoverageAltered,
                        "changed",
                        "checks that no RUN line reads",
                    ),
                    &old,
                    &new,
                );
            }
        }
    }

    /// The prefixes that label a block, though no RUN line of either version reads them.
    fn unread_prefixes(&self, (old, new): Pair<'_, Function<'t>>) -> Vec<&'t str> {
        let checks = old
            .into_iter()
            .chain(new)
            .flat_map(|function| &function.checks);
        let mut unread: Vec<&str> = checks
            .filter(|check| check.kind == Kind::Label)
            .map(|check| check.prefix)
            .collect();
        unread.retain(|prefix| {
            !is_read(self.versions.0, prefix) && !is_read(self.versions.1, prefix)
        });
        unread.retain(|&prefix| self.filter.prefixes.selects(&[prefix]));
        unread.sort_unstable();
        unread.dedup();
        unread
    }

    fn compare_blocks(
        &mut self,
        functions: Pair<'_, Function<'t>>,
        runs: Pair<'t, Configuration>,
        old: &[&Check<'t>],
        new: &[&Check<'t>],
    ) {
        if same(old, new) {
            self.report.regrouped += usize::from(
                old.iter()
                    .zip(new)
                    .any(|(old, new)| old.prefix != new.prefix),
            );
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
        let (rows, mut findings) = self.comparer.compare(old, new, synchronises);
        let rows: Vec<Row> = rows
            .into_iter()
            .map(|(old, new)| Row {
                old: old.copied(),
                new: new.copied(),
            })
            .collect();
        if before.name != after.name {
            let renames = |finding: &Finding| {
                let [old, new] = [
                    finding.old.and_then(|row| rows[row].old),
                    finding.new.and_then(|row| rows[row].new),
                ];
                old.zip(new).is_some_and(|(old, new)| {
                    old.pattern.replace(&*before.name, &*after.name) == new.pattern
                })
            };
            findings.retain(|finding| finding.change.section().is_ordering() || !renames(finding));
            let change = Change::new(Rank::CoverageAltered, "renamed", "functions");
            findings.push(Finding {
                change,
                old: Some(0),
                new: Some(0),
            });
        }
        self.record(rows, findings);
    }

    /// Records a block that came or went as a whole, with the widest reason for that.
    fn record_coverage(
        &mut self,
        functions: Pair<'_, Function>,
        runs: Pair<'t, Configuration>,
        old: &[&Check<'t>],
        new: &[&Check<'t>],
    ) {
        fn side<T>(pair: Pair<'_, T>, is_lost: bool) -> Option<&T> {
            if is_lost { pair.1 } else { pair.0 }
        }
        let is_lost = new.is_empty();
        let (rank, verb) = if is_lost {
            (Rank::CoverageLost, "lost")
        } else {
            (Rank::CoverageGained, "gained")
        };
        let other_version = side(self.versions, is_lost);
        let subject = match side(runs, is_lost) {
            _ if other_version.is_none() => "a test file".to_owned(),
            // Checks that other RUN lines go on reading have not changed.
            None if old
                .iter()
                .chain(new)
                .all(|check| is_read(other_version, check.prefix)) =>
            {
                return;
            }
            None => run_subject(runs),
            Some(_) if side(functions, is_lost).is_none() => "functions".to_owned(),
            Some(_) if is_lost => "all checks of a function".to_owned(),
            Some(_) => "checks for a function that had none".to_owned(),
        };
        self.record_whole(Change::new(rank, verb, subject), old, new);
    }

    fn compare_headers(
        &mut self,
        old: &'t Version,
        new: &'t Version,
        conditions: [Vec<Check<'t>>; 2],
    ) {
        self.start_function(report::Function::HEADER);
        let as_check = |run: &'t Configuration| Check {
            line: run.line,
            prefix: &run.name,
            kind: Kind::Plain,
            pattern: run.command.as_bytes(),
        };
        for runs in self.runs.clone() {
            let change = match runs {
                (Some(old), Some(new)) => {
                    let [old, new] =
                        [old, new].map(|run| -> Vec<&str> { run.command.split(' ').collect() });
                    let Some(edit) = describe_edit(&old, &new) else {
                        continue;
                    };
                    Change::new(
                        Rank::CoverageAltered,
                        "changed",
                        format!("a RUN line: {edit}"),
                    )
                }
                (Some(_), None) => Change::new(Rank::CoverageLost, "lost", run_subject(runs)),
                (None, _) => Change::new(Rank::CoverageGained, "gained", run_subject(runs)),
            };
            self.record_line(change, runs.0.map(as_check), runs.1.map(as_check));
        }
        let Some(first) = self.runs.iter().find_map(|runs| runs.1).map(as_check) else {
            return;
        };
        let [before, after] = conditions;
        let mut conditions = Unpaired::new(before, after);
        conditions.take(|check| (check.prefix, check.pattern));
        let condition = |rank, verb, check: &Check| {
            Change::new(
                rank,
                verb,
                format!("{}: {}", check.prefix, check.pattern.as_bstr()),
            )
        };
        for check in conditions.new {
            self.record_line(
                condition(Rank::CoverageLost, "gained", &check),
                None,
                Some(Check {
                    prefix: first.prefix,
                    ..check
                }),
            );
        }
        for check in conditions.old {
            self.record_line(
                condition(Rank::CoverageGained, "lost", &check),
                Some(Check {
                    prefix: first.prefix,
                    ..check
                }),
                None,
            );
        }
        if old.path != new.path {
            let change = Change::new(
                Rank::CoverageAltered,
                "renamed",
                format!("a test file, from {}", old.path),
            );
            let [old, new] = [old, new].map(|version| {
                Some(Check {
                    line: 1,
                    pattern: version.path.as_bytes(),
                    ..first
                })
            });
            self.record_line(change, old, new);
        }
    }

    fn record_line(&mut self, change: Change, old: Option<Check<'t>>, new: Option<Check<'t>>) {
        self.record(
            vec![Row { old, new }],
            vec![Finding {
                change,
                old: old.map(|_| 0),
                new: new.map(|_| 0),
            }],
        );
    }

    /// Records a change to a whole block, once for each prefix in it.
    fn record_whole(&mut self, change: Change, old: &[&Check<'t>], new: &[&Check<'t>]) {
        let row = |index| Row {
            old: old.get(index).map(|&&check| check),
            new: new.get(index).map(|&&check| check),
        };
        let rows: Vec<Row> = (0..old.len().max(new.len())).map(row).collect();
        let mut prefixes = FxHashSet::default();
        let firsts = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| prefixes.insert(row.new.or(row.old).map(|check| check.prefix)));
        let findings = firsts
            .map(|(at, row)| Finding {
                change: change.clone(),
                old: row.old.map(|_| at),
                new: row.new.map(|_| at),
            })
            .collect();
        self.record(rows, findings);
    }

    fn record(&mut self, rows: Vec<Row<'t>>, findings: Vec<Finding>) {
        let FileReport { file, sites, .. } = &mut self.report;
        let (function, diff) = (file.functions.len() - 1, file.diffs.len());
        let mut new_prefixes = rows
            .iter()
            .filter_map(|row| row.new)
            .map(|check| check.prefix);
        let block_prefix = new_prefixes
            .next()
            .filter(|&first| new_prefixes.all(|prefix| prefix == first));
        let mut is_used = false;
        for Finding { change, old, new } in findings {
            let checks = (
                old.and_then(|row| rows[row].old),
                new.and_then(|row| rows[row].new),
            );
            let Some(check) = checks.1.or(checks.0).or(rows[0].new).or(rows[0].old) else {
                continue;
            };
            let prefix = block_prefix.unwrap_or(check.prefix);
            let group = sites.entry(change).or_default();
            let mut in_function = group
                .iter_mut()
                .rev()
                .take_while(|site| site.function == function);
            match in_function.find(|site| site.prefix == prefix) {
                // Another RUN line meets the same lines again through a shared prefix.
                Some(site) if site.diff != diff => {}
                Some(site) => site.occurrences += 1,
                None => {
                    group.push(Site {
                        file: 0,
                        function,
                        prefix,
                        diff,
                        rows: (old, new),
                        occurrences: 1,
                    });
                    is_used = true;
                }
            }
        }
        if is_used {
            file.diffs.push(Diff { rows });
        }
    }
}

fn same(old: &[&Check], new: &[&Check]) -> bool {
    old.len() == new.len()
        && old
            .iter()
            .zip(new)
            .all(|(old, new)| old.kind == new.kind && old.pattern == new.pattern)
}

fn is_read(version: Option<&Version>, prefix: &str) -> bool {
    version.is_some_and(|version| version.prefixes().any(|read| read == prefix))
}

fn run_subject((old, new): Pair<Configuration>) -> String {
    format!(
        "the RUN line for {}",
        new.or(old).map_or("", |run| &run.name)
    )
}
