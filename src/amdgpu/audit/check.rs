//! Holds one place in the assembly against the sequence that one operation calls for.

use bstr::ByteSlice;

use super::follow::Remaining;
use crate::amdgpu::instruction::{AccessKind, Bit, Bits, Class, Counter, Instruction, Unit};
use crate::amdgpu::ir::{Function, Kind, Operation, Space};
use crate::amdgpu::model::{self, Covers, Rule, Sequence, Subtarget};
use crate::amdgpu::program::{FlatReach, Program, Simulation, Work};

/// One way in which the assembly falls short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breach {
    pub rule: Rule,
    pub missing: Missing,
    /// The document does not quite forbid it.
    pub is_warning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Atomic,
    Bits(&'static str),
    WriteBack(&'static str),
    Invalidate(&'static str),
    /// A wait before the place, for the work of the node `for_node`.
    WaitBefore {
        counter: Counter,
        for_node: usize,
    },
    WaitBeforeWriteBack {
        counter: Counter,
        for_node: usize,
    },
    WaitAfter(Counter),
    WaitAfterInvalidate(Counter),
}

impl Breach {
    pub fn new(rule: Rule, missing: Missing) -> Self {
        Self { rule, missing, is_warning: false }
    }
}

/// A function's IR and its simulated assembly.
pub struct Checker<'a> {
    pub function: &'a Function<'a>,
    pub program: &'a Program<'a>,
    pub target: &'a Subtarget,
    simulation: Simulation,
}

impl<'a> Checker<'a> {
    pub fn new(
        function: &'a Function<'a>,
        program: &'a Program<'a>,
        target: &'a Subtarget,
    ) -> Self {
        let is_global = |operation: &Operation<'_>| {
            matches!(operation.space, Space::Global | Space::Constant | Space::Any)
                && matches!(operation.kind, Kind::Load | Kind::Store | Kind::Rmw)
        };
        let flat_reaches_lds = target.has_global_instructions
            || !function.casts_pointers && !function.operations.iter().any(is_global);
        let flat = if flat_reaches_lds { FlatReach::GlobalOrLds } else { FlatReach::Global };
        let simulation = Simulation::run(program, target, flat);
        Self { function, program, target, simulation }
    }

    /// What is wrong if `node` is the access of `operation`, or, for a fence, if it follows it.
    pub fn breaches(&self, operation: &Operation<'_>, node: usize) -> Vec<Breach> {
        let mut breaches = Vec::new();
        if !operation.is_audited() {
            return breaches;
        }
        if operation.kind == Kind::Fence {
            self.fence(operation, node, &mut breaches);
        } else if operation.kind == Kind::Rmw && self.is_load(node) {
            self.rmw_as_load(operation, node, &mut breaches);
        } else {
            self.access(operation, node, &mut breaches);
        }
        breaches
    }

    fn is_load(&self, node: usize) -> bool {
        let access = self.program.nodes[node].instruction.access();
        access.is_some_and(|access| access.kind == AccessKind::Load)
    }

    pub fn sequence(&self, operation: &Operation<'_>, space: Space) -> Sequence {
        // An operation without a sequence is set aside earlier. This is the LDS arm of a flat one.
        model::sequence(operation, space, self.target).unwrap_or_default()
    }

    fn rmw_as_load(&self, operation: &Operation<'_>, node: usize, breaches: &mut Vec<Breach>) {
        let releases = operation.atomic.is_some_and(|atomic| atomic.ordering.releases(Kind::Rmw));
        breaches.push(Breach {
            rule: Rule::RmwBecameLoad,
            missing: Missing::Atomic,
            is_warning: !releases,
        });
        if !releases {
            let mut load = operation.clone();
            load.kind = Kind::Load;
            self.access(&load, node, breaches);
        }
    }

    fn fence(&self, operation: &Operation<'_>, node: usize, breaches: &mut Vec<Breach>) {
        let sequence = self.sequence(operation, Space::Any);
        self.release(&sequence, Rule::ReleaseWait, node, breaches);
        self.drained(sequence.wait, Rule::AcquireWait, node, breaches);
        let remaining = Remaining::of(&sequence, [None; 2], self.target);
        self.follow(remaining, [node], Rule::AcquireWait, breaches);
    }

    fn access(&self, operation: &Operation<'_>, index: usize, breaches: &mut Vec<Breach>) {
        let node = &self.program.nodes[index];
        let Some(access) = node.instruction.access().filter(|access| access.unit != Unit::Scalar)
        else {
            return;
        };
        let space = self.space_reached(operation, access.unit);
        let sequence = self.sequence(operation, space);
        let rule = if operation.kind == Kind::Load { Rule::SeqCstWait } else { Rule::ReleaseWait };
        self.release(&sequence, rule, index, breaches);
        if sequence.translate && access.unit != Unit::Buffer {
            self.complete(Work::Translation, Rule::TranslationWait, index, breaches);
        }
        self.bits(operation, &sequence, &node.instruction, breaches);

        let counter = |work: Work| work.counter(self.target);
        let waits = [
            Work::of(&node.instruction).filter(|_| sequence.wait.memory).map(counter),
            sequence.wait.lds.then(|| counter(Work::Lds)),
        ];
        let rule = if operation.atomic.is_some() { Rule::AcquireWait } else { Rule::VolatileWait };
        let remaining = Remaining::of(&sequence, waits, self.target);
        self.follow(remaining, node.successors(), rule, breaches);
    }

    /// The address space of one access. The compiler may have narrowed a generic pointer, at
    /// compile time or behind a test at run time.
    fn space_reached(&self, operation: &Operation<'_>, unit: Unit) -> Space {
        match (operation.space, unit) {
            (Space::Generic, Unit::Lds) => Space::Local,
            (Space::Generic, Unit::Scratch) => Space::Private,
            (Space::Generic, Unit::Buffer) if self.target.has_global_instructions => Space::Private,
            (Space::Generic, Unit::Global | Unit::Buffer) => Space::Global,
            (Space::Generic, Unit::Flat)
                if self.function.casts_pointers && !self.target.has_global_instructions =>
            {
                Space::Global
            }
            (space, _) => space,
        }
    }

    fn bits(
        &self,
        operation: &Operation<'_>,
        sequence: &Sequence,
        instruction: &Instruction<'_>,
        breaches: &mut Vec<Breach>,
    ) {
        if !has_bits(instruction, sequence.bits) {
            let rule = match operation.atomic {
                Some(_) => Rule::ScopeBits,
                None if operation.volatile => Rule::VolatileBits,
                None => Rule::NontemporalBits,
            };
            // Amendment "fat-pointer": buffer fat pointers have no rows. They are held to those for
            // global memory, which name buffer instructions, but their scope bits only warn.
            let is_warning = rule == Rule::ScopeBits && operation.space == Space::Buffer;
            breaches.push(Breach { rule, missing: Missing::Bits(sequence.bits), is_warning });
        }
        // The loop that stands in for an rmw compares the old value, whoever else uses it.
        let loops = || !operation.is_cmpxchg && instruction.mnemonic.contains_str("cmpswap");
        let has_return_bit = instruction.access().is_some_and(|access| access.unit != Unit::Lds);
        if operation.kind == Kind::Rmw
            && has_return_bit
            && !instruction.returns()
            && (operation.is_used || loops())
        {
            breaches.push(Breach::new(Rule::RmwReturns, Missing::Bits(self.target.table.returns)));
        }
    }

    /// Checks the write-back and the drain that come before `node`.
    fn release(&self, sequence: &Sequence, rule: Rule, node: usize, breaches: &mut Vec<Breach>) {
        if !sequence.write_back.is_empty() {
            let wanted = Instruction::parse(sequence.write_back.as_bytes()).reach();
            if self.simulation.written_back(node) < Some(wanted) {
                let missing = Missing::WriteBack(sequence.write_back);
                breaches.push(Breach::new(Rule::ReleaseWriteBack, missing));
            }
            self.complete(Work::WriteBack, Rule::WriteBackWait, node, breaches);
        }
        if sequence.completes_before_write_back
            && let Some((work, for_node)) = self.simulation.overtaken_by_write_back(node)
        {
            let missing =
                Missing::WaitBeforeWriteBack { counter: work.counter(self.target), for_node };
            breaches.push(Breach::new(Rule::WriteBackOrder, missing));
        }
        self.drained(sequence.drain, rule, node, breaches);
        if sequence.drains_lds_loads {
            self.complete(Work::LoadIntoLds, Rule::LdsLoadRelease, node, breaches);
        }
    }

    fn drained(&self, covers: Covers, rule: Rule, node: usize, breaches: &mut Vec<Breach>) {
        // An acquire fence pairs with atomics, and no atomic is a sample or a BVH query.
        let images = rule != Rule::AcquireWait;
        for (work, covered) in [
            (Work::Load, covers.memory),
            (Work::Store, covers.memory),
            (Work::Sample, covers.memory && images),
            (Work::Bvh, covers.memory && images),
            (Work::Lds, covers.lds),
        ] {
            if covered {
                self.complete(work, rule, node, breaches);
            }
        }
    }

    /// Checks that `work` is complete before `node`. One missing wait is reported once.
    fn complete(&self, work: Work, rule: Rule, node: usize, breaches: &mut Vec<Breach>) {
        let counter = work.counter(self.target);
        let same_wait = |known: &Breach| {
            known.rule != Rule::WriteBackWait
                && matches!(known.missing, Missing::WaitBefore { counter: c, .. } if c == counter)
        };
        if let Some(for_node) = self.simulation.in_flight(node, work)
            && !breaches.iter().any(same_wait)
        {
            breaches.push(Breach::new(rule, Missing::WaitBefore { counter, for_node }));
        }
    }

    /// How the target spells an invalidate of the table.
    pub fn invalidate(&self, documented: &'static str) -> &'static str {
        match documented {
            "buffer_wbinvl1_vol" if self.target.invalidates_whole_l1 => "buffer_wbinvl1",
            _ => documented,
        }
    }
}

/// Whether `instruction` is the cache operation `wanted`, or a wider one.
pub fn serves(instruction: &Instruction<'_>, wanted: &str) -> bool {
    matches!(instruction.class, Class::Invalidate | Class::WriteBack) && {
        let wanted = Instruction::parse(wanted.as_bytes());
        let whole_cache = wanted.mnemonic.strip_suffix(b"_vol");
        (instruction.mnemonic == wanted.mnemonic || Some(instruction.mnemonic) == whole_cache)
            && instruction.reach() >= wanted.reach()
    }
}

/// Whether an access has the bits `wanted`. A wider scope will do.
fn has_bits(instruction: &Instruction<'_>, wanted: &str) -> bool {
    let wanted: Bits = wanted.as_bytes().fields().filter_map(Bit::parse).collect();
    instruction.cache_bits().reach() >= wanted.reach()
        && wanted.without(Bits::SCOPE).without(instruction.bits).is_empty()
}
