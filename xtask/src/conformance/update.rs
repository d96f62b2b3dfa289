//! `atomcheck update` against LLVM's update scripts: on their own tests, and on real generated tests.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use tempfile::TempDir;

use super::Row;
use crate::tools::{self, Tools};

const SCRIPTS: [&str; 4] = [
    "update_analyze_test_checks",
    "update_llc_test_checks",
    "update_mir_test_checks",
    "update_test_checks",
];

/// Beside `llvm/`: tests that the scripts restore from their stripped form, one path on each line.
const LIST: &str = "regenerates.txt";

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let cache = TempDir::new()?;
    let update = || tools.atomcheck("update", cache.path());
    let mut rows = vec![stand_in(tools)?];
    if let Ok(list) = fs::read_to_string(tools.llvm_src.join(LIST)) {
        let tests: Vec<PathBuf> = list.lines().map(PathBuf::from).collect();
        let name = "Generated tests without their -NEXT lines: restored";
        rows.push(compare(name, &mut update(), tools, &tests, &tools.tests())?);
    }
    if tools.llvm_src.join("llvm/utils/UpdateTestChecks").is_dir() {
        let mut tests =
            tools::shuffled_tests(&tools.tests(), &["Analysis", "CodeGen", "Transforms"]);
        tests.retain(|test| script_of(&tools.tests().join(test)).is_some());
        tests.truncate(sample);
        let expected = stripped_copy(tools, &tests)?;
        let tests: Vec<PathBuf> = tests
            .into_par_iter()
            .filter(|test| run_script(tools, &expected.path().join(test)))
            .collect();
        // The scripts' result is wrong for about one test in a hundred: see docs/compatibility.md.
        for (name, flag, tolerated_one_in) in [
            ("Random generated tests: the script's bytes", None, 50),
            ("Random generated tests: the script's bytes, with --force", Some("--force"), 200),
        ] {
            let row = compare(name, update().args(flag), tools, &tests, expected.path())?;
            rows.push(Row { tolerated: row.total.div_ceil(tolerated_one_in), ..row });
        }
    }
    Ok(rows)
}

/// The scripts' own tests, with our executable behind their names.
fn stand_in(tools: &Tools) -> Result<Row> {
    let links = TempDir::new()?;
    for script in SCRIPTS {
        symlink(tools.our_bin.join("atomcheck"), links.path().join(format!("{script}.py")))?;
    }
    let folders = SCRIPTS.map(|script| format!("tools/UpdateTestChecks/{script}"));
    let mut lit = tools.lit(&tools.tests(), &folders);
    let mut verdicts = tools::verdicts(lit.arg(format!("-Dours={}", links.path().display())))?;
    verdicts.retain(|_, code| code != "UNSUPPORTED");
    let failing = verdicts.iter().filter(|(_, code)| *code != "PASS");
    Ok(Row {
        name: "The four update scripts' own tests",
        tolerated: 0,
        total: verdicts.len(),
        differences: failing.map(|(test, code)| format!("{test}: {code}")).collect(),
    })
}

/// Updates a stripped copy of `tests`, and holds each against its namesake under `expected`.
fn compare(
    name: &'static str,
    update: &mut Command,
    tools: &Tools,
    tests: &[PathBuf],
    expected: &Path,
) -> Result<Row> {
    let copy = stripped_copy(tools, tests)?;
    let status = update.arg("--quiet").arg(copy.path()).stdout(Stdio::null()).status()?;
    ensure!(matches!(status.code(), Some(0 | 1)), "atomcheck update ended with {status}");
    let differs = |test: &&PathBuf| {
        fs::read(copy.path().join(test)).ok() != fs::read(expected.join(test)).ok()
    };
    let differences = tests
        .iter()
        .filter(differs)
        .map(|test| format!("{}: other bytes", test.display()))
        .collect();
    Ok(Row { name, tolerated: 0, total: tests.len(), differences })
}

/// A folder with `tests`, each without its `-NEXT:` lines.
fn stripped_copy(tools: &Tools, tests: &[PathBuf]) -> Result<TempDir> {
    let folder = TempDir::new()?;
    for test in tests {
        let text = fs::read(tools.tests().join(test))
            .with_context(|| format!("cannot read {}", test.display()))?;
        let kept = text.lines_with_terminator().filter(|line| !line.contains_str("-NEXT:"));
        let path = folder.path().join(test);
        fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        fs::write(path, bstr::concat(kept))?;
    }
    Ok(folder)
}

/// The script that the header of `test` names.
fn script_of(test: &Path) -> Option<&'static str> {
    let text = fs::read(test).ok()?;
    let header = text.lines().next()?;
    SCRIPTS.into_iter().find(|script| header.contains_str(format!("{script}.py")))
}

/// Whether LLVM's script succeeds on `test`.
fn run_script(tools: &Tools, test: &Path) -> bool {
    let Some(script) = script_of(test) else {
        return false;
    };
    let mut command = Command::new(tools.llvm_src.join(format!("llvm/utils/{script}.py")));
    let path =
        format!("{}:{}", tools.llvm_bin.display(), std::env::var("PATH").unwrap_or_default());
    command.arg(test).env("PATH", path).output().is_ok_and(|output| output.status.success())
}
