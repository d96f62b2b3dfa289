//! Joins the reports on single files into one, the most important change first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::change::{Change, Section};
use super::report::{Breach, FileReport, Group, Report, Site, count_blocks};
use super::target::Dialect;

impl<'t> Report<'t> {
    pub(super) fn gather(reports: Vec<FileReport<'t>>) -> Self {
        let regrouped = reports.iter().map(|report| report.regrouped).sum();
        let mut files = Vec::new();
        let mut breaches: BTreeMap<String, Vec<Breach>> = BTreeMap::new();
        let mut sites: FxHashMap<Change, Vec<Site>> = FxHashMap::default();
        for report in reports.into_iter().filter(|report| !report.sites.is_empty()) {
            let file = files.len();
            files.push(report.file);
            for mut breach in report.breaches {
                breach.site.file = file;
                breaches.entry(breach.violation.missing.clone()).or_default().push(breach);
            }
            for (change, found) in report.sites {
                sites
                    .entry(change)
                    .or_default()
                    .extend(found.all.into_iter().map(|site| Site { file, ..site }));
            }
        }
        let changed = count_blocks(sites.values().flatten());
        let mut groups: Vec<Group> = join_types(sites)
            .into_iter()
            .map(|(change, sites)| Group { change, sites, is_rare: false })
            .collect();
        mark_exceptions(&mut groups, changed);
        groups.sort_by(|a, b| a.importance().cmp(&b.importance()));
        let mut breaches: Vec<_> = breaches.into_values().collect();
        breaches.sort_by_key(Vec::len);
        let has_ordering = files
            .iter()
            .flat_map(|file| &file.diffs)
            .any(|diff| diff.dialect.is_some_and(Dialect::is_ranked));
        Self { files, groups, breaches, changed, regrouped, has_ordering }
    }
}

/// Makes one change of those that differ only in types.
fn join_types<'t>(sites: FxHashMap<Change, Vec<Site<'t>>>) -> Vec<(Change, Vec<Site<'t>>)> {
    let mut alike: FxHashMap<_, Vec<(Change, Vec<Site>)>> = FxHashMap::default();
    for (change, sites) in sites {
        let subject = change.general.clone().unwrap_or_else(|| change.subject.to_string());
        alike.entry((change.rank, change.verb, subject)).or_default().push((change, sites));
    }
    let join = |((.., subject), mut members): ((_, _, String), Vec<(Change, Vec<Site<'t>>)>)| {
        members.sort_by(|a, b| (Reverse(a.1.len()), &a.0).cmp(&(Reverse(b.1.len()), &b.0)));
        let mut members = members.into_iter();
        let (mut change, mut sites) = members.next()?;
        if members.len() > 0 {
            change.subject = subject.into();
            sites.extend(members.flat_map(|(_, sites)| sites));
            sites.sort_by_key(|site| (site.file, site.diff, site.prefix));
            sites.dedup_by(|later, first| {
                let is_same = later.block() == first.block();
                first.occurrences += if is_same { later.occurrences } else { 0 };
                is_same
            });
        }
        Some((change, sites))
    };
    alike.into_iter().filter_map(join).collect()
}

/// Marks the changes that are few among many. Where many are, none of them is an exception.
fn mark_exceptions(groups: &mut [Group], changed: usize) {
    let is_local = |group: &Group| {
        let function = |site: &Site| (site.file, site.function);
        let in_one_function = group.sites.first().map(function) == group.sites.last().map(function);
        group.sites.len() * 20 <= changed
            && (in_one_function || group.sites.len() <= 3 && group.change.section().is_ordering())
    };
    let is_instruction = |group: &Group| group.change.section() == Section::Instructions;
    let local_instructions =
        groups.iter().filter(|group| is_instruction(group) && is_local(group)).count();
    let are_few = local_instructions <= 4.max(changed / 100);
    for group in groups {
        let is_eligible =
            if is_instruction(group) { are_few } else { group.change.section().is_ordering() };
        group.is_rare = is_eligible && is_local(group);
    }
}

impl Group<'_> {
    /// Exceptions lead their section. After them, what is frequent explains the most.
    fn importance(&self) -> impl Ord {
        let exception = if self.is_rare { self.sites.len() } else { usize::MAX };
        (
            self.change.section(),
            exception,
            self.change.rank,
            Reverse(self.sites.len()),
            &self.change,
        )
    }
}
