//! The verdict on one function under one RUN line.

use rustc_hash::FxHashSet;

use super::align::{Alignment, align};
use super::check::{Breach, Checker};
use super::cost::{Cost, Goal, pairing};
use super::reason::Reason;
use crate::amdgpu::ir::{Function, Kind, Operation};
use crate::amdgpu::model::{self, Rule, Target, Undocumented};

/// A breach, with the operation and the node at which it was found.
pub struct Fault<'a> {
    pub operation: &'a Operation<'a>,
    pub node: usize,
    pub breach: Breach,
}

impl Fault<'_> {
    /// What stays the same when the operation is placed elsewhere.
    fn key(&self) -> (usize, Rule) {
        (self.operation.line, self.breach.rule)
    }
}

/// What is certainly wrong, and why the rest cannot be vouched for, if it cannot.
pub struct Verdict<'a> {
    pub faults: Vec<Fault<'a>>,
    pub doubt: Option<Reason>,
}

/// Why the document says nothing about one of the operations, if that is so.
fn undocumented(function: &Function<'_>, target: &Target) -> Option<Reason> {
    let mut sequences = function.operations.iter().map(|op| model::sequence(op, op.space, target));
    sequences.find_map(Result::err).map(|gap| match gap {
        Undocumented::Scope => Reason::UndocumentedOperation,
        Undocumented::LdsUnderTgsplit => Reason::LdsUnderTgsplit,
    })
}

/// Judges the likeliest alignment. Its violations stand if it explains every instruction.
/// Otherwise it may be the wrong one, and a violation stands only if the kindest alignment has it
/// too or, failing that, if no place in the function would do for the operation.
pub fn judge<'a>(checker: &'a Checker<'a>) -> Result<Verdict<'a>, Reason> {
    let likeliest = best_alignment(checker, Goal::Likeliest)?;
    let unmatched = (!likeliest.is_whole).then_some(Reason::Unmatched);
    let mut doubt = undocumented(checker.function, checker.target).or(unmatched);
    let mut found = faults(checker, &likeliest);
    if likeliest.cost.broken > 0 {
        let confirmed = confirmed(checker, &likeliest)?;
        let count = found.len();
        found.retain(|fault| match fault.breach.rule {
            // A hinted access is as free to move as a plain one, so its place proves nothing.
            Rule::NontemporalBits => {
                is_inevitable(checker, fault, &hinted_nodes(&likeliest, fault))
            }
            _ => {
                confirmed.contains(&fault.key())
                    || is_inevitable(checker, fault, &FxHashSet::default())
            }
        });
        doubt = doubt.or((found.len() < count).then_some(Reason::Ambiguous));
    }
    Ok(Verdict { faults: found, doubt })
}

/// The faults that do not depend on a guess about the alignment.
fn confirmed(
    checker: &Checker<'_>,
    likeliest: &Alignment<'_>,
) -> Result<FxHashSet<(usize, Rule)>, Reason> {
    let keys =
        |alignment: &Alignment<'_>| faults(checker, alignment).iter().map(Fault::key).collect();
    // The parts of a split access are not counted, so they can absorb another operation's.
    let has_split_access = likeliest
        .places
        .windows(2)
        .any(|pair| pair[0].0.may_split && pair[0].0.line == pair[1].0.line);
    Ok(if !likeliest.is_whole || !checker.function.knows_every_order() {
        FxHashSet::default()
    } else if likeliest.cost.unexplained == 0 && !has_split_access {
        keys(likeliest)
    } else {
        keys(&best_alignment(checker, Goal::Kindest)?)
    })
}

/// The nodes that other nontemporal operations have taken.
fn hinted_nodes(alignment: &Alignment<'_>, fault: &Fault<'_>) -> FxHashSet<usize> {
    let hinted = alignment
        .places
        .iter()
        .filter(|(operation, node)| operation.nontemporal && *node != fault.node);
    hinted.map(|&(_, node)| node).collect()
}

/// The best alignment over all the orders in which the compiler may have laid out the operations.
fn best_alignment<'a>(checker: &'a Checker<'a>, goal: Goal) -> Result<Alignment<'a>, Reason> {
    let mut best: Option<Alignment<'a>> = None;
    for operations in checker.function.orders() {
        let alignment = align(checker, &operations, goal).ok_or(Reason::TooLarge)?;
        if alignment.cost == Cost::FREE {
            return Ok(alignment);
        }
        best = best.into_iter().chain([alignment]).min_by_key(|each| each.cost.rank(goal));
    }
    best.ok_or(Reason::Unmatched)
}

/// Whether the operation breaks the same rule wherever it is placed, the `taken` nodes aside.
fn is_inevitable(checker: &Checker<'_>, fault: &Fault<'_>, taken: &FxHashSet<usize>) -> bool {
    let Fault { operation, breach, .. } = fault;
    let fits = |&&node: &&usize| {
        operation.kind == Kind::Fence
            || pairing(checker, operation, &checker.program.nodes[node]).is_some()
    };
    let breaks = |&node: &usize| {
        checker.breaches(operation, node).iter().any(|each| each.rule == breach.rule)
    };
    checker.program.order.iter().filter(|node| !taken.contains(node)).filter(fits).all(breaks)
}

fn faults<'a>(checker: &Checker<'_>, alignment: &Alignment<'a>) -> Vec<Fault<'a>> {
    let at_place = |&(operation, node)| {
        let breaches = checker.breaches(operation, node).into_iter();
        breaches.map(move |breach| Fault { operation, node, breach })
    };
    alignment.places.iter().flat_map(at_place).collect()
}
