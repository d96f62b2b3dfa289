//! The memory model: which sequence of instructions an IR operation calls for on a target.
//!
//! The rules come from LLVM's AMDGPUUsage and never from the compiler, or the audit would inherit
//! the compiler's bugs. Each departure from the document is an "Amendment" with a name.

mod rule;
mod subtarget;
pub mod table;

use super::ir::{Atomicity, Kind, LdsLoads, Operation, Ordering, Scope, Space};
use table::{Hint, Level, Row, Waits};

pub use rule::Rule;
pub use subtarget::{LlcArguments, Subtarget};

/// The LLVM release whose document is the authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Llvm {
    #[value(name = "21")]
    V21 = 21,
    #[value(name = "22")]
    V22 = 22,
    #[value(name = "23")]
    V23 = 23,
}

impl serde::Serialize for Llvm {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(*self as u32)
    }
}

impl Llvm {
    pub const OLDEST: Self = Self::V21;
    pub const NEWEST: Self = Self::V23;

    /// The known rules that are nearest to a release.
    pub fn nearest(major: u32) -> Self {
        match major {
            ..=21 => Self::V21,
            22 => Self::V22,
            23.. => Self::V23,
        }
    }
}

/// Which kinds of memory a wait covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Covers {
    pub memory: bool,
    pub lds: bool,
}

/// What one operation calls for, in order. Empty parts are not needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sequence {
    /// Earlier writes are complete before the write-back.
    pub completes_before_write_back: bool,
    pub write_back: &'static str,
    /// Everything earlier is complete.
    pub drain: Covers,
    /// Earlier loads into LDS are complete.
    pub drains_lds_loads: bool,
    /// Earlier addresses are translated.
    pub translate: bool,
    pub bits: &'static str,
    /// The access is complete. For a fence: every access that it could pair with.
    pub wait: Covers,
    pub invalidate: &'static [&'static str],
    /// The invalidate is complete.
    pub awaits_invalidate: bool,
}

/// The document has no sequence for an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undocumented;

/// The sequence for `operation` when it lands in `space`.
pub fn sequence(
    operation: &Operation<'_>,
    space: Space,
    target: &Subtarget,
) -> Result<Sequence, Undocumented> {
    let Some(atomic) = operation.atomic else {
        return Ok(non_atomic(operation, space, target));
    };
    let space = target.space_of_atomic(space);
    if matches!(space, Space::Private | Space::Constant | Space::Region)
        || atomic.ordering == Ordering::Unordered && operation.kind != Kind::Rmw
    {
        return Ok(Sequence::default());
    }
    let is_group_wide = atomic.scope == Scope::Workgroup || space == Space::Local;
    let is_within_wave =
        target.group_is_one_wave && is_group_wide && atomic.ordering > Ordering::Monotonic;
    let row = row(atomic.scope, space, target)?.filter(|_| !is_within_wave);
    let mut sequence = match row {
        None => Sequence::default(),
        Some(row) if operation.kind == Kind::Fence => fence(operation, atomic, row, target),
        Some(row) if space == Space::Local => lds_access(operation.kind, atomic, row, target),
        Some(row) => memory_access(operation.kind, atomic, space, row, target),
    };
    sequence.translate = target.table.waits_for_translation
        && matches!(operation.kind, Kind::Store | Kind::Rmw)
        && matches!(space, Space::Global | Space::Generic);
    // A load into LDS writes LDS, though it reports on the counter of vector loads.
    let orders_lds = match operation.kind {
        Kind::Fence => sequence.drain.lds,
        _ => matches!(space, Space::Local | Space::Generic) || !atomic.one_address_space,
    };
    sequence.drains_lds_loads = row.is_some()
        && orders_lds
        && atomic.ordering.releases(operation.kind)
        && target.lds_loads == LdsLoads::Synchronous;
    // Amendment "one-as": these scopes have no rows. They order one address space only, as OpenCL
    // does, so they omit what the rows omit "if OpenCL".
    // Amendment "tgsplit-lds-wait": one flat acq_rel row forgets that tgsplit leaves no LDS.
    if atomic.one_address_space || target.has_no_lds() {
        sequence.drain.lds = false;
        sequence.wait.lds = false;
    }
    // Amendment "skip-invalidations": llc has a flag for drivers that keep caches coherent.
    if target.skips_invalidations {
        sequence.invalidate = &[];
    }
    if target.table.unordered_cache_operations.is_some_and(|since| target.llvm >= since) {
        let is_wide = row.is_some_and(|row| matches!(row.level, Level::Agent | Level::System));
        sequence.completes_before_write_back = !sequence.write_back.is_empty();
        sequence.awaits_invalidate = is_wide && !sequence.invalidate.is_empty();
    }
    Ok(sequence)
}

