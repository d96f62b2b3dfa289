//! Compares waits gap by gap and counter by counter, however instructions combine them.

use super::ordering::Gaps;
use super::record::Difference;
use crate::review::align::Unpaired;
use crate::review::block::{Block, Wait};
use crate::review::change::{Change, Rank};
use crate::review::target::{Class, Purpose};

#[derive(Clone, Copy)]
struct Placed<'b> {
    wait: Wait<'b>,
    row: usize,
    gap: usize,
}

pub fn compare(old: &Block, new: &Block, gaps: &Gaps, found: &mut Vec<Difference>) {
    let extent = old.extent().min(new.extent());
    let mut rest = Unpaired::new(
        old.waits(extent).into_iter().map(|wait| Placed::new(wait, old, |line| gaps.of_old(line))),
        new.waits(extent).into_iter().map(|wait| Placed::new(wait, new, |line| gaps.of_new(line))),
    );
    let place = |it: Placed| (it.gap, it.wait.what.counter, it.wait.what.count);
    rest.take(|it| (place(it), it.wait.orders(), it.row));
    rest.take(|it| (place(it), it.wait.orders()));
    // A wait that stays is no change, though what came or went before it may leave it nothing to do.
    rest.take_some(|it| (it.wait.purpose != Purpose::Register).then(|| place(it)));
    if rest.old.iter().chain(&rest.new).any(|it| it.wait.orders()) {
        compare_ordering(&mut rest, gaps, found);
    }

    rest.take(|it| (it.wait.what.counter, it.wait.what.count));
    let change = |verb, it: Placed| {
        let kind = if it.wait.purpose == Purpose::Idle { "an idle" } else { "a data" };
        Change::new(
            Rank::Instruction,
            verb,
            format!("{kind} wait on {}", it.wait.what.counter.name),
        )
    };
    for (old, new) in rest.take(|it| it.wait.what.counter) {
        found.push(Difference::between(change("changed", new), old.row, new.row));
    }
    found.extend(rest.old.into_iter().map(|old| Difference::lost(change("lost", old), old.row)));
    found
        .extend(rest.new.into_iter().map(|new| Difference::gained(change("gained", new), new.row)));
}

/// Takes every wait that orders out of `rest`.
fn compare_ordering(rest: &mut Unpaired<Placed>, gaps: &Gaps, found: &mut Vec<Difference>) {
    let change = |rank, verb, it: Placed, detail: &str| {
        Change::new(rank, verb, [&it.wait.what.spelling, detail].concat())
    };
    // A count above 0 leaves the latest work in flight, so it is seldom seen to order.
    let may_be_recounted = |it: Placed| it.wait.orders() || it.wait.what.count > 0;
    for (old, new) in
        rest.take_some(|it| may_be_recounted(it).then_some((it.gap, it.wait.what.counter)))
    {
        let (from, to) = (old.wait.what, new.wait.what);
        let (rank, verb) = match (old.wait.orders(), new.wait.orders()) {
            (false, false) => continue,
            (true, _) if to.count >= from.count => (Rank::WaitWeaker, "loosened"),
            _ => (Rank::WaitStronger, "tightened"),
        };
        let change = change(rank, verb, old, &format!(" → {}({})", to.counter.name, to.count));
        found.push(Difference::between(change, old.row, new.row));
    }
    let mut ordering = Unpaired::new(
        rest.old.extract_if(.., |it| it.wait.orders()),
        rest.new.extract_if(.., |it| it.wait.orders()),
    );
    // Further apart than this, they are more likely one wait lost and another gained.
    for shift in [1, -1, 2, -2] {
        let key = |it: Placed, shift| {
            Some((it.gap as isize + shift, it.wait.what.counter, it.wait.what.count))
        };
        for (old, new) in ordering.take_with(|it| key(it, shift), |it| key(it, 0)) {
            let Some((was, crossed)) = gaps.crossed(old.gap, new.gap) else {
                continue;
            };
            let left_its_work = matches!(old.wait.purpose, Purpose::Ordering { source: Some(line), .. } if line >= was.line);
            let (rank, side) = match crossed.instruction.class {
                class if class.is_flow() => (Rank::OrderingAltered, "across"),
                _ if shift > 0 => (Rank::OrderWeaker, "after"),
                Class::Invalidate | Class::Barrier => (Rank::WaitStronger, "before"),
                Class::WriteBack if !left_its_work => (Rank::WaitStronger, "before"),
                _ => (Rank::OrderWeaker, "before"),
            };
            let change = change(rank, "moved", old, &format!(" {side} {}", crossed.noun()));
            found.push(Difference::between(change, old.row, new.row));
        }
    }
    for old in ordering.old {
        found.push(Difference::lost(change(Rank::WaitWeaker, "lost", old, ""), old.row));
    }
    for new in ordering.new {
        // Where it stands is the news: after an invalidate, say, or before a write-back.
        let beside = |gap: usize| {
            gaps.crossed(gap, gap + 1).map(|it| it.1).filter(|it| it.instruction.class.is_fence())
        };
        let after =
            new.gap.checked_sub(1).and_then(beside).map(|it| format!(" after {}", it.noun()));
        let detail = after.or_else(|| beside(new.gap).map(|it| format!(" before {}", it.noun())));
        found.push(Difference::gained(
            change(Rank::WaitStronger, "gained", new, &detail.unwrap_or_default()),
            new.row,
        ));
    }
}

impl<'b> Placed<'b> {
    fn new(wait: Wait<'b>, block: &Block, gap_of: impl Fn(usize) -> usize) -> Self {
        let gap = gap_of(wait.deadline().unwrap_or(wait.line));
        Self { wait, row: block.lines[wait.line].row, gap }
    }
}
