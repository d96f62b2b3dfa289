//! Pairs up the lines that an old and a new block have in common.
//!
//! Any diff would do for correctness, but the pairs decide the variable names, so ties are broken
//! as LLVM's `find_diff_matching` breaks them.

use rustc_hash::FxHashMap;

/// An old line and a new line, by position.
pub type Pair = (usize, usize);

/// A longest chain of pairs of equal lines in which both positions increase. Lines are given as
/// fingerprints.
pub fn common_lines(old: &[u64], new: &[u64]) -> Vec<Pair> {
    longest_chain(&candidates(old, new))
}

/// The lines that are equal to each other.
#[derive(Default)]
struct Group {
    old_count: usize,
    new_count: usize,
    /// The last of its new lines.
    last_new: Option<usize>,
    admitted: bool,
}

/// Pairs of equal lines, by rising old and then falling new position. A line that repeats yields
/// quadratically many, so the most repeated ones are left out until the total is linear.
fn candidates(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut groups: Vec<Group> = Vec::with_capacity(old.len());
    let mut ids = FxHashMap::with_capacity_and_hasher(old.len(), Default::default());
    let group_of_old: Vec<usize> = old
        .iter()
        .map(|line| {
            let id = *ids.entry(line).or_insert_with(|| {
                groups.push(Group::default());
                groups.len() - 1
            });
            groups[id].old_count += 1;
            id
        })
        .collect();
    let previous_equal: Vec<Option<usize>> = (new.iter().enumerate())
        .map(|(position, line)| {
            let group = &mut groups[*ids.get(line)?];
            group.new_count += 1;
            group.last_new.replace(position)
        })
        .collect();

    let mut pairs = Vec::with_capacity(admit(&mut groups, 2 * (old.len() + new.len())));
    for (position, group) in group_of_old.iter().map(|&id| &groups[id]).enumerate() {
        if group.admitted {
            let equal = std::iter::successors(group.last_new, |&new| previous_equal[new]);
            pairs.extend(equal.map(|new| (position, new)));
        }
    }
    pairs
}

/// Admits the smallest groups that fit in `limit` pairs, and returns how many pairs they make.
fn admit(groups: &mut [Group], limit: usize) -> usize {
    let size = |group: &Group| group.old_count * group.new_count;
    let mut by_size: Vec<&mut Group> = groups.iter_mut().collect();
    by_size.sort_by_key(|group| size(group));
    let mut total = 0;
    for group in by_size {
        if total + size(group) > limit {
            break;
        }
        total += size(group);
        group.admitted = true;
    }
    total
}

/// The longest increasing subsequence of the new positions, by patience sorting.
fn longest_chain(pairs: &[Pair]) -> Vec<Pair> {
    let mut pile_tops: Vec<usize> = Vec::with_capacity(pairs.len());
    let mut predecessors = Vec::with_capacity(pairs.len());
    for (index, &(_, new)) in pairs.iter().enumerate() {
        let is_below = |&top: &usize| pairs[top].1 < new;
        let pile = if pile_tops.last().is_none_or(is_below) {
            pile_tops.push(index);
            pile_tops.len() - 1
        } else {
            pile_tops.partition_point(is_below)
        };
        pile_tops[pile] = index;
        predecessors.push(pile.checked_sub(1).map(|below| pile_tops[below]));
    }
    let mut chain = Vec::with_capacity(pile_tops.len());
    let backwards = std::iter::successors(pile_tops.last().copied(), |&index| predecessors[index]);
    chain.extend(backwards.map(|index| pairs[index]));
    chain.reverse();
    chain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_never_cross() {
        assert_eq!(common_lines(&[1, 2, 3, 4], &[4, 1, 9, 3]), [(0, 1), (2, 3)]);
    }

    #[test]
    fn a_line_that_repeats_too_often_is_not_paired() {
        let mut lines = vec![7; 20];
        lines.push(8);
        assert_eq!(common_lines(&lines, &lines), [(20, 20)]);
    }
}
