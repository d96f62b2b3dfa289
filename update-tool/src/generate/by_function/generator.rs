//! What a generator has to provide if it writes a block of checks for each function.

use std::borrow::Cow;

use crate::generators::{Context, Fate, Run};
use crate::read::flags::Flags;
use crate::read::layout::{Nesting, Outline, Place, Site};
use crate::remarks::Warning;
use crate::write::writer::Writer;

/// A function in a run's output.
pub(crate) struct Function<'a, Body> {
    /// As the test spells it, without quotes and escapes.
    pub name: Cow<'a, [u8]>,
    /// Where the line that its label matches starts in the output.
    pub start: usize,
    /// LLVM's script would not have found it, so the test decides whether it is checked.
    pub skipped_by_llvm: bool,
    pub body: Body,
}

/// Whether LLVM's scripts check only the last line of a function of this name.
pub(crate) fn is_stress_test(name: &[u8]) -> bool {
    name.starts_with(b"stress")
}

/// Whether two runs' bodies of a function can have the same checks.
pub(crate) enum Merge<Body> {
    Same,
    /// They can, with this looser body.
    Widened(Body),
    Conflict,
}

/// Whether another block of the function comes before this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    First,
    Later,
}

impl Turn {
    /// This turn. The next is a later one.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Later)
    }
}

/// The checks of one function under one prefix, about to be written.
pub(crate) struct Block<'b, 'a, Body> {
    pub name: &'b [u8],
    pub body: &'b Body,
    pub prefix: &'a str,
    /// The run's prefixes up to and including this one, whose variables the block may use.
    pub visible: &'b [&'a str],
    /// As they stand where the block goes.
    pub flags: &'a Flags,
    pub turn: Turn,
    /// The plain label would match too early.
    pub anchored: bool,
    pub nesting: Nesting,
}

/// A line of the old test, as a generator sees it.
#[derive(Clone, Copy)]
pub(crate) struct OldLine<'l, 'a> {
    pub line: &'l testfile::Line<'a>,
    pub place: Place,
    /// It is a check under one of this generator's prefixes.
    pub is_own: bool,
    /// It is a bare comment marker, as between blocks, or one with a dot, as around globals.
    pub is_separator: bool,
    /// As they stand at the line.
    pub flags: &'l Flags,
}

pub(crate) trait FunctionGenerator<'a> {
    type Body;

    /// Whether a prefix gets no block for a function that one of its runs does not print.
    const SHARES_ONLY_COMMON_FUNCTIONS: bool = true;

    /// Whether `write` ends each block with a separator. If not, it puts one between blocks.
    const ENDS_BLOCKS_WITH_SEPARATOR: bool = false;

    /// Where the functions of the test are, and where their checks go.
    fn outline(&self, context: Context<'a>) -> Outline<'a> {
        context.outline()
    }

    /// The functions of `run`, in order. `None` if the output is of no form that is known.
    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, Self::Body>>>;

    /// `shared` is what a prefix has from earlier runs, `new` comes from one more.
    fn merge(&self, shared: &Self::Body, new: &Self::Body) -> Merge<Self::Body>;

    /// Whether the function's label would match somewhere in `earlier` output.
    fn label_occurs_in(&self, name: &[u8], body: &Self::Body, earlier: &[u8]) -> bool;

    /// Whether a block for `body` checks only a small part of the function, as LLVM's script does.
    fn leaves_much_out(&self, _body: &Self::Body) -> bool {
        false
    }

    /// Called before the blocks of each function of the test.
    fn before_blocks(&mut self, _site: &Site, _out: &mut Writer) {}

    /// Called in the order of the new text.
    fn write(&mut self, block: &Block<'_, 'a, Self::Body>, out: &mut Writer);

    /// Called in order for each old line, but for disabled ones and the comments that open a
    /// function.
    fn fate(&mut self, old: OldLine) -> Fate {
        match old.place == Place::Inside && (old.is_own || old.is_separator) {
            true => Fate::Dropped,
            false => Fate::Kept,
        }
    }

    /// Called before the first function, or before the blocks if they all go at the end.
    fn before_functions(&mut self, _flags: &Flags, _out: &mut Writer) {}

    /// Called once, before the footer.
    fn at_end(&mut self, _flags: &Flags, _out: &mut Writer, _warnings: &mut Vec<Warning>) {}
}
