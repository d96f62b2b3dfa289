//! Finds the leftmost-longest match, and what each top-level group captures in it.

use std::ops::{ControlFlow, Range};

use super::literal::find_literal;
use super::machine::Backreferences;
use super::machine::Machine;
use super::program::{Inst, Program};
use super::set::ByteSet;
use crate::deadline::Deadline;

/// Runs programs, reusing its buffers from one to the next.
#[derive(Debug, Default)]
pub struct Searcher {
    machine: Machine,
    /// The start and end of each group in the last match.
    bounds: Vec<usize>,
    reachable: Vec<bool>,
}

impl Searcher {
    /// Once it has passed, what a search returns means nothing.
    pub fn deadline(&mut self) -> &mut Deadline {
        &mut self.machine.deadline
    }

    pub fn find(&mut self, program: &Program, text: &[u8]) -> Option<Range<usize>> {
        if let [Inst::Literal { .. }] = program.code[..] {
            let start = find_literal(text, &program.text, program.case)?;
            return Some(start..start + program.text.len());
        }
        let landmark = Landmark::of(program);
        let first_bytes = self.first_bytes(program);
        let may_start = |&at: &usize| {
            first_bytes.is_none_or(|set| text.get(at).is_some_and(|&byte| set.contains(byte)))
        };

        self.machine.reset(program, 0, Backreferences::Approximated);
        let mut from = 0;
        while from <= text.len() {
            let starts = match &landmark {
                Some(landmark) => landmark.next_starts(program, text, from)?,
                None => from..text.len() + 1,
            };
            from = starts.end;
            if let Some(found) =
                starts.filter(may_start).find_map(|start| self.match_at(program, text, start))
            {
                return Some(found);
            }
        }
        None
    }

    /// What a group outside any alternative or repetition took in the last [`Self::capture`].
    pub fn group(&self, group: usize) -> Range<usize> {
        self.bounds[2 * group]..self.bounds[2 * group + 1]
    }

    fn match_at(&mut self, program: &Program, text: &[u8], start: usize) -> Option<Range<usize>> {
        self.machine.advance(start);
        let end = self.longest(program, text, start, text.len())?;
        if program.has_backreferences {
            self.machine.reset(program, start, Backreferences::Obeyed);
            let end = self.longest(program, text, start, end);
            self.machine.reset(program, start, Backreferences::Approximated);
            return Some(start..end?);
        }

        Some(start..end)
    }

    /// The furthest end of a match from `start`, up to `limit`. The greediest path there sets the bounds.
    fn longest(
        &mut self,
        program: &Program,
        text: &[u8],
        start: usize,
        limit: usize,
    ) -> Option<usize> {
        let mut longest = None;
        _ = self.machine.walk(program, 0..program.code.len(), text, start, |end, bounds| {
            if longest < Some(end) && end <= limit {
                longest = Some(end);
                bounds.clone_into(&mut self.bounds);
            }
            stop_if(end == limit)
        });
        longest
    }

    /// Settles the groups of the match just found: each piece in turn takes the longest share of `span`
    /// that lets the rest match what is left.
    pub fn capture(&mut self, program: &Program, text: &[u8], span: Range<usize>) {
        // Without forks and loops the greediest path does just that. With back-references LLVM settles for it too.
        let branches =
            program.code.iter().any(|inst| matches!(inst, Inst::Fork(_) | Inst::Loop(_)));
        if !branches || program.has_backreferences {
            return;
        }
        let mut at = span.start;
        let mut ends = Vec::new();
        for piece in piece_bounds(program).windows(2) {
            if let [Inst::Save(slot)] = program.code[piece[0]..piece[1]] {
                self.bounds[slot] = at;
                continue;
            }
            ends.clear();
            self.machine.reset(program, at, Backreferences::Approximated);
            _ = self.machine.walk(program, piece[0]..piece[1], text, at, |end, _| {
                ends.extend(Some(end).filter(|&end| end <= span.end));
                ControlFlow::Continue(())
            });
            if self.machine.deadline.has_passed() {
                return;
            }
            ends.sort_unstable();
            let rest = piece[1]..program.code.len();
            let leaves_a_match = |&&from: &&usize| {
                let walk = self
                    .machine
                    .walk(program, rest.clone(), text, from, |end, _| stop_if(end == span.end));
                walk.is_break()
            };
            // One of the ends works, so the shortest needs no trial.
            at = *ends[1..].iter().rfind(leaves_a_match).unwrap_or(&ends[0]);
        }
    }

