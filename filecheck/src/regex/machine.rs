//! Walks every path through a program, greedy ones first.
//!
//! It remembers which choices it has met at which position and never takes one twice, so the work is
//! bounded by the length of the program times the length of the text. That is only sound while
//! back-references are replaced by their stand-ins; obeying them takes plain backtracking.

use std::ops::{ControlFlow, Range};

use super::literal::starts_with;
use super::program::{Anchor, Inst, Program};
use super::set::ByteSet;
use crate::deadline::Deadline;
use crate::lexical::is_identifier;

const UNSET: usize = usize::MAX;

/// What to try when the current path ends.
#[derive(Debug)]
enum Retry {
    /// Go on at `pc` from each of these positions, the last first.
    From { pc: usize, first: usize, last: usize },
    /// Undo a write to a slot.
    Restore { slot: usize, value: usize },
}

/// The choices already met. For each 64 positions from `base` on, there is a word for each instruction.
#[derive(Debug, Default)]
struct Visited {
    words: Vec<u64>,
    base: usize,
    stride: usize,
}

impl Visited {
    /// The word that holds the bit of this choice, and the bit's number.
    fn word(&mut self, pc: usize, at: usize) -> (&mut u64, usize) {
        let row = (at - self.base) / 64 * self.stride;
        if row >= self.words.len() {
            self.words.resize(row + self.stride, 0);
        }
        (&mut self.words[row + pc], (at - self.base) % 64)
    }

    /// Returns whether this is the first visit.
    fn insert(&mut self, pc: usize, at: usize) -> bool {
        let (word, bit) = self.word(pc, at);
        std::mem::replace(word, *word | 1 << bit) & 1 << bit == 0
    }

