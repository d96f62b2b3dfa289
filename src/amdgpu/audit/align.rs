//! Works out which instruction belongs to which IR operation.
//!
//! The compiler drops, splits and adds accesses, and a fence has no instruction at all. So the two
//! sequences are aligned like the sides of a diff, by a shortest-path search, with plain accesses,
//! barriers and calls as landmarks between which the atomics must lie.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::check::{Breach, Checker, Missing};
use crate::amdgpu::instruction::{AccessKind, Class, Flow, Unit};
use crate::amdgpu::ir::{Kind, Operation, Space};
use crate::amdgpu::model::{self, Sequence};
use crate::amdgpu::program::Node;

/// The search gives up after this many states. LLVM's largest test needs a few thousand.
const STATE_LIMIT: usize = 2_000_000;

/// Which of the alignments that account for every atomic is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The one that explains the most instructions; of those, the one that breaks the least.
    Likeliest,
    /// The one that breaks the least.
    Kindest,
    /// The kindest for a part of the function, which leaves other atomics unexplained.
    KindestForPart,
}

/// How bad an alignment is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Operations that need an instruction and have none, and atomic instructions of nobody's.
    pub lost: u32,
    /// Other operations and instructions without a partner.
    pub unexplained: u32,
    /// Violations, weighted.
    pub broken: u32,
}

impl Cost {
    const FREE: Self = Self {
        lost: 0,
        unexplained: 0,
        broken: 0,
    };
    const UNEXPLAINED: Self = Self {
        unexplained: 1,
        ..Self::FREE
    };
    /// An rmw that is found as a load is half lost.
    const HALF_LOST: Self = Self {
        lost: 1,
        ..Self::FREE
    };
    const LOST: Self = Self {
        lost: 2,
        ..Self::FREE
    };

    fn plus(self, other: Self) -> Self {
        Self {
            lost: self.lost + other.lost,
            unexplained: self.unexplained + other.unexplained,
            broken: self.broken + other.broken,
        }
    }

    fn rank(self, goal: Goal) -> [u32; 3] {
        match goal {
            Goal::Likeliest => [self.lost, self.unexplained, self.broken],
            Goal::Kindest | Goal::KindestForPart => [self.lost, self.broken, self.unexplained],
        }
    }
}

#[derive(Debug)]
pub struct Alignment<'a> {
    pub cost: Cost,
    /// Each operation with its node. An rmw can have several, and a fence has the one after it.
    pub places: Vec<(&'a Operation<'a>, usize)>,
    /// Every atomic has found its instructions, and the other way round.
    pub is_whole: bool,
}

/// How many operations, and how many nodes of the program's order, are dealt with.
type Position = (usize, usize);

/// The last move of the best way to a position.
#[derive(Clone, Copy)]
struct Move {
    from: Position,
    cost: Cost,
    /// The operation that it gave a place.
    placed: Option<usize>,
}

struct Search<'a> {
    checker: &'a Checker<'a>,
    operations: &'a [Operation<'a>],
    goal: Goal,
}

/// The best alignment of `operations` with the program, unless the search grows too large.
pub fn align<'a>(
    checker: &'a Checker<'a>,
    operations: &'a [Operation<'a>],
    goal: Goal,
) -> Option<Alignment<'a>> {
    let search = Search {
        checker,
        operations,
        goal,
    };
    let end = (operations.len(), checker.program.order.len());
    let mut best = FxHashMap::default();
    best.insert(
        (0, 0),
        Move {
            from: (0, 0),
            cost: Cost::FREE,
            placed: None,
        },
    );
    // Of equally good positions the furthest is tried first, which spares exploring the others.
    let mut queue = BinaryHeap::from([(Reverse([0; 3]), (0, 0))]);
    while let Some((Reverse(rank), from)) = queue.pop() {
        let so_far: Cost = best[&from].cost;
        if from == end {
            return Some(search.retrace(&best, end));
        } else if best.len() > STATE_LIMIT {
            break;
        } else if rank > so_far.rank(goal) {
            continue;
        }
        search.moves(from, |to, cost, placed| {
            let step = Move {
                from,
                cost: so_far.plus(cost),
                placed,
            };
            match best.entry(to) {
                Entry::Occupied(known) if known.get().cost.rank(goal) <= step.cost.rank(goal) => {}
                entry => {
                    entry.insert_entry(step);
                    queue.push((Reverse(step.cost.rank(goal)), to));
                }
            }
        });
    }
    None
}

