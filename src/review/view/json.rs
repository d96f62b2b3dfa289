//! The report for programs. Nothing is folded.

use serde::Serialize;

use super::new_runs::{Likeness, likenesses};
use crate::review::change::Section;
use crate::review::report::{Group, PrefixSummary, Report, Site, Size};
use crate::review::target::Violation;

#[derive(Serialize)]
struct Document<'r> {
    changed_blocks: usize,
    regrouped_blocks: usize,
    prefixes: Vec<PrefixSummary<'r>>,
    groups: Vec<GroupRecord<'r>>,
    sizes: Vec<SizeRecord<'r>>,
    new_run_lines: Vec<Likeness<'r>>,
    violations: Vec<&'r Violation>,
}

#[derive(Serialize)]
struct GroupRecord<'r> {
    change: String,
    section: Section,
    ordering: bool,
    rare: bool,
    count: usize,
    sites: Vec<SiteRecord<'r>>,
}

#[derive(Serialize)]
struct SiteRecord<'r> {
    file: &'r str,
    function: &'r str,
    prefix: &'r str,
    line: usize,
}

#[derive(Serialize)]
struct SizeRecord<'r> {
    file: &'r str,
    function: &'r str,
    prefix: &'r str,
    before: usize,
    after: usize,
}

pub fn json<'r, 't>(report: &'r Report<'t>) -> impl Serialize + use<'r, 't> {
    let site = |site: &Site<'r>| SiteRecord {
        file: report.files[site.file].path,
        function: &report.function(site).name,
        prefix: site.prefix,
        line: report.line(site),
    };
    let group = |group: &'r Group| GroupRecord {
        change: group.change.to_string(),
        section: group.change.section(),
        ordering: group.change.section().is_ordering(),
        rare: group.is_rare,
        count: group.occurrences(),
        sites: group.sites.iter().map(site).collect(),
    };
    let sizes = report.files.iter().flat_map(|file| {
        file.sizes.iter().map(|&Size { function, prefix, before, after }| SizeRecord {
            file: file.path,
            function: &file.functions[function].name,
            prefix,
            before,
            after,
        })
    });
    Document {
        sizes: sizes.collect(),
        new_run_lines: likenesses(report),
        changed_blocks: report.changed,
        regrouped_blocks: report.regrouped,
        prefixes: report.prefixes(),
        groups: report.groups.iter().map(group).collect(),
        violations: report.breaches.iter().flatten().map(|breach| &breach.violation).collect(),
    }
}
