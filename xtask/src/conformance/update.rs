//! `atomcheck update` against LLVM's update scripts: on their own tests, and on real generated tests.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use tempfile::TempDir;

use super::Row;
use crate::generated::{self, CC, KNOWN_BITS, Kind, MC, MCA, MLIR};
use crate::tools::{self, Tools};

const IR_SCRIPTS: [&str; 4] = [
    "update_analyze_test_checks",
    "update_llc_test_checks",
    "update_mir_test_checks",
    "update_test_checks",
];
const OTHER_SCRIPTS: [&str; 2] = ["update_givaluetracking_test_checks", "update_mc_test_checks"];
const CC_SCRIPT: &str = "update_cc_test_checks";

/// Beside `llvm/`: tests that the scripts restore from their stripped form, one path on each line.
const LIST: &str = "regenerates.txt";
/// The most tests that are drawn for each of the other generators.
const SAMPLE_OF_EACH: usize = 300;

/// Makes a test stale.
type Edit = fn(String) -> String;

/// The scripts' own tests, with our executable behind their names.
pub fn own_tests(tools: &Tools) -> Result<Vec<Row>> {
    let (links, theirs) = (TempDir::new()?, TempDir::new()?);
    let scripts = || IR_SCRIPTS.iter().chain(&OTHER_SCRIPTS);
    for script in scripts().chain(&[CC_SCRIPT]) {
        let name = format!("{script}.py");
        symlink(tools.our_bin.join("atomcheck"), links.path().join(&name))?;
        // An archive of a checkout may have lost its permissions.
        let real = tools.llvm_src.join("llvm/utils").join(&name);
        let launcher = format!("#!/bin/sh\nexec python3 -B '{}' \"$@\"\n", real.display());
        fs::write(theirs.path().join(&name), launcher)?;
        fs::set_permissions(theirs.path().join(&name), fs::Permissions::from_mode(0o755))?;
    }
    let suites = [
        (
            "The own tests of the scripts in llvm/",
            tools.tests(),
            Vec::from_iter(scripts().map(|it| format!("tools/UpdateTestChecks/{it}"))),
        ),
        (
            "The own tests of the cc script",
            tools.llvm_src.join("clang/test"),
            vec![format!("utils/{CC_SCRIPT}")],
        ),
    ];
    let mut rows = Vec::new();
    for (name, tests, mut folders) in suites {
        folders.retain(|folder| tests.join(folder).is_dir());
        if folders.is_empty() {
            continue;
        }
        let run = |scripts: &Path, selection: &[String]| {
            tools::verdicts(
                tools.lit(&tests, selection).arg(format!("-Dours={}", scripts.display())),
            )
        };
        let mut verdicts = run(links.path(), &folders)?;
        let failing = Vec::from_iter(
            verdicts.iter().filter(|(_, code)| *code == "FAIL").map(|(test, _)| test.clone()),
        );
        if !failing.is_empty() && has_scripts(tools) {
            for (test, _) in
                run(theirs.path(), &failing)?.iter().filter(|(_, code)| *code != "PASS")
            {
                verdicts.insert(test.clone(), "UNSUPPORTED".into());
                eprintln!("{test}: not counted, as the script itself fails it with these tools");
            }
        }
        verdicts.retain(|_, code| code != "UNSUPPORTED");
        let failing = verdicts.iter().filter(|(_, code)| *code != "PASS");
        let differences = failing.map(|(test, code)| format!("{test}: {code}")).collect();
        rows.push(Row { name, tolerated: 0, total: verdicts.len(), differences });
    }
    Ok(rows)
}

fn has_scripts(tools: &Tools) -> bool {
    tools.llvm_src.join("llvm/utils/UpdateTestChecks").is_dir()
}

/// Real tests of llc and opt.
pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let edit = generated::without_next_lines;
    let mut rows = Vec::new();
    if let Ok(list) = fs::read_to_string(tools.llvm_src.join(LIST)) {
        let tests: Vec<PathBuf> = list.lines().map(PathBuf::from).collect();
        let name = "Generated tests without their -NEXT lines: restored";
        rows.push(compare(name, None, tools, &tests, edit, &tools.tests())?);
    }
    if has_scripts(tools) {
        let mut tests =
            tools::shuffled_tests(&tools.tests(), &["Analysis", "CodeGen", "Transforms"]);
        tests.retain(|test| script_of(&tools.tests().join(test)).is_some());
        tests.truncate(sample);
        let expected = Copies::of(tools, &tests, edit)?;
        let is_served = |test: &PathBuf| {
            let copy = expected.tests.join(test);
            script_of(&copy)
                .is_some_and(|it| succeeds(python(tools, &format!("llvm/utils/{it}.py")).arg(copy)))
        };
        let tests: Vec<PathBuf> = tests.into_par_iter().filter(is_served).collect();
        // The scripts' result is wrong for about one test in a hundred: see docs/compatibility.md.
        for (name, flag, tolerated_one_in) in [
            ("Random generated tests: the script's bytes", None, 50),
            ("Random generated tests: the script's bytes, with --force", Some("--force"), 200),
        ] {
            let row = compare(name, flag, tools, &tests, edit, &expected.tests)?;
            rows.push(Row { tolerated: row.total.div_ceil(tolerated_one_in), ..row });
        }
    }
    Ok(rows)
}