impl<'a> Search<'a> {
    fn retrace(&self, best: &FxHashMap<Position, Move>, end: Position) -> Alignment<'a> {
        let mut alignment = Alignment {
            cost: best[&end].cost,
            places: Vec::new(),
            is_whole: true,
        };
        let mut position = end;
        while position != (0, 0) {
            let Move { from, cost, placed } = best[&position];
            alignment.is_whole &= cost.lost - best[&from].cost.lost < Cost::LOST.lost;
            if let Some(operation) = placed {
                let node = self.checker.program.order[from.1];
                alignment.places.push((&self.operations[operation], node));
            }
            position = from;
        }
        alignment.places.reverse();
        alignment
    }

    /// Calls `offer` with each next position, the cost of getting there, and what that places.
    fn moves(
        &self,
        (done, passed): Position,
        mut offer: impl FnMut(Position, Cost, Option<usize>),
    ) {
        let operation = self.operations.get(done);
        if let Some(operation) = operation {
            offer(
                (done + 1, passed),
                self.without_instruction(operation),
                None,
            );
        }
        let Some(&index) = self.checker.program.order.get(passed) else {
            return;
        };
        let node = &self.checker.program.nodes[index];
        offer((done, passed + 1), self.without_operation(node), None);

        let judged = |operation, cost: Cost| {
            let broken = self
                .checker
                .breaches(operation, index)
                .iter()
                .map(weight)
                .sum();
            Cost { broken, ..cost }
        };
        match operation {
            Some(fence) if fence.kind == Kind::Fence => {
                offer((done + 1, passed), judged(fence, Cost::FREE), Some(done));
            }
            Some(operation) => {
                if let Some(cost) = self.pairing(operation, node) {
                    offer((done + 1, passed + 1), judged(operation, cost), Some(done));
                }
            }
            None => {}
        }
        if let Some(last) = done.checked_sub(1)
            && let Some(cost) = self.further_pairing(&self.operations[last], node)
        {
            offer(
                (done, passed + 1),
                judged(&self.operations[last], cost),
                Some(last),
            );
        }
    }

    fn without_instruction(&self, operation: &Operation<'_>) -> Cost {
        let target = self.checker.target;
        let needs_nothing =
            model::sequence(operation, operation.space, target) == Ok(Sequence::default());
        match operation.atomic {
            // A hint goes with its access, which the compiler is free to remove.
            None if !operation.volatile => Cost::UNEXPLAINED,
            Some(_) if operation.kind == Kind::Rmw && !self.is_private(operation) => Cost::LOST,
            _ if needs_nothing => Cost::UNEXPLAINED,
            _ => Cost::LOST,
        }
    }

    fn without_operation(&self, node: &Node<'_>) -> Cost {
        match node.instruction.class {
            _ if self.goal == Goal::KindestForPart => Cost::FREE,
            Class::Access(access) if access.kind == AccessKind::Atomic => Cost::LOST,
            Class::Access(access) if access.unit == Unit::Scalar => Cost::FREE,
            Class::Access(_) if node.instruction.is_spill() => Cost::FREE,
            Class::Access(_) | Class::Barrier | Class::Flow(Flow::Call) => Cost::UNEXPLAINED,
            _ => Cost::FREE,
        }
    }

    fn is_private(&self, operation: &Operation<'_>) -> bool {
        self.checker.target.space_of_atomic(operation.space) == Space::Private
    }

    /// The cost of taking `node` for `operation`, if it can be.
    fn pairing(&self, operation: &Operation<'_>, node: &Node<'_>) -> Option<Cost> {
        let access = match (operation.kind, node.instruction.class) {
            (Kind::Barrier, Class::Barrier) | (Kind::Call, Class::Flow(Flow::Call)) => {
                return Some(Cost::FREE);
            }
            (_, Class::Access(access)) if !node.instruction.is_spill() => access,
            _ => return None,
        };
        let by_kind = match (operation.kind, access.kind) {
            (Kind::Load, AccessKind::Load)
            | (Kind::Store, AccessKind::Store)
            | (Kind::Rmw, AccessKind::Atomic) => Cost::FREE,
            (Kind::Rmw, AccessKind::Load) if self.may_have_become_load(operation, access.unit) => {
                Cost::HALF_LOST
            }
            _ => return None,
        };
        Some(by_kind.plus(self.pairing_by_space(operation, access.unit)?))
    }

    fn pairing_by_space(&self, operation: &Operation<'_>, unit: Unit) -> Option<Cost> {
        let target = self.checker.target;
        let fits = match (operation.space, unit) {
            (Space::Constant, Unit::Scalar) => true,
            (Space::Global | Space::Buffer | Space::Any, Unit::Scalar) => {
                operation.atomic.is_none() && !operation.volatile
            }
            (Space::Any, _)
            | (Space::Generic, Unit::Flat)
            | (Space::Global | Space::Constant, Unit::Global | Unit::Buffer)
            | (Space::Local | Space::Region, Unit::Lds)
            | (Space::Buffer | Space::Private, Unit::Buffer)
            | (Space::Private, Unit::Scratch) => true,
            (Space::Global | Space::Constant, Unit::Flat) => !target.has_global_instructions,
            (Space::Private, Unit::Flat) => {
                operation.atomic.is_some() && !self.is_private(operation)
            }
            (Space::Generic, Unit::Global | Unit::Buffer | Unit::Lds | Unit::Scratch) => {
                let narrowed = self.checker.function.casts_pointers || operation.kind == Kind::Rmw;
                return narrowed.then_some(Cost::UNEXPLAINED);
            }
            _ => false,
        };
        fits.then_some(Cost::FREE)
    }

    /// An rmw in dead code vanishes, and one in private memory is rightly a load and a store.
    fn may_have_become_load(&self, rmw: &Operation<'_>, unit: Unit) -> bool {
        let is_shared = match rmw.space {
            Space::Generic => unit == Unit::Flat || !self.checker.function.casts_pointers,
            Space::Global | Space::Local | Space::Buffer => true,
            _ => false,
        };
        is_shared && rmw.atomic.is_some() && (rmw.is_idempotent || rmw.block == 0)
    }

    /// The cost of giving `node` to an operation that has its place already: a flat rmw may have
    /// an instruction for each address space, and a barrier may signal and then wait.
    fn further_pairing(&self, operation: &Operation<'_>, node: &Node<'_>) -> Option<Cost> {
        let cost = self
            .pairing(operation, node)
            .filter(|cost| cost.lost == 0)?;
        match operation.kind {
            Kind::Barrier => Some(cost),
            Kind::Rmw if !self.checker.function.may_gain_atomics => Some(Cost::UNEXPLAINED),
            _ => None,
        }
    }
}

/// A missing cache operation outweighs any waits, so that a fence is placed beside its own.
fn weight(breach: &Breach) -> u32 {
    match breach.missing {
        _ if breach.is_warning => 0,
        Missing::WriteBack(_) | Missing::Invalidate(_) => 8,
        _ => 1,
    }
}
