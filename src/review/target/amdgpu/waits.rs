//! Tells the waits that order memory from those that make a register ready.

use std::sync::LazyLock;

use testfile::Feed;

use super::{Function, may_order};
use crate::amdgpu::instruction::{self as isa, Flow};
use crate::amdgpu::ir::Module;
use crate::amdgpu::model::{LlcArguments, Llvm, Subtarget};
use crate::amdgpu::program::{AsmLine, FlatReach, Node, Program, Simulation, Work};
use crate::review::target::input::Demand;
use crate::review::target::{Class, Input, Instruction, Purpose};

/// What llc was asked for.
#[derive(Clone, Debug)]
pub struct Compilation {
    llc: LlcArguments,
    is_unoptimised: bool,
}

impl Compilation {
    pub fn of(feed: &Feed) -> Self {
        let compiler = feed.compiler().unwrap_or(&feed.checker);
        Self {
            llc: LlcArguments::new(compiler, feed.target.clone()),
            is_unoptimised: compiler.optimization_level() == Some("0"),
        }
    }

    /// `None` if the processor is unknown, or a jump cannot be followed.
    pub fn purposes(&self, lines: &[(&[u8], &Instruction)], input: &Input) -> Option<Vec<Purpose>> {
        // Only the function's own text is at hand.
        static MODULE: LazyLock<Module> = LazyLock::new(Module::default);
        let function = input.amdgpu.get_or_init(|| Function::parse(input.source, 0, &MODULE));
        let target = &Subtarget::new(&self.llc, function, Llvm::NEWEST)?;
        // Numbered from 1, because a node without a line has 0.
        let numbered = lines.iter().zip(1..).map(|(&(text, _), number)| AsmLine { number, text });
        let program = Program::parse(&numbered.collect::<Vec<_>>()).ok()?;
        // Before gfx9, a flat instruction also serves a global pointer.
        let may_reach_lds = !target.has_no_lds()
            && (target.has_global_instructions || function.has_generic_pointers);
        let flat = if may_reach_lds { FlatReach::GlobalOrLds } else { FlatReach::Global };
        let simulation = Simulation::run(&program, target, flat);
        let waits = Waits {
            compilation: self,
            lines,
            demand: input.demand,
            target,
            nodes: &program.nodes,
            simulation,
        };
        Some(waits.purposes())
    }
}

/// Judges the waits of one function by what the audit's simulation has in flight at them.
struct Waits<'a> {
    compilation: &'a Compilation,
    lines: &'a [(&'a [u8], &'a Instruction)],
    demand: Demand,
    target: &'a Subtarget,
    nodes: &'a [Node<'a>],
    simulation: Simulation,
}

