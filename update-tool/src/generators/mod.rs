//! The generators, a folder each, and what they have in common.

pub(crate) mod analysis;
pub(crate) mod asm;
pub(crate) mod ir;
pub(crate) mod mir;

use rustc_hash::FxHashSet;
use testfile::{Feed, Source};

use crate::generate::by_function;
use crate::generate::repairs::Repairs;
use crate::plan::Plan;
use crate::plan::selection::Part;
use crate::read::flags::Flags;
use crate::read::layout::Site;
use crate::remarks::Remarks;
use crate::write::writer::Writer;

/// Decides which old lines of a test go, and which checks come where. The methods are called in
/// the order of the text. A generator that writes a block for each function implements
/// [`by_function::FunctionGenerator`] instead.
pub(crate) trait Generator<'a> {
    /// The functions of the test, if the generator knows of any.
    fn sites(&self) -> &[Site<'a>] {
        &[]
    }

    /// Writes what goes above the old line at `index`. The last call is for the end of the text.
    fn write_before(&mut self, _index: usize, _out: &mut Writer) {}

    fn fate(&mut self, index: usize) -> Fate;

    /// Writes what goes between the old lines and the footer.
    fn finish(self: Box<Self>, out: &mut Writer, remarks: &mut Remarks) -> Summary<'a>;
}

/// Chooses the generator of a part.
pub(crate) fn start<'a>(context: Context<'a>) -> Box<dyn Generator<'a> + 'a> {
    match context.part.output {
        OutputKind::Ir => by_function::new(ir::Ir::new(context), context),
        OutputKind::Analysis => by_function::new(analysis::Analysis::new(context), context),
        OutputKind::Assembly => by_function::new(asm::Assembly::new(context), context),
        OutputKind::Mir => by_function::new(mir::Mir::new(context), context),
    }
}

/// What a generator reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OutputKind {
    Ir,
    Analysis,
    /// Selection DAGs too.
    Assembly,
    Mir,
}

/// A feed with its output.
pub(crate) struct Run<'a> {
    pub feed: &'a Feed,
    /// In the order in which they are offered a block.
    pub prefixes: Vec<&'a str>,
    /// With LF line ends.
    pub output: &'a [u8],
}

/// What a generator may read.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub plan: &'a Plan<'a>,
    pub part: &'a Part,
    pub source: &'a Source<'a>,
    /// As they stand at the header.
    pub flags: &'a Flags,
    pub runs: &'a [Run<'a>],
    pub repairs: &'a Repairs,
    /// The old lines that are gone before any generator looks: the header, the footer, pruned checks.
    pub removed: &'a [bool],
    /// The prefixes of all the test's generators.
    pub generated: &'a FxHashSet<&'a str>,
    /// Those of more than one generator.
    pub contested: &'a [&'a str],
}

impl Context<'_> {
    /// Whether the result of LLVM's script is wanted, whatever its faults.
    pub fn is_forced(&self) -> bool {
        !self.plan.request.mode.is_careful()
    }
}

/// What becomes of a line of the old test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Kept,
    Indented(usize),
    Dropped,
}

pub(crate) struct Summary<'a> {
    /// The prefixes that got no checks.
    pub unused: Vec<&'a str>,
    /// The feeds that print nothing to check.
    pub idle: Vec<usize>,
}
