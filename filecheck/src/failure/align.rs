//! Pairs expected lines with actual ones at the least cost.
//!
//! This is a diff with two twists: equality is a pattern match, and only some expected lines
//! must directly follow the one before. The others may skip any number of lines for free.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

/// The cost of an expected line that is not found, in extra actual lines. It is high because lines
/// after the last check are free: were it low, a few inserted lines would make the last checks look missing.
const MISSING_COST: usize = 8;
/// After this many states the search keeps its best start and begins anew from there, so time stays linear.
const MAX_STATES: usize = 20_000;
/// After this many tries of a pattern on a line, the rest of the block is left uncompared.
const MAX_TRIES: usize = 2_000_000;

/// The next expected line and the next actual line.
type State = (usize, usize);

pub struct Aligner<'a, M> {
    /// For each expected line, whether it must directly follow the one before.
    adjacent: &'a [bool],
    actual_len: usize,
    matches: M,
    tries: usize,
    /// For each expected line that may skip: a range of actual lines with no match, up to a match or the end.
    searched: FxHashMap<usize, (usize, usize)>,
}

impl<'a, M: FnMut(usize, usize) -> bool> Aligner<'a, M> {
    pub fn new(adjacent: &'a [bool], actual_len: usize, matches: M) -> Self {
        Self { adjacent, actual_len, matches, tries: 0, searched: FxHashMap::default() }
    }

    /// The actual line of each expected line, if it has one. The list stops where the tries run out.
    pub fn align(mut self) -> Vec<Option<usize>> {
        let mut partners = vec![None; self.adjacent.len()];
        let mut start = (0, 0);
        while start.0 < partners.len() && self.tries < MAX_TRIES {
            let (end, parents) = self.search(start);
            let mut state = end;
            while state != start {
                let parent = parents[&state];
                if parent.0 < state.0 && parent.1 < state.1 {
                    partners[parent.0] = Some(state.1 - 1);
                }
                state = parent;
            }
            start = end;
        }
        partners.truncate(start.0);
        partners
    }

    /// Dijkstra's search, up to the last expected line or the limit. Returns the furthest state and the way there.
    fn search(&mut self, start: State) -> (State, FxHashMap<State, State>) {
        let mut parents = FxHashMap::default();
        let mut queue = BinaryHeap::from([(Reverse(0), start, start)]);
        let mut furthest = start;
        while let Some((Reverse(cost), state @ (expected, actual), parent)) = queue.pop() {
            let Entry::Vacant(entry) = parents.entry(state) else {
                continue;
            };
            entry.insert(parent);
            if expected > furthest.0 {
                furthest = state;
            }
            if expected == self.adjacent.len()
                || parents.len() >= MAX_STATES
                || self.tries >= MAX_TRIES
            {
                break;
            }
            let mut go = |extra, next| queue.push((Reverse(cost + extra), next, state));
            match self.partner(expected, actual) {
                Some(line) => go(0, (expected + 1, line + 1)),
                None if self.adjacent[expected] && actual < self.actual_len => {
                    go(1, (expected, actual + 1))
                }
                None => {}
            }
            go(MISSING_COST, (expected + 1, actual));
        }
        (furthest, parents)
    }

    fn matches(&mut self, expected: usize, line: usize) -> bool {
        self.tries += 1;
        (self.matches)(expected, line)
    }

    /// The line that `expected` matches when the lines before `from` are used up.
    fn partner(&mut self, expected: usize, from: usize) -> Option<usize> {
        if self.adjacent[expected] {
            return (from < self.actual_len && self.matches(expected, from)).then_some(from);
        }
        let end = self.actual_len;
        let (known, found) = self
            .searched
            .get(&expected)
            .copied()
            .filter(|&(_, found)| from <= found)
            .unwrap_or((end, end));
        let found = (from..known).find(|&line| self.matches(expected, line)).unwrap_or(found);
        self.searched.insert(expected, (from.min(known), found));
        (found < end).then_some(found)
    }
}
