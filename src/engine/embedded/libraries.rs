//! Where a libLLVM may be: in a Rust toolchain, or among the system's libraries.

use std::env;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::MAJOR;

/// Names the one library to use, in place of the search.
const CHOICE_VARIABLE: &str = "ATOMCHECK_LIBLLVM";

/// The libraries that look like LLVM `major`, best first. None has been loaded yet.
pub fn libraries(major: u32) -> Vec<PathBuf> {
    if major != MAJOR {
        return Vec::new();
    }
    if let Some(chosen) = env::var_os(CHOICE_VARIABLE).filter(|path| !path.is_empty()) {
        return std::path::absolute(chosen).into_iter().collect();
    }
    let mut found: Vec<PathBuf> = Vec::new();
    for directory in rust_directories().chain(system_directories()) {
        let matches =
            glob::glob(&format!("{directory}/libLLVM.so.{MAJOR}.*")).into_iter().flatten();
        for library in matches.filter_map(|path| path.ok()?.canonicalize().ok()) {
            if !found.contains(&library) {
                found.push(library);
            }
        }
    }
    // These may carry a release candidate.
    found.sort_by_key(|library| {
        ["-nightly", "-beta"].iter().any(|channel| library.to_string_lossy().contains(channel))
    });
    found
}

/// As glob patterns: the libraries of rustup's toolchains, and of the one that built this program.
fn rust_directories() -> impl Iterator<Item = String> {
    let rustup = env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".rustup")));
    let installed = rustup.map(|home| format!("{}/toolchains/*/lib", literal(&home)));
    let builder =
        option_env!("CARGO").map(|cargo| literal(&Path::new(cargo).with_file_name("../lib")));
    installed.into_iter().chain(builder)
}

fn system_directories() -> impl Iterator<Item = String> {
    ["/usr/lib/*-linux-*", "/usr/lib*", "/usr/lib*/llvm*/lib*", "/usr/local/lib"]
        .into_iter()
        .map(String::from)
}

fn literal(path: &Path) -> String {
    Pattern::escape(&path.to_string_lossy())
}
