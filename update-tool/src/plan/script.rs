//! The four scripts of LLVM that this library stands in for.

use std::fmt;

use testfile::Tool;

/// One of LLVM's `update_*_test_checks.py`. A test's header names the one that wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Script {
    /// IR printed by `opt`.
    Opt,
    /// What `opt`'s analysis printers say.
    Analyze,
    /// Assembly, selection DAGs and `-stop-after` MIR from `llc`.
    Llc,
    /// MIR printed by `llc`.
    Mir,
}

impl Script {
    pub const ALL: [Script; 4] = [Self::Opt, Self::Analyze, Self::Llc, Self::Mir];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Opt => "update_test_checks.py",
            Self::Analyze => "update_analyze_test_checks.py",
            Self::Llc => "update_llc_test_checks.py",
            Self::Mir => "update_mir_test_checks.py",
        }
    }

    pub fn from_file_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.file_name() == name)
    }

    /// The tool whose output the script reads, unless `--tool` names another.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Opt | Self::Analyze => "opt",
            Self::Llc | Self::Mir => "llc",
        }
    }

    /// What starts a check: a comment of the tool's input.
    pub(crate) fn comment(self) -> &'static str {
        Tool::named(self.tool()).and_then(|tool| tool.comment).unwrap_or(";")
    }
}

impl fmt::Display for Script {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.file_name())
    }
}
