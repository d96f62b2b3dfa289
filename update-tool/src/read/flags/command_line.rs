//! The command line of one of LLVM's scripts, for the binary that stands in for it.

use super::Flags;
use super::parse::{Argument, FlagError, parse, text_value};
use super::table::{Flag, Key};
use crate::plan::script::Script;

/// A script's arguments, sorted into flags and tests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLine {
    /// For [`Request::flags`](crate::Request::flags).
    pub flags: Vec<String>,
    pub tests: Vec<String>,
    /// The program for the script's tool, as `--llc-binary` or `--clang` names it, unless that is empty.
    pub binary: Option<String>,
    /// `--tool`.
    pub tool: Option<String>,
    /// The cc script's `--opt` and `--llvm-bin`.
    pub opt_binary: Option<String>,
    pub llvm_bin: Option<String>,
    /// The MLIR script's `--check-prefix`, `--source`, `--output` and `--inplace`.
    pub check_prefix: Option<String>,
    pub source: Option<String>,
    pub output: Option<String>,
    pub in_place: bool,
    pub help: bool,
}

impl CommandLine {
    /// Reads the `words` that follow the program's name.
    pub fn parse(script: Script, words: &[String]) -> Result<Self, FlagError> {
        let mut line = Self::default();
        for argument in parse(script, words)? {
            match argument {
                Argument::Positional(test) => line.tests.push(test.to_owned()),
                Argument::Flag(flag, values) => line.add(flag, &values),
            }
        }
        Flags::default().apply(script, &line.flags)?;
        Ok(line)
    }

    fn add(&mut self, flag: &Flag, values: &[&str]) {
        let value = text_value(values);
        match flag.key {
            Key::Help => self.help = true,
            Key::Binary => self.binary = value,
            Key::Tool => self.tool = value,
            Key::OptBinary => self.opt_binary = value,
            Key::LlvmBin => self.llvm_bin = value,
            Key::CheckPrefix => self.check_prefix = value,
            Key::SourceFile => self.source = value,
            Key::OutputFile => self.output = value,
            Key::InPlace => self.in_place = true,
            _ => {}
        }
        let name = flag.names[0];
        match values {
            [value] => self.flags.push(format!("{name}={value}")),
            _ => self.flags.extend([name].iter().chain(values).map(|it| it.to_string())),
        }
    }
}
