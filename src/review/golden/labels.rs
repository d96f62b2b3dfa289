//! The names under which a digest lists RUN lines.
//!
//! RUN lines that behave alike share one label, so that the lines of the functions need not change
//! when one of them comes, goes or is renamed. That is also why a label outlives the prefix that it
//! was taken from: labels are read back from the stored digest.

use std::fmt;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

/// For each function, a number for what one RUN line expects of it.
type Column = Vec<Option<usize>>;

pub struct Labels<'a> {
    names: &'a [&'a str],
    /// For each RUN line.
    labels: Vec<&'a str>,
    /// For each RUN line, the one whose sequences its label stands for.
    leaders: Vec<usize>,
}

impl<'a> Labels<'a> {
    pub fn choose(names: &'a [&'a str], columns: &[Column], stored: &'a [u8]) -> Self {
        let stored: FxHashMap<&str, &str> = super::lines(stored).filter_map(read_line).collect();
        let mut label_of: FxHashMap<&Column, &str> = FxHashMap::default();
        for (name, column) in names.iter().zip(columns) {
            stored
                .get(name)
                .into_iter()
                .for_each(|label| _ = label_of.entry(column).or_insert(label));
        }
        let label = |(&name, column): (&&'a str, _)| {
            stored.get(name).copied().unwrap_or_else(|| *label_of.entry(column).or_insert(name))
        };
        let labels = names.iter().zip(columns).map(label).collect();
        let mut chosen = Self { names, labels, leaders: Vec::new() };
        chosen.find_leaders();
        // A RUN line that has mostly gone its own way gets a label of its own.
        for (run, own) in columns.iter().enumerate() {
            let checked =
                own.iter().zip(&columns[chosen.leaders[run]]).filter(|it| it.0.or(*it.1).is_some());
            if checked.clone().filter(|(own, leader)| own != leader).count() * 2 > checked.count() {
                chosen.labels[run] = names[run];
            }
        }
        chosen.find_leaders();
        chosen
    }

    /// A label stands for the RUN line of that name, or else for the first that has the label.
    fn find_leaders(&mut self) {
        let used: FxHashSet<&str> = self.labels.iter().copied().collect();
        let mut leader_of = FxHashMap::default();
        for (run, &name) in self.names.iter().enumerate().filter(|(_, it)| used.contains(*it)) {
            self.labels[run] = name;
            leader_of.insert(name, run);
        }
        let leader = |(run, &label): (usize, &&'a str)| *leader_of.entry(label).or_insert(run);
        self.leaders = self.labels.iter().enumerate().map(leader).collect();
    }

    /// What to list for one function: each label, and each RUN line that departs from its label.
    pub fn mentions(
        &self,
        cells: &[Option<usize>],
    ) -> impl Iterator<Item = (&'a str, Option<usize>)> {
        self.leaders.iter().enumerate().filter_map(move |(run, &leader)| match cells[run] {
            cell if run == leader => cell.and(Some((self.labels[run], cell))),
            cell => (cell != cells[leader]).then_some((self.names[run], cell)),
        })
    }
}

impl fmt::Display for Labels<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.names.iter().zip(&self.labels).try_for_each(|(name, label)| match name == label {
            true => writeln!(f, "run {name}"),
            false => writeln!(f, "run {name} as {label}"),
        })
    }
}

fn read_line(line: &[u8]) -> Option<(&str, &str)> {
    let entry = line.strip_prefix(b"run ")?.to_str().ok()?.trim_end();
    let (name, label) = entry.split_once(" as ").unwrap_or((entry, entry));
    (!label.is_empty() && !label.contains([' ', ':'])).then_some((name, label))
}

/// A key that puts `GFX7` before `GFX10`.
pub fn natural_order(name: &str) -> Vec<(usize, &[u8])> {
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    parts.map(|part| (if part[0].is_ascii_digit() { part.len() } else { 0 }, part)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::option;
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_is_stored_the_labels_settle_and_lose_nothing(
            columns in vec(vec(option::of(0..2usize), 3), 4),
            stored in "(run [A-E]( as [A-F])?\n){0,6}",
        ) {
            let names = ["A", "B", "C", "D"];
            let labels = Labels::choose(&names, &columns, stored.as_bytes());
            let written = labels.to_string();
            proptest::prop_assert_eq!(&Labels::choose(&names, &columns, written.as_bytes()).to_string(), &written);
            for function in 0..3 {
                let cells: Vec<_> = columns.iter().map(|column| column[function]).collect();
                let listed: FxHashMap<_, _> = labels.mentions(&cells).collect();
                for (line, cell) in written.lines().zip(&cells) {
                    let (name, label) = read_line(line.as_bytes()).unwrap();
                    proptest::prop_assert_eq!(listed.get(name).or(listed.get(label)).unwrap_or(&None), cell);
                }
            }
        }
    }
}
