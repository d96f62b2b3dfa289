//! How the memory ordering of an AMDGPU block changed.
//!
//! Accesses, cache operations and branches are aligned first. They cut the block into gaps, and
//! waits are compared gap by gap and counter by counter, however instructions combine them.

use bstr::ByteSlice;

use super::line::Line;
use super::record::Finding;
use crate::amdgpu::instruction::{AccessKind, Bit, Bits, Class, Counter, Flow, Instruction};
use crate::review::align::{Alignment, Unpaired};
use crate::review::change::{Change, Rank};
use crate::review::sequence::{spelling, steps};

/// An instruction that waits are placed against.
struct Anchor<'t> {
    row: usize,
    instruction: Instruction<'t>,
}

/// One counter of a wait instruction.
#[derive(Clone, Copy)]
struct Wait {
    row: usize,
    /// How many aligned anchors come before it.
    gap: usize,
    counter: Counter,
    count: u8,
}

type Pair<'a, 't> = (&'a Anchor<'t>, &'a Anchor<'t>);

/// The changes to ordering. `synchronises` tells whether the function's input asks for any.
pub fn compare(old: &[Line], new: &[Line], synchronises: bool) -> Vec<Finding> {
    let ((old_anchors, old_waits), (new_anchors, new_waits)) = (read(old), read(new));
    let alignment = align(&old_anchors, &new_anchors);
    let mut comparison = Comparison { aligned: alignment.pairs().collect(), findings: Vec::new() };
    comparison.compare_anchors(alignment.unpaired());

    let mut waits = Unpaired::new(old_waits, new_waits);
    waits.old.iter_mut().for_each(|wait| wait.gap = comparison.old_gap(wait.row));
    waits.new.iter_mut().for_each(|wait| wait.gap = comparison.new_gap(wait.row));
    waits.take(|wait| (wait.gap, wait.counter, wait.count, wait.row));
    waits.take(|wait| (wait.gap, wait.counter, wait.count));
    if !waits.old.is_empty() || !waits.new.is_empty() {
        let for_ordering =
            old_anchors.iter().chain(&new_anchors).any(Anchor::matters) || synchronises;
        comparison.compare_waits(waits, for_ordering);
    }
    comparison.findings
}

fn align<'a, 't>(old: &'a [Anchor<'t>], new: &'a [Anchor<'t>]) -> Alignment<'a, Anchor<'t>> {
    // If none came or went, a changed bit is likelier than a reordering of like accesses.
    let start = if old.len() == new.len() {
        Alignment::from_ends(old, new, Anchor::name)
    } else {
        Alignment::new(old, new)
    };
    // Of several equal anchors, the lines around them tell best which one is gone.
    start
        .by(|anchor| (anchor.row, anchor.exact()))
        .by(Anchor::exact)
        .by(Anchor::name)
        .by(Anchor::role)
        .by(Anchor::broad_role)
}

fn read<'t>(lines: &[Line<'_, 't>]) -> (Vec<Anchor<'t>>, Vec<Wait>) {
    let (mut anchors, mut waits) = (Vec::new(), Vec::new());
    for &Line { row, check, .. } in lines {
        for instruction in steps(check) {
            let before = waits.len();
            if let Class::Wait(wait) = instruction.class {
                waits.extend(wait.counts().map(|(counter, count)| Wait {
                    row,
                    gap: 0,
                    counter,
                    count,
                }));
            }
            // A hand-written `s_waitcnt` that names no counter is compared as a whole.
            if waits.len() == before {
                anchors.push(Anchor { row, instruction });
            }
        }
    }
    (anchors, waits)
}

impl<'t> Anchor<'t> {
    fn name(&self) -> &'t [u8] {
        match self.instruction.class {
            Class::Flow(Flow::Label) => b"a label",
            _ => self.instruction.mnemonic,
        }
    }

    fn exact(&self) -> (&'t [u8], Bits) {
        (self.name(), self.instruction.cache_bits())
    }

    fn kind(&self) -> Option<AccessKind> {
        self.instruction.access().map(|access| access.kind)
    }

    /// Loads are alike, and so are stores and atomics.
    fn role(&self) -> Result<AccessKind, &'t [u8]> {
        self.kind().ok_or(self.name())
    }

    /// All accesses are alike.
    fn broad_role(&self) -> Option<&'t [u8]> {
        self.role().err()
    }

    fn is_atomic(&self) -> bool {
        self.kind() == Some(AccessKind::Atomic)
    }

    /// Whether it is an invalidate, a write-back or a barrier.
    fn is_fence(&self) -> bool {
        self.kind().is_none() && self.instruction.is_ordering()
    }

    /// Whether it is more than a plain access or a branch.
    fn matters(&self) -> bool {
        self.is_fence() || self.is_atomic() || !self.instruction.cache_bits().is_empty()
    }

    /// Accesses are named by kind, so that one lost bit is one change, whatever their width.
    fn noun(&self) -> String {
        match self.kind() {
            Some(AccessKind::Load) => "a load".to_owned(),
            Some(AccessKind::Store) => "a store".to_owned(),
            Some(AccessKind::Atomic) => "an atomic".to_owned(),
            None => self.name().as_bstr().to_string(),
        }
    }
}

