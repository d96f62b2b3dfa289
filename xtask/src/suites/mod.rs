//! `cargo xtask suites`: writes the IR of the tests in `suites/`, each suite from its matrix.
//!
//! The checks are left to `atomcheck update`. A file whose IR is already right keeps them.

mod fadd;
mod global_atomics;
mod idempotent_rmw;
mod ir;
mod memory_legalizer;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use ir::TestFile;

pub fn run() -> Result<()> {
    let written = write_changed(&directory())?;
    for path in &written {
        println!("wrote suites/{path}");
    }
    match written.len() {
        0 => println!("The IR of every suite is up to date."),
        _ => println!("These files have no checks yet: run `atomcheck update`."),
    }
    Ok(())
}

fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("suites")
}

fn files() -> impl Iterator<Item = TestFile> {
    let suites =
        [memory_legalizer::files, global_atomics::files, idempotent_rmw::files, fadd::files];
    suites.into_iter().flat_map(|files| files())
}

/// Writes the files that are missing from `directory` or hold other IR, and returns their paths.
fn write_changed(directory: &Path) -> Result<Vec<String>> {
    let mut written = Vec::new();
    for file in files() {
        let path = directory.join(&file.path);
        if fs::read_to_string(&path).is_ok_and(|text| without_checks(&text) == file.text) {
            continue;
        }
        fs::create_dir_all(path.parent().unwrap_or(directory))
            .and_then(|()| fs::write(&path, &file.text))
            .with_context(|| format!("cannot write {}", path.display()))?;
        written.push(file.path);
    }
    Ok(written)
}

/// Removes what `atomcheck update` adds: every comment line but RUN lines and `;;` prose.
fn without_checks(text: &str) -> String {
    text.split_inclusive('\n')
        .filter(|line| {
            !line.starts_with(';') || line.starts_with(";; ") || line.starts_with("; RUN: ")
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_committed_ir_is_what_the_generator_writes() {
        for file in files() {
            let committed = fs::read_to_string(directory().join(&file.path)).unwrap();
            similar_asserts::assert_eq!(without_checks(&committed), file.text, "{}", file.path);
        }
    }

    #[test]
    fn every_committed_test_comes_from_the_generator() {
        let committed: BTreeSet<PathBuf> = walkdir::WalkDir::new(directory())
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "ll"))
            .collect();
        assert_eq!(committed, files().map(|file| directory().join(file.path)).collect());
    }

    #[test]
    fn only_a_file_with_other_ir_is_rewritten() {
        let directory = tempfile::tempdir().unwrap();
        let written = write_changed(directory.path()).unwrap();
        let [checked, edited] = [0, 1].map(|index| directory.path().join(&written[index]));
        let with_checks = fs::read_to_string(&checked).unwrap() + "; GFX7: s_endpgm\n";
        fs::write(&checked, &with_checks).unwrap();
        fs::write(edited, "declare void @other()\n").unwrap();

        assert_eq!(write_changed(directory.path()).unwrap(), written[1..2]);
        assert_eq!(fs::read_to_string(checked).unwrap(), with_checks);
    }
}
