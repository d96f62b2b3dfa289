//! The result of a comparison, as data.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::{Change, Section};
use super::matrix::Distance;
use super::target::{Dialect, Violation};
use super::version::{FILE_SCOPE, Version};
use testfile::expected::Check;

/// Every distinct change, and the blocks in which they occur.
pub struct Report<'t> {
    pub(super) files: Vec<File<'t>>,
    /// The most important first.
    pub(super) groups: Vec<Group<'t>>,
    /// Changed blocks that break the memory model, by what they lack; the rarest fault first.
    pub(super) breaches: Vec<Vec<Breach<'t>>>,
    /// How many blocks changed: a block is one function of one file under one prefix.
    pub(super) changed: usize,
    /// How many blocks only moved to another prefix, which changes nothing for their RUN lines.
    pub(super) regrouped: usize,
    /// Whether any changed block is in a language whose ordering is judged.
    pub(super) has_ordering: bool,
}

/// A test in which something changed.
#[derive(Default)]
pub(super) struct File<'t> {
    pub path: &'t str,
    /// Every function, changed or not.
    pub functions: Vec<Function<'t>>,
    /// The names of its configurations.
    pub prefixes: Vec<&'t str>,
    pub diffs: Vec<Diff<'t>>,
    /// The blocks whose number of instructions changed.
    pub sizes: Vec<Size<'t>>,
    pub new_runs: Vec<NewRun<'t>>,
    /// What it is now, unless it was deleted.
    pub version: Option<&'t Version<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Size<'t> {
    pub function: usize,
    pub prefix: &'t str,
    pub before: usize,
    pub after: usize,
}

/// A RUN line that a test gained, and how far it is from each that was there.
pub(super) struct NewRun<'t> {
    pub prefix: &'t str,
    pub distances: Vec<(&'t str, Distance)>,
}

#[derive(Debug, Default)]
pub(super) struct Function<'t> {
    pub name: String,
    /// The lines of its input that ask for ordering. Only known if its checks changed.
    pub synchronisation: Vec<&'t [u8]>,
    /// Whether its input changed too, and not only the compiler's output.
    pub edited: bool,
}

/// What one RUN line expects of one function, before and after, side by side.
#[derive(Debug)]
pub(super) struct Diff<'t> {
    pub rows: Vec<Row<'t>>,
    /// `None` if the rows are no code, or the block came or went as a whole.
    pub dialect: Option<Dialect>,
    /// The names of the old and the new RUN line, if it has a dialect.
    pub runs: [&'t str; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row<'t> {
    pub old: Option<Check<'t>>,
    pub new: Option<Check<'t>>,
}

/// One change, and where it occurs.
#[derive(Debug)]
pub(super) struct Group<'t> {
    pub change: Change,
    pub sites: Vec<Site<'t>>,
    /// Whether it is an exception in a large diff.
    pub is_rare: bool,
}

/// A block in which a change occurs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site<'t> {
    pub file: usize,
    pub function: usize,
    pub prefix: &'t str,
    pub diff: usize,
    /// The rows of the first occurrence: that of its old line and that of its new one.
    pub rows: (Option<usize>, Option<usize>),
    pub occurrences: usize,
}

/// A block whose ordering changed, and which now differs from the documented sequence.
#[derive(Debug)]
pub(super) struct Breach<'t> {
    pub site: Site<'t>,
    /// The version of LLVM whose rules it was held to.
    pub llvm: u32,
    pub violation: Violation,
}

/// How many functions changed under a prefix.
#[derive(Debug, Default, serde::Serialize)]
pub(super) struct PrefixSummary<'t> {
    pub prefix: &'t str,
    pub functions: usize,
    pub ordering: usize,
    pub weaker: usize,
}

/// The outcome for one file, whose sites do not know their file's index yet.
#[derive(Default)]
pub(super) struct FileReport<'t> {
    pub file: File<'t>,
    pub sites: FxHashMap<Change, Sites<'t>>,
    pub breaches: Vec<Breach<'t>>,
    pub regrouped: usize,
}

/// Where one change occurs in one file.
#[derive(Default)]
pub(super) struct Sites<'t> {
    pub all: Vec<Site<'t>>,
    /// The index of the last one under each prefix.
    pub latest: FxHashMap<&'t str, usize>,
}

