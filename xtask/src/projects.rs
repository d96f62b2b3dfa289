//! Random tests of Clang, MLIR, lld and LLVM's own tools, which need the lit configurations of a build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tools::{self, Tools};

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "c", "cl", "clcpp", "cpp", "cppm", "cu", "hip", "hlsl", "ll", "m", "mir", "mlir", "mm", "pdll", "s",
    "td", "test", "txt", "yaml",
];

#[derive(Clone, Copy)]
pub struct Project {
    pub name: &'static str,
    /// In a checkout.
    folders: &'static [&'static str],
    left_out: &'static [&'static str],
}

pub const CLANG: Project = Project { name: "Clang", folders: &["clang/test"], left_out: &[] };
pub const MLIR: Project = Project { name: "MLIR", folders: &["mlir/test"], left_out: &[] };
pub const LLD: Project = Project { name: "lld", folders: &["lld/test"], left_out: &[] };
pub const MC_AND_TOOLS: Project =
    Project { name: "MC and tools", folders: &["llvm/test/MC", "llvm/test/tools"], left_out: &[] };
pub const REST_OF_LLVM: Project = Project {
    name: "The rest of llvm/test",
    folders: &["llvm/test"],
    left_out: &["llvm/test/Analysis", "llvm/test/CodeGen", "llvm/test/Transforms"],
};

impl Project {
    /// Absolute paths, in an order that looks random and never changes.
    pub fn sample(self, tools: &Tools, size: usize) -> Vec<PathBuf> {
        let files = tools::shuffled_files(&tools.llvm_src, self.folders).into_iter();
        let has_run_line = |path: &PathBuf| {
            fs::read(path).is_ok_and(|text| text.windows(4).any(|word| word == b"RUN:"))
        };
        files
            .filter(|path| {
                path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
            })
            .filter(|path| !self.left_out.iter().any(|folder| path.starts_with(folder)))
            .map(|path| tools.llvm_src.join(path))
            .filter(has_run_line)
            .take(size)
            .collect()
    }
}

/// `atomcheck run` with the tools and configurations of `build`.
pub fn atomcheck(tools: &Tools, build: &Path, cache: &Path, tests: &[PathBuf]) -> Command {
    let mut atomcheck = tools.atomcheck("run", cache);
    atomcheck.env("ATOMCHECK_LLVM_BIN", build.join("bin")).args(tests);
    atomcheck
}

/// The lit of `build`.
pub fn lit(tools: &Tools, build: &Path, tests: &[PathBuf]) -> Command {
    let mut lit = Command::new(build.join("bin/llvm-lit"));
    lit.arg(format!("-j{}", tools.jobs)).args(tests);
    lit
}
