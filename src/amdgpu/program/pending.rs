//! The instructions that may be in flight at one point, with the registers that each still needs.

use crate::amdgpu::instruction::{Counter, Registers, Wait};

/// `expcnt` has three bits, and a wave stalls rather than overflow it.
const EXPORT_LIMIT: u8 = 7;

/// Operations that complete in the order of their issue, if they also share a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    Load,
    Sample,
    Bvh,
    Lds,
    Gds,
    Export,
    /// The address translation of vector accesses.
    Translation,
    /// Scalar loads and messages, which complete in any order. Only a count of zero covers them.
    Unordered,
}

impl Queue {
    fn reports_with(self, other: Self) -> bool {
        let is_vector = |queue| matches!(queue, Self::Load | Self::Sample | Self::Bvh);
        self == other && self != Self::Unordered || is_vector(self) && is_vector(other)
    }
}

/// What an instruction in flight has yet to do with its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// Write them, so nothing may touch them.
    Result,
    /// Read them, so nothing may overwrite them.
    Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub counter: Counter,
    pub queue: Queue,
    pub hold: Hold,
    pub registers: Registers,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub claim: Claim,
    /// The index of its line, or `None` for the caller's work.
    pub line: Option<u32>,
    /// How many later operations complete after it. A wait for a count up to this one covers it.
    pub younger: u8,
}

/// Sorted by claim. Only the latest of equal claims is kept, so the registers bound the length.
#[derive(Clone, Debug, Default)]
pub struct Pending(Vec<Entry>);

impl Pending {
    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    /// Counts one more operation on `counter`.
    pub fn issue(&mut self, counter: Counter, queue: Queue) {
        for Entry { claim, younger, .. } in &mut self.0 {
            if claim.counter == counter && claim.queue.reports_with(queue) {
                *younger = younger.saturating_add(1);
            }
        }
        if counter == Counter::Exp {
            self.remove(|entry| entry.claim.counter == counter && entry.younger >= EXPORT_LIMIT);
        }
    }

    pub fn add(&mut self, claim: Claim, line: Option<u32>) {
        let entry = Entry { claim, line, younger: 0 };
        match self.0.binary_search_by_key(&claim, |known| known.claim) {
            Ok(at) => self.0[at] = entry,
            Err(at) => self.0.insert(at, entry),
        }
    }

    pub fn wait(&mut self, wait: Wait) {
        self.0.retain(|Entry { claim, younger, .. }| {
            let count = match (claim.counter, claim.queue) {
                (Counter::X, Queue::Translation) => wait.translation_count(),
                (Counter::X, _) => {
                    wait.count(Counter::X).into_iter().chain(wait.count(Counter::Km)).min()
                }
                (counter, _) => wait.count(counter),
            };
            count.is_none_or(|count| count > *younger)
        });
    }

    pub fn remove(&mut self, is_complete: impl Fn(&Entry) -> bool) {
        self.0.retain(|entry| !is_complete(entry));
    }

    /// Adds what may be in flight on another path. Returns whether that is news.
    pub fn join(&mut self, other: &Self) -> bool {
        let (mut has_changed, mut at) = (false, 0);
        for entry in &other.0 {
            at += self.0[at..].iter().take_while(|known| known.claim < entry.claim).count();
            match self.0.get_mut(at).filter(|known| known.claim == entry.claim) {
                Some(known) if known.younger <= entry.younger => continue,
                Some(known) => *known = *entry,
                None => self.0.insert(at, *entry),
            }
            has_changed = true;
        }
        has_changed
    }
}
