//! Alignments that break no rule, but only because they could explain a fault away.

use rustc_hash::FxHashSet;

use super::align::Alignment;
use super::check::Checker;
use super::cost::pairing;
use crate::amdgpu::instruction::Class;
use crate::amdgpu::ir::{Kind, Operation};

type Place<'a> = (&'a Operation<'a>, usize);

pub fn may_hide_fault(checker: &Checker<'_>, alignment: &Alignment<'_>) -> bool {
    shares_across_blocks(checker, &alignment.places) || may_lack_part(checker, &alignment.places)
}

/// Whether a fence relies on the invalidate or write-back of an operation in another block of the
/// IR. Neighbours in one block may share one, but two blocks need not run together.
fn shares_across_blocks(checker: &Checker<'_>, places: &[Place<'_>]) -> bool {
    let is_fence = |(operation, _): &Place<'_>| operation.kind == Kind::Fence;
    let program = checker.program;
    let mut end = 0;
    places.chunk_by(|a, b| is_fence(a) == is_fence(b)).any(|run| {
        let start = end;
        end += run.len();
        if !is_fence(&run[0]) {
            return false;
        }
        // These fences lie between two accesses, or the ends of the function.
        let (before, after) = (places[..start].last(), places.get(end));
        let from = before.map_or(0, |&(_, node)| program.position_of(node));
        let to = after.map_or(program.order.len(), |&(_, node)| program.position_of(node));
        let present = |class| {
            let nodes = program.order[from..to].iter();
            nodes.filter(|&&node| program.nodes[node].instruction.class == class).count()
        };
        let sequence = |(operation, _): &Place<'_>| {
            (operation.block, checker.sequence(operation, operation.space))
        };
        let invalidates = before.into_iter().chain(run).map(sequence);
        let write_backs = run.iter().chain(after).map(sequence);
        is_short(invalidates.map(|(at, it)| (at, it.invalidate.len())), present(Class::Invalidate))
            || is_short(
                write_backs.map(|(at, it)| (at, usize::from(!it.write_back.is_empty()))),
                present(Class::WriteBack),
            )
    })
}

/// Whether `present` instructions are too few for each block to have its own. `needs` gives each
/// operation's block and how many it needs.
fn is_short(needs: impl Iterator<Item = (usize, usize)>, present: usize) -> bool {
    let needs: Vec<_> = needs.filter(|&(_, count)| count > 0).collect();
    let blocks = needs.chunk_by(|a, b| a.0 == b.0);
    let most = |block: &[(usize, usize)]| block.iter().map(|&(_, count)| count).max();
    blocks.clone().count() > 1 && blocks.filter_map(most).sum::<usize>() > present
}

/// Whether the instructions of a volatile or nontemporal access may not cover all its bytes, while
/// an instruction that would break its rules could be the rest.
fn may_lack_part(checker: &Checker<'_>, places: &[Place<'_>]) -> bool {
    let nodes = &checker.program.nodes;
    let mut accesses = places.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).filter(|parts| {
        let operation = parts[0].0;
        let bytes = parts.iter().filter_map(|&(_, node)| nodes[node].instruction.width());
        operation.may_split
            && operation.is_audited()
            && operation.size.is_none_or(|size| bytes.sum::<u32>() < size)
    });
    let is_certain = |(operation, _): &&Place<'_>| !operation.may_split || operation.is_audited();
    let taken: FxHashSet<usize> = places.iter().filter(is_certain).map(|&(_, node)| node).collect();
    let others: Vec<usize> = (checker.program.order.iter().copied())
        .filter(|node| nodes[*node].instruction.access().is_some() && !taken.contains(node))
        .collect();
    accesses.any(|parts| {
        let operation = parts[0].0;
        others.iter().any(|&node| {
            pairing(checker, operation, &nodes[node]).is_some()
                && !checker.breaches(operation, node).is_empty()
        })
    })
}
