//! Old checks under prefixes that no RUN line reads any more.

use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::feed::Feed;
use crate::findings::Warning;
use crate::source::Source;

/// People use these to keep checks that are not meant to run.
const PARKING_PREFIXES: [&str; 4] = ["COM", "FIXME", "NOTE", "TODO"];

/// The prefixes that have a block although no RUN line mentions them.
pub(crate) struct StalePrefixes<'a> {
    /// Each with the index of the first line that shows it to be a prefix.
    found: FxHashMap<&'a str, usize>,
}

impl<'a> StalePrefixes<'a> {
    pub fn find(source: &Source<'a>, feeds: &[Feed]) -> Self {
        let mut read: FxHashSet<&[u8]> = source.run_words().collect();
        read.extend(feeds.iter().flat_map(|feed| &feed.prefixes).map(String::as_bytes));
        read.extend(PARKING_PREFIXES.map(str::as_bytes));
        let mut found = FxHashMap::default();
        for (index, line) in source.lines.iter().enumerate() {
            if let Some((prefix, Kind::Label | Kind::Next)) = line.check
                && !read.contains(prefix.as_bytes())
            {
                found.entry(prefix).or_insert(index);
            }
        }
        Self { found }
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let warning = |(prefix, index): (&&str, &usize)| Warning::StalePrefix {
            line: index + 1,
            prefix: prefix.to_string(),
        };
        self.found.iter().map(warning)
    }

    /// Marks their checks, and the separator after each block.
    pub fn prune(&self, source: &Source, removed: &mut [bool]) {
        let mut in_block = false;
        for (line, removed) in source.lines.iter().zip(removed) {
            let stale = line.prefix().is_some_and(|prefix| self.found.contains_key(prefix));
            *removed |= stale || in_block && line.trimmed() == b";";
            in_block = stale;
        }
    }
}
