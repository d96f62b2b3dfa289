//! The substitutions with which tests call clang, for those that have no lit configuration.

use std::path::{Path, PathBuf};

use super::substitute::Substitution;
use crate::shell::verbatim;

/// `program` is what `clang` leads to, if that is known.
pub(super) fn substitutions(program: Option<&Path>) -> [Substitution; 3] {
    let headers = program.and_then(builtin_headers).map(verbatim::protect);
    let search = headers.map_or(String::new(), |it| format!(" -internal-isystem {it}"));
    [
        Substitution::literal("%clang_cc1 ", format!("clang -cc1{search} -nostdsysteminc ")),
        Substitution::literal("%clangxx ", "clang --driver-mode=g++ "),
        Substitution::literal("%clang ", "clang "),
    ]
}

/// `lib/clang/22/include`. A build tree keeps those of its earlier versions.
fn builtin_headers(program: &Path) -> Option<PathBuf> {
    let versions = program.canonicalize().ok()?.parent()?.parent()?.join("lib/clang");
    let major = |it: &std::fs::DirEntry| it.file_name().to_str()?.parse::<u32>().ok();
    Some(versions.read_dir().ok()?.flatten().max_by_key(major)?.path().join("include"))
}
