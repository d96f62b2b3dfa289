//! All that review knows of targets: what a line of their output is.
//!
//! The triple and the kind of output choose a [`Dialect`]. Each dialect is a [`Table`] in a file of
//! its own, and the rest of review sees only [`Instruction`]s.

mod aarch64;
mod amdgpu;
mod assembly;
mod input;
mod instruction;
mod ir;
mod mir;
mod other;
mod ptx;
mod register;
mod riscv;
mod x86;

use bstr::ByteSlice;
use filecheck::Kind;
use testfile::expected::Check;
use testfile::{Feed, Output};

use super::shape::Shape;

pub use amdgpu::{Violation, audit};
pub use input::Input;
pub use instruction::{Class, Count, Counter, Grade, Instruction, Mark, Purpose};
pub use ir::{is_type, without_overloads};
pub use register::{Naming, Register};

/// The language of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Aarch64,
    Amdgpu,
    Ptx,
    Riscv,
    X86,
    /// The assembly of a target that has no table of its own.
    Other,
    /// The assembly of a target that no triple names.
    Unknown,
    Ir,
    Mir,
}

/// How to read one dialect.
pub struct Table {
    /// What may start a comment.
    pub comments: &'static [&'static str],
    /// Recognises a word that another run of the compiler may name differently.
    pub register: fn(&str) -> Option<Register>,
    /// The word of a line's code that names its operation.
    pub opcode: fn(&str) -> &str,
    /// Classifies a pattern, which has this shape.
    pub read: fn(&[u8], &Shape) -> Instruction,
}

/// What a RUN line says about the text that its checks read.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The target's assembly, if the triple names a target.
    assembly: Option<Dialect>,
    /// `None` if the command may print several kinds of output.
    output: Option<Dialect>,
    amdgpu: Option<amdgpu::Compilation>,
}

impl Origin {
    pub fn of(feed: &Feed) -> Self {
        let assembly = match feed.target.architecture() {
            _ if feed.target.is_amdgpu() || feed.target.cpu.starts_with("gfx") => {
                Some(Dialect::Amdgpu)
            }
            name => name.map(Dialect::of_architecture),
        };
        // Dumps of IR and MIR go to stderr, and a MIR file starts with its module's IR.
        let printer = feed.printer().filter(|it| !it.passes_stderr_on);
        let output = printer.and_then(|command| match command.output()? {
            Output::Ir => Some(Dialect::Ir),
            Output::MachineCode if !command.prints_mir() => assembly,
            _ => None,
        });
        let amdgpu = (assembly == Some(Dialect::Amdgpu)).then(|| amdgpu::Compilation::of(feed));
        Self { assembly, output, amdgpu }
    }

    /// Where the command does not tell the kind of output, the form of the checks does.
    pub fn dialect(&self, checks: &[&Check]) -> Dialect {
        let telling = |check: &&Check| match (check.kind, check.pattern) {
            (_, line) if line.starts_with(b"name:") || line.contains_str(" :: (") => {
                Some(Dialect::Mir)
            }
            (Kind::Label, [b'@', ..]) => Some(Dialect::Ir),
            (_, line) => ir::is_recognisable(line).then_some(Dialect::Ir),
        };
        let dialect = self.output.or_else(|| checks.iter().find_map(telling));
        dialect.or(self.assembly).unwrap_or(Dialect::Unknown)
    }

    /// The purpose of each counter of each wait in a whole function, if the target can tell.
    pub fn purposes(&self, lines: &[(&[u8], &Instruction)], input: &Input) -> Option<Vec<Purpose>> {
        self.amdgpu.as_ref()?.purposes(lines, input)
    }
}

impl Dialect {
    fn of_architecture(name: &str) -> Self {
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        match () {
            () if starts(&["aarch64", "arm64"]) => Self::Aarch64,
            () if starts(&["riscv"]) => Self::Riscv,
            () if starts(&["nvptx"]) => Self::Ptx,
            () if starts(&["x86", "amd64"]) || name.ends_with("86") => Self::X86,
            () => Self::Other,
        }
    }

    pub fn table(self) -> &'static Table {
        match self {
            Self::Aarch64 => &aarch64::TABLE,
            Self::Amdgpu => &amdgpu::TABLE,
            Self::Ptx => &ptx::TABLE,
            Self::Riscv => &riscv::TABLE,
            Self::X86 => &x86::TABLE,
            Self::Other => &other::TABLE,
            Self::Unknown => &other::UNKNOWN,
            Self::Ir => &ir::TABLE,
            Self::Mir => &mir::TABLE,
        }
    }

    /// Whether a name stands for one value throughout a function.
    pub fn is_ssa(self) -> bool {
        matches!(self, Self::Ir | Self::Mir)
    }

    /// Whether its table knows every way to order memory, so that silence means no change.
    pub fn is_ranked(self) -> bool {
        !matches!(self, Self::Other | Self::Unknown)
    }

    /// An opcode with `*` for what names a type or a width: `global_load_*`.
    pub fn without_types(self, opcode: &str) -> String {
        match self {
            Self::Ir => without_overloads(opcode).to_owned(),
            Self::X86 => x86::without_types(opcode),
            _ => assembly::without_types(opcode),
        }
    }
}

#[cfg(test)]
mod tests;
