//! What of a report is shown and what is folded. The text and the Markdown both print this.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use super::Options;
use super::bundle::{self, Bundle, Title};
use super::example::Example;
use super::new_runs::{self, Likeness};
use super::places::{self, Place};
use super::sizes::{self, Sizes};
use crate::review::change::{Rank, Section};
use crate::review::report::{Breach, Group, PrefixSummary, Report, Site, count_blocks};
use crate::words::count;

const MAX_PREFIXES: usize = 18;

pub struct Outline<'t> {
    pub headline: String,
    pub prefixes: Vec<PrefixSummary<'t>>,
    pub folded_prefixes: usize,
    pub parts: Vec<Part>,
    pub sizes: Option<Sizes<'t>>,
    /// Sentences on what was left out.
    pub notes: Vec<String>,
    pub blocks: Vec<Example>,
}

pub struct Part {
    pub section: Section,
    pub blocks: usize,
    pub entries: Vec<Entry>,
    /// A last line, such as "and 12 more changes in 30 blocks".
    pub folded: Option<String>,
}

/// Changes that occur in just the same blocks.
#[derive(Default)]
pub struct Entry {
    /// If this is the first of several in one file: the file, which their places then leave out.
    pub heading: Option<String>,
    pub is_under_heading: bool,
    pub titles: Vec<Title>,
    pub is_rare: bool,
    /// Empty if the example says it all.
    pub places: Vec<Place>,
    /// Sentences below its places.
    pub remarks: Vec<String>,
    pub example: Option<Example>,
}

impl<'t> Outline<'t> {
    pub fn of(report: &Report<'t>, options: &Options) -> Self {
        let mut prefixes = report.prefixes();
        // A line that counts one or two more would take as much room as they do.
        let folds = !options.all && prefixes.len() > MAX_PREFIXES + 2;
        let folded_prefixes = if folds { prefixes.len() - MAX_PREFIXES } else { 0 };
        if folds {
            prefixes
                .sort_by_key(|prefix| Reverse((prefix.weaker, prefix.ordering, prefix.functions)));
            prefixes.truncate(MAX_PREFIXES);
        }
        let mut outliner = Outliner {
            report,
            options,
            shown: Vec::new(),
            likenesses: new_runs::likenesses(report),
        };
        let sections = report.groups.chunk_by(|a, b| a.change.section() == b.change.section());
        let parts = sections
            .filter(|groups| options.all || groups[0].change.section() != Section::Cosmetic);
        Self {
            headline: headline(report, options),
            prefixes,
            folded_prefixes,
            parts: breaches(report, options)
                .into_iter()
                .chain(parts.map(|groups| outliner.part(groups)))
                .collect(),
            sizes: Sizes::of(
                report,
                if options.all { (usize::MAX, usize::MAX) } else { sizes::BRIEF },
            ),
            notes: notes(report, options),
            blocks: if options.blocks { blocks(report) } else { Vec::new() },
        }
    }
}

pub fn headline(report: &Report, options: &Options) -> String {
    if report.is_empty() {
        return format!("No change {}", options.comparison);
    }
    let sites = report.groups.iter().flat_map(|group| &group.sites);
    let real = sites.filter(|site| report.function(site).is_real());
    let functions: BTreeSet<_> = real.map(|site| (site.file, site.function)).collect();
    let files = match &report.files[..] {
        [file] => file.path.to_owned(),
        files => count(files.len(), "file"),
    };
    let is_ordering = report.groups[0].change.section().is_ordering();
    format!(
        "{} changed {}: {} in {files}{}",
        count(report.changed, "block"),
        options.comparison,
        count(functions.len(), "function"),
        if report.has_ordering && !is_ordering { ", no change to memory ordering" } else { "" }
    )
}

/// It is brief, to leave the first screen to the changes; `atomcheck audit` tells the rest.
fn breaches(report: &Report, options: &Options) -> Option<Part> {
    let llvm = report.breaches.first()?[0].llvm;
    let (limit, _, places) = limits(Section::Broken);
    let entry = |breaches: &Vec<Breach>| {
        let sites: Vec<Site> = breaches.iter().map(|breach| breach.site).collect();
        let subject = breaches[0].violation.missing.replace('`', "");
        Entry {
            titles: vec![Title { occurrences: sites.len(), verb: "lacks", subject }],
            places: if options.sites {
                places::each(report, &sites)
            } else {
                places::summarise(report, &sites, places)
            },
            ..Entry::default()
        }
    };
    let entries: Vec<Entry> = report
        .breaches
        .iter()
        .take(if options.all { usize::MAX } else { limit })
        .map(entry)
        .collect();
    let more = match report.breaches.len() - entries.len() {
        0 => String::new(),
        more => format!("and {} ", count(more, "more fault")),
    };
    Some(Part {
        section: Section::Broken,
        blocks: count_blocks(report.breaches.iter().flatten().map(|breach| &breach.site)),
        entries,
        folded: Some(format!("{more}by the rules of LLVM {llvm}; `atomcheck audit` explains them")),
    })
}

