//! Keeps variable names stable across updates.
//!
//! When a pass inserts one instruction, `%5` becomes `%6` all the way down. To keep that out of the
//! diff, the old and the new checks are aligned with their names hidden, and the new variables take
//! the names on the matching old lines. Each name so settled tells more lines apart, so the
//! stretches between matched lines are then aligned again.
//!
//! The names must be the same as LLVM's, so this reproduces the results of `remap_metavar_names` in
//! `llvm/utils/UpdateTestChecks/common.py`, and `align` those of `find_diff_matching` there.

mod align;
mod proposals;
mod skeleton;

use std::ops::Range;

use super::names::{NameId, Names};
use align::Pair;
use proposals::{Proposals, Renaming};
pub use skeleton::Skeleton;

/// A chain of like instructions settles one line with each pass, which takes quadratic time. So the
/// lines that may be aligned are limited to an allowance, enough for a chain of a thousand, and to
/// some passes over the whole block. What is then left keeps its default names.
const ALLOWANCE: usize = 4_000_000;
const MAX_PASSES: usize = 32;

/// For each name of `new`, by id, the name to write in its place. Names that are taken already stay.
pub fn rename(old: &Skeleton, new: &Skeleton, names: &mut Names) -> Vec<NameId> {
    // Most blocks are as they were, and aligning a block with itself renames nothing.
    if old.is_same_as(new) {
        return (0..names.len()).collect();
    }
    let mut renamer = Renamer {
        old,
        new,
        settled: (0..names.len()).map(|id| names.is_taken(id).then_some(id)).collect(),
        proposals: Proposals::new(names.len()),
        names,
    };
    let mut budget = ALLOWANCE + MAX_PASSES * (old.len() + new.len());
    let mut stretches = vec![Stretch { old: 0..old.len(), new: 0..new.len() }];
    while let Some(stretch) = stretches.pop()
        && let Some(left) = budget.checked_sub(stretch.old.len() + stretch.new.len())
    {
        budget = left;
        let matched = renamer.settle(&stretch);
        if !matched.is_empty() {
            stretch.push_gaps(&matched, &mut stretches);
        }
    }
    renamer.finish()
}

/// Old and new lines that lie between the same matched lines.
struct Stretch {
    old: Range<usize>,
    new: Range<usize>,
}

impl Stretch {
    /// Pushes the gaps around `matched` that have lines on both sides, the first one last.
    fn push_gaps(&self, matched: &[Pair], stack: &mut Vec<Stretch>) {
        let after = matched.iter().rev().map(|&(old, new)| (old + 1, new + 1));
        let starts = after.chain([(self.old.start, self.new.start)]);
        let ends =
            std::iter::once((self.old.end, self.new.end)).chain(matched.iter().rev().copied());
        let gaps = starts
            .zip(ends)
            .map(|(start, end)| Stretch { old: start.0..end.0, new: start.1..end.1 });
        stack.extend(gaps.filter(|gap| !gap.old.is_empty() && !gap.new.is_empty()));
    }
}

struct Renamer<'r, 'a> {
    old: &'r Skeleton,
    new: &'r Skeleton,
    names: &'r mut Names<'a>,
    /// For each new name, what it has been decided to become.
    settled: Vec<Option<NameId>>,
    proposals: Proposals,
}

impl Renamer<'_, '_> {
    /// Aligns a stretch, settles the names on the lines that agree, and returns those lines.
    fn settle(&mut self, stretch: &Stretch) -> Vec<Pair> {
        let old: Vec<u64> = (stretch.old.clone())
            .map(|line| {
                self.old.fingerprint(line, |name| self.names.is_taken(name).then_some(name))
            })
            .collect();
        let new: Vec<u64> = (stretch.new.clone())
            .map(|line| self.new.fingerprint(line, |name| self.settled[name]))
            .collect();

        let mut renamings = Vec::new();
        for (old, new) in align::common_lines(&old, &new) {
            let (old, new) = (stretch.old.start + old, stretch.new.start + new);
            let both = self.old.names_on(old).iter().zip(self.new.names_on(new));
            renamings.clear();
            renamings.extend(both.map(|(&old, &new)| Renaming { new, old }).filter(|renaming| {
                self.settled[renaming.new].is_none() && !self.names.is_taken(renaming.old)
            }));
            self.proposals.add((old, new), &mut renamings);
        }
        self.proposals.decide(|Renaming { new, old }| {
            self.settled[new] = Some(old);
            self.names.take(old);
        })
    }

    /// A variable that matched nothing keeps its own name, or a variant if another has taken that.
    fn finish(mut self) -> Vec<NameId> {
        for &name in self.new.all_names() {
            if self.settled[name].is_none() && !self.names.is_taken(name) {
                self.settled[name] = Some(name);
                self.names.take(name);
            }
        }
        for &name in self.new.all_names() {
            self.settled[name].get_or_insert_with(|| self.names.take_variant(name));
        }
        self.settled.iter().enumerate().map(|(name, settled)| settled.unwrap_or(name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    fn check(old: &[&str], new: &[&str], expected: &str) {
        let mut names = Names::new(0, &|name| name == b"GLOBAL");
        let [old, new] = [old, new].map(|lines| {
            let lines: Vec<&[u8]> = lines.iter().map(|line| line.as_bytes()).collect();
            Skeleton::of_patterns(&lines, &mut names)
        });
        let renamed = rename(&old, &new, &mut names);
        let written = new.all_names().iter().map(|&name| names.text(renamed[name]));
        assert_eq!(bstr::join(" ", written).as_bstr(), expected);
    }

    #[test]
    fn an_inserted_line_leaves_the_others_as_they_were() {
        check(
            &["[[TMP1:%.*]] = load", "ret [[TMP1]]"],
            &["[[TMP1]] = alloca", "[[TMP2]] = load", "ret [[TMP2]]"],
            "TMP2 TMP1 TMP1",
        );
    }

    #[test]
    fn the_majority_outvotes_an_early_match() {
        check(
            &["first [[A]]", "second [[B]]", "third [[B]]"],
            &["first [[X]]", "second [[X]]", "third [[X]]"],
            "B B B",
        );
    }

    #[test]
    fn a_label_matches_however_its_variable_was_written() {
        check(&["br label %[[OLD:.*]]", "[[OLD]]:"], &["br [[NEW]]", "[[NEW]]"], "OLD OLD");
    }

    #[test]
    fn the_name_of_a_global_is_not_given_away() {
        check(&["use [[GLOBAL]]"], &["use [[X]]"], "X");
    }
}
