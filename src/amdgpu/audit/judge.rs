//! The verdict on one function under one RUN line.

use rustc_hash::FxHashSet;

use super::align::{Alignment, align};
use super::ambiguity;
use super::check::{Breach, Checker};
use super::cost::{Cost, Goal, counted_bytes, pairing};
use super::reason::Reason;
use crate::amdgpu::ir::{Function, Kind, Operation, Space};
use crate::amdgpu::model::{self, Rule, Subtarget, Undocumented};

/// Faults are not tried at every node if that would take more steps than this.
const TRIAL_LIMIT: usize = 2_000_000;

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
pub struct Judgement<'a> {
    pub faults: Vec<Fault<'a>>,
    pub doubt: Option<Reason>,
}

/// Why the document says nothing about one of the operations, if that is so.
fn undocumented(function: &Function<'_>, target: &Subtarget) -> Option<Reason> {
    let mut sequences = function.operations.iter().map(|op| model::sequence(op, op.space, target));
    sequences.any(|it| it == Err(Undocumented)).then_some(Reason::UndocumentedOperation)
}

/// Judges the alignment that fits best. Its violations stand if it explains every instruction.
/// Otherwise it may be the wrong one, and a violation stands only if the alignment with the
/// fewest violations has it too, or if the operation breaks the rule wherever it is placed.
pub fn judge<'a>(checker: &'a Checker<'a>) -> Result<Judgement<'a>, Reason> {
    let best_fit = best_alignment(checker, Goal::BestFit)?;
    let unmatched = (!best_fit.is_whole).then_some(Reason::Unmatched);
    let mut doubt = undocumented(checker.function, checker.target).or(unmatched);
    let mut found = faults(checker, &best_fit);
    if best_fit.cost.broken > 0 {
        let confirmed = confirmed(checker, &best_fit)?;
        let count = found.len();
        let can_try_all = count * checker.program.order.len() <= TRIAL_LIMIT;
        found.retain(|fault| match fault.breach.rule {
            _ if !can_try_all => {
                confirmed.contains(&fault.key()) && fault.breach.rule != Rule::NontemporalBits
            }
            // A hinted access is as free to move as a plain one, so its place proves nothing.
            Rule::NontemporalBits => is_inevitable(checker, fault, &hinted_nodes(&best_fit, fault)),
            _ => {
                confirmed.contains(&fault.key())
                    || is_inevitable(checker, fault, &FxHashSet::default())
            }
        });
        doubt = doubt.or((found.len() < count).then_some(Reason::Ambiguous));
    }
    let may_hide_fault =
        || ambiguity::may_hide_fault(checker, &best_fit).then_some(Reason::Ambiguous);
    Ok(Judgement { faults: found, doubt: doubt.or_else(may_hide_fault) })
}

/// The faults that do not depend on a guess about the alignment.
fn confirmed(
    checker: &Checker<'_>,
    best_fit: &Alignment<'_>,
) -> Result<FxHashSet<(usize, Rule)>, Reason> {
    let keys =
        |alignment: &Alignment<'_>| faults(checker, alignment).iter().map(Fault::key).collect();
    // A split access whose bytes are not counted may have taken another operation's instructions.
    let has_split_access = best_fit.places.windows(2).any(|pair| {
        pair[0].0.may_split
            && counted_bytes(pair[0].0).is_none()
            && pair[0].0.line == pair[1].0.line
    });
    Ok(if !best_fit.is_whole || !checker.function.knows_every_order() {
        FxHashSet::default()
    } else if best_fit.cost.unexplained == 0 && !has_split_access {
        keys(best_fit)
    } else {
        let fewest = best_alignment(checker, Goal::FewestViolations)?;
        if fewest.is_best { keys(&fewest) } else { FxHashSet::default() }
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
        let mut alignment = align(checker, &operations, goal).ok_or(Reason::TooLarge)?;
        for schedule in other_schedules(&operations, &alignment) {
            let other = align(checker, &schedule, goal);
            alignment = other
                .filter(|it| it.cost.rank(goal) < alignment.cost.rank(goal))
                .unwrap_or(alignment);
        }
        if alignment.cost == Cost::FREE {
            return Ok(alignment);
        }
        best = best.into_iter().chain([alignment]).min_by_key(|each| each.cost.rank(goal));
    }
    best.ok_or(Reason::Unmatched)
}

/// The operations with the LDS accesses first or last, in each run of plain accesses that
/// `alignment` could not place whole. LDS aliases no other memory, so llc often moves them so.
fn other_schedules<'a>(
    operations: &[&'a Operation<'a>],
    alignment: &Alignment<'_>,
) -> Vec<Vec<&'a Operation<'a>>> {
    if alignment.cost.unexplained == 0 {
        return Vec::new();
    }
    let placed: FxHashSet<usize> = alignment.places.iter().map(|(it, _)| it.line).collect();
    let is_plain =
        |it: &Operation<'_>| matches!(it.kind, Kind::Load | Kind::Store) && !it.is_audited();
    let schedules = [-1, 1].into_iter().filter_map(|lds_rank| {
        let mut sorted = operations.to_vec();
        let runs = sorted.chunk_by_mut(|a, b| is_plain(a) && is_plain(b) && a.block == b.block);
        for run in runs.filter(|run| run.iter().any(|it| !placed.contains(&it.line))) {
            run.sort_by_key(|it| if it.space == Space::Local { lds_rank } else { 0 });
        }
        sorted.iter().zip(operations).any(|(a, b)| a.line != b.line).then_some(sorted)
    });
    schedules.collect()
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
