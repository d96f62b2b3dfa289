//! Works out which instruction belongs to which IR operation.
//!
//! The compiler drops, splits and adds accesses, and a fence has no instruction at all. So the two
//! sequences are aligned like the sides of a diff, by a shortest-path search, with plain accesses,
//! barriers and calls as fixed points between which the atomics must lie.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::check::Checker;
use super::cost::{self, Cost, Goal};
use crate::amdgpu::ir::{Kind, Operation};

/// The full search gives up after this many positions, and four more for each operation and node.
const POSITION_LIMIT: usize = 200_000;
/// The narrow search that follows stays this many operations from an even pace through both lists.
const BAND: usize = 8;

#[derive(Debug)]
pub struct Alignment<'a> {
    pub cost: Cost,
    /// Each operation with its node. An rmw can have several, and a fence has the one after it.
    pub places: Vec<(&'a Operation<'a>, usize)>,
    /// Every atomic has found its instructions, and the other way round.
    pub is_whole: bool,
    /// No other is better, as the search was not narrowed.
    pub is_best: bool,
}

/// How many operations and how many nodes of the program's order are dealt with, and how many bytes
/// of the last operation have no instruction yet.
type Position = (usize, usize, u32);

const START: Position = (0, 0, 0);

/// The last move of the best way to a position.
#[derive(Clone, Copy)]
struct Move<'a> {
    from: Position,
    /// Of the whole way.
    cost: Cost,
    placed: Option<&'a Operation<'a>>,
}

/// The best alignment of `operations` with the program, unless the search grows too large.
pub fn align<'a>(
    checker: &Checker<'_>,
    operations: &[&'a Operation<'a>],
    goal: Goal,
) -> Option<Alignment<'a>> {
    let program = checker.program;
    let limit = POSITION_LIMIT + 4 * (operations.len() + program.order.len());
    search(checker, operations, goal, limit, |_| true).or_else(|| {
        let mut accesses = vec![0];
        for &node in &program.order {
            let is_access = program.nodes[node].instruction.access().is_some();
            accesses.push(accesses[accesses.len() - 1] + usize::from(is_access));
        }
        let total = accesses[program.order.len()].max(1);
        let is_near = |(done, passed, _): Position| {
            done.abs_diff(accesses[passed] * operations.len() / total) <= BAND
        };
        let alignment = search(checker, operations, goal, limit * BAND, is_near)?;
        Some(Alignment { is_best: false, ..alignment })
    })
}

fn search<'a>(
    checker: &Checker<'_>,
    operations: &[&'a Operation<'a>],
    goal: Goal,
    limit: usize,
    is_allowed: impl Fn(Position) -> bool,
) -> Option<Alignment<'a>> {
    let end = (operations.len(), checker.program.order.len(), 0);
    let mut best = FxHashMap::default();
    best.insert(START, Move { from: START, cost: Cost::FREE, placed: None });
    // Of equally good positions the one furthest into the program is tried first, and there the one
    // that has dropped the fewest operations. A sound function is then aligned in one sweep.
    let entry = |cost: Cost, (done, passed, bytes): Position| {
        (Reverse(cost.rank(goal)), passed, Reverse(done), bytes)
    };
    let mut queue = BinaryHeap::from([entry(Cost::FREE, START)]);
    while let Some((Reverse(rank), passed, Reverse(done), bytes)) = queue.pop() {
        let from = (done, passed, bytes);
        let so_far = best[&from].cost;
        if from == end {
            return Some(retrace(checker, &best, end));
        } else if best.len() > limit {
            break;
        } else if rank > so_far.rank(goal) {
            continue;
        }
        moves(checker, operations, from, |to, cost, placed| {
            let cost = so_far.plus(cost);
            match best.entry(to) {
                _ if !is_allowed(to) => {}
                Entry::Occupied(known) if known.get().cost.rank(goal) <= cost.rank(goal) => {}
                slot => {
                    slot.insert_entry(Move { from, cost, placed });
                    queue.push(entry(cost, to));
                }
            }
        });
    }
    None
}

/// Calls `offer` with each next position, the cost of getting there, and what that places.
fn moves<'a>(
    checker: &Checker<'_>,
    operations: &[&'a Operation<'a>],
    (done, passed, missing_bytes): Position,
    mut offer: impl FnMut(Position, Cost, Option<&'a Operation<'a>>),
) {
    let last = done.checked_sub(1).map(|last| operations[last]);
    // The next operation starts only when the last one has all its parts, or has given them up.
    let next = operations.get(done).copied().filter(|_| missing_bytes == 0);
    if missing_bytes > 0 {
        offer((done, passed, 0), Cost::HALF_LOST, None);
    }
    if let Some(&index) = checker.program.order.get(passed) {
        let node = &checker.program.nodes[index];
        let without_node = |bytes: u32| bytes.saturating_sub(node.instruction.width().unwrap_or(0));
        let mut place = |to, operation, cost: Cost| {
            offer(to, cost.plus(Cost::of(&checker.breaches(operation, index))), Some(operation));
        };
        if let Some(next) = next {
            if next.kind == Kind::Fence {
                if cost::may_hold_fence(checker, next, passed) {
                    place((done + 1, passed, 0), next, Cost::FREE);
                }
            } else if let Some(cost) = cost::pairing(checker, next, node) {
                let bytes = cost::counted_bytes(next).map_or(0, without_node);
                place((done + 1, passed + 1, bytes), next, cost);
            }
        }
        if let Some(last) = last
            && let Some(cost) = cost::further_pairing(checker, last, index, missing_bytes)
        {
            place((done, passed + 1, without_node(missing_bytes)), last, cost);
        }
        offer((done, passed + 1, missing_bytes), cost::lone_node(checker, passed, next), None);
    }
    if let Some(next) = next {
        offer((done + 1, passed, 0), cost::lone_operation(checker, next), None);
    }
}

fn retrace<'a>(
    checker: &Checker<'_>,
    best: &FxHashMap<Position, Move<'a>>,
    end: Position,
) -> Alignment<'a> {
    let mut alignment =
        Alignment { cost: best[&end].cost, places: Vec::new(), is_whole: true, is_best: true };
    let mut position = end;
    while position != START {
        let Move { from, cost, placed } = best[&position];
        alignment.is_whole &= cost.lost - best[&from].cost.lost < Cost::LOST.lost;
        alignment.places.extend(placed.map(|operation| (operation, checker.program.order[from.1])));
        position = from;
    }
    alignment.places.reverse();
    alignment
}
