//! A function's checks by prefix, so that no RUN line looks through those of all the others.

use std::collections::BTreeSet;

use super::Check;

/// The runs of checks that share a prefix, sorted by it.
pub struct Blocks<'c, 't>(Vec<&'c [Check<'t>]>);

impl<'c, 't> Blocks<'c, 't> {
    pub fn of(checks: &'c [Check<'t>]) -> Self {
        let mut blocks: Vec<_> = checks.chunk_by(|a, b| a.prefix == b.prefix).collect();
        blocks.sort_by_key(|block| block[0].prefix);
        Self(blocks)
    }

    /// Those under `prefix`, in file order.
    pub fn under(&self, prefix: &str) -> &[&'c [Check<'t>]] {
        let rest = &self.0[self.0.partition_point(|block| block[0].prefix < prefix)..];
        &rest[..rest.partition_point(|block| block[0].prefix == prefix)]
    }

    /// Those that a FileCheck call with these prefixes reads, in file order.
    pub fn read_by(&self, prefixes: &BTreeSet<String>) -> Vec<&'c [Check<'t>]> {
        // Either list may be very long, so go through the shorter.
        let mut read: Vec<_> = if prefixes.len() < self.0.len() {
            prefixes.iter().flat_map(|prefix| self.under(prefix)).copied().collect()
        } else {
            self.0.iter().filter(|block| prefixes.contains(block[0].prefix)).copied().collect()
        };
        read.sort_by_key(|block| block[0].line);
        read
    }

    /// What such a call expects, without the `{{.*}}` that marks a prefix as unused.
    pub fn expected_by(&self, prefixes: &BTreeSet<String>) -> Vec<&'c Check<'t>> {
        let is_placeholder = |block: &[Check]| matches!(block, [only] if only.pattern == b"{{.*}}");
        self.read_by(prefixes)
            .into_iter()
            .filter(|block| !is_placeholder(block))
            .flatten()
            .collect()
    }
}