/// Real tests of the other generators, as far as the checkout has any.
pub fn other_rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let sample = sample.min(SAMPLE_OF_EACH);
    let kinds: [(&str, Kind, Edit); 5] = [
        ("clang tests: the script's bytes, with --force", CC, generated::without_next_lines),
        (
            "llvm-mc tests, cut short: the script's bytes, with --force",
            MC,
            generated::first_instructions,
        ),
        ("llvm-mca tests: the script's bytes, with --force", MCA, generated::without_next_lines),
        (
            "Known-bits tests: the script's bytes, with --force",
            KNOWN_BITS,
            generated::without_next_lines,
        ),
        (
            "MLIR tests: the script's bytes, with --force",
            MLIR,
            generated::without_every_second_check,
        ),
    ];
    let mut rows = Vec::new();
    for (name, kind, edit) in
        kinds.into_iter().filter(|it| tools.llvm_src.join(it.1.script).exists())
    {
        let tests: Vec<PathBuf> = kind.tests(&tools.tests()).take(sample).collect();
        let expected = Copies::of(tools, &tests, edit)?;
        let is_served =
            |test: &PathBuf| match (expected.tests.join(test), python(tools, kind.script)) {
                (copy, mut script) if kind == MLIR => mlir_output(tools, &copy)
                    .is_some_and(|it| succeeds(script.arg(it).arg("-i").arg("--source").arg(copy))),
                (copy, mut script) => succeeds(script.arg(copy)),
            };
        let tests: Vec<PathBuf> = tests.into_par_iter().filter(is_served).collect();
        if !tests.is_empty() {
            let row = compare(name, Some("--force"), tools, &tests, edit, &expected.tests)?;
            rows.push(Row { tolerated: row.total / 100, ..row });
        }
    }
    rows.extend(mlir_link(tools, sample)?);
    Ok(rows)
}

/// Few MLIR tests have the header, so the link is also given the output of other tests.
fn mlir_link(tools: &Tools, sample: usize) -> Result<Option<Row>> {
    let mut tests = MLIR.candidates(&tools.tests());
    tests.retain(|test| test.extension().is_some_and(|it| it == "mlir"));
    tests.truncate(2 * sample);
    let copies = Copies::of(tools, &tests, std::convert::identity)?;
    let link = copies.folder.path().join("generate-test-checks.py");
    symlink(tools.our_bin.join("atomcheck"), &link)?;
    let agrees = |test: PathBuf| {
        let output = mlir_output(tools, &copies.tests.join(&test))?;
        let expected = python(tools, MLIR.script)
            .arg(&output)
            .output()
            .ok()
            .filter(|it| it.status.success())?;
        let ours =
            Command::new(&link).arg(output).current_dir(copies.folder.path()).output().ok()?;
        Some((ours.stdout != expected.stdout).then(|| format!("{}: other bytes", test.display())))
    };
    let results: Vec<Option<String>> = tests.into_par_iter().filter_map(agrees).collect();
    let (name, total) =
        ("The output of any MLIR test, through the link: the same bytes", results.len());
    let differences = results.into_iter().flatten().collect();
    Ok((total > 0).then_some(Row { name, tolerated: total / 100, total, differences }))
}

/// A file with what the first RUN line of `test` hands to FileCheck, if that is mlir-opt's output.
fn mlir_output(tools: &Tools, test: &Path) -> Option<PathBuf> {
    let producer = generated::mlir_producer(&fs::read_to_string(test).ok()?)?;
    let output = test.with_extension("out");
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{producer} > \"$1\"")).args([test, &output]);
    succeeds(shell.env("PATH", tools.search_path())).then_some(output)
}

/// Updates a stale copy of `tests`, and holds each against its namesake under `expected`.
fn compare(
    name: &'static str,
    flag: Option<&str>,
    tools: &Tools,
    tests: &[PathBuf],
    edit: Edit,
    expected: &Path,
) -> Result<Row> {
    let (copies, cache) = (Copies::of(tools, tests, edit)?, TempDir::new()?);
    let mut update = tools.atomcheck("update", cache.path());
    update.args(flag).arg("--quiet").args(tests).current_dir(&copies.tests);
    let status = update.stdout(Stdio::null()).status()?;
    ensure!(matches!(status.code(), Some(0 | 1)), "atomcheck update ended with {status}");
    let differs = |test: &&PathBuf| {
        fs::read(copies.tests.join(test)).ok() != fs::read(expected.join(test)).ok()
    };
    let differences = tests
        .iter()
        .filter(differs)
        .map(|test| format!("{}: other bytes", test.display()))
        .collect();
    Ok(Row { name, tolerated: 0, total: tests.len(), differences })
}

/// A temporary checkout with a few tests.
struct Copies {
    folder: TempDir,
    /// Its `llvm/test`.
    tests: PathBuf,
}

impl Copies {
    fn of(tools: &Tools, tests: &[PathBuf], edit: Edit) -> Result<Self> {
        let folder = TempDir::new()?;
        let copies = Self { tests: folder.path().join("llvm/test"), folder };
        fs::create_dir_all(&copies.tests)?;
        // It tells which release's scripts to follow.
        symlink(tools.llvm_src.join("cmake"), copies.folder.path().join("cmake"))?;
        for test in tests {
            let (original, copy) = (tools.tests().join(test), copies.tests.join(test));
            let text =
                fs::read(&original).with_context(|| format!("cannot read {}", test.display()))?;
            fs::create_dir_all(copy.parent().context("a test has a folder")?)?;
            fs::write(&copy, edit(text.to_str_lossy().into()))?;
            generated::link_inputs(&original, &copy)?;
        }
        Ok(copies)
    }
}

/// The script that the header of `test` names.
fn script_of(test: &Path) -> Option<&'static str> {
    let text = fs::read(test).ok()?;
    let header = text.lines().next()?;
    IR_SCRIPTS.into_iter().find(|script| header.contains_str(format!("{script}.py")))
}

/// One of the checkout's scripts.
fn python(tools: &Tools, script: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(tools.llvm_src.join(script)).env("PATH", tools.search_path());
    command
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}
