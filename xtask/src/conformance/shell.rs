//! lit's own tests of its shell and its directives, each under the real lit and under atomcheck.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Row;
use crate::tools::{self, Tools};

const LIT: &str = "llvm/utils/lit";
const INPUTS: &str = "llvm/utils/lit/tests/Inputs";
/// It never ends unless lit has the Python package psutil to time it out.
const ENDLESS_TEST: &str = "infinite_loop";

pub fn rows(tools: &Tools) -> Result<Vec<Row>> {
    let inputs = tools.llvm_src.join(INPUTS);
    if !inputs.is_dir() {
        eprintln!("lit's own shell tests are left out: the checkout has no {INPUTS}");
        return Ok(Vec::new());
    }
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let folders = [tools.llvm_bin.clone()].into_iter().chain(std::env::split_paths(&search_path));
    let search_path = std::env::join_paths(folders)?;
    // The tests write beside themselves, so each side has a copy. atomcheck finds the lit in its own.
    let (theirs, ours, cache) = (copy_lit(tools)?, copy_lit(tools)?, tempfile::tempdir()?);
    let (mut total, mut differences, mut false_passes) = (0, Vec::new(), Vec::new());
    for suite in suites(&inputs) {
        let verdicts = |command: &mut Command, copy: &Path| {
            command.args(["--filter-out", ENDLESS_TEST]).env("PATH", &search_path);
            tools::verdicts(command.current_dir(copy.join(INPUTS)).arg(&suite))
        };
        let mut lit = tools.bare_lit();
        // Some configurations are wrong on purpose. A suite that is refused has no verdicts.
        let expected =
            verdicts(lit.arg(format!("-j{}", tools.jobs)), theirs.path()).unwrap_or_default();
        let found =
            verdicts(&mut tools.atomcheck("run", cache.path()), ours.path()).unwrap_or_default();
        total += expected.len();
        let unknown_to_lit = found.keys().filter(|test| !expected.contains_key(*test));
        for test in unknown_to_lit {
            total += 1;
            let line = format!("{}/{test}: lit has no verdict", suite.display());
            false_passes.extend(is_green(&found[test]).then(|| line.clone()));
            differences.push(line);
        }
        for (test, code) in &expected {
            let our_code = found.get(test).map_or("no verdict", String::as_str);
            if our_code != code {
                let line = format!("{}/{test}: {our_code}, and lit says {code}", suite.display());
                if is_green(our_code) && (our_code != "UNSUPPORTED" || !is_green(code)) {
                    false_passes.push(line.clone());
                }
                differences.push(line);
            }
        }
    }
    Ok(vec![
        Row {
            name: "lit's shell tests: no pass that lit denies",
            total,
            differences: false_passes,
            tolerated: 0,
        },
        Row { name: "lit's shell tests: lit's verdict", total, differences, tolerated: total / 10 },
    ])
}

fn is_green(code: &str) -> bool {
    matches!(code, "PASS" | "FLAKYPASS" | "XFAIL" | "UNSUPPORTED")
}

/// The `shtest-*` folders, or those within them, that have a configuration.
fn suites(inputs: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(inputs).sort_by_file_name().into_iter().flatten();
    let configs = files.filter(|file| file.file_name() == "lit.cfg");
    let folders = configs
        .filter_map(|file| Some(file.path().parent()?.strip_prefix(inputs).ok()?.to_owned()));
    folders.filter(|folder| folder.to_string_lossy().starts_with("shtest-")).collect()
}

fn copy_lit(tools: &Tools) -> Result<tempfile::TempDir> {
    let (folder, copy) = (tools.llvm_src.join(LIT), tempfile::tempdir()?);
    std::fs::create_dir_all(copy.path().join(LIT))?;
    let status =
        Command::new("cp").arg("-R").arg(folder.join(".")).arg(copy.path().join(LIT)).status()?;
    ensure!(status.success(), "cannot copy {}", folder.display());
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(copy.path().join(LIT).join("lit.py"), executable)?;
    Ok(copy)
}
