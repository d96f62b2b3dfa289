//! `cargo xtask suites`: writes the IR of the tests in `suites/`, each suite from its matrix.
//!
//! The checks are left to `atomcheck update`. A file whose IR is already right keeps them.

mod config;
mod fadd;
mod global_atomics;
mod idempotent_rmw;
mod ir;
mod memory_legalizer;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use config::{Llvm, configured};
use ir::TestFile;

#[derive(clap::Args)]
pub struct Args {
    /// The LLVM to write them for [default: the one in suites/atomcheck.toml]
    #[arg(long, value_name = "VERSION")]
    llvm: Option<Llvm>,
}

pub fn run(args: &Args) -> Result<()> {
    let llvm = args.llvm.map_or_else(|| configured(&directory()), Ok)?;
    let written = write_changed(&directory(), llvm)?;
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

fn files(llvm: Llvm) -> impl Iterator<Item = TestFile> {
    let others = [global_atomics::files, idempotent_rmw::files, fadd::files];
    memory_legalizer::files(llvm).into_iter().chain(others.into_iter().flat_map(|files| files()))
}

/// Writes the files that are missing from `directory` or hold other IR, and returns their paths.
fn write_changed(directory: &Path, llvm: Llvm) -> Result<Vec<String>> {
    config::write(directory, llvm)?;
    let mut written = Vec::new();
    for file in files(llvm) {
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

    fn stored() -> Llvm {
        configured(&directory()).unwrap()
    }

    #[test]
    fn llvm_23_has_the_same_prefixes_and_no_tgsplit_feature() {
        let prefixes = |text: &str| -> Vec<String> {
            text.lines().filter_map(|line| Some(line.split_once("FileCheck")?.1.into())).collect()
        };
        for (old, new) in files(Llvm::V22).zip(files(Llvm::V23)) {
            assert_eq!(prefixes(&old.text), prefixes(&new.text));
            assert_eq!(
                old.text.matches("+tgsplit").count(),
                new.text.matches("amdgpu-tg-split").count()
            );
            assert!(!new.text.contains("+tgsplit"));
        }
        let directory = tempfile::tempdir().unwrap();
        write_changed(directory.path(), Llvm::V23).unwrap();
        assert_eq!(configured(directory.path()).unwrap(), Llvm::V23);
    }

    #[test]
    fn the_committed_ir_is_what_the_generator_writes() {
        assert_eq!(
            fs::read_to_string(directory().join("atomcheck.toml")).unwrap(),
            config::text(stored())
        );
        for file in files(stored()) {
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
        assert_eq!(committed, files(stored()).map(|file| directory().join(file.path)).collect());
    }

    #[test]
    fn only_a_file_with_other_ir_is_rewritten() {
        let directory = tempfile::tempdir().unwrap();
        let written = write_changed(directory.path(), Llvm::V22).unwrap();
        let [checked, edited] = [0, 1].map(|index| directory.path().join(&written[index]));
        let with_checks = fs::read_to_string(&checked).unwrap() + "; GFX7: s_endpgm\n";
        fs::write(&checked, &with_checks).unwrap();
        fs::write(edited, "declare void @other()\n").unwrap();

        assert_eq!(write_changed(directory.path(), Llvm::V22).unwrap(), written[1..2]);
        assert_eq!(fs::read_to_string(checked).unwrap(), with_checks);
    }
}
