//! The tests that LLVM's scripts have generated, and stale copies of them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::tools;

/// A script whose tests are neither `.ll` nor of the MIR script.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub name: &'static str,
    /// From the root of the checkout.
    pub script: &'static str,
    /// From `llvm/test`.
    folder: &'static str,
}

pub const CC: Kind = Kind {
    name: "clang",
    script: "llvm/utils/update_cc_test_checks.py",
    folder: "../../clang/test",
};
pub const MC: Kind =
    Kind { name: "llvm-mc", script: "llvm/utils/update_mc_test_checks.py", folder: "MC" };
pub const MCA: Kind = Kind {
    name: "llvm-mca",
    script: "llvm/utils/update_mca_test_checks.py",
    folder: "tools/llvm-mca",
};
pub const KNOWN_BITS: Kind = Kind {
    name: "known-bits",
    script: "llvm/utils/update_givaluetracking_test_checks.py",
    folder: "CodeGen",
};
pub const MLIR: Kind =
    Kind { name: "MLIR", script: "mlir/utils/generate-test-checks.py", folder: "../../mlir/test" };

impl Kind {
    /// All files of its folder, as paths from `tests`, in an order that looks random.
    pub fn candidates(self, tests: &Path) -> Vec<PathBuf> {
        tools::shuffled_files(tests, &[self.folder])
    }

    /// Those that have its header.
    pub fn tests(self, tests: &Path) -> impl Iterator<Item = PathBuf> {
        let name = self.script.rsplit('/').next().unwrap_or_default();
        let first_line =
            |path: &Path| BufReader::new(fs::File::open(path).ok()?).lines().next()?.ok();
        let has_header =
            move |test: &PathBuf| first_line(&tests.join(test)).is_some_and(|it| it.contains(name));
        self.candidates(tests).into_iter().filter(has_header)
    }
}

/// A shell command that prints what the first RUN line of the test `$0` hands to FileCheck, if that is
/// mlir-opt's output. MLIR's script starts no tool itself.
pub fn mlir_producer(text: &str) -> Option<String> {
    let run_line = text.lines().find_map(|line| line.strip_prefix("// RUN: mlir-opt "))?;
    Some(format!("mlir-opt {}", run_line.split_once("| FileCheck")?.0.replace("%s", "\"$0\"")))
}

pub fn without_next_lines(text: String) -> String {
    text.split_inclusive('\n').filter(|line| !line.contains("-NEXT:")).collect()
}

/// For tests of llvm-mc and MLIR, which have no `-NEXT` lines.
pub fn without_every_second_check(text: String) -> String {
    let mut count = 0;
    let is_kept = |line: &&str| {
        let is_check = ["encoding:", "[[@LINE-", "CHECK:    "].iter().any(|it| line.contains(it))
            && !line.contains("RUN:");
        count += usize::from(is_check);
        !is_check || count % 2 == 0
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

/// A stale llvm-mc test, cut after 20 instructions and without its template. The script starts a
/// process for each line, and takes many minutes over one whole test of the larger kind.
pub fn first_instructions(text: String) -> String {
    let mut count = 0;
    let is_early = |line: &&str| {
        count += usize::from(!line.trim().is_empty() && !line.starts_with(['/', '#']));
        count <= 20
    };
    let text = without_every_second_check(text).replace("//  INSTS=", "// Instructions:");
    text.split_inclusive('\n').take_while(is_early).collect()
}

/// Links what the test at `original` may read beside its `copy`: inputs, headers, and the one
/// local configuration that defines a substitution.
pub fn link_inputs(original: &Path, copy: &Path) -> Result<()> {
    let folders = original.ancestors().zip(copy.ancestors()).skip(1);
    for (from, to) in folders.take_while(|(from, _)| !from.ends_with("test")) {
        for entry in fs::read_dir(from)? {
            let path = entry?.path();
            let is_input = path.ends_with("Inputs")
                || path.ends_with("MC/AMDGPU/lit.local.cfg")
                || path.extension().is_some_and(|it| it == "h" || it == "inc");
            let link = to.join(path.file_name().unwrap_or_default());
            if is_input && !link.exists() {
                symlink(path, link)?;
            }
        }
    }
    Ok(())
}