fn notes(report: &Report, options: &Options) -> Vec<String> {
    let mut notes = Vec::new();
    let cosmetic = report
        .groups
        .iter()
        .filter(|group| group.change.section() == Section::Cosmetic && !options.all);
    let cosmetic: Vec<String> = cosmetic
        .map(|group| format!("{} in {}", group.change, count(group.sites.len(), "block")))
        .collect();
    if !cosmetic.is_empty() {
        notes.push(format!("Folded: {}.", cosmetic.join(", ")));
    }
    if report.regrouped > 0 {
        let blocks = count(report.regrouped, "block");
        notes.push(format!(
            "{blocks} moved to another prefix, which changes nothing that a RUN line expects."
        ));
    }
    notes
}

fn blocks(report: &Report) -> Vec<Example> {
    let mut sites: Vec<&Site> = report.groups.iter().flat_map(|group| &group.sites).collect();
    sites.sort_by_key(|site| (site.file, site.diff));
    sites.dedup_by_key(|site| (site.file, site.diff));
    sites.into_iter().map(|site| Example::whole(report, site)).collect()
}

/// How many entries a section lists, how many of each rank get an example, and how many places.
fn limits(section: Section) -> (usize, usize, usize) {
    match section {
        Section::Broken => (3, 0, 1),
        Section::Weaker => (60, 3, 3),
        Section::Altered => (12, 2, 2),
        Section::Stronger => (24, 2, 2),
        Section::Coverage => (16, 0, 2),
        Section::Instructions | Section::Cosmetic => (12, 2, 1),
    }
}

struct Outliner<'r, 't> {
    report: &'r Report<'t>,
    options: &'r Options,
    shown: Vec<Shown>,
    likenesses: Vec<Likeness<'t>>,
}

impl<'t> Outliner<'_, 't> {
    fn part(&mut self, groups: &[Group<'t>]) -> Part {
        let section = groups[0].change.section();
        let (limit, examples, places) = limits(section);
        let limit = if self.options.all { usize::MAX } else { limit };
        let (bundles, folded) = bundle::fit(groups, limit);

        let mut entries = Vec::new();
        for run in bundles.chunk_by(|a, b| {
            a.only_file().is_some() && a.only_file() == b.only_file() && a.is_rare == b.is_rare
        }) {
            let is_under_heading = run.len() >= 3
                && !run[0].is_rare
                && self.report.files.len() > 1
                && !self.options.sites;
            let mut heading = is_under_heading.then(|| {
                places::common_ground(self.report, run.iter().flat_map(|bundle| &bundle.sites))
            });
            for bundle in run {
                let example = self.example(bundle, section, examples);
                let mut places = match bundle.sites.len() {
                    1 if example.is_some() => Vec::new(),
                    _ if self.options.sites => places::each(self.report, &bundle.sites),
                    _ => places::summarise(self.report, &bundle.sites, places),
                };
                if is_under_heading {
                    places.iter_mut().for_each(|place| place.files.clear());
                }
                let remarks = bundle
                    .titles
                    .iter()
                    .flat_map(|it| new_runs::remarks(&self.likenesses, it.verb, &it.subject));
                let remarks = remarks.take(if self.options.all { usize::MAX } else { 2 }).collect();
                let (titles, is_rare) = (bundle.titles.clone(), bundle.is_rare);
                entries.push(Entry {
                    heading: heading.take(),
                    is_under_heading,
                    titles,
                    is_rare,
                    places,
                    remarks,
                    example,
                });
            }
        }
        let more: usize = folded.iter().map(|bundle| bundle.titles.len()).sum();
        let folded_blocks =
            count(count_blocks(folded.iter().flat_map(|bundle| &bundle.sites)), "block");
        Part {
            section,
            blocks: count_blocks(groups.iter().flat_map(|group| &group.sites)),
            entries,
            folded: (more > 0)
                .then(|| format!("and {} in {folded_blocks}", count(more, "more change"))),
        }
    }

    /// The site with the least else going on, if the change deserves an example and has none yet.
    fn example(&mut self, bundle: &Bundle, section: Section, limit: usize) -> Option<Example> {
        let in_file =
            bundle.sites.chunk_by(|a, b| a.file == b.file).rev().max_by_key(|sites| sites.len())?;
        let kind = (bundle.rank, bundle.is_rare);
        if !self.options.all {
            let peers = self.shown.iter().filter(|shown| shown.kind == kind);
            let is_grave = bundle.is_rare || section == Section::Weaker;
            let has_a_like = !is_grave && peers.clone().any(|shown| shown.file == in_file[0].file);
            let is_shown = |site: &Site| self.shown.iter().any(|shown| shown.holds(site));
            if peers.count() >= limit || has_a_like || in_file.iter().any(is_shown) {
                return None;
            }
        }
        let noise =
            |site: &&Site| self.report.rows(site).iter().filter(|row| row.is_changed()).count();
        let diffs = in_file.chunk_by(|a, b| a.diff == b.diff);
        let site = diffs.map(|sites| &sites[0]).min_by_key(noise)?;
        let example = Example::around(self.report, site, section);
        self.shown.push(Shown {
            kind,
            file: site.file,
            diff: site.diff,
            rows: example.rows.clone(),
        });
        Some(example)
    }
}

/// An example that was given.
struct Shown {
    /// The rank of its change, and whether that is rare.
    kind: (Rank, bool),
    file: usize,
    diff: usize,
    rows: Range<usize>,
}

impl Shown {
    fn holds(&self, site: &Site) -> bool {
        (self.file, self.diff) == (site.file, site.diff) && self.rows.contains(&site.row())
    }
}
