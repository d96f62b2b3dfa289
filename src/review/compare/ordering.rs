//! How the memory ordering of a block changed.
//!
//! Accesses, fences and branches are the anchors, and are aligned first. They cut the block into
//! gaps, in which `waits` compares the waits.

use std::cell::LazyCell;
use std::ops::Range;

use super::record::Difference;
use super::{guarantees, waits};
use crate::review::align::{Alignment, Unpaired};
use crate::review::block::{Block, Line, Wait};
use crate::review::change::{Change, Rank};
use crate::review::form::repeats;
use crate::review::target::{Class, Grade, Instruction};

#[derive(Clone, Copy)]
pub struct Anchor<'b> {
    /// The index of its line.
    pub line: usize,
    pub row: usize,
    pub instruction: &'b Instruction,
    /// The id of its shape.
    shape: usize,
}

/// The anchors that are in both versions, in order.
pub struct Gaps<'b>(Vec<(Anchor<'b>, Anchor<'b>)>);

pub fn compare(old: &Block, new: &Block) -> Vec<Difference> {
    let mut differences = Vec::new();
    let has_hints = |block: &Block| block.lines.iter().any(|it| !it.instruction().marks.is_empty());
    let synchronises = old.synchronises() || new.synchronises();
    let mut gaps = Gaps(Vec::new());
    if synchronises || has_hints(old) || has_hints(new) {
        // The simulation is run only if plain accesses changed places.
        let waits = LazyCell::new(|| old.waits(old.extent().min(new.extent())));
        let has_ordering_wait = |lines: Range<usize>| {
            let later = &waits[waits.partition_point(|wait| wait.line < lines.start)..];
            later.iter().take_while(|wait| wait.line < lines.end).any(Wait::orders)
        };
        let (old, new) = (anchors(old, synchronises), anchors(new, synchronises));
        let alignment = align(&old, &new);
        gaps.0.extend(alignment.pairs().map(|(&old, &new)| (old, new)));
        gaps.compare_anchors(alignment.unpaired(), has_ordering_wait, &mut differences);
    }
    waits::compare(old, new, &gaps, &mut differences);
    differences
}

fn anchors<'b>(block: &'b Block, synchronises: bool) -> Vec<Anchor<'b>> {
    let counts =
        |line: &Line| line.is_anchor() && (synchronises || line.instruction().class != Class::Wait);
    let lines = block.lines.iter().enumerate().filter(|(_, line)| counts(line));
    lines
        .flat_map(|(index, line)| {
            let (row, instruction, shape) = (line.row, line.instruction(), line.form.id);
            std::iter::repeat_n(
                Anchor { line: index, row, instruction, shape },
                repeats(line.check.kind),
            )
        })
        .collect()
}

fn align<'a, 'b>(old: &'a [Anchor<'b>], new: &'a [Anchor<'b>]) -> Alignment<'a, Anchor<'b>> {
    // If none came or went, a changed bit is likelier than a reordering of like accesses.
    let start = match old.len() == new.len() {
        true => Alignment::from_ends(old, new, Anchor::name),
        false => Alignment::new(old, new),
    };
    // Of several equal anchors, the lines around them tell best which one is gone.
    start
        .by(|anchor| (anchor.row, anchor.exact()))
        .by_some(|anchor| anchor.matters().then(|| anchor.exact()))
        .by(|anchor| (anchor.row, anchor.broad_role()))
        .by(Anchor::exact)
        .by(Anchor::name)
        .by(Anchor::role)
        .by(Anchor::broad_role)
}

impl<'b> Anchor<'b> {
    fn name(&self) -> &'b str {
        if self.instruction.class == Class::Label { "a label" } else { &self.instruction.name }
    }

    fn exact(&self) -> &'b str {
        if self.instruction.class == Class::Label { "a label" } else { &self.instruction.spelling }
    }

    /// Loads are alike, and so are stores and atomics.
    fn role(&self) -> Result<Class, &'b str> {
        Some(self.instruction.class).filter(|class| class.is_access()).ok_or(self.name())
    }

    /// All accesses are alike.
    fn broad_role(&self) -> Option<&'b str> {
        self.role().err()
    }

    /// Whether it orders, and accesses nothing.
    fn is_fence(&self) -> bool {
        self.instruction.class.is_ordering() && !self.instruction.class.is_access()
    }

    /// Whether it is more than a plain access or a branch.
    fn matters(&self) -> bool {
        self.is_fence() || self.instruction.is_ordered()
    }

    pub fn noun(&self) -> &'b str {
        match self.instruction.class {
            Class::Label => "a label",
            Class::Barrier => self.exact(),
            _ => guarantees::noun(self.instruction),
        }
    }
}

impl<'b> Gaps<'b> {
    /// The gap in which the old line at this index stands, or which it ends.
    pub fn of_old(&self, line: usize) -> usize {
        self.0.partition_point(|(old, _)| old.line < line)
    }