    /// The bytes that a match can begin with, unless it can be empty.
    fn first_bytes(&mut self, program: &Program) -> Option<ByteSet> {
        let reachable = &mut self.reachable;
        reachable.clear();
        reachable.resize(program.code.len() + 1, false);
        reachable[0] = true;
        let mut bytes = ByteSet::default();
        for (pc, &inst) in program.code.iter().enumerate() {
            match inst {
                _ if !reachable[pc] => continue,
                Inst::Literal { start, .. } => bytes.insert(program.text[start]),
                Inst::One(set) | Inst::Many(set) => bytes.add_all(program.sets[set]),
                Inst::Fork(ahead) | Inst::Jump(ahead) => reachable[pc + ahead] = true,
                _ => {}
            }
            reachable[pc + 1] |=
                !matches!(inst, Inst::Literal { .. } | Inst::One(_) | Inst::Jump(_));
        }
        let bytes =
            if program.case == super::Case::Ignored { bytes.with_both_cases() } else { bytes };
        (!reachable[program.code.len()]).then_some(bytes)
    }
}

fn stop_if(done: bool) -> ControlFlow<()> {
    if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// The positions in the code that no jump crosses, its two ends included.
fn piece_bounds(program: &Program) -> Vec<usize> {
    let mut bounds = Vec::new();
    let mut skippable_until = 0;
    for (pc, &inst) in program.code.iter().enumerate() {
        if pc >= skippable_until {
            bounds.push(pc);
        }
        match inst {
            Inst::Fork(ahead) | Inst::Jump(ahead) => {
                skippable_until = skippable_until.max(pc + ahead)
            }
            Inst::Loop(back) => {
                bounds.truncate(bounds.partition_point(|&bound| bound <= pc - back))
            }
            _ => {}
        }
    }
    bounds.push(program.code.len());
    bounds
}

/// The longest literal that every match contains. A search skips from one occurrence to the next.
struct Landmark {
    literal: Range<usize>,
    /// Whether a match begins on the line where the literal does.
    on_first_line: bool,
}

impl Landmark {
    fn of(program: &Program) -> Option<Self> {
        let mut best: Option<Self> = None;
        let mut skippable_until = 0;
        let mut on_first_line = true;
        for (pc, &inst) in program.code.iter().enumerate() {
            match inst {
                Inst::Literal { start, end } => {
                    if pc >= skippable_until
                        && best.as_ref().is_none_or(|best| best.literal.len() < end - start)
                    {
                        best = Some(Self { literal: start..end, on_first_line });
                    }
                    on_first_line &= !program.text[start..end].contains(&b'\n');
                }
                Inst::One(set) | Inst::Many(set) => {
                    on_first_line &= !program.sets[set].contains(b'\n')
                }
                Inst::Fork(ahead) | Inst::Jump(ahead) => {
                    skippable_until = skippable_until.max(pc + ahead)
                }
                _ => {}
            }
        }
        best
    }

    /// Where a match can start, from `from` up to the next occurrence of the literal.
    fn next_starts(&self, program: &Program, text: &[u8], from: usize) -> Option<Range<usize>> {
        let at =
            from + find_literal(&text[from..], &program.text[self.literal.clone()], program.case)?;
        let newline = memchr::memrchr(b'\n', &text[from..at]).filter(|_| self.on_first_line);
        Some(newline.map_or(from, |newline| from + newline + 1)..at + 1)
    }
}
