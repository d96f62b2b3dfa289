//! A function's assembly as a control-flow graph of the instructions that bear on ordering.

mod counters;
mod hazards;
mod issue;
mod pending;

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction::{Class, Flow, Instruction, Unit};
use super::order::{positions, reverse_post_order, unavoidable};

pub use counters::{FlatReach, Simulation, Work};
pub use hazards::{Hazard, Hazards};

/// One line of assembly, and its number in the test or in the compiler's output.
#[derive(Clone, Copy, Debug)]
pub struct AsmLine<'a> {
    pub number: usize,
    pub text: &'a [u8],
}

#[derive(Debug)]
pub struct Node<'a> {
    pub line: AsmLine<'a>,
    pub instruction: Instruction<'a>,
    /// It touches memory that other threads may see: it is no spill, scratch or scalar access.
    pub is_shared_access: bool,
    /// The indices of the lines between the node before and this one.
    lines_before: Range<usize>,
    next: Option<usize>,
    jump: Option<usize>,
    /// The start of the waterfall loop that it ends. That edge is not among its successors.
    repeat: Option<usize>,
}

/// How often a waterfall loop runs, which repeats one operation for each group of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waterfall {
    /// For the memory model, as its iterations need no ordering among themselves.
    Once,
    /// For data waits, as its iterations share their registers.
    Repeated,
}

/// The nodes in the order of the text. The first is the entry, and the last an exit.
#[derive(Debug)]
pub struct Program<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The reachable nodes, in an order in which they can run.
    pub order: Vec<usize>,
    /// For each reachable node, its position in the order.
    positions: Vec<usize>,
    /// For each position of the order, whether every path passes it.
    unavoidable: Vec<bool>,
}

/// A jump whose destination cannot be told.
#[derive(Debug)]
pub struct UnknownJump;

