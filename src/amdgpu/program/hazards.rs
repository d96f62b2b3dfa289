//! Finds the instructions that can run while a register that they use is still in flight.

use std::collections::BTreeMap;

use super::issue::{self, Issue};
use super::pending::{Entry, Hold, Pending, Queue};
use super::{AsmLine, FlatReach, Program, Waterfall};
use crate::amdgpu::instruction::{
    self, AccessKind, Class, Counter, Flow, Instruction, Registers, Unit, Use, Wait,
};
use crate::amdgpu::model::{Rule, Subtarget};

/// A wait that is needed before a line. Lines are known by their indices.
#[derive(Clone, Copy, Debug)]
pub struct Hazard {
    pub rule: Rule,
    pub line: usize,
    /// The line that is still in flight, or `None` for the caller's work.
    pub cause: Option<usize>,
    pub counter: Counter,
    /// The highest count that would do.
    pub count: u8,
}

#[derive(Debug, Default)]
pub struct Hazards {
    pub found: Vec<Hazard>,
    /// A register was chosen at run time while a load was in flight.
    pub has_indirect_use: bool,
}

#[derive(Clone)]
struct State {
    pending: Pending,
    in_inline_assembly: bool,
}

struct Search<'s> {
    target: &'s Subtarget,
    flat: FlatReach,
    /// By line and counter, as a loop is visited more than once.
    found: BTreeMap<(usize, Counter), Hazard>,
    has_indirect_use: bool,
}

impl Hazards {
    /// `lines` are those of `program`.
    pub fn find(
        program: &Program<'_>,
        lines: &[AsmLine<'_>],
        target: &Subtarget,
        flat: FlatReach,
    ) -> Self {
        let mut search = Search { target, flat, found: BTreeMap::new(), has_indirect_use: false };
        let pending =
            if target.is_callable { issue::callers_work(target) } else { Pending::default() };
        let step = |node: usize, state: &mut State| {
            let node = &program.nodes[node];
            for index in node.lines_before.clone() {
                search.step(
                    state,
                    index,
                    lines[index].text,
                    &Instruction::parse(lines[index].text),
                );
            }
            if !node.line.text.is_empty() {
                search.step(state, node.lines_before.end, node.line.text, &node.instruction);
            } else if node.instruction.class == Class::Flow(Flow::End) && target.has_epilog {
                search.drain(&mut state.pending, lines.len().saturating_sub(1), Rule::ReturnWait);
            }
        };
        let entry = State { pending, in_inline_assembly: false };
        program.propagate(Waterfall::Repeated, entry, step, |known, new| {
            known.pending.join(&new.pending)
        });
        Self {
            found: search.found.into_values().collect(),
            has_indirect_use: search.has_indirect_use,
        }
    }
}

impl Search<'_> {
    fn step(&mut self, state: &mut State, line: usize, text: &[u8], instruction: &Instruction<'_>) {
        if instruction.mnemonic.is_empty() {
            return self.comment(state, line, text.trim_ascii_start());
        }
        let pending = &mut state.pending;
        if let Some(wait) = instruction.wait() {
            pending.wait(wait);
        }
        let issue = Issue::of(instruction, self.target, self.flat);
        if !pending.entries().is_empty() {
            self.check(pending, line, instruction, issue);
        }
        if let Some(issue) = issue {
            issue.count(pending, self.target);
            // The compiler does not look into inline assembly, whose waits are up to its author.
            if !state.in_inline_assembly {
                issue.claims(instruction, self.target, |claim| {
                    pending.add(claim, Some(line as u32))
                });
            }
        } else if instruction.class == Class::Flow(Flow::Call) {
            *pending = Pending::default();
        }
    }

    fn comment(&mut self, state: &mut State, line: usize, comment: &[u8]) {
        if let Some(edge) = comment.strip_prefix(b";;#ASM") {
            state.in_inline_assembly = edge.starts_with(b"START");
        } else if state.in_inline_assembly
            // By convention, tests write these in place of instructions with such operands.
            && let Some(operands) = comment.strip_prefix(b"; use ").or(comment.strip_prefix(b"; def "))
        {
            for (_, registers) in instruction::registers_in(operands) {
                self.check_use(&mut state.pending, line, (registers, Use::Read), None);
            }
        }
    }

