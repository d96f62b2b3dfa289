//! Simulates the wait counters over the control-flow graph.
//!
//! Optimised code drops a wait when nothing is in flight, so the question is never "is the wait
//! there?" but "can this work still be in flight here, on any path?".

use bstr::ByteSlice;

use super::{Node, Program, Waterfall};
use crate::amdgpu::instruction::{
    Access, AccessKind, Class, Counter, Flow, Instruction, Reach, Unit, Wait,
};
use crate::amdgpu::ir::LdsLoads;
use crate::amdgpu::model::Subtarget;

/// A kind of work that can be in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// A load, or an atomic that returns a value.
    Load,
    /// A store, or an atomic that returns nothing.
    Store,
    Sample,
    Bvh,
    Lds,
    WriteBack,
    /// The address translation of any vector access.
    Translation,
    /// An atomic that returns a value. It is a [`Work::Load`] too.
    ReturningAtomic,
    /// A load whose data goes straight into LDS. It is a [`Work::Load`] too.
    LoadIntoLds,
}

impl Work {
    const ALL: [Self; 9] = {
        use Work::*;
        [Load, Store, Sample, Bvh, Lds, WriteBack, Translation, ReturningAtomic, LoadIntoLds]
    };

    pub fn counter(self, target: &Subtarget) -> Counter {
        let counters = &target.table.counters;
        match self {
            Self::Load | Self::ReturningAtomic | Self::LoadIntoLds => counters.load,
            Self::Store | Self::WriteBack => counters.store,
            Self::Sample => counters.sample,
            Self::Bvh => counters.bvh,
            Self::Lds => counters.lds,
            Self::Translation => Counter::X,
        }
    }

    /// The work that an access starts. A flat access may start [`Work::Lds`] besides.
    pub fn of(instruction: &Instruction<'_>) -> Option<Self> {
        let Access { kind, unit } = instruction.access()?;
        let is = |part| unit == Unit::Image && instruction.mnemonic.contains_str(part);
        Some(match kind {
            _ if unit == Unit::Scalar || instruction.is_asynchronous() => return None,
            _ if unit == Unit::Lds => Self::Lds,
            _ if is("sample") || is("gather") || is("msaa") || is("get_lod") => Self::Sample,
            _ if is("bvh") => Self::Bvh,
            AccessKind::Load => Self::Load,
            AccessKind::Atomic if instruction.returns() => Self::Load,
            AccessKind::Atomic | AccessKind::Store => Self::Store,
        })
    }
}

/// The memory that a function's flat instructions can access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlatReach {
    /// Before gfx9, they may be known to stand in for global instructions.
    Global,
    GlobalOrLds,
}

/// The latest work of one kind that may be in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pending {
    node: u32,
    /// How many later operations share its counter. They complete in order, so a wait for a count
    /// up to this one covers it.
    younger: u8,
}

/// What holds just before a node, on the worst path to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct State {
    pending: [Option<Pending>; Work::ALL.len()],
    /// The reach of the write-back since the last access.
    written_back: Option<Reach>,
    /// A write that was in flight when that write-back was issued, and its node.
    overtaken: Option<(Work, u32)>,
}

/// The state before each node of a program.
#[derive(Debug)]
pub struct Simulation(Vec<Option<State>>);

impl Simulation {
    pub fn run(program: &Program<'_>, target: &Subtarget, flat: FlatReach) -> Self {
        let mut entry = State::default();
        if target.busy_on_entry {
            let inherited = Work::ALL
                .into_iter()
                .filter(|&work| !matches!(work, Work::WriteBack | Work::LoadIntoLds));
            inherited.for_each(|work| entry.start(work, 0));
        }
        let mut states = vec![None; program.nodes.len()];
        let step = |index: usize, state: &mut State| {
            states[index] = Some(*state);
            state.execute(&program.nodes[index], index, target, flat);
        };
        program.propagate(Waterfall::Once, entry, step, |known, new| {
            std::mem::replace(known, new.worst(*known)) != *known
        });
        Self(states)
    }

