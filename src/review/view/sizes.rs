//! Answers "did the code get worse?": the totals, and the functions that grew and shrank most.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::places::short_path;
use crate::review::report::{File, Report, Size};
use crate::style::printable;
use crate::words::{count, grouped};

pub struct Sizes<'t> {
    /// "12 instructions more: 3 blocks grew and 1 shrank".
    pub summary: String,
    /// How much the code under each prefix grew, the largest change first.
    pub prefixes: Vec<(&'t str, isize)>,
    pub folded_prefixes: usize,
    /// Those that grew most, and then those that shrank most.
    pub functions: Vec<Extreme<'t>>,
}

/// A function, by the block of it that changed most.
pub struct Extreme<'t> {
    pub size: Size<'t>,
    pub function: String,
    /// The file, and whether the function itself was edited.
    pub remark: String,
}

/// How many prefixes, and how many functions in each direction, are listed unless all are wanted.
pub const BRIEF: (usize, usize) = (16, 4);

impl<'t> Sizes<'t> {
    pub fn of(report: &Report<'t>, (max_prefixes, max_functions): (usize, usize)) -> Option<Self> {
        let sizes =
            report.files.iter().flat_map(|file| file.sizes.iter().map(move |&it| (file, it)));
        let mut sizes: Vec<(&File, Size)> = sizes.collect();
        let mut totals: FxHashMap<&str, isize> = FxHashMap::default();
        sizes.iter().for_each(|(_, it)| *totals.entry(it.prefix).or_default() += it.growth());
        let mut prefixes = Vec::from_iter(totals);
        prefixes.sort_by_key(|&(prefix, growth)| (Reverse(growth.abs()), prefix));
        prefixes.first()?;

        let total: isize = prefixes.iter().map(|(_, growth)| growth).sum();
        let grown = sizes.iter().filter(|(_, size)| size.growth() > 0).count();
        let summary = format!(
            "{} {}: {} grew and {} shrank",
            count(total.unsigned_abs(), "instruction"),
            if total < 0 { "fewer" } else { "more" },
            count(grown, "block"),
            grouped(sizes.len() - grown)
        );
        // What an edited function does says little about the compiler.
        sizes.sort_by_key(|(file, it)| {
            (file.functions[it.function].edited, Reverse(it.growth().abs()))
        });
        let extremes = |sign| {
            let mut seen = FxHashSet::default();
            let sizes = sizes.iter().filter(move |(file, it)| {
                it.growth().signum() == sign && seen.insert((file.path, it.function))
            });
            sizes.take(max_functions).map(|&(file, size)| Extreme::new(report, file, size))
        };
        let folded_prefixes = prefixes.len().saturating_sub(max_prefixes);
        prefixes.truncate(max_prefixes);
        Some(Self {
            summary,
            prefixes,
            folded_prefixes,
            functions: extremes(1).chain(extremes(-1)).collect(),
        })
    }
}

impl<'t> Extreme<'t> {
    fn new(report: &Report, file: &File, size: Size<'t>) -> Self {
        let function = &file.functions[size.function];
        let place =
            (report.files.len() > 1).then(|| format!("in {}", short_path(report, file.path)));
        let edited = function.edited.then(|| "(its input was edited)".to_owned());
        let remark = Vec::from_iter(place.into_iter().chain(edited)).join(" ");
        Self { size, function: printable(&function.name), remark }
    }

    /// "120 → 160".
    pub fn range(&self) -> String {
        format!("{} → {}", grouped(self.size.before), grouped(self.size.after))
    }
}

/// "+1,024".
pub fn signed(growth: isize) -> String {
    format!("{}{}", if growth < 0 { '-' } else { '+' }, grouped(growth.unsigned_abs()))
}