impl<'t> Report<'t> {
    /// Whether every RUN line expects what it did.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn function(&self, site: &Site) -> &Function<'t> {
        &self.files[site.file].functions[site.function]
    }

    pub(super) fn rows(&self, site: &Site) -> &[Row<'t>] {
        &self.files[site.file].diffs[site.diff].rows
    }

    /// The line of the test to look at: the new one, or the last before a line that was lost.
    pub(super) fn line(&self, site: &Site) -> usize {
        let rows = self.rows(site);
        let row = site.row();
        let nearest = rows[..=row].iter().rev().find_map(|row| row.new);
        nearest.or(rows[row].old).map_or(1, |check| check.line)
    }

    /// `path:line`. A function that is gone has only the line that it had.
    pub(super) fn location(&self, site: &Site) -> String {
        let (path, line) = (self.files[site.file].path, self.line(site));
        match self.rows(site).iter().any(|row| row.new.is_some()) {
            true => format!("{path}:{line}"),
            false => format!("{path} (was at line {line})"),
        }
    }

    /// The section of the most important change in each block.
    pub(super) fn blocks(&self) -> FxHashMap<(usize, usize, &'t str), Section> {
        let mut blocks = FxHashMap::default();
        for group in &self.groups {
            for site in &group.sites {
                blocks.entry(site.block()).or_insert(group.change.section());
            }
        }
        blocks
    }

    /// In the order of the RUN lines, with shared prefixes last.
    pub(super) fn prefixes(&self) -> Vec<PrefixSummary<'t>> {
        let mut summaries: BTreeMap<&str, PrefixSummary> = BTreeMap::new();
        for ((file, function, prefix), section) in self.blocks() {
            if !self.files[file].functions[function].is_real() {
                continue;
            }
            let summary =
                summaries.entry(prefix).or_insert(PrefixSummary { prefix, ..Default::default() });
            summary.functions += 1;
            summary.ordering += usize::from(section.is_ordering());
            summary.weaker += usize::from(section == Section::Weaker);
        }
        let mut files: Vec<&File> = self.files.iter().collect();
        files.sort_by_key(|file| Reverse(file.prefixes.len()));
        let in_order = files.iter().flat_map(|file| &file.prefixes);
        let mut ordered: Vec<_> = in_order.filter_map(|prefix| summaries.remove(prefix)).collect();
        ordered.extend(summaries.into_values());
        ordered
    }
}

impl Group<'_> {
    pub fn occurrences(&self) -> usize {
        self.sites.iter().map(|site| site.occurrences).sum()
    }
}

impl<'t> Site<'t> {
    pub fn block(&self) -> (usize, usize, &'t str) {
        (self.file, self.function, self.prefix)
    }

    /// The row to look at.
    pub fn row(&self) -> usize {
        self.rows.1.or(self.rows.0).unwrap_or(0)
    }
}

pub(super) fn count_blocks<'s, 't: 's>(sites: impl IntoIterator<Item = &'s Site<'t>>) -> usize {
    sites.into_iter().map(Site::block).collect::<FxHashSet<_>>().len()
}

impl Function<'_> {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// Stands for the RUN lines and the conditions on them.
    pub const HEADER: &'static str = "(header)";

    pub fn is_real(&self) -> bool {
        ![FILE_SCOPE, Self::HEADER].contains(&self.name.as_str())
    }
}

impl<'t> Diff<'t> {
    /// Rows that are not compared as code.
    pub fn of_rows(rows: Vec<Row<'t>>) -> Self {
        Self { rows, dialect: None, runs: [""; 2] }
    }

    /// The prefix that the block has now, if each of its versions has only one.
    pub fn prefix(&self) -> Option<&'t str> {
        let only = |side: fn(&Row<'t>) -> Option<Check<'t>>| {
            let mut prefixes = self.rows.iter().filter_map(side).map(|check| check.prefix);
            prefixes.next().filter(|&first| prefixes.all(|prefix| prefix == first))
        };
        only(|row| row.old).and(only(|row| row.new))
    }
}

impl Size<'_> {
    pub fn growth(&self) -> isize {
        self.after as isize - self.before as isize
    }
}

impl Row<'_> {
    pub fn is_changed(&self) -> bool {
        self.old.map(|check| (check.kind, check.pattern))
            != self.new.map(|check| (check.kind, check.pattern))
    }
}
