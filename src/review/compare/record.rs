//! Files what a comparison finds under its change, function and prefix.

use rustc_hash::FxHashSet;

use crate::review::change::Change;
use crate::review::report::{Diff, FileReport, Row, Site, Size};
use testfile::expected::Check;

/// A change, and the rows of the side-by-side diff that hold its old and its new line.
#[derive(Clone)]
pub struct Difference {
    pub change: Change,
    pub old: Option<usize>,
    pub new: Option<usize>,
}

impl Difference {
    pub fn between(change: Change, old: usize, new: usize) -> Self {
        Self { change, old: Some(old), new: Some(new) }
    }

    pub fn lost(change: Change, row: usize) -> Self {
        Self { change, old: Some(row), new: None }
    }

    pub fn gained(change: Change, row: usize) -> Self {
        Self { change, old: None, new: Some(row) }
    }

    /// A difference in whichever sides `row`, the one at `index`, has.
    pub fn of_row(change: Change, row: &Row, index: usize) -> Self {
        Self { change, old: row.old.map(|_| index), new: row.new.map(|_| index) }
    }

    pub fn checks<'t>(&self, rows: &[Row<'t>]) -> (Option<Check<'t>>, Option<Check<'t>>) {
        (self.old.and_then(|row| rows[row].old), self.new.and_then(|row| rows[row].new))
    }
}

impl<'t> FileReport<'t> {
    /// Adds the report on later functions of the same file.
    pub(super) fn append(mut self, later: Self) -> Self {
        let (functions, diffs) = (self.file.functions.len(), self.file.diffs.len());
        self.file.functions.extend(later.file.functions);
        self.file.diffs.extend(later.file.diffs);
        let sizes = later.file.sizes.into_iter();
        self.file.sizes.extend(sizes.map(|it| Size { function: it.function + functions, ..it }));
        for (change, sites) in later.sites {
            let moved = |it: Site<'t>| Site {
                function: it.function + functions,
                diff: it.diff + diffs,
                ..it
            };
            self.sites.entry(change).or_default().all.extend(sites.all.into_iter().map(moved));
        }
        self.regrouped += later.regrouped;
        self
    }

    /// Records a change to a whole block of the latest function, once for each prefix in it.
    pub(super) fn record_whole(&mut self, change: Change, old: &[&Check<'t>], new: &[&Check<'t>]) {
        let row = |index| Row {
            old: old.get(index).map(|&&check| check),
            new: new.get(index).map(|&&check| check),
        };
        let rows: Vec<Row> = (0..old.len().max(new.len())).map(row).collect();
        let mut prefixes = FxHashSet::default();
        let mut differences = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            if prefixes.insert(row.new.or(row.old).map(|check| check.prefix)) {
                differences.push(Difference::of_row(change.clone(), row, index));
            }
        }
        self.record(Diff::of_rows(rows), &differences);
    }

    /// Records the differences in a block of the latest function.
    ///
    /// They go under the prefix that the block has now, or in a block of several, under their line's.
    pub(super) fn record(&mut self, block: Diff<'t>, differences: &[Difference]) {
        let rows = &block.rows;
        let (function, diff) = (self.file.functions.len() - 1, self.file.diffs.len());
        let block_prefix = block.prefix();
        let mut is_used = false;
        for difference in differences {
            let (old, new) = difference.checks(rows);
            let Some(prefix) = block_prefix.or(new.or(old).map(|check| check.prefix)) else {
                continue;
            };
            let sites = match self.sites.get_mut(&difference.change) {
                Some(sites) => sites,
                None => self.sites.entry(difference.change.clone()).or_default(),
            };
            let latest = sites.latest.get(prefix).map(|&index| &mut sites.all[index]);
            match latest.filter(|site| site.function == function) {
                // Another RUN line meets the same lines again through a shared prefix.
                Some(site) if site.diff != diff => {}
                Some(site) => site.occurrences += 1,
                None => {
                    let rows = (difference.old, difference.new);
                    sites.latest.insert(prefix, sites.all.len());
                    sites.all.push(Site { file: 0, function, prefix, diff, rows, occurrences: 1 });
                    is_used = true;
                }
            }
        }
        if is_used {
            self.file.diffs.push(block);
        }
    }
}