    /// The node whose `work` may still be in flight before `node`. Node 0 stands for the caller.
    pub fn in_flight(&self, node: usize, work: Work) -> Option<usize> {
        Some(self.0[node]?.pending[work as usize]?.node as usize)
    }

    /// A write that may have been in flight at the last write-back before `node`, and its node.
    pub fn overtaken_by_write_back(&self, node: usize) -> Option<(Work, usize)> {
        self.0[node]?.overtaken.map(|(work, node)| (work, node as usize))
    }

    /// How far every path to `node` has written back since its last access.
    pub fn written_back(&self, node: usize) -> Option<Reach> {
        self.0[node]?.written_back
    }
}

impl State {
    fn execute(&mut self, node: &Node<'_>, index: usize, target: &Subtarget, flat: FlatReach) {
        match node.instruction.class {
            Class::Wait(wait) => self.wait(wait, target),
            Class::WriteBack if !node.instruction.mnemonic.starts_with(b"s_") => {
                let mut writes = [Work::Store, Work::ReturningAtomic].into_iter();
                self.overtaken =
                    writes.find_map(|work| Some((work, self.pending[work as usize]?.node)));
                self.age(Work::WriteBack, target);
                self.start(Work::WriteBack, index);
                self.written_back = self.written_back.max(Some(node.instruction.reach()));
            }
            // A callee waits for everything but the stores that have a counter of their own.
            Class::Flow(Flow::Call) => {
                *self = Self::default();
                if Work::Store.counter(target) != Work::Load.counter(target) {
                    self.start(Work::Store, index);
                }
            }
            Class::Access(Access { unit, kind }) => {
                let Some(work) = Work::of(&node.instruction) else { return };
                // A flat access reports out of order, so its completion says nothing of earlier work.
                if unit != Unit::Flat {
                    self.age(work, target);
                }
                if work != Work::Lds {
                    self.start(Work::Translation, index);
                }
                if node.instruction.loads_into_lds() {
                    // The program itself waits for the asynchronous form.
                    if matches!(target.lds_loads, LdsLoads::Asynchronous | LdsLoads::Mixed) {
                        return;
                    }
                    self.start(Work::LoadIntoLds, index);
                }
                if node.is_shared_access {
                    self.start(work, index);
                    if work == Work::Load && kind == AccessKind::Atomic {
                        self.start(Work::ReturningAtomic, index);
                    }
                    self.written_back = self.written_back.filter(|_| work == Work::Lds);
                    if unit == Unit::Flat && flat == FlatReach::GlobalOrLds {
                        self.start(Work::Lds, index);
                    }
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, work: Work, node: usize) {
        self.pending[work as usize] = Some(Pending { node: node as u32, younger: 0 });
    }

    fn age(&mut self, started: Work, target: &Subtarget) {
        for (work, pending) in Work::ALL.into_iter().zip(&mut self.pending) {
            if let Some(pending) = pending
                && work.counter(target) == started.counter(target)
            {
                pending.younger = pending.younger.saturating_add(1);
            }
        }
    }

    fn wait(&mut self, wait: Wait, target: &Subtarget) {
        for (work, pending) in Work::ALL.into_iter().zip(&mut self.pending) {
            let count = match work {
                Work::Translation => wait.translation_count(),
                _ => wait.count(work.counter(target)),
            };
            pending.take_if(|pending| count.is_some_and(|count| count <= pending.younger));
        }
    }

    /// Joins two paths. A tie keeps `known`, so that the iteration ends.
    fn worst(self, mut known: Self) -> Self {
        for (known, new) in known.pending.iter_mut().zip(self.pending) {
            *known = known.iter().copied().chain(new).min_by_key(|pending| pending.younger);
        }
        known.overtaken = known.overtaken.or(self.overtaken);
        known.written_back = known.written_back.min(self.written_back);
        known
    }
}