struct Comparison<'a, 't> {
    aligned: Vec<Pair<'a, 't>>,
    findings: Vec<Finding>,
}

impl<'a, 't> Comparison<'a, 't> {
    fn old_gap(&self, row: usize) -> usize {
        self.aligned.partition_point(|(old, _)| old.row < row)
    }

    fn new_gap(&self, row: usize) -> usize {
        self.aligned.partition_point(|(_, new)| new.row < row)
    }

    /// The anchor that matters most among those between two gaps.
    fn crossed(&self, from: usize, to: usize) -> Option<&'a Anchor<'t>> {
        let between = self.aligned[from.min(to)..from.max(to)].iter().map(|&(_, new)| new);
        between
            .rev()
            .max_by_key(|anchor| (anchor.is_fence(), anchor.matters(), anchor.kind().is_some()))
    }

    fn report(&mut self, change: Change, old: Option<usize>, new: Option<usize>) {
        self.findings.push(Finding { change, old, new });
    }

    fn compare_anchors(&mut self, mut rest: Unpaired<&'a Anchor<'t>>) {
        let mut moved = rest.take(Anchor::exact);
        moved.extend(rest.take(Anchor::name));
        for &(old, new) in self.aligned.iter().chain(&moved) {
            let finding = |change| Finding { change, old: Some(old.row), new: Some(new.row) };
            self.findings.extend(alterations(old, new).into_iter().map(finding));
        }
        for (old, new) in moved {
            if let Some(change) = self.reordering(old, new) {
                self.report(change, Some(old.row), Some(new.row));
            }
        }
        for old in rest.old.into_iter().filter(|anchor| anchor.matters()) {
            let rank = if old.is_atomic() { Rank::AtomicLost } else { Rank::CacheWeaker };
            self.report(Change::new(rank, "lost", spelling(&old.instruction)), Some(old.row), None);
        }
        for new in rest.new.into_iter().filter(|anchor| anchor.matters()) {
            let rank = if new.is_fence() { Rank::CacheStronger } else { Rank::OrderingAltered };
            self.report(
                Change::new(rank, "gained", spelling(&new.instruction)),
                None,
                Some(new.row),
            );
        }
    }

    fn reordering(&self, old: &Anchor, new: &Anchor) -> Option<Change> {
        let (from, to) = (self.old_gap(old.row), self.new_gap(new.row));
        let crossed =
            self.crossed(from, to).filter(|crossed| crossed.matters() || new.matters())?;
        let (first, second) = if from < to { (crossed, new) } else { (new, crossed) };
        let leaves_its_side =
            |fence: &Anchor, access: &Anchor| fence.is_fence() && access.kind().is_some();
        let is_weaker = leaves_its_side(first, second) || leaves_its_side(second, first);
        let rank = if is_weaker { Rank::OrderWeaker } else { Rank::OrderingAltered };
        Some(Change::new(rank, "moved", format!("{} before {}", first.noun(), second.noun())))
    }

