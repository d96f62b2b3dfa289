//! How the memory ordering of a block changed.
//!
//! Accesses, cache operations and branches are aligned first. They cut the block into gaps, and
//! waits are compared gap by gap and counter by counter, however instructions combine them.

use super::line::Line;
use super::record::Difference;
use crate::review::align::{Alignment, Unpaired};
use crate::review::change::{Change, Rank};
use crate::review::form::repeats;
use crate::review::input::Demand;
use crate::review::target::{Class, Count, Instruction, Mark};

/// An instruction that waits are placed against.
struct Anchor<'t> {
    row: usize,
    instruction: &'t Instruction,
}

/// One counter of a wait instruction.
#[derive(Clone, Copy)]
struct Wait<'t> {
    row: usize,
    /// How many aligned anchors come before it.
    gap: usize,
    what: &'t Count,
}

type Pair<'a, 't> = (&'a Anchor<'t>, &'a Anchor<'t>);

/// The changes to ordering.
pub fn compare(old: &[Line], new: &[Line], demand: Demand) -> Vec<Difference> {
    let ((old_anchors, old_waits), (new_anchors, new_waits)) = (read(old), read(new));
    let alignment = align(&old_anchors, &new_anchors);
    let mut comparison =
        Comparison { aligned: alignment.pairs().collect(), differences: Vec::new() };
    comparison.compare_anchors(alignment.unpaired());

    let mut waits = Unpaired::new(old_waits, new_waits);
    waits.old.iter_mut().for_each(|wait| wait.gap = comparison.old_gap(wait.row));
    waits.new.iter_mut().for_each(|wait| wait.gap = comparison.new_gap(wait.row));
    waits.take(|wait| (wait.gap, wait.what, wait.row));
    waits.take(|wait| (wait.gap, wait.what));
    if !waits.old.is_empty() || !waits.new.is_empty() {
        let orders = old_anchors.iter().chain(&new_anchors).any(Anchor::matters);
        comparison.compare_waits(waits, if orders { Demand::Ordering } else { demand });
    }
    comparison.differences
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

fn read<'t>(lines: &'t [Line]) -> (Vec<Anchor<'t>>, Vec<Wait<'t>>) {
    let (mut anchors, mut waits) = (Vec::new(), Vec::new());
    for line in lines.iter().filter(|line| line.form.instruction.class.is_step()) {
        let (row, instruction) = (line.row, &line.form.instruction);
        for _ in 0..repeats(line.check.kind) {
            waits.extend(instruction.counts.iter().map(|what| Wait { row, gap: 0, what }));
            // A hand-written `s_waitcnt` that names no counter is compared as a whole.
            if instruction.counts.is_empty() {
                anchors.push(Anchor { row, instruction });
            }
        }
    }
    (anchors, waits)
}

impl<'t> Anchor<'t> {
    fn name(&self) -> &'t str {
        if self.instruction.class == Class::Label { "a label" } else { &self.instruction.name }
    }

    fn exact(&self) -> &'t str {
        if self.instruction.class == Class::Label { "a label" } else { &self.instruction.spelling }
    }

    fn kind(&self) -> Option<Class> {
        Some(self.instruction.class).filter(|class| class.is_access())
    }

    /// Loads are alike, and so are stores and atomics.
    fn role(&self) -> Result<Class, &'t str> {
        self.kind().ok_or(self.name())
    }

    /// All accesses are alike.
    fn broad_role(&self) -> Option<&'t str> {
        self.role().err()
    }

    fn is_atomic(&self) -> bool {
        self.instruction.class == Class::Atomic
    }

    /// Whether it is an invalidate, a write-back or a barrier.
    fn is_fence(&self) -> bool {
        self.kind().is_none() && self.instruction.class.is_ordering()
    }

    /// Whether it is more than a plain access or a branch.
    fn matters(&self) -> bool {
        self.is_fence() || self.is_atomic() || self.name() != self.exact()
    }

    /// Accesses are named by kind, so that one lost bit is one change, whatever their width.
    fn noun(&self) -> &'t str {
        match self.instruction.class {
            Class::Load => "a load",
            Class::Store => "a store",
            Class::Atomic => "an atomic",
            _ => self.name(),
        }
    }
}