impl Waits<'_> {
    fn purposes(&self) -> Vec<Purpose> {
        const COUNTERS: usize = isa::Counter::ALL.len();
        let mut purposes = Vec::new();
        // For each counter: whether a register waits for it, and the last wait that completed plain
        // work. That wait orders if nothing is in flight again at the next ordered instruction.
        let mut fills_register = [false; COUNTERS];
        let mut drains: [Option<(usize, Option<usize>)>; COUNTERS] = [None; COUNTERS];
        let is_wait = |node: &Node| matches!(node.instruction.class, isa::Class::Wait(_));
        let (mut previous, mut next) = (0, 0);
        for (index, node) in self.nodes.iter().enumerate() {
            let isa::Class::Wait(wait) = node.instruction.class else {
                previous = index;
                if node.instruction.access().is_some() && !node.is_shared_access {
                    fills_register[self.counter_of(index) as usize] = true;
                }
                for counter in isa::Counter::ALL {
                    if drains[counter as usize].is_some()
                        && self.is_guarded(index)
                        && let Some((at, source)) = drains[counter as usize].take()
                        && self
                            .works(counter)
                            .all(|it| self.simulation.in_flight(index, it).is_none())
                    {
                        let deadline = self.line(index).unwrap_or(self.lines.len());
                        purposes[at] = Purpose::Ordering { deadline, source };
                    }
                }
                continue;
            };
            if next < index {
                next = index + self.nodes[index..].iter().take_while(|it| is_wait(it)).count();
            }
            for (counter, count) in wait.counts() {
                let is_for_register = std::mem::take(&mut fills_register[counter as usize]);
                let completed = self.completed(index, counter);
                let source = completed.and_then(|node| self.line(node));
                let follows = self.is_ordered(previous) && self.counter_of(previous) == counter;
                let precedes = self.is_guarded(next)
                    && self.nodes[next].line.number == node.line.number + (next - index);
                let orders = match counter {
                    _ if !may_order(counter) => false,
                    // Elsewhere it protects the registers that hold an address.
                    isa::Counter::X => precedes && self.counter_of(next) != isa::Counter::Km,
                    _ if self.works(counter).next().is_none() => true,
                    _ if precedes && self.keeps_release_wait(counter) => true,
                    _ => follows && count == 0 || completed.is_some_and(|it| self.is_ordered(it)),
                };
                let may_order = may_order(counter);
                if orders {
                    drains[counter as usize] = None;
                } else if may_order
                    && counter != isa::Counter::X
                    && (source.is_some() || completed.is_some() && !is_for_register)
                {
                    drains[counter as usize] = Some((purposes.len(), source));
                }
                purposes.push(match node.line.number - 1 {
                    deadline if orders => Purpose::Ordering { deadline, source },
                    _ if is_for_register || completed.is_some() || !may_order => Purpose::Register,
                    _ => Purpose::Idle,
                });
            }
        }
        purposes
    }

    /// At -O0 a release keeps all its waits, even if another wait has done their work.
    fn keeps_release_wait(&self, counter: isa::Counter) -> bool {
        let is_needless = self.target.has_no_lds() && counter == Work::Lds.counter(self.target);
        self.compilation.is_unoptimised && self.demand.releases && !is_needless
    }

    fn line(&self, node: usize) -> Option<usize> {
        self.nodes[node].line.number.checked_sub(1)
    }

    /// The latest node whose work on `counter` is in flight before `node`, and no longer after it.
    fn completed(&self, node: usize, counter: isa::Counter) -> Option<usize> {
        let ends = |&work: &Work| self.simulation.in_flight(node + 1, work).is_none();
        self.works(counter).filter(ends).filter_map(|it| self.simulation.in_flight(node, it)).max()
    }

    fn works(&self, counter: isa::Counter) -> impl Iterator<Item = Work> {
        use Work::*;
        let works = [Load, Store, Sample, Bvh, Lds, WriteBack].into_iter();
        works.filter(move |work| work.counter(self.target) == counter)
    }

    /// The counter on which the instruction at `node` reports.
    fn counter_of(&self, node: usize) -> isa::Counter {
        let node = &self.nodes[node];
        match (Work::of(&node.instruction), node.instruction.class) {
            (Some(work), _) => work.counter(self.target),
            (_, isa::Class::Invalidate) => Work::Load.counter(self.target),
            (_, isa::Class::WriteBack) => Work::WriteBack.counter(self.target),
            // A scalar load shares its counter with LDS, until it gets one of its own.
            (_, isa::Class::Access(_)) if Work::Lds.counter(self.target) == isa::Counter::Lgkm => {
                isa::Counter::Lgkm
            }
            _ => isa::Counter::Km,
        }
    }

    /// Whether `node` is, or may be, an atomic or volatile access or a cache operation.
    fn is_ordered(&self, node: usize) -> bool {
        self.line(node).map(|line| self.lines[line].1).is_some_and(|instruction| {
            instruction.is_ordered()
                || instruction.class == Class::Load && self.demand.loads
                || instruction.class == Class::Store && self.demand.stores
        })
    }

    /// Whether what is in flight at `node` matters to other threads.
    fn is_guarded(&self, node: usize) -> bool {
        let Node { instruction, is_shared_access, .. } = &self.nodes[node];
        let leaves =
            matches!(instruction.class, isa::Class::Flow(Flow::End | Flow::Indirect | Flow::Call));
        self.is_ordered(node) || self.demand.fences && (*is_shared_access || leaves)
    }
}
