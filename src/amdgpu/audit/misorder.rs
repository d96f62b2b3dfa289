//! Tells an instruction that stands in the wrong place from one that is missing.

use rustc_hash::FxHashMap;

use super::check::{Checker, Missing, serves};
use super::judge::Fault;
use crate::amdgpu::instruction::{Class, Counter, Instruction};
use crate::amdgpu::ir::Kind;
use crate::amdgpu::model::Rule;

/// How many ordering instructions from its place a misplaced one is looked for.
const DISTANCE: usize = 8;

pub struct Misorder<'c> {
    checker: &'c Checker<'c>,
    /// For a cache operation, whether the function has as many as its operations need.
    has_enough: FxHashMap<&'static str, bool>,
}

impl<'c> Misorder<'c> {
    pub fn new(checker: &'c Checker<'c>) -> Self {
        Self { checker, has_enough: FxHashMap::default() }
    }

    /// The node that would mend `fault` if it were moved.
    pub fn of(&mut self, fault: &Fault<'_>) -> Option<usize> {
        let nodes = &self.checker.program.nodes;
        let after = fault.node + usize::from(fault.operation.kind != Kind::Fence)..nodes.len();
        let is_wait = |&node: &usize, counter: Counter| {
            nodes[node].instruction.wait().is_some_and(|wait| wait.count(counter) == Some(0))
        };
        let is_in_sequence = |&node: &usize| {
            matches!(
                nodes[node].instruction.class,
                Class::Wait(_) | Class::Invalidate | Class::WriteBack
            )
        };
        match fault.breach.missing {
            Missing::Invalidate(wanted) | Missing::WriteBack(wanted) => {
                let near =
                    (0..=DISTANCE).flat_map(|by| [fault.node + by, fault.node.wrapping_sub(by)]);
                let mut near = near.filter(|&node| node < nodes.len());
                near.find(|&node| serves(&nodes[node].instruction, wanted))
                    .filter(|_| self.has_enough(wanted))
            }
            Missing::WaitBefore { counter, for_node }
                if fault.breach.rule == Rule::WriteBackWait =>
            {
                let sequence = self.checker.sequence(fault.operation, fault.operation.space);
                let before = (0..for_node).rev().take_while(is_in_sequence);
                before
                    .filter(|_| !sequence.completes_before_write_back)
                    .find(|node| is_wait(node, counter))
            }
            Missing::WaitBefore { counter, .. } => {
                let sequence = self.checker.sequence(fault.operation, fault.operation.space);
                let has_own_wait = fault.operation.kind != Kind::Fence
                    && (sequence.wait.memory || sequence.wait.lds);
                let mut later = after.take_while(is_in_sequence).filter(|_| !has_own_wait);
                later.find(|node| is_wait(node, counter))
            }
            Missing::WaitAfter(counter) => {
                let sequence = self.checker.sequence(fault.operation, fault.operation.space);
                let mut later =
                    after.take_while(is_in_sequence).filter(|_| !sequence.awaits_invalidate);
                later.find(|node| is_wait(node, counter))
            }
            _ => None,
        }
    }

    /// If it has fewer, the one near the place may be another operation's.
    fn has_enough(&mut self, wanted: &'static str) -> bool {
        let checker = self.checker;
        *self.has_enough.entry(wanted).or_insert_with(|| {
            let needed = checker.function.operations.iter().filter(|operation| {
                let sequence = checker.sequence(operation, operation.space);
                let invalidates = sequence.invalidate.iter().map(|it| checker.invalidate(it));
                let mut parts = invalidates.chain([sequence.write_back]);
                parts.any(|part| serves(&Instruction::parse(part.as_bytes()), wanted))
            });
            let present = checker.program.nodes.iter().filter(|it| serves(&it.instruction, wanted));
            present.count() >= needed.count()
        })
    }
}