    fn compare_waits(&mut self, mut rest: Unpaired<Wait>, for_ordering: bool) {
        let change = |rank, verb, wait: Wait, detail: String| match rank {
            // No rule of the memory model speaks of these two counters.
            _ if for_ordering && !matches!(wait.counter, Counter::Exp | Counter::Km) => {
                Change::new(rank, verb, wait.spelling() + &detail)
            }
            Rank::WaitWeaker => Change::new(Rank::DataWaitWeaker, verb, wait.data_spelling()),
            Rank::WaitStronger if verb != "moved" => {
                Change::new(Rank::DataWaitStronger, verb, wait.data_spelling())
            }
            _ => Change::new(Rank::DataWaitMoved, verb, wait.data_spelling()),
        };
        for (old, new) in rest.take(|wait| (wait.gap, wait.counter)) {
            let (rank, verb) = if new.count > old.count {
                (Rank::WaitWeaker, "loosened")
            } else {
                (Rank::WaitStronger, "tightened")
            };
            let detail = format!(" → {}({})", new.counter.name(), new.count);
            let family = Some(old.counter.name().to_owned());
            let change = change(rank, verb, old, detail);
            self.report(Change { family, ..change }, Some(old.row), Some(new.row));
        }
        // Further apart than this, they are more likely one wait lost and another gained.
        for shift in [1, -1, 2, -2] {
            let key = |wait: Wait, shift| (wait.gap as isize + shift, wait.counter, wait.count);
            for (old, new) in rest.take_with(|wait| key(wait, shift), |wait| key(wait, 0)) {
                let Some(crossed) = self.crossed(old.gap, new.gap) else {
                    continue;
                };
                let (rank, side) = match (shift > 0, crossed.instruction.class) {
                    (_, Class::Flow(_)) => (Rank::OrderingAltered, "across"),
                    (true, _) => (Rank::OrderWeaker, "after"),
                    (false, Class::Invalidate | Class::Barrier) => (Rank::WaitStronger, "before"),
                    (false, _) => (Rank::OrderWeaker, "before"),
                };
                let detail = format!(" {side} {}", crossed.noun());
                self.report(change(rank, "moved", old, detail), Some(old.row), Some(new.row));
            }
        }
        for old in rest.old {
            self.report(change(Rank::WaitWeaker, "lost", old, String::new()), Some(old.row), None);
        }
        for new in rest.new {
            self.report(
                change(Rank::WaitStronger, "gained", new, String::new()),
                None,
                Some(new.row),
            );
        }
    }
}

impl Wait {
    /// The instruction that would wait for this counter alone.
    fn spelling(self) -> String {
        let (name, count) = (self.counter.name(), self.count);
        match self.counter {
            Counter::Vm | Counter::Exp | Counter::Lgkm => format!("s_waitcnt {name}({count})"),
            Counter::Vs => format!("s_waitcnt_vscnt {count:#x}"),
            _ => format!("s_wait_{name} {count:#x}"),
        }
    }

    /// Without the count, which the scheduler changes all the time.
    fn data_spelling(self) -> String {
        format!("a data wait on {}", self.counter.name())
    }
}

/// What differs between two instructions that stand in the same place.
fn alterations(old: &Anchor, new: &Anchor) -> Vec<Change> {
    let mut changes = Vec::new();
    let is_replaced = old.name() != new.name() && (old.is_atomic() || old.kind() != new.kind());
    if is_replaced && (old.matters() || new.matters()) {
        let rank = if old.is_atomic() && !new.is_atomic() {
            Rank::AtomicLost
        } else {
            Rank::OrderingAltered
        };
        let subject = format!("{} → {}", old.name().as_bstr(), new.name().as_bstr());
        changes.push(Change::new(rank, "replaced", subject));
    }
    let (before, after) = (old.instruction.cache_bits(), new.instruction.cache_bits());
    if before == after || old.kind() != new.kind() {
        return changes;
    }
    let scope = |bits: Bits| match bits.without(bits.without(Bits::SCOPE)) {
        Bits::NONE => "none".to_owned(),
        scope => scope.to_string(),
    };
    let rescoped = |rank, verb| {
        Change::new(rank, verb, format!("{}: {} → {}", new.noun(), scope(before), scope(after)))
    };
    match new.instruction.reach().cmp(&old.instruction.reach()) {
        std::cmp::Ordering::Less => changes.push(rescoped(Rank::CacheWeaker, "narrowed")),
        std::cmp::Ordering::Greater => changes.push(rescoped(Rank::CacheStronger, "widened")),
        std::cmp::Ordering::Equal => {}
    }
    for (bits, rank, verb) in [
        (before.without(after), Rank::CacheWeaker, "lost"),
        (after.without(before), Rank::CacheStronger, "gained"),
    ] {
        changes.extend(bits.without(Bits::SCOPE).iter().map(|bit| {
            // The rest are hints on what to keep in a cache.
            let is_coherence = matches!(bit, Bit::Glc | Bit::Dlc | Bit::Scc);
            let rank = if is_coherence { rank } else { Rank::OrderingAltered };
            Change::new(rank, verb, format!("{} on {}", bit.name(), new.noun()))
        }));
    }
    changes
}
