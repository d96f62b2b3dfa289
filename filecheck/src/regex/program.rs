//! Instructions, and how they are put together. Jumps are relative, so code can be moved and copied.

use super::Error;
use super::literal::Case;
use super::set::ByteSet;

/// Counted repetitions multiply; this is far more than any real pattern expands to.
const MAX_INSTRUCTIONS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inst {
    /// These bytes of [`Program::text`].
    Literal {
        start: usize,
        end: usize,
    },
    /// One byte of a set.
    One(usize),
    /// Any number of bytes of a set, the more the better.
    Many(usize),
    /// Go on, or failing that, this far ahead.
    Fork(usize),
    /// Go this far back, or failing that, on.
    Loop(usize),
    /// Go this far ahead.
    Jump(usize),
    Assert(Anchor),
    /// Record the position: slot `2 * n` is the start of group `n`, and the next slot its end.
    Save(usize),
    /// The text of a group again. A copy of the group's code follows, this long, to stand in for
    /// it when a search only asks where a match is possible.
    Backreference {
        group: usize,
        stand_in: usize,
    },
}

/// A regex under construction, or ready for a [`Searcher`](super::Searcher).
#[derive(Debug, Default)]
pub struct Program {
    pub(super) code: Vec<Inst>,
    pub(super) text: Vec<u8>,
    pub(super) sets: Vec<ByteSet>,
    pub(super) case: Case,
    pub(super) has_backreferences: bool,
    groups: usize,
    /// Whether more text may join the last instruction: it is a literal, and no jump ends just after it.
    open_literal: bool,
    /// The end of the code after each regex that ends in a bare `{`.
    pub(super) bare_braces: Vec<usize>,
}

impl Program {
    /// Starts afresh, keeping the buffers.
    pub fn reset(&mut self, case: Case) {
        self.code.clear();
        self.text.clear();
        self.sets.clear();
        self.bare_braces.clear();
        self.case = case;
        self.has_backreferences = false;
        self.groups = 0;
        self.open_literal = false;
    }

    /// How many groups have been opened. They are numbered from 1.
    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn literal(&mut self, text: &[u8]) {
        let start = self.text.len();
        self.text.extend_from_slice(text);
        match self.code.last_mut() {
            _ if text.is_empty() => return,
            Some(Inst::Literal { end, .. }) if self.open_literal => *end = self.text.len(),
            _ => self.code.push(Inst::Literal { start, end: self.text.len() }),
        }
        self.open_literal = true;
    }

    pub fn open_group(&mut self) -> usize {
        self.groups += 1;
        self.push(Inst::Save(2 * self.groups));
        self.groups
    }

    pub fn close_group(&mut self, group: usize) {
        self.push(Inst::Save(2 * group + 1));
    }

    pub fn backreference(&mut self, group: usize) -> Result<(), Error> {
        let find = |slot| self.code.iter().position(|&inst| inst == Inst::Save(slot));
        let (open, close) = find(2 * group).zip(find(2 * group + 1)).ok_or(Error::Backreference)?;
        self.reserve(close - open)?;
        self.push(Inst::Backreference { group, stand_in: close - open - 1 });
        self.code.extend_from_within(open + 1..close);
        self.has_backreferences = true;
        Ok(())
    }

    /// Confirms that the parts make a regex together.
    pub fn finish(&self) -> Result<(), Error> {
        // LLVM joins the parts as text, so a digit after a bare brace begins a count.
        let begins_count = |&pc: &usize| matches!(self.code.get(pc), Some(&Inst::Literal { start, .. }) if  self.text[start].is_ascii_digit());
        if self.code.is_empty() {
            Err(Error::Empty)
        } else if self.bare_braces.iter().any(begins_count) {
            Err(Error::Count)
        } else {
            Ok(())
        }
    }

    pub(super) fn push(&mut self, inst: Inst) {
        self.code.push(inst);
        self.open_literal = false;
    }

    pub(super) fn one_of(&mut self, set: ByteSet) {
        self.push(Inst::One(self.sets.len()));
        self.sets.push(set);
    }

    /// The position of the next instruction, which may then become the target of a jump.
    pub(super) fn label(&mut self) -> usize {
        self.open_literal = false;
        self.code.len()
    }

    /// Makes the code from `start` on optional.
    pub(super) fn make_optional(&mut self, start: usize) {
        let distance = self.label() - start + 1;
        self.code.insert(start, Inst::Fork(distance));
    }

    /// Repeats the code from `start` on. Counts expand as in LLVM, since the shape decides what each group captures.
    pub(super) fn repeat(
        &mut self,
        start: usize,
        min: usize,
        max: Option<usize>,
    ) -> Result<(), Error> {
        let end = self.label();
        let required = min.max(1);
        match (max, &self.code[start..]) {
            (Some(0), _) | (_, []) => self.code.truncate(start),
            (None, &[Inst::One(set)]) if min == 0 => self.code[start] = Inst::Many(set),
            (None, &[Inst::One(set)]) if min == 1 => self.push(Inst::Many(set)),
            _ => {
                self.reserve((end - start + 1) * max.unwrap_or(required))?;
                let body = self.code.split_off(start);
                for copy in 1..=max.unwrap_or(required) {
                    if copy >= required && max.is_some_and(|max| copy < max) {
                        self.push(Inst::Fork(body.len() + 1));
                    }
                    self.code.extend_from_slice(&body);
                }
                if max.is_none() {
                    self.push(Inst::Loop(body.len()));
                }
                if min == 0 {
                    self.make_optional(start);
                }
            }
        }
        Ok(())
    }

    fn reserve(&self, more: usize) -> Result<(), Error> {
        (self.code.len() + more <= MAX_INSTRUCTIONS).then_some(()).ok_or(Error::TooLarge)
    }
}
