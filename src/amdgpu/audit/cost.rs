//! How unlikely it is that an instruction belongs to an operation, or that either stands alone.

use bstr::ByteSlice;

use super::check::{Breach, Checker, Missing};
use crate::amdgpu::instruction::{AccessKind, Class, Flow, Unit};
use crate::amdgpu::ir::{Kind, Operation, Space};
use crate::amdgpu::model::{self, Sequence};
use crate::amdgpu::program::Node;

/// Which of the alignments that account for the most atomics is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The one that explains the most instructions; of those, the one with the fewest violations.
    BestFit,
    FewestViolations,
}

/// How bad an alignment is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// Operations that need an instruction and have none, and atomic instructions without an operation.
    pub lost: u32,
    /// Other instructions that no operation accounts for.
    pub unexplained: u32,
    /// Violations, weighted.
    pub broken: u32,
}

impl Cost {
    pub const FREE: Self = Self { lost: 0, unexplained: 0, broken: 0 };
    pub const LOST: Self = Self { lost: 2, ..Self::FREE };
    /// An rmw that is found as a load, or a split access that lacks a part.
    pub const HALF_LOST: Self = Self { lost: 1, ..Self::FREE };
    const UNEXPLAINED: Self = Self { unexplained: 1, ..Self::FREE };

    /// A missing cache operation outweighs any waits, so that a fence is placed beside its own.
    pub fn of(breaches: &[Breach]) -> Self {
        let weight = |breach: &Breach| match breach.missing {
            _ if breach.is_warning => 0,
            Missing::WriteBack(_) | Missing::Invalidate(_) => 8,
            _ => 1,
        };
        Self { broken: breaches.iter().map(weight).sum(), ..Self::FREE }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            lost: self.lost + other.lost,
            unexplained: self.unexplained + other.unexplained,
            broken: self.broken + other.broken,
        }
    }

    /// Less is better.
    pub fn rank(self, goal: Goal) -> [u32; 3] {
        match goal {
            Goal::BestFit => [self.lost, self.unexplained, self.broken],
            Goal::FewestViolations => [self.lost, self.broken, self.unexplained],
        }
    }
}

/// The cost of an operation without an instruction. The compiler is free to remove or merge plain
/// accesses, and a hint goes with its access.
pub fn lone_operation(checker: &Checker<'_>, operation: &Operation<'_>) -> Cost {
    let needs_nothing =
        || model::sequence(operation, operation.space, checker.target) == Ok(Sequence::default());
    match operation.atomic {
        None if !operation.volatile => Cost::FREE,
        Some(_) if operation.kind == Kind::Rmw && !is_private(checker, operation) => Cost::LOST,
        _ if needs_nothing() => Cost::FREE,
        _ => Cost::LOST,
    }
}

/// The cost of passing over the node at `position` of the program's order, which lies before the
/// operation `next`.
pub fn lone_node(checker: &Checker<'_>, position: usize, next: Option<&Operation<'_>>) -> Cost {
    let mut nodes =
        checker.program.order[position..].iter().map(|&index| &checker.program.nodes[index]);
    let Some(node) = nodes.next() else {
        return Cost::FREE;
    };
    let access = match node.instruction.class {
        Class::Access(access) if access.unit != Unit::Scalar && !node.instruction.is_spill() => {
            access
        }
        Class::Barrier | Class::Flow(Flow::Call) => return Cost::UNEXPLAINED,
        _ => return Cost::FREE,
    };
    let is_stack =
        checker.function.uses_stack && matches!(access.unit, Unit::Scratch | Unit::Buffer);
    // The loop that stands in for an rmw starts from a plain load.
    let mut starts_loop = || {
        access.kind == AccessKind::Load
            && next.is_some_and(|next| next.kind == Kind::Rmw && !next.is_cmpxchg)
            && (nodes.find(|next| next.is_shared_access))
                .is_some_and(|next| next.instruction.mnemonic.contains_str("cmps"))
    };
    match access.kind {
        AccessKind::Atomic => Cost::LOST,
        _ if is_stack || starts_loop() => Cost::FREE,
        _ => Cost::UNEXPLAINED,
    }
}

/// The cost of taking `node` for `operation`, if it can be.
pub fn pairing(checker: &Checker<'_>, operation: &Operation<'_>, node: &Node<'_>) -> Option<Cost> {
    let access = match (operation.kind, node.instruction.class) {
        (Kind::Barrier, Class::Barrier) | (Kind::Call, Class::Flow(Flow::Call)) => {
            return Some(Cost::FREE);
        }
        (_, Class::Access(access)) if !node.instruction.is_spill() => access,
        _ => return None,
    };
    let cost = match (operation.kind, access.kind) {
        (Kind::Load, AccessKind::Load) | (Kind::Store, AccessKind::Store) => Cost::FREE,
        (Kind::Rmw, AccessKind::Atomic)
            if operation.atomic.is_none() || operation.is_float || !is_float(node) =>
        {
            Cost::FREE
        }
        (Kind::Rmw, AccessKind::Load) if may_have_become_load(checker, operation, access.unit) => {
            Cost::HALF_LOST
        }
        _ => return None,
    };
    can_use(checker, operation, access.unit).then_some(cost)
}