    fn check(
        &mut self,
        pending: &mut Pending,
        line: usize,
        instruction: &Instruction<'_>,
        issue: Option<Issue>,
    ) {
        match instruction.class {
            Class::Wait(_) | Class::Flow(Flow::Label | Flow::Jump | Flow::Branch) => return,
            Class::Barrier if self.target.drains_before_barrier => {
                self.drain(pending, line, Rule::BarrierWait);
            }
            _ => {}
        }
        // A buffer or image atomic reads its operand from where it puts its result.
        let in_order =
            issue.filter(|_| instruction.access().is_none_or(|it| it.kind == AccessKind::Load));
        if issue.is_some_and(|issue| issue.translates_in_order()) {
            self.await_translations(pending, instruction);
        }
        for used in instruction.registers() {
            self.check_use(pending, line, used, in_order);
        }
        let reads_lds = instruction.access().is_some_and(|access| {
            access.unit == Unit::Lds || issue.is_some_and(|issue| issue.counts_twice)
        });
        if reads_lds {
            self.check_use(pending, line, (Registers::LDS, Use::Read), None);
        }
        let is_return = instruction.class == Class::Flow(Flow::Indirect)
            && instruction.registers().any(|(it, _)| it == Registers::RETURN_ADDRESS);
        if is_return {
            self.drain(pending, line, Rule::ReturnWait);
        }
        if instruction.indexes_registers() {
            let mut loads = pending.entries().iter().filter(|it| it.claim.hold == Hold::Result);
            self.has_indirect_use |= loads.any(|it| it.claim.registers.overlaps(Registers::VECTOR));
        }
    }

    /// Vector addresses are translated in order, so a load writes its result only after the earlier
    /// accesses that read those registers are translated.
    fn await_translations(&self, pending: &mut Pending, instruction: &Instruction<'_>) {
        let Some((result, Use::Write)) = instruction.registers().next() else {
            return;
        };
        let readers = pending
            .entries()
            .iter()
            .filter(|it| it.claim.counter == Counter::X && it.claim.registers.overlaps(result));
        if let Some(count) = readers.map(|it| it.younger).min() {
            pending.wait(Wait::of(Counter::X, count));
        }
    }

    /// `load` is the instruction's own, if its result may follow an earlier one in order.
    fn check_use(
        &mut self,
        pending: &mut Pending,
        line: usize,
        (registers, usage): (Registers, Use),
        load: Option<Issue>,
    ) {
        let returns_in_order = self.target.table.returns_data_in_order;
        let follows = |earlier: Queue| {
            load.is_some_and(|load| load.queue == earlier && !load.counts_twice)
                && match earlier {
                    Queue::Load | Queue::Sample | Queue::Bvh => returns_in_order,
                    Queue::Unordered => false,
                    _ => true,
                }
        };
        self.demand(pending, line, |Entry { claim, line: cause, .. }| match (claim.hold, usage) {
            _ if !claim.registers.overlaps(registers) => None,
            (Hold::Source, Use::Read) => None,
            (Hold::Result, Use::Write) if follows(claim.queue) => None,
            _ if cause.is_none() => Some(Rule::EntryWait),
            _ if registers == Registers::LDS => Some(Rule::LdsLoadWait),
            (Hold::Result, _) => Some(Rule::DataWait),
            (Hold::Source, _) => Some(Rule::SourceWait),
        });
    }

    fn drain(&mut self, pending: &mut Pending, line: usize, rule: Rule) {
        self.demand(pending, line, |entry| match entry.line {
            _ if entry.claim.counter == Counter::X => None,
            None => Some(Rule::EntryWait),
            Some(_) => Some(rule),
        });
    }

    /// Records a hazard for the entries that `break_rule`. It then goes on as if the wait were
    /// there, so that one missing wait is reported once.
    fn demand(
        &mut self,
        pending: &mut Pending,
        line: usize,
        break_rule: impl Fn(&Entry) -> Option<Rule>,
    ) {
        loop {
            let broken = pending.entries().iter().filter_map(|it| Some((*it, break_rule(it)?)));
            let Some((entry, rule)) = broken.min_by_key(|(it, _)| it.younger) else {
                return;
            };
            let (counter, count) = (entry.claim.counter, entry.younger);
            let cause = entry.line.map(|line| line as usize);
            self.found.insert((line, counter), Hazard { rule, line, cause, counter, count });
            pending.wait(Wait::of(counter, count));
        }
    }
}
