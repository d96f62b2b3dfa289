//! Files what a comparison finds under its change, function and prefix.

use rustc_hash::FxHashSet;

use crate::review::change::Change;
use crate::review::report::{Diff, FileReport, Row, Site};
use testfile::expected::Check;

/// A change, and the rows of the side-by-side diff that hold its old and its new line.
pub struct Difference {
    pub change: Change,
    pub old: Option<usize>,
    pub new: Option<usize>,
}

impl Difference {
    /// A difference in whichever sides `row`, the one at `index`, has.
    pub fn of_row(change: Change, row: &Row, index: usize) -> Self {
        Self { change, old: row.old.map(|_| index), new: row.new.map(|_| index) }
    }

    pub fn checks<'t>(&self, rows: &[Row<'t>]) -> (Option<Check<'t>>, Option<Check<'t>>) {
        (self.old.and_then(|row| rows[row].old), self.new.and_then(|row| rows[row].new))
    }
}

impl<'t> FileReport<'t> {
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
        self.record(Diff { rows, dialect: None }, differences);
    }

    /// Records the differences in a block of the latest function.
    ///
    /// They go under the prefix that the block has now, or in a block of several, under their line's.
    pub(super) fn record(&mut self, block: Diff<'t>, differences: Vec<Difference>) {
        let rows = &block.rows;
        let (function, diff) = (self.file.functions.len() - 1, self.file.diffs.len());
        let old_prefix = only_prefix(rows.iter().filter_map(|row| row.old));
        let block_prefix = old_prefix.and(only_prefix(rows.iter().filter_map(|row| row.new)));
        let mut is_used = false;
        for difference in differences {
            let (old, new) = difference.checks(rows);
            let Some(prefix) = block_prefix.or(new.or(old).map(|check| check.prefix)) else {
                continue;
            };
            let sites = self.sites.entry(difference.change).or_default();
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

fn only_prefix<'t>(mut checks: impl Iterator<Item = Check<'t>>) -> Option<&'t str> {
    let first = checks.next()?.prefix;
    checks.all(|check| check.prefix == first).then_some(first)
}