    pub fn of_new(&self, line: usize) -> usize {
        self.0.partition_point(|(_, new)| new.line < line)
    }

    fn between(from: usize, to: usize) -> Range<usize> {
        from.min(to)..from.max(to)
    }

    /// Of the anchors between two gaps, the one that matters most, as it was and as it is.
    pub fn crossed(&self, from: usize, to: usize) -> Option<(Anchor<'b>, Anchor<'b>)> {
        // Looking further would take quadratic time, and name no better anchor.
        let nearest = self.0.get(Self::between(from, to))?.iter().take(64).rev().copied();
        nearest
            .max_by_key(|(_, it)| (it.is_fence(), it.matters(), it.instruction.class.is_access()))
    }

    /// `has_ordering_wait` is asked about lines of the old block.
    fn compare_anchors(
        &self,
        mut rest: Unpaired<&Anchor<'b>>,
        has_ordering_wait: impl Fn(Range<usize>) -> bool,
        found: &mut Vec<Difference>,
    ) {
        // Two plain accesses are the same one only if all of their shape says so.
        let key = |it: &Anchor<'b>| (it.exact(), Some(it.shape).filter(|_| !it.matters()));
        let mut moved = rest.take(key);
        moved.extend(rest.take(|it| (it.name(), Some(it.shape).filter(|_| !it.matters()))));
        let aligned = self.0.iter().map(|(old, new)| (old, new));
        for (old, new) in aligned.chain(moved.iter().copied()) {
            let changes = guarantees::compare(old.instruction, new.instruction);
            found.extend(changes.into_iter().map(|it| Difference::between(it, old.row, new.row)));
        }
        for (old, new) in moved {
            let change = self.reordering(old, new);
            let change = change.or_else(|| self.swap_across_wait(old, new, &has_ordering_wait));
            found.extend(change.map(|it| Difference::between(it, old.row, new.row)));
        }
        for old in rest.old.into_iter().filter(|anchor| anchor.matters()) {
            let is_atomic = old.instruction.class == Class::Atomic;
            let rank = if is_atomic { Rank::AtomicLost } else { Rank::GuaranteeWeaker };
            found
                .push(Difference::lost(Change::new(rank, "lost", old.exact().to_owned()), old.row));
        }
        for new in rest.new.into_iter().filter(|anchor| anchor.matters()) {
            let rank = if new.is_fence() { Rank::FenceGained } else { Rank::OrderingAltered };
            found.push(Difference::gained(
                Change::new(rank, "gained", new.exact().to_owned()),
                new.row,
            ));
        }
    }

    /// On AMDGPU a release or an acquire may look like a plain access. What tells is the wait that
    /// kept it apart from the access with which it changed places.
    fn swap_across_wait(
        &self,
        old: &Anchor,
        new: &Anchor,
        has_ordering_wait: impl Fn(Range<usize>) -> bool,
    ) -> Option<Change> {
        let is_access = |anchor: &Anchor| anchor.instruction.class.is_access();
        let (from, to) = (self.of_old(old.line), self.of_new(new.line));
        let crossed = self.0.get(Self::between(from, to)).filter(|_| is_access(new))?;
        let (was, is) = crossed.iter().take(64).find(|(was, _)| {
            is_access(was) && has_ordering_wait(Self::between(old.line, was.line))
        })?;
        let (first, second) = if old.line < was.line { (is, new) } else { (new, is) };
        let words = format!("{} before {}, across an ordering wait", first.noun(), second.noun());
        Some(Change::new(Rank::OrderingAltered, "moved", words))
    }

    fn reordering(&self, old: &Anchor, new: &Anchor) -> Option<Change> {
        let (from, to) = (self.of_old(old.line), self.of_new(new.line));
        let (_, crossed) =
            self.crossed(from, to).filter(|(_, it)| it.matters() || new.matters())?;
        // Labels and branches pass an atomic whenever the blocks of its loop are laid out anew.
        if new.instruction.class.is_flow() && !crossed.is_fence() {
            return None;
        }
        let (first, second) = if from < to { (&crossed, new) } else { (new, &crossed) };
        let keeps = |barrier: &Anchor, bit, access: &Anchor| {
            (barrier.is_fence() || barrier.instruction.order.bits & bit != 0)
                && access.instruction.class.is_access()
        };
        // Where basic blocks were rearranged, the order of the text is not that of execution.
        let is_straight = !self.0[Self::between(from, to)]
            .iter()
            .take(64)
            .any(|it| matches!(it.1.instruction.class, Class::Label | Class::Branch));
        let is_weaker = is_straight
            && (keeps(first, Grade::RELEASE, second) || keeps(second, Grade::ACQUIRE, first));
        let rank = if is_weaker { Rank::OrderWeaker } else { Rank::OrderingAltered };
        Some(Change::new(rank, "moved", format!("{} before {}", first.noun(), second.noun())))
    }
}
