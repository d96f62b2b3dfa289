//! Which counters an instruction raises, and which registers it needs until they fall.
//!
//! AMDGPUUsage says which operations complete in order. That exports, GDS and gfx6's stores read
//! their data late, under `expcnt`, is from AMD's ISA manuals.

use super::pending::{Claim, Hold, Pending, Queue};
use super::{FlatReach, Work};
use crate::amdgpu::instruction::{AccessKind, Counter, Instruction, Registers, Unit, Use};
use crate::amdgpu::ir::LdsLoads;
use crate::amdgpu::model::Subtarget;

/// The counters of one instruction.
#[derive(Clone, Copy)]
pub struct Issue {
    /// Where it reports that it is complete.
    pub counter: Counter,
    pub queue: Queue,
    /// It is a flat access that may go to LDS, and so counts there as well.
    pub counts_twice: bool,
    /// It reads its vector registers some time after it is issued.
    reads_late: bool,
    /// It translates an address, and reads its registers again if that has to be replayed.
    translation: Option<Queue>,
}

impl Issue {
    pub fn of(instruction: &Instruction<'_>, target: &Subtarget, flat: FlatReach) -> Option<Self> {
        let counters = &target.table.counters;
        let on = |counter, queue| Self {
            counter,
            queue,
            counts_twice: false,
            reads_late: false,
            translation: None,
        };
        let access = instruction.access();
        Some(match instruction.mnemonic {
            [b'v', ..] | [] => return None,
            _ if access.is_some() && instruction.is_asynchronous() => return None,
            b"exp" | b"export" => Self { reads_late: true, ..on(Counter::Exp, Queue::Export) },
            b"lds_param_load" | b"lds_direct_load" | b"ds_param_load" | b"ds_direct_load" => {
                on(Counter::Exp, Queue::Export)
            }
            b"ds_nop" => return None,
            [b'd', b's', b'_', ..] if instruction.operands().last() == Some(b"gds") => {
                Self { reads_late: true, ..on(counters.lds, Queue::Gds) }
            }
            [b'd', b's', b'_', ..] => on(counters.lds, Queue::Lds),
            [b's', b'_', ..] if access.is_some() => Self {
                translation: Some(Queue::Unordered),
                ..on(counters.scalar, Queue::Unordered)
            },
            [b's', b'_', name @ ..] => {
                let counted = ["sendmsg", "memtime", "memrealtime", "get_barrier_state"];
                counted.iter().find(|start| name.starts_with(start.as_bytes()))?;
                on(counters.scalar, Queue::Unordered)
            }
            b"global_inv" => on(counters.load, Queue::Load),
            _ => {
                let (access, work) = (access?, Work::of(instruction)?);
                let queue = match work {
                    Work::Sample => Queue::Sample,
                    Work::Bvh => Queue::Bvh,
                    _ => Queue::Load,
                };
                Self {
                    counts_twice: access.unit == Unit::Flat && flat == FlatReach::GlobalOrLds,
                    reads_late: target.stores_read_late && access.kind != AccessKind::Load,
                    translation: Some(Queue::Translation),
                    ..on(work.counter(target), queue)
                }
            }
        })
    }

    /// Whether it is a vector access, whose address is translated after those of earlier ones.
    pub fn translates_in_order(self) -> bool {
        self.translation == Some(Queue::Translation)
    }

    /// Each counter that it raises until it is complete.
    fn completions(self, target: &Subtarget) -> impl Iterator<Item = (Counter, Queue)> {
        let lds = self.counts_twice.then_some((target.table.counters.lds, Queue::Lds));
        std::iter::once((self.counter, self.queue)).chain(lds)
    }

    /// Counts it as younger than all that is in flight.
    pub fn count(self, pending: &mut Pending, target: &Subtarget) {
        // A flat access may leave early the counter of the memory that it does not use.
        if !self.counts_twice || target.table.flat_reports_in_order {
            self.completions(target).for_each(|(counter, queue)| pending.issue(counter, queue));
        }
        if self.reads_late && self.counter != Counter::Exp {
            pending.issue(Counter::Exp, Queue::Export);
        }
        if let Some(queue) = self.translation.filter(|_| target.may_replay) {
            // The hardware finishes scalar translations before it starts vector ones, and the reverse.
            pending.remove(|entry| entry.claim.counter == Counter::X && entry.claim.queue != queue);
            pending.issue(Counter::X, queue);
        }
    }

    /// What `instruction` needs until it is complete.
    pub fn claims(
        self,
        instruction: &Instruction<'_>,
        target: &Subtarget,
        mut add: impl FnMut(Claim),
    ) {
        let result = match instruction.registers().next() {
            Some((registers, Use::Write)) => registers,
            _ if !instruction.loads_into_lds() => Registers::NONE,
            _ if target.lds_loads == LdsLoads::Synchronous => Registers::LDS,
            _ => return,
        };
        // Nothing has to wait for an invalidate here, nor for a store with a counter of its own.
        for (counter, queue) in self.completions(target) {
            if !matches!(counter, Counter::Vs | Counter::Store)
                && instruction.mnemonic != b"global_inv"
            {
                add(Claim { counter, queue, hold: Hold::Result, registers: result });
            }
        }
        let source =
            |counter, queue, registers| Claim { counter, queue, hold: Hold::Source, registers };
        if self.reads_late {
            let vector = instruction.registers().filter(|(it, _)| it.overlaps(Registers::VECTOR));
            match self.queue {
                Queue::Export | Queue::Gds => {
                    let read = vector.filter(|&(_, usage)| usage == Use::Read).map(|(it, _)| it);
                    read.chain([Registers::EXEC])
                        .for_each(|it| add(source(Counter::Exp, Queue::Export, it)));
                }
                // The address is read at once.
                _ => vector
                    .take(1)
                    .for_each(|(data, _)| add(source(Counter::Exp, Queue::Export, data))),
            }
        }
        if let Some(queue) = self.translation.filter(|_| target.may_replay) {
            let read = instruction.registers().filter(|&(_, usage)| usage == Use::Read);
            let mask = (queue == Queue::Translation).then_some(Registers::EXEC);
            read.map(|(it, _)| it).chain(mask).for_each(|it| add(source(Counter::X, queue, it)));
        }
    }
}

/// What a callable function must assume on entry: a call waits for nothing.
pub fn callers_work(target: &Subtarget) -> Pending {
    let counters = &target.table.counters;
    let mut pending = Pending::default();
    let mut add = |counter, queue, hold, registers| {
        pending.add(Claim { counter, queue, hold, registers }, None)
    };
    add(counters.load, Queue::Load, Hold::Result, Registers::VECTOR);
    add(counters.lds, Queue::Lds, Hold::Result, Registers::VECTOR);
    add(counters.scalar, Queue::Unordered, Hold::Result, Registers::SCALAR);
    if target.table.has_graphics {
        add(counters.sample, Queue::Sample, Hold::Result, Registers::VECTOR);
        add(counters.bvh, Queue::Bvh, Hold::Result, Registers::VECTOR);
        add(Counter::Exp, Queue::Export, Hold::Source, Registers::VECTOR);
    }
    pending
}
