//! What differs between two ordered instructions that stand in the same place.

use crate::review::change::{Change, Rank};
use crate::review::target::{Class, Grade, Instruction, Mark};

/// Accesses are named by kind, so that one lost bit is one change, whatever their width.
pub fn noun(instruction: &Instruction) -> &str {
    match instruction.class {
        Class::Load => "a load",
        Class::Store => "a store",
        Class::Atomic => "an atomic",
        _ => &instruction.name,
    }
}

pub fn compare(old: &Instruction, new: &Instruction) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.spelling == new.spelling && old.class == new.class {
        return changes;
    }
    let (was_atomic, is_atomic) = (old.class == Class::Atomic, new.class == Class::Atomic);
    let replaced = |rank| {
        let change = Change::new(rank, "replaced", format!("{} → {}", old.name, new.name));
        // Every `atomicrmw` that became a `cmpxchg` did so for one reason.
        match [old, new].map(|it| it.name.split(' ').next().unwrap_or_default()) {
            [from, to] if from == to => change,
            [from, to] => change.or_generally(format!("{from} → {to}")),
        }
    };
    if old.class != new.class {
        let rank = match () {
            () if was_atomic => Rank::AtomicLost,
            () if old.is_ordered() && !new.is_ordered() => Rank::GuaranteeWeaker,
            () => Rank::OrderingAltered,
        };
        let lost = old.marks.iter().find(|mark| !new.marks.contains(mark));
        match lost.filter(|_| old.name == new.name) {
            Some(mark) => {
                changes.push(Change::new(rank, "lost", format!("{} on {}", mark.name(), noun(old))))
            }
            None if old.is_ordered() || new.is_ordered() => changes.push(replaced(rank)),
            None => {}
        }
        return changes;
    }
    if is_atomic && old.name != new.name {
        changes.push(replaced(Rank::OrderingAltered));
    }

    let noun = noun(new);
    if old.order.bits != new.order.bits {
        changes.extend(regraded(noun, &old.order, &new.order, ["weakened", "strengthened"]));
    }
    // An access that is no longer atomic has no scope to speak of.
    if (old.order.bits == 0) == (new.order.bits == 0) {
        changes.extend(regraded(noun, &old.scope, &new.scope, ["narrowed", "widened"]));
    }
    for (with, without, rank, verb) in
        [(old, new, Rank::GuaranteeWeaker, "lost"), (new, old, Rank::GuaranteeStronger, "gained")]
    {
        changes.extend(with.marks.iter().filter(|mark| !without.marks.contains(mark)).map(
            |mark| {
                let rank = if let Mark::Guarantee(_) = mark { rank } else { Rank::OrderingAltered };
                Change::new(rank, verb, format!("{} on {noun}", mark.name()))
            },
        ));
    }
    changes
}

/// A grade is weaker if it lacks anything that it had, whatever else it gains.
fn regraded(
    noun: &str,
    old: &Grade,
    new: &Grade,
    [less, more]: [&'static str; 2],
) -> Option<Change> {
    let (rank, verb) = match (old.bits & !new.bits, new.bits & !old.bits) {
        (0, 0) if old.word == new.word || old.bits == 0 => return None,
        (0, 0) => (Rank::OrderingAltered, "changed"),
        (0, _) => (Rank::GuaranteeStronger, more),
        _ => (Rank::GuaranteeWeaker, less),
    };
    let [from, to] = [old, new].map(|it| if it.word.is_empty() { "none" } else { &it.word });
    Some(Change::new(rank, verb, format!("{noun}: {from} → {to}")))
}
