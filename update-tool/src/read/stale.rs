//! Old checks under prefixes that no RUN line reads any more.

use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::read::flags::Timeline;
use crate::remarks::Warning;
use testfile::Feed;
use testfile::Source;
use testfile::expected::prose::is_parked;

/// The prefixes that have a block although no RUN line mentions them.
pub(crate) struct StalePrefixes<'a> {
    /// Each with the index of the first line that shows it to be a prefix.
    found: FxHashMap<&'a str, usize>,
}

impl<'a> StalePrefixes<'a> {
    pub fn find(source: &Source<'a>, feeds: &[Feed]) -> Self {
        let mut read: FxHashSet<&[u8]> = source.run_words().collect();
        read.extend(feeds.iter().flat_map(|feed| feed.prefixes()).map(String::as_bytes));
        let mut found = FxHashMap::default();
        for (index, line) in source.lines.iter().enumerate() {
            if let Some((prefix, Kind::Label | Kind::Next)) = line.check()
                && !read.contains(prefix.as_bytes())
            {
                found.entry(prefix).or_insert(index);
            }
        }
        // A prefix that is no longer read may have parked checks too.
        let unread: Vec<&str> = found.keys().copied().collect();
        let prefixes = feeds.iter().flat_map(|feed| feed.prefixes()).map(String::as_str);
        found.retain(|word, _| !is_parked(word, prefixes.clone().chain(unread.iter().copied())));
        Self { found }
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let warning = |(prefix, index): (&&str, &usize)| Warning::StalePrefix {
            line: index + 1,
            prefix: prefix.to_string(),
        };
        self.found.iter().map(warning)
    }

    /// The indices of their checks, and of the separator after each block. Lines between
    /// `UTC_ARGS: --disable` and `--enable` stay.
    pub fn lines(&self, source: &Source, flags: &Timeline) -> Vec<usize> {
        let mut in_block = false;
        let is_pruned = |&index: &usize| {
            let line = &source.lines[index];
            let stale = line.prefix().is_some_and(|prefix| self.found.contains_key(prefix))
                && !flags.at(index).disabled;
            std::mem::replace(&mut in_block, stale) && line.trimmed() == b";" || stale
        };
        (0..source.lines.len()).filter(is_pruned).collect()
    }
}