impl<'a> Program<'a> {
    pub fn parse(lines: &[AsmLine<'a>]) -> Result<Self, UnknownJump> {
        let mut nodes = vec![Node::boundary(Class::Other, 0, 0..0)];
        let mut labels = FxHashMap::default();
        let mut jumps = Vec::new();
        let (mut last_label, mut far_label, mut retires_lanes) = (None, None, false);
        let mut plain_start = 0;
        for (index, &line) in lines.iter().enumerate() {
            let mut instruction = Instruction::parse(line.text);
            let mut repeat = None;
            far_label = far_label.or_else(|| long_branch_target(&instruction));
            match instruction.class {
                Class::Other => {
                    retires_lanes |= toggles_exec(&instruction);
                    continue;
                }
                Class::Flow(Flow::Indirect) if far_label.is_some() => {
                    instruction.class = Class::Flow(Flow::Jump);
                    jumps.extend(far_label.take().map(|label| (nodes.len(), label)));
                }
                Class::Flow(Flow::Label) => {
                    // The end of the block before, where a fence may lie before other paths join.
                    let before = std::mem::replace(&mut plain_start, index)..index;
                    nodes.push(Node::boundary(Class::Other, nodes.len(), before));
                    labels.insert(instruction.mnemonic, nodes.len());
                    (last_label, retires_lanes) = (Some(instruction.mnemonic), false);
                }
                Class::Flow(Flow::Branch)
                    if retires_lanes && instruction.target() == last_label =>
                {
                    repeat = last_label.map(|label| labels[label]);
                }
                _ => jumps.extend(instruction.target().map(|label| (nodes.len(), label))),
            }
            nodes.push(Node {
                repeat,
                ..Node::new(line, instruction, nodes.len(), plain_start..index)
            });
            plain_start = index + 1;
        }
        nodes.push(Node::boundary(Class::Flow(Flow::End), nodes.len(), plain_start..lines.len()));
        for (node, label) in jumps {
            nodes[node].jump = Some(*labels.get(label).ok_or(UnknownJump)?);
        }
        let order = reverse_post_order(nodes.len(), |node| nodes[node].successors());
        let unavoidable = unavoidable(nodes.len(), &order, |node| nodes[node].successors());
        Ok(Self { positions: positions(nodes.len(), &order), nodes, order, unavoidable })
    }

    /// Carries a state along every path until nothing changes. `step` runs one node on it, and its
    /// last call for a node has the final state. `join` adds a path, and tells whether that is news.
    pub fn propagate<S: Clone>(
        &self,
        waterfall: Waterfall,
        entry: S,
        mut step: impl FnMut(usize, &mut S),
        join: impl Fn(&mut S, &S) -> bool,
    ) {
        let repeat =
            |node: usize| self.nodes[node].repeat.filter(|_| waterfall == Waterfall::Repeated);
        // States are kept only where a block starts.
        let mut states = FxHashMap::from_iter([(0, entry)]);
        let mut due = BTreeSet::from([0]);
        let mut position = 0;
        // Whole sweeps, so that the number of passes depends on how deep loops nest, not on how many there are.
        while let Some(&next) = due.range(position..).next().or(due.first()) {
            position = next;
            due.remove(&position);
            let mut index = self.order[position];
            let mut state = states[&index].clone();
            step(index, &mut state);
            while let Node { next: Some(next), jump: None, .. } = self.nodes[index]
                && repeat(index).is_none()
                && self.nodes[next].instruction.class != Class::Flow(Flow::Label)
            {
                index = next;
                step(index, &mut state);
            }
            for next in self.nodes[index].successors().chain(repeat(index)) {
                let is_news = match states.entry(next) {
                    Entry::Occupied(known) => join(known.into_mut(), &state),
                    Entry::Vacant(slot) => {
                        slot.insert(state.clone());
                        true
                    }
                };
                due.extend(is_news.then(|| self.positions[next]));
            }
            position += 1;
        }
    }

    pub fn position_of(&self, node: usize) -> usize {
        self.positions[node]
    }

    /// Whether every path through the branches around `position` passes a node that `is_wanted`.
    /// An unavoidable `position` has no branches around it.
    pub fn always_passes(&self, position: usize, is_wanted: impl Fn(usize) -> bool) -> bool {
        let Some(fork) = self.unavoidable[..position]
            .iter()
            .rposition(|&cut| cut)
            .filter(|_| !self.unavoidable[position])
        else {
            return true;
        };
        let join = self.unavoidable[position..]
            .iter()
            .position(|&cut| cut)
            .map(|distance| self.order[position + distance]);
        let mut seen = FxHashSet::default();
        let mut pending = vec![self.order[fork]];
        while let Some(index) = pending.pop() {
            if seen.insert(index) && !is_wanted(index) {
                let node = &self.nodes[index];
                if Some(index) == join || node.successors().next().is_none() {
                    return false;
                }
                pending.extend(node.successors());
            }
        }
        true
    }
}

/// The label in `(.LBB0_2-.Lpost_getpc0)&4294967295`, from which a long branch computes its jump.
fn long_branch_target<'a>(instruction: &Instruction<'a>) -> Option<&'a [u8]> {
    let sum =
        instruction.mnemonic.starts_with(b"s_add_").then(|| instruction.operands().last())??;
    let (label, _) = sum.split_once_str("-.Lpost_")?;
    Some(label.strip_prefix(b"(").unwrap_or(label))
}

/// Whether this is `s_xor exec, exec, ...`, with which a waterfall loop retires lanes.
fn toggles_exec(instruction: &Instruction<'_>) -> bool {
    instruction.mnemonic.starts_with(b"s_xor_b")
        && instruction.operands().next().is_some_and(|operand| operand.starts_with(b"exec"))
}

impl<'a> Node<'a> {
    fn new(
        line: AsmLine<'a>,
        instruction: Instruction<'a>,
        index: usize,
        lines_before: Range<usize>,
    ) -> Self {
        let stops =
            matches!(instruction.class, Class::Flow(Flow::Jump | Flow::Indirect | Flow::End));
        let is_shared_access = instruction.access().is_some_and(|access| {
            !matches!(access.unit, Unit::Scratch | Unit::Scalar) && !instruction.is_spill()
        });
        Self {
            line,
            instruction,
            is_shared_access,
            lines_before,
            next: (!stops).then_some(index + 1),
            jump: None,
            repeat: None,
        }
    }

    /// The entry, the exit or the end of a block, which have no line of their own.
    fn boundary(class: Class, index: usize, lines_before: Range<usize>) -> Self {
        let mut instruction = Instruction::parse(b"");
        instruction.class = class;
        Self::new(AsmLine { number: 0, text: b"" }, instruction, index, lines_before)
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        self.next.into_iter().chain(self.jump)
    }
}
