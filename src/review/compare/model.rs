//! Holds the blocks whose ordering changed against the memory model.
//!
//! A comparison cannot see what should have changed and did not: a fence that gained its wait, say,
//! but not its invalidate. Nor can it tell a sound weakening from a bug.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::review::report::{Breach, FileReport, Site};
use crate::review::target::{self, Dialect};
use crate::review::version::Version;

/// What the audit finds in `new`, in the blocks of `report` that changed in ordering.
pub fn breaches<'t>(new: &Version, report: &FileReport<'t>) -> Vec<Breach<'t>> {
    if !report.file.diffs.iter().any(|diff| diff.dialect == Some(Dialect::Amdgpu)) {
        return Vec::new();
    }
    let mut changes: Vec<_> =
        report.sites.iter().filter(|(change, _)| change.section().is_ordering()).collect();
    changes.sort_by_key(|&(change, _)| change);
    let mut by_function: FxHashMap<&str, FxHashMap<&str, Site>> = FxHashMap::default();
    for &site in changes.into_iter().flat_map(|(_, sites)| &sites.all) {
        let sites = by_function.entry(&report.file.functions[site.function].name).or_default();
        sites.entry(site.prefix).or_insert(site);
    }
    if by_function.is_empty() {
        return Vec::new();
    }
    let prefixes: FxHashSet<&str> =
        by_function.values().flat_map(|it| it.keys().copied()).collect();
    let feeds = new.parsed.feeds().unwrap_or_default().iter();
    let feeds =
        feeds.filter(|feed| feed.prefixes().iter().any(|it| prefixes.contains(it.as_str())));
    let (llvm, violations) =
        target::audit(&new.parsed, feeds.collect(), |name| by_function.contains_key(name));
    let breaches = violations.into_iter().filter_map(|violation| {
        let sites = by_function.get(violation.pair.function.as_str())?;
        let &site = sites.get(violation.pair.prefix.as_str())?;
        Some(Breach { site, llvm, violation })
    });
    breaches.collect()
}
