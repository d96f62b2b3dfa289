//! Compares two versions of one test, or two of its configurations.

use rustc_hash::FxHashSet;
use testfile::expected::Function;

use super::matching::{self, Pair};
use super::record::Difference;
use super::{Filter, PrefixPair, functions, header, model};
use crate::review::change::RUN_LINE_FOR;
use crate::review::matrix::Columns;
use crate::review::report::{self, Diff, FileReport, NewRun};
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
    let functions =
        |version: Option<&'t Version<'t>>| version.map(Version::functions).unwrap_or_default();
    let (old_functions, new_functions) = rayon::join(|| functions(old), || functions(new));

    let pairs = matching::functions(&old_functions, &new_functions);
    let mut report = functions::compare((old, new), &runs, &pairs, filter);
    if let (Some(old), Some(new), true) = (old, new, filter.functions.is_empty()) {
        let mut changes = header::compare_runs(&runs);
        changes.extend(header::compare_conditions(&old_functions, &new_functions));
        changes.extend(header::compare_paths(old, new));
        report.file.functions.push(report::Function::named(report::Function::HEADER));
        for (change, row) in changes {
            // The blocks of a RUN line that came or went have said so already.
            if change.subject.starts_with(RUN_LINE_FOR) && report.sites.contains_key(&change) {
                continue;
            }
            let differences = [Difference::of_row(change, &row, 0)];
            report.record(Diff::of_rows(vec![row]), &differences);
        }
    }
    if let (Some(_), Some(new)) = (old, new) {
        report.file.new_runs = new_runs(new, &runs, &new_functions, filter);
    }
    report.breaches = new.map(|new| model::breaches(new, &report)).unwrap_or_default();
    report
}

/// `None` if the test lacks one of the two prefixes.
pub fn between<'t>(
    test: &'t Version<'t>,
    pair: &PrefixPair,
    filter: &Filter,
) -> Option<FileReport<'t>> {
    let mut runs = pair.runs(test);
    runs.retain(|(old, new)| filter.selects(old) || filter.selects(new));
    let runs = Vec::from_iter(runs.into_iter().map(|(old, new)| (Some(old), Some(new))));
    let functions = (!runs.is_empty()).then(|| test.functions())?;
    let pairs = Vec::from_iter(functions.iter().map(|it| (Some(it), Some(it))));
    Some(FileReport {
        regrouped: 0,
        ..functions::compare((Some(test), Some(test)), &runs, &pairs, filter)
    })
}

/// Measures each RUN line that came against the others.
fn new_runs<'t>(
    version: &'t Version<'t>,
    runs: &[Pair<Configuration>],
    functions: &[Function<'t>],
    filter: &Filter,
) -> Vec<NewRun<'t>> {
    let (mut added, mut kept) = (FxHashSet::default(), FxHashSet::default());
    for (old, new) in runs {
        let names = if old.is_some() { &mut kept } else { &mut added };
        names.extend(new.filter(|run| !run.prefixes.is_empty()).map(|run| run.name.as_str()));
    }
    let added = &added - &kept;
    if added.is_empty() {
        return Vec::new();
    }
    let filter = Filter { functions: filter.functions.clone(), ..Filter::default() };
    let columns = Columns::of(version, functions, &filter);
    let (newcomers, others): (Vec<_>, Vec<_>) =
        (0..columns.names.len()).partition(|&it| added.contains(columns.names[it]));
    let new_run = |own: usize| NewRun {
        prefix: columns.names[own],
        distances: others
            .iter()
            .map(|&it| (columns.names[it], columns.distance(own, it)))
            .collect(),
    };
    newcomers.into_iter().take(Columns::MAX_COMPARED).map(new_run).collect()
}
