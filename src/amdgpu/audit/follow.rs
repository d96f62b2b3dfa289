//! Checks the part of a sequence that comes after its access, along every path.

use rustc_hash::FxHashSet;

use super::check::{Breach, Checker, Missing, serves};
use crate::amdgpu::instruction::{Class, Counter, Flow};
use crate::amdgpu::model::{Rule, Sequence, Subtarget};
use crate::amdgpu::program::Node;

/// The waits and invalidates that must still follow an acquire or a volatile access, on one path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Remaining {
    waits: [Option<Counter>; 2],
    invalidates: &'static [&'static str],
    /// The wait for the last invalidate.
    last_wait: Option<Counter>,
}

impl Checker<'_> {
    /// Checks that every path from `starts` has all of `remaining`, in order, before it uses memory or ends.
    pub fn follow(
        &self,
        remaining: Remaining,
        starts: impl IntoIterator<Item = usize>,
        wait_rule: Rule,
        breaches: &mut Vec<Breach>,
    ) {
        if remaining.is_empty() {
            return;
        }
        let mut report = |breach| {
            if !breaches.contains(&breach) {
                breaches.push(breach);
            }
        };
        let mut paths: Vec<_> = starts.into_iter().map(|start| (start, remaining)).collect();
        let mut seen = FxHashSet::default();
        while let Some((index, mut remaining)) = paths.pop() {
            let node = &self.program.nodes[index];
            let next_invalidate =
                remaining.invalidates.first().map(|wanted| self.invalidate(wanted));
            let invalidates =
                next_invalidate.is_some_and(|wanted| serves(&node.instruction, wanted));
            let is_due = ends_sequence(node);
            if invalidates || is_due {
                for counter in remaining.waits.iter_mut().filter_map(Option::take) {
                    report(Breach::new(wait_rule, Missing::WaitAfter(counter)));
                }
            }
            match node.instruction.class {
                _ if is_due => {
                    if let Some(wanted) = next_invalidate {
                        report(Breach::new(Rule::AcquireInvalidate, Missing::Invalidate(wanted)));
                    } else if let Some(counter) = remaining.last_wait {
                        report(Breach::new(
                            Rule::InvalidateWait,
                            Missing::WaitAfterInvalidate(counter),
                        ));
                    }
                    continue;
                }
                _ if invalidates => remaining.invalidates = &remaining.invalidates[1..],
                Class::Wait(wait) => {
                    let is_last = remaining.invalidates.is_empty();
                    remaining
                        .last_wait
                        .take_if(|counter| is_last && wait.count(*counter) == Some(0));
                    remaining.waits = remaining
                        .waits
                        .map(|counter| counter.filter(|&c| wait.count(c) != Some(0)));
                }
                Class::Flow(Flow::Label) if !seen.insert((index, remaining)) => continue,
                _ => {}
            }
            if !remaining.is_empty() {
                paths.extend(node.successors().map(|next| (next, remaining)));
            }
        }
    }
}

impl Remaining {
    pub fn of(sequence: &Sequence, waits: [Option<Counter>; 2], target: &Subtarget) -> Self {
        let last_wait = sequence.awaits_invalidate.then_some(target.table.counters.load);
        Self { waits, invalidates: sequence.invalidate, last_wait }
    }

    fn is_empty(self) -> bool {
        self.waits == [None; 2] && self.invalidates.is_empty() && self.last_wait.is_none()
    }
}

/// Whether the sequence of an earlier operation must be over before `node`.
fn ends_sequence(node: &Node<'_>) -> bool {
    node.is_shared_access
        || matches!(
            node.instruction.class,
            Class::Barrier | Class::Flow(Flow::Call | Flow::Indirect | Flow::End)
        )
}