    /// Visits each position that follows a byte of `set`, from `at` on while they are new. Returns the last.
    fn insert_run(&mut self, pc: usize, mut at: usize, text: &[u8], set: &ByteSet) -> usize {
        loop {
            let (word, bit) = self.word(pc, at + 1);
            let new = ((*word >> bit).trailing_zeros() as usize).min(64 - bit);
            let len = set.run(&text[at..text.len().min(at + new)]);
            *word |= u64::MAX.unbounded_shr(64 - len as u32) << bit;
            at += len;
            if len < 64 - bit {
                return at;
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backreferences {
    Obeyed,
    /// Each matches what its group could.
    Approximated,
}

#[derive(Debug, Default)]
pub struct Machine {
    retries: Vec<Retry>,
    visited: Visited,
    /// The bounds of each group; then, when backtracking, where each loop last went round.
    slots: Vec<usize>,
    obeys_backreferences: bool,
    /// Past it, a walk tries only its first path.
    pub deadline: Deadline,
}

impl Machine {
    /// Forgets all earlier walks. The next ones start at or after `base`.
    pub fn reset(&mut self, program: &Program, base: usize, backreferences: Backreferences) {
        let obeys_backreferences = backreferences == Backreferences::Obeyed;
        self.retries.clear();
        self.visited.words.clear();
        self.visited.base = base;
        self.visited.stride = program.code.len();
        self.obeys_backreferences = obeys_backreferences;
        let loops = if obeys_backreferences { program.code.len() } else { 0 };
        self.slots.clear();
        self.slots.resize(group_slots(program) + loops, UNSET);
    }

    /// Drops what is remembered if all of it lies before `start`, so that memory follows the match and not the text.
    pub fn advance(&mut self, start: usize) {
        let visited = &mut self.visited;
        if (start - visited.base) / 64 * visited.stride >= visited.words.len() {
            visited.words.clear();
            visited.base = start;
        }
    }

    /// Runs `code` from `start`, and calls `arrive` with the position and the group bounds of each path that gets
    /// through. Paths that join an earlier walk since [`Self::reset`] are not followed again.
    pub fn walk(
        &mut self,
        program: &Program,
        code: Range<usize>,
        text: &[u8],
        start: usize,
        mut arrive: impl FnMut(usize, &[usize]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut path = Some((code.start, start));
        while let Some((pc, at)) = path {
            path = if pc == code.end {
                arrive(at, &self.slots[..group_slots(program)])?;
                None
            } else {
                self.step(program, text, pc, at)
            };
            path = path.or_else(|| self.retry(program, code.end, text));
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn step(
        &mut self,
        program: &Program,
        text: &[u8],
        pc: usize,
        at: usize,
    ) -> Option<(usize, usize)> {
        match program.code[pc] {
            Inst::Literal { start, end } => {
                starts_with(&text[at..], &program.text[start..end], program.case)
                    .then_some((pc + 1, at + end - start))
            }
            Inst::One(set) => {
                program.sets[set].contains(*text.get(at)?).then_some((pc + 1, at + 1))
            }
            Inst::Many(set) => {
                self.may_choose(pc, at).then_some(())?;
                let set = &program.sets[set];
                let last = if self.obeys_backreferences {
                    at + set.run(&text[at..])
                } else {
                    self.visited.insert_run(pc, at, text, set)
                };
                self.retries.push(Retry::From { pc: pc + 1, first: at, last });
                None
            }
            Inst::Fork(ahead) => self.choose(pc, at, pc + 1, pc + ahead),
            Inst::Loop(back) => {
                if self.obeys_backreferences {
                    // With nothing remembered, a round that consumed nothing would repeat for ever.
                    let slot = group_slots(program) + pc;
                    if self.slots[slot] == at {
                        return Some((pc + 1, at));
                    }
                    self.save(slot, at);
                }
                self.choose(pc, at, pc - back, pc + 1)
            }
            Inst::Jump(ahead) => Some((pc + ahead, at)),
            Inst::Assert(anchor) => holds(anchor, text, at).then_some((pc + 1, at)),
            Inst::Save(slot) => {
                self.save(slot, at);
                Some((pc + 1, at))
            }
            Inst::Backreference { group, stand_in } if self.obeys_backreferences => {
                let captured = text.get(self.slots[2 * group]..self.slots[2 * group + 1])?;
                text[at..].starts_with(captured).then_some((pc + 1 + stand_in, at + captured.len()))
            }
            Inst::Backreference { .. } => Some((pc + 1, at)),
        }
    }

    fn may_choose(&mut self, pc: usize, at: usize) -> bool {
        self.obeys_backreferences || self.visited.insert(pc, at)
    }

    fn choose(
        &mut self,
        pc: usize,
        at: usize,
        preferred: usize,
        other: usize,
    ) -> Option<(usize, usize)> {
        self.may_choose(pc, at).then(|| {
            self.retries.push(Retry::From { pc: other, first: at, last: at });
            (preferred, at)
        })
    }

    fn save(&mut self, slot: usize, at: usize) {
        let value = std::mem::replace(&mut self.slots[slot], at);
        self.retries.push(Retry::Restore { slot, value });
    }

    fn retry(&mut self, program: &Program, end: usize, text: &[u8]) -> Option<(usize, usize)> {
        loop {
            match self.retries.pop()? {
                Retry::Restore { slot, value } => self.slots[slot] = value,
                Retry::From { .. } if self.deadline.forbids_step() => {}
                Retry::From { pc, first, last } => {
                    let needed = next_byte(program, pc..end);
                    let possible =
                        |&at: &usize| needed.is_none_or(|byte| text.get(at) == Some(&byte));
                    if let Some(at) = (first..last + 1).rfind(possible) {
                        if at > first {
                            self.retries.push(Retry::From { pc, first, last: at - 1 });
                        }
                        return Some((pc, at));
                    }
                }
            }
        }
    }
}

pub fn group_slots(program: &Program) -> usize {
    2 * (program.groups() + 1)
}

/// The byte that `code` must begin with, if that is plain to see.
fn next_byte(program: &Program, code: Range<usize>) -> Option<u8> {
    match program.code[code] {
        _ if program.case == super::Case::Ignored => None,
        [Inst::Literal { start, .. }, ..] | [Inst::Save(_), Inst::Literal { start, .. }, ..] => {
            Some(program.text[start])
        }
        _ => None,
    }
}

fn holds(anchor: Anchor, text: &[u8], at: usize) -> bool {
    let (before, after) = (text[..at].last().copied(), text.get(at).copied());
    match anchor {
        Anchor::LineStart => before.is_none_or(|byte| byte == b'\n'),
        Anchor::LineEnd => after.is_none_or(|byte| byte == b'\n'),
        Anchor::WordStart => !before.is_some_and(is_identifier) && after.is_some_and(is_identifier),
        Anchor::WordEnd => before.is_some_and(is_identifier) && !after.is_some_and(is_identifier),
    }
}
