//! The scripts of LLVM that this library stands in for.

use std::fmt;

use testfile::Tool;

use crate::read::file_type::FileType;

/// One of LLVM's scripts that write checks. A test's header names the one that wrote it.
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
    /// The known bits that GlobalISel's value tracking prints.
    ValueTracking,
    /// IR printed by `clang`.
    Cc,
    /// What `llvm-mc` makes of each line.
    Mc,
    /// The reports of `llvm-mca`.
    Mca,
    /// What `mlir-opt` and its likes print.
    Mlir,
}

impl Script {
    pub const ALL: [Script; 9] = [
        Self::Opt,
        Self::Analyze,
        Self::Llc,
        Self::Mir,
        Self::ValueTracking,
        Self::Cc,
        Self::Mc,
        Self::Mca,
        Self::Mlir,
    ];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Opt => "update_test_checks.py",
            Self::Analyze => "update_analyze_test_checks.py",
            Self::Llc => "update_llc_test_checks.py",
            Self::Mir => "update_mir_test_checks.py",
            Self::ValueTracking => "update_givaluetracking_test_checks.py",
            Self::Cc => "update_cc_test_checks.py",
            Self::Mc => "update_mc_test_checks.py",
            Self::Mca => "update_mca_test_checks.py",
            Self::Mlir => "generate-test-checks.py",
        }
    }

    pub fn from_file_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.file_name() == name)
    }

    /// The tool whose output the script reads, unless `--tool` names another.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Opt | Self::Analyze => "opt",
            Self::Llc | Self::Mir | Self::ValueTracking => "llc",
            Self::Cc => "clang",
            Self::Mc => "llvm-mc",
            Self::Mca => "llvm-mca",
            Self::Mlir => "mlir-opt",
        }
    }

    /// Whether its tests are LLVM IR or MIR. Only such scripts can share a test.
    pub(crate) fn is_for_ir(self) -> bool {
        matches!(self.tool(), "opt" | "llc")
    }

    /// Whether it lists the prefixes that got no checks at the end of the test.
    pub(crate) fn has_footer(self) -> bool {
        !matches!(self, Self::Mir | Self::ValueTracking | Self::Mca)
    }

    /// What starts a check: a comment of the tool's input.
    pub(crate) fn comment(self, file_type: FileType) -> &'static str {
        match (self, file_type) {
            // The disassembler has a syntax of its own.
            (Self::Mc, FileType::Text) => "#",
            _ => Tool::named(self.tool()).and_then(|tool| tool.comment).unwrap_or(";"),
        }
    }

    /// What starts the lines of the header and the footer.
    pub(crate) fn note_comment(self, file_type: FileType) -> &'static str {
        match file_type {
            FileType::Mir | FileType::Text if self.is_for_ir() => "#",
            FileType::Assembly if self.is_for_ir() => "//",
            _ => self.comment(file_type),
        }
    }
}

impl fmt::Display for Script {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.file_name())
    }
}
