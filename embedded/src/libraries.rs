//! Where a libLLVM 22 may be. Nothing here loads one.

use std::env;
use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::MAJOR;

/// The library that `ATOMCHECK_LIBLLVM` names, in place of any search.
pub fn chosen_library() -> Option<PathBuf> {
    std::path::absolute(env::var_os("ATOMCHECK_LIBLLVM")?).ok()
}

/// The libraries of LLVM's releases, which an installed llc would load too.
pub fn system_libraries() -> Vec<PathBuf> {
    let mut found = in_system_directories();
    found.retain(|library| !is_rusts(library));
    found
}

/// The libraries of Rust toolchains, best first. They are built from Rust's fork of LLVM.
pub fn rust_libraries() -> Vec<PathBuf> {
    let rustup = env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".rustup")));
    let installed = rustup.map(|home| format!("{}/toolchains/*/lib", literal(&home)));
    let built_this_program =
        option_env!("CARGO").map(|cargo| literal(&Path::new(cargo).with_file_name("../lib")));
    let mut found = in_directories(installed.iter().chain(&built_this_program).map(String::as_str));
    found.extend(in_system_directories().into_iter().filter(|library| is_rusts(library)));
    // These may carry a release candidate.
    found.sort_by_key(|library| {
        ["-nightly", "-beta"].iter().any(|channel| library.to_string_lossy().contains(channel))
    });
    found
}

fn is_rusts(library: &Path) -> bool {
    library.file_name().is_some_and(|name| name.to_string_lossy().contains("-rust-"))
}

fn in_system_directories() -> Vec<PathBuf> {
    in_directories(["/usr/lib/*-linux-*", "/usr/lib*", "/usr/lib*/llvm*/lib*", "/usr/local/lib"])
}

fn in_directories<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for pattern in patterns {
        let matches = glob::glob(&format!("{pattern}/libLLVM.so.{MAJOR}.*")).into_iter().flatten();
        for library in matches.filter_map(|path| path.ok()?.canonicalize().ok()) {
            if !found.contains(&library) {
                found.push(library);
            }
        }
    }
    found
}

fn literal(path: &Path) -> String {
    Pattern::escape(&path.to_string_lossy())
}