/// The row for a scope. Scopes inside one wave have none.
fn row(
    scope: Scope,
    space: Space,
    target: &Subtarget,
) -> Result<Option<&'static Row>, Undocumented> {
    let workgroup = if target.split { Level::SplitGroup } else { Level::Workgroup };
    let row = |level| target.table.row(level, target.llvm);
    let row = match scope {
        Scope::Unknown => None,
        Scope::SingleThread | Scope::Wavefront => return Ok(None),
        _ if space == Space::Local => row(workgroup),
        Scope::Workgroup => row(workgroup),
        Scope::Cluster => row(Level::Cluster).or_else(|| row(Level::Agent)),
        Scope::Agent => row(Level::Agent),
        Scope::System => row(Level::System),
    };
    row.map(Some).ok_or(Undocumented)
}

fn non_atomic(operation: &Operation<'_>, space: Space, target: &Subtarget) -> Sequence {
    let table = target.table;
    let pick = |hint: &Hint| {
        if operation.kind == Kind::Load { hint.load } else { hint.store }
    };
    let mut sequence = Sequence::default();
    // Amendment "constant-hints": the rows list constant memory, but it cannot change, and the
    // document lets it be read with scalar loads, which have no such bits.
    if matches!(space, Space::Local | Space::Region | Space::Constant) {
        return sequence;
    }
    if operation.volatile {
        sequence.bits = pick(&table.volatile);
        sequence.wait.memory = true;
    } else if let Some(bits) = table.last_use.filter(|_| operation.last_use) {
        sequence.bits = bits;
    } else if operation.nontemporal {
        sequence.bits = pick(&table.nontemporal);
    }
    sequence
}

fn memory_access(
    kind: Kind,
    atomic: Atomicity,
    space: Space,
    row: &Row,
    target: &Subtarget,
) -> Sequence {
    let bits = match kind {
        Kind::Load => row.load,
        Kind::Store => row.store,
        _ => row.rmw,
    };
    let mut sequence = Sequence { bits, ..Sequence::default() };
    if atomic.ordering.drains(kind) {
        sequence.drain = Covers { memory: row.waits != Waits::Never, lds: true };
    }
    if atomic.ordering.releases(kind) {
        sequence.write_back = row.write_back;
    }
    if atomic.ordering.acquires(kind) {
        let generic = space == Space::Generic;
        let memory = match row.waits {
            Waits::Never => false,
            Waits::OnRelease if generic && !target.table.flat_rmw_waits_on_release => false,
            // Amendment "cmpxchg": it has no rows, and is an rmw with its orderings merged. Only the
            // acq_rel rows have this wait, and a cmpxchg that fails is just a load.
            Waits::OnRelease => atomic.on_success.releases(kind),
            Waits::Always => true,
        };
        sequence.wait = Covers { memory, lds: generic };
        sequence.invalidate = row.invalidate;
    }
    sequence
}

fn lds_access(kind: Kind, atomic: Atomicity, row: &Row, target: &Subtarget) -> Sequence {
    let orders_memory = target.table.lds_orders_memory && !atomic.one_address_space;
    let mut sequence = Sequence::default();
    if atomic.ordering.drains(kind) {
        sequence.drain.memory = orders_memory && row.waits != Waits::Never;
        sequence.drain.lds = target.table.lds_drains_lds && row.waits != Waits::Never;
    }
    if atomic.ordering.acquires(kind) {
        sequence.wait.lds = true;
        sequence.invalidate = if orders_memory { row.invalidate } else { &[] };
    }
    sequence
}

fn fence(operation: &Operation<'_>, atomic: Atomicity, row: &Row, target: &Subtarget) -> Sequence {
    let tag = match target.llvm {
        Llvm::V21 => "amdgpu-as",
        Llvm::V22 | Llvm::V23 => "amdgpu-synchronize-as",
    };
    // Amendment "tagged-fence": a tagged fence keeps the part for each address space that it names.
    // Some gfx12 rows say "omit all" for LDS, which would leave the fence ordering nothing.
    let (global, local) = (operation.has_tag(tag, "global"), operation.has_tag(tag, "local"));
    let (memory, lds) = (global || !local, local || !global);
    let mut sequence = Sequence::default();
    if atomic.ordering.releases(Kind::Fence) {
        sequence.write_back = if memory { row.write_back } else { "" };
        sequence.drain = Covers { memory: memory && row.waits != Waits::Never, lds };
    }
    if atomic.ordering.acquires(Kind::Fence) {
        sequence.wait = Covers { memory: memory && row.waits == Waits::Always, lds };
        sequence.invalidate = if memory { row.invalidate } else { &[] };
    }
    sequence
}