/// Whether `fence` may lie at `position` of the program's order. A fence that always runs cannot
/// be served by a sequence in one arm of a branch, though the compiler may copy it into every arm.
pub fn may_hold_fence(checker: &Checker<'_>, fence: &Operation<'_>, position: usize) -> bool {
    let broken = |node| Cost::of(&checker.breaches(fence, node)).broken;
    let here = broken(checker.program.order[position]);
    !fence.is_unconditional || checker.program.always_passes(position, |node| broken(node) <= here)
}

/// The bytes that the parts of a split access must add up to. Only a volatile access is sure to
/// keep its size, and only outside LDS does a rule apply to it.
pub fn counted_bytes(operation: &Operation<'_>) -> Option<u32> {
    let is_lds = matches!(operation.space, Space::Local | Space::Region);
    operation.size.filter(|_| operation.may_split && operation.volatile && !is_lds)
}

/// The cost of giving a node to an operation that has its place already. A barrier may signal and
/// then wait, a wide access may be split, a flat fadd may have an instruction for each address
/// space, and any rmw may be duplicated.
pub fn further_pairing(
    checker: &Checker<'_>,
    operation: &Operation<'_>,
    index: usize,
    missing_bytes: u32,
) -> Option<Cost> {
    let node = &checker.program.nodes[index];
    pairing(checker, operation, node).filter(|&cost| cost == Cost::FREE)?;
    let is_arm = operation.is_float
        && operation.space == Space::Generic
        && node.instruction.access().is_some_and(|access| access.unit != Unit::Flat);
    match operation.kind {
        Kind::Barrier => Some(Cost::FREE),
        _ if counted_bytes(operation).is_some() && missing_bytes == 0 => None,
        // The last part may have been widened, but more likely an earlier one is not this access's.
        _ if node.instruction.width() > Some(missing_bytes) && missing_bytes > 0 => {
            Some(Cost::UNEXPLAINED)
        }
        _ if missing_bytes > 0 => Some(Cost::FREE),
        // The number of parts is unknown, so an instruction that breaks a rule is not taken for one.
        _ if operation.may_split => {
            checker.breaches(operation, index).is_empty().then_some(Cost::FREE)
        }
        Kind::Rmw if checker.function.may_gain_atomics => None,
        Kind::Rmw if is_arm => Some(Cost::FREE),
        Kind::Rmw => Some(Cost::UNEXPLAINED),
        _ => None,
    }
}

/// Whether an atomic instruction does floating-point arithmetic: `_fmax`, `_add_f32`, `_bf16`.
fn is_float(node: &Node<'_>) -> bool {
    ["_f", "_bf"].iter().any(|part| node.instruction.mnemonic.contains_str(part))
}

fn is_private(checker: &Checker<'_>, operation: &Operation<'_>) -> bool {
    checker.target.space_of_atomic(operation.space) == Space::Private
}

/// Whether instructions of `unit` can reach the operation's address space. Loads of constant memory
/// move freely, so they are paired with no instruction.
fn can_use(checker: &Checker<'_>, operation: &Operation<'_>, unit: Unit) -> bool {
    match (operation.space, unit) {
        (Space::Global | Space::Buffer | Space::Any, Unit::Scalar) => {
            operation.atomic.is_none() && !operation.volatile
        }
        (Space::Any, _)
        | (Space::Generic, Unit::Flat)
        | (Space::Global, Unit::Global | Unit::Buffer)
        | (Space::Local | Space::Region, Unit::Lds)
        | (Space::Buffer | Space::Private, Unit::Buffer)
        | (Space::Private, Unit::Scratch) => true,
        (Space::Global, Unit::Flat) => !checker.target.has_global_instructions,
        (Space::Private, Unit::Flat) => {
            operation.atomic.is_some() && !is_private(checker, operation)
        }
        (Space::Generic, Unit::Global | Unit::Buffer | Unit::Lds | Unit::Scratch) => {
            checker.function.casts_pointers || operation.kind == Kind::Rmw
        }
        _ => false,
    }
}

/// An rmw in dead code vanishes, and one in private memory is rightly a load and a store.
fn may_have_become_load(checker: &Checker<'_>, rmw: &Operation<'_>, unit: Unit) -> bool {
    let is_shared = match rmw.space {
        Space::Generic => unit == Unit::Flat || !checker.function.casts_pointers,
        Space::Global | Space::Local | Space::Buffer => true,
        _ => false,
    };
    is_shared && rmw.atomic.is_some() && (rmw.is_idempotent || rmw.block == 0)
}
