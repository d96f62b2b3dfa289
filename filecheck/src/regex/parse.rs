//! Regex syntax, compiled as it is read.

use super::program::{Anchor, Inst, Program};
use super::set::ByteSet;
use super::{Error, bracket};
use crate::bytes::{decimal, eat};
use crate::lexical::split_digits;

const MAX_COUNT: usize = 255;
const MAX_NESTING: usize = 10_000;

impl Program {
    /// Appends `regex` as a unit: its alternatives do not reach into the code around it.
    pub fn regex(&mut self, regex: &[u8]) -> Result<(), Error> {
        let branch = self.label();
        let level = Level { branch, exits: Vec::new() };
        Parser { program: self, rest: regex, level, open: Vec::new() }.run()
    }
}

/// The alternatives of the regex or of one group.
struct Level {
    /// Where the current alternative starts.
    branch: usize,
    /// The jumps that end the earlier ones.
    exits: Vec<usize>,
}

struct OpenGroup {
    number: usize,
    start: usize,
    outer: Level,
}

struct Parser<'a> {
    program: &'a mut Program,
    rest: &'a [u8],
    level: Level,
    open: Vec<OpenGroup>,
}

impl Parser<'_> {
    fn run(mut self) -> Result<(), Error> {
        while let Some(&byte) = self.rest.split_off_first() {
            match byte {
                b'|' => self.next_alternative()?,
                b'(' => self.open_group()?,
                b')' if !self.open.is_empty() => self.close_group()?,
                _ => {
                    let start = self.program.code.len();
                    self.atom(byte)?;
                    self.repetition(start)?;
                }
            }
        }
        self.join_alternatives()?;
        self.open.is_empty().then_some(()).ok_or(Error::Parentheses)
    }

    fn end_branch(&mut self) -> Result<usize, Error> {
        let end = self.program.label();
        (end > self.level.branch).then_some(end).ok_or(Error::Empty)
    }

    fn next_alternative(&mut self) -> Result<(), Error> {
        self.end_branch()?;
        self.program.push(Inst::Jump(0));
        self.program.make_optional(self.level.branch);
        self.level.branch = self.program.label();
        self.level.exits.push(self.level.branch - 1);
        Ok(())
    }

    fn join_alternatives(&mut self) -> Result<(), Error> {
        let end = self.end_branch()?;
        for &exit in &self.level.exits {
            self.program.code[exit] = Inst::Jump(end - exit);
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), Error> {
        if self.rest.is_empty() {
            return Err(Error::Parentheses);
        }
        if self.open.len() == MAX_NESTING {
            return Err(Error::TooLarge);
        }
        let start = self.program.label();
        let number = self.program.open_group();
        if eat(&mut self.rest, ")") {
            self.program.close_group(number);
            return self.repetition(start);
        }
        let outer =
            std::mem::replace(&mut self.level, Level { branch: start + 1, exits: Vec::new() });
        self.open.push(OpenGroup { number, start, outer });
        Ok(())
    }

    fn close_group(&mut self) -> Result<(), Error> {
        self.join_alternatives()?;
        let group = self.open.pop().ok_or(Error::Parentheses)?;
        self.level = group.outer;
        self.program.close_group(group.number);
        self.repetition(group.start)
    }

    fn atom(&mut self, byte: u8) -> Result<(), Error> {
        match byte {
            b')' => return Err(Error::Parentheses),
            b'*' | b'+' | b'?' => return Err(Error::Operand),
            b'{' if self.rest.first().is_some_and(u8::is_ascii_digit) => {
                return Err(Error::Operand);
            }
            b'{' if self.rest.is_empty() => {
                self.program.literal(b"{");
                let end = self.program.label();
                self.program.bare_braces.push(end);
            }
            b'^' if self.at_repetition() => return Err(Error::Operand),
            b'^' => self.program.push(Inst::Assert(Anchor::LineStart)),
            b'$' => self.program.push(Inst::Assert(Anchor::LineEnd)),
            b'.' => self.program.one_of(ByteSet::default().negated()),
            b'[' if eat(&mut self.rest, "[:<:]]") => {
                self.program.push(Inst::Assert(Anchor::WordStart))
            }
            b'[' if eat(&mut self.rest, "[:>:]]") => {
                self.program.push(Inst::Assert(Anchor::WordEnd))
            }
            b'[' => {
                let set = bracket::read(&mut self.rest, self.program.case)?;
                self.program.one_of(set);
            }
            b'\\' => match *self.rest.split_off_first().ok_or(Error::Escape)? {
                digit @ b'1'..=b'9' => self.program.backreference(usize::from(digit - b'0'))?,
                escaped => self.ordinary(escaped),
            },
            _ => self.ordinary(byte),
        }
        Ok(())
    }

    fn ordinary(&mut self, byte: u8) {
        if !self.at_repetition() {
            self.program.literal(&[byte]);
        } else if self.program.case == super::Case::Ignored {
            self.program.one_of(ByteSet::of(byte).with_both_cases());
        } else {
            self.program.one_of(ByteSet::of(byte));
        }
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    /// Applies the operator that follows, if any, to the code from `start` on.
    fn repetition(&mut self, start: usize) -> Result<(), Error> {
        if !self.at_repetition() {
            return Ok(());
        }
        let (min, max) = match self.rest.split_off_first() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repetition() {
            return Err(Error::Operand);
        }
        self.program.repeat(start, min, max)
    }

    fn bounds(&mut self) -> Result<(usize, Option<usize>), Error> {
        let min = self.count()?;
        let max = if !eat(&mut self.rest, ",") {
            Some(min)
        } else if self.rest.first().is_some_and(u8::is_ascii_digit) {
            Some(self.count()?)
        } else {
            None
        };
        match self.rest {
            _ if max.is_some_and(|max| max < min) => Err(Error::Count),
            [b'}', rest @ ..] => {
                self.rest = rest;
                Ok((min, max))
            }
            rest if rest.contains(&b'}') => Err(Error::Count),
            _ => Err(Error::Braces),
        }
    }

    fn count(&mut self) -> Result<usize, Error> {
        let digits;
        (digits, self.rest) = split_digits(self.rest);
        decimal(digits).filter(|&count| count <= MAX_COUNT).ok_or(Error::Count)
    }
}
