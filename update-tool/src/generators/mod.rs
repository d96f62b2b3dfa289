//! The generators, a folder each, and what they have in common.

pub(crate) mod analysis;
pub(crate) mod asm;
pub(crate) mod cc;
pub(crate) mod ir;
pub(crate) mod mc;
pub(crate) mod mca;
pub(crate) mod mir;
pub(crate) mod mlir;
pub(crate) mod value_tracking;

use rustc_hash::FxHashSet;
use testfile::{Feed, Line, Source};

use crate::Release;
use crate::generate::by_function;
use crate::generate::extra::ExtraOutput;
use crate::generate::repairs::Repairs;
use crate::plan::Plan;
use crate::plan::script::Script;
use crate::plan::selection::Part;
use crate::read::flags::Flags;
use crate::read::layout::{Outline, Site};
use crate::remarks::{ConflictingRun, Remarks};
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
        OutputKind::Ir if context.part.script == Script::Cc => {
            by_function::new(cc::Cc::new(context), context)
        }
        OutputKind::Ir => by_function::new(ir::Ir::new(context), context),
        OutputKind::Analysis => by_function::new(analysis::Analysis::new(context), context),
        OutputKind::Assembly => by_function::new(asm::Assembly::new(context), context),
        OutputKind::Mir => by_function::new(mir::Mir::new(context), context),
        OutputKind::KnownBits => by_function::new(value_tracking::KnownBits::new(context), context),
        OutputKind::Encodings => Box::new(mc::Mc::new(context)),
        OutputKind::Timings => Box::new(mca::Mca::new(context)),
        OutputKind::Mlir => Box::new(mlir::Mlir::new(context)),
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
    KnownBits,
    /// What llvm-mc prints for single instructions, or its errors.
    Encodings,
    /// What llvm-mca prints.
    Timings,
    Mlir,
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
    pub extra: &'a ExtraOutput,
    pub repairs: &'a Repairs,
    /// The old lines that are gone before any generator looks: the header, the footer, pruned checks.
    pub removed: &'a [bool],
    /// The prefixes of all the test's generators.
    pub generated: &'a FxHashSet<&'a str>,
    /// Those of more than one generator.
    pub contested: &'a [&'a str],
}

impl<'a> Context<'a> {
    /// Whether the result of LLVM's script is wanted, whatever its faults.
    pub fn is_forced(&self) -> bool {
        !self.plan.request.mode.is_careful()
    }

    pub fn release(&self) -> Release {
        self.plan.request.release
    }

    /// The prefix of `line`, if it is a check that this generator replaces.
    pub fn own_prefix(&self, line: &Line<'a>) -> Option<&'a str> {
        line.prefix().filter(|prefix| self.runs.iter().any(|run| run.prefixes.contains(prefix)))
    }

    /// Whether `line` is a check of a feed that is not regenerated this time.
    pub fn is_held(&self, line: &Line) -> bool {
        line.prefix()
            .is_some_and(|prefix| self.plan.prefixes(&self.part.held).any(|it| it == prefix))
    }

    /// Whether the old line at `index` lies between `UTC_ARGS: --disable` and `--enable`.
    pub fn is_disabled(&self, index: usize) -> bool {
        self.part.flags.at(index).disabled
    }

    pub fn outline(&self) -> Outline<'a> {
        let is_generated =
            |line: &Line| line.prefix().is_some_and(|it| self.generated.contains(it));
        Outline::new(self.part.layout, self.source, &self.part.flags, self.removed, &is_generated)
    }

    pub fn conflicting_run(&self, run: usize) -> ConflictingRun {
        let feed = self.runs[run].feed;
        ConflictingRun {
            feed: self.part.feeds[run],
            line: feed.line,
            number: run + 1,
            prefixes: feed.prefixes().to_vec(),
            advice: String::new(),
        }
    }
}

/// What becomes of a line of the old test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Kept,
    Indented(usize),
    /// The generator writes it itself, perhaps elsewhere.
    Moved,
    Dropped,
}

pub(crate) struct Summary<'a> {
    /// The prefixes that got no checks.
    pub unused: Vec<&'a str>,
    /// The feeds that print nothing to check.
    pub idle: Vec<usize>,
}
