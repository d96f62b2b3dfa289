//! All that review knows of targets: what a line of their output is.
//!
//! The triple and the kind of output choose a [`Dialect`]. Each dialect is a file here, and the rest
//! of review sees only [`Instruction`]s.

mod amdgpu;
mod instruction;
mod ir;
mod mir;
mod other;

use bstr::ByteSlice;
use filecheck::Kind;
use testfile::expected::Check;
use testfile::{Feed, Output};

use super::shape::Shape;

pub use amdgpu::{Violation, audit};
pub use instruction::{Class, Count, Instruction, Mark};

/// The language of a block. It settles what a register looks like: `s32` is a type in MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Amdgpu,
    /// That of any other target.
    Assembly,
    Ir,
    Mir,
}

/// What a RUN line says about the text that its checks read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// The target's assembly, if the triple names a target.
    assembly: Option<Dialect>,
    /// `None` if the command may print several kinds of output.
    output: Option<Dialect>,
}

impl Origin {
    pub fn of(feed: &Feed) -> Self {
        let is_amdgpu = feed.target.is_amdgpu() || feed.target.cpu.starts_with("gfx");
        let assembly = match feed.target.architecture() {
            _ if is_amdgpu => Some(Dialect::Amdgpu),
            name => name.map(|_| Dialect::Assembly),
        };
        // Dumps of IR and MIR go to stderr, and a MIR file starts with its module's IR.
        let printer = feed.printer().filter(|it| !it.passes_stderr_on);
        let output = printer.and_then(|command| match command.output()? {
            Output::Ir => Some(Dialect::Ir),
            Output::MachineCode if !command.prints_mir() => assembly,
            _ => None,
        });
        Self { assembly, output }
    }

    /// Where the command does not tell the kind of output, the form of a function's label does.
    pub fn dialect(self, checks: &[&Check]) -> Dialect {
        let telling = |check: &&Check| match (check.kind, check.pattern) {
            (Kind::Label, label) if label.starts_with(b"name:") => Some(Dialect::Mir),
            (Kind::Label, label) => {
                (label.starts_with(b"@") || label.starts_with(b"define ")).then_some(Dialect::Ir)
            }
            (_, line @ [b'[' | b'%' | b'@', ..]) if line.contains_str(" = ") => Some(Dialect::Ir),
            _ => None,
        };
        let dialect = self.output.or_else(|| checks.iter().find_map(telling));
        dialect.or(self.assembly).unwrap_or(Dialect::Assembly)
    }
}

impl Dialect {
    /// Whether a name stands for one value throughout a function.
    pub fn is_ssa(self) -> bool {
        matches!(self, Self::Ir | Self::Mir)
    }

    /// Whether `diff` ranks changes to its ordering.
    pub fn is_ranked(self) -> bool {
        self == Self::Amdgpu
    }

    /// Classifies a check's pattern, which has this shape.
    pub fn read(self, pattern: &[u8], shape: &Shape) -> Instruction {
        let listed = |spelling: Option<String>| Instruction {
            spelling: spelling.unwrap_or_default(),
            ..Instruction::default()
        };
        match self {
            _ if shape.is_remark() => Instruction { class: Class::Comment, ..listed(None) },
            Self::Amdgpu => amdgpu::read(pattern),
            Self::Assembly => listed(other::operation(shape)),
            Self::Ir => listed(ir::operation(shape)),
            Self::Mir => listed(mir::operation(shape)),
        }
    }
}