struct Comparison<'a, 't> {
    aligned: Vec<Pair<'a, 't>>,
    differences: Vec<Difference>,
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
        self.differences.push(Difference { change, old, new });
    }

    fn compare_anchors(&mut self, mut rest: Unpaired<&'a Anchor<'t>>) {
        let mut moved = rest.take(Anchor::exact);
        moved.extend(rest.take(Anchor::name));
        for &(old, new) in self.aligned.iter().chain(&moved) {
            let difference = |change| Difference { change, old: Some(old.row), new: Some(new.row) };
            self.differences.extend(alterations(old, new).into_iter().map(difference));
        }
        for (old, new) in moved {
            if let Some(change) = self.reordering(old, new) {
                self.report(change, Some(old.row), Some(new.row));
            }
        }
        for old in rest.old.into_iter().filter(|anchor| anchor.matters()) {
            let rank = if old.is_atomic() { Rank::AtomicLost } else { Rank::CacheWeaker };
            self.report(
                Change::new(rank, "lost", old.instruction.spelling.clone()),
                Some(old.row),
                None,
            );
        }
        for new in rest.new.into_iter().filter(|anchor| anchor.matters()) {
            let rank = if new.is_fence() { Rank::CacheStronger } else { Rank::OrderingAltered };
            self.report(
                Change::new(rank, "gained", new.instruction.spelling.clone()),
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

    fn compare_waits(&mut self, mut rest: Unpaired<Wait<'t>>, demand: Demand) {
        let change = |rank, verb, wait: Wait, detail: String| match rank {
            _ if demand == Demand::Ordering && wait.what.counter.may_order => {
                Change::new(rank, verb, wait.what.spelling.clone() + &detail)
            }
            Rank::WaitWeaker => Change::new(Rank::DataWaitWeaker, verb, wait.data_spelling()),
            Rank::WaitStronger if verb != "moved" => {
                Change::new(Rank::DataWaitStronger, verb, wait.data_spelling())
            }
            _ => Change::new(Rank::DataWaitMoved, verb, wait.data_spelling()),
        };
        for (old, new) in rest.take(|wait| (wait.gap, wait.what.counter)) {
            let (rank, verb) = if new.what.count > old.what.count {
                (Rank::WaitWeaker, "loosened")
            } else {
                (Rank::WaitStronger, "tightened")
            };
            let detail = format!(" → {}({})", new.what.counter.name, new.what.count);
            let family = Some(old.what.counter.name.to_owned());
            let change = change(rank, verb, old, detail);
            self.report(Change { family, ..change }, Some(old.row), Some(new.row));
        }
        // Further apart than this, they are more likely one wait lost and another gained.
        for shift in [1, -1, 2, -2] {
            let key = |wait: Wait<'t>, shift| (wait.gap as isize + shift, wait.what);
            for (old, new) in rest.take_with(|wait| key(wait, shift), |wait| key(wait, 0)) {
                let Some(crossed) = self.crossed(old.gap, new.gap) else {
                    continue;
                };
                let (rank, side) = match (shift > 0, crossed.instruction.class) {
                    (_, Class::Label | Class::Flow) => (Rank::OrderingAltered, "across"),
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

impl Wait<'_> {
    /// Without the count, which the scheduler changes all the time.
    fn data_spelling(self) -> String {
        format!("a data wait on {}", self.what.counter.name)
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
        let subject = format!("{} → {}", old.name(), new.name());
        changes.push(Change::new(rank, "replaced", subject));
    }
    if old.kind() != new.kind() {
        return changes;
    }
    let (before, after) = (old.instruction, new.instruction);
    let [from, to] =
        [before, after].map(|it| if it.scope.word.is_empty() { "none" } else { &it.scope.word });
    let rescoped = |rank, verb| Change::new(rank, verb, format!("{}: {from} → {to}", new.noun()));
    match after.scope.bits.cmp(&before.scope.bits) {
        std::cmp::Ordering::Less => changes.push(rescoped(Rank::CacheWeaker, "narrowed")),
        std::cmp::Ordering::Greater => changes.push(rescoped(Rank::CacheStronger, "widened")),
        std::cmp::Ordering::Equal => {}
    }
    for (with, without, rank, verb) in
        [(before, after, Rank::CacheWeaker, "lost"), (after, before, Rank::CacheStronger, "gained")]
    {
        changes.extend(with.marks.iter().filter(|mark| !without.marks.contains(mark)).map(
            |mark| {
                let rank = if let Mark::Guarantee(_) = mark { rank } else { Rank::OrderingAltered };
                Change::new(rank, verb, format!("{} on {}", mark.name(), new.noun()))
            },
        ));
    }
    changes
}
