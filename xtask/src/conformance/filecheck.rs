//! Our `FileCheck` against LLVM's: on its own suite, and on the calls that real tests make.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::Result;
use rayon::prelude::*;

use super::Row;
use crate::tools::{self, Tools};

/// Stands in for FileCheck under lit, and keeps the arguments and the input of each call in a folder beside itself.
const RECORDER: &str = r#"#!/bin/sh
call=$(mktemp -d "$0.XXXXXXXX")
printf '%s\0' "$@" > "$call/arguments"
cat > "$call/input"
"#;

/// Something that a compiler change does to a line of output.
type Damage = fn(&[u8]) -> Vec<u8>;

const DAMAGES: [(&str, Damage); 5] = [
    ("nothing changed", <[u8]>::to_vec),
    ("a line dropped", |_| Vec::new()),
    ("a line doubled", |line| line.repeat(2)),
    ("a line changed", |line| [&line[..line.len() / 2], b"7", &line[line.len() / 2..]].concat()),
    ("a line added", |line| [b"\tnop\n", line].concat()),
];

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    Ok(vec![own_suite(tools)?, real_calls(tools, sample)?])
}

/// Every test must pass, also those of a later checkout that the installed FileCheck fails.
fn own_suite(tools: &Tools) -> Result<Row> {
    let mut lit = tools.lit(&tools.tests(), &["FileCheck"]);
    let mut codes = tools::verdicts(lit.arg(format!("-Dours={}", tools.our_bin.display())))?;
    codes.retain(|_, code| code != "UNSUPPORTED");
    let failing = codes.iter().filter(|(_, code)| !matches!(code.as_str(), "PASS" | "XFAIL"));
    Ok(Row {
        name: "FileCheck: its own suite, under lit",
        tolerated: 0,
        total: codes.len(),
        differences: failing.map(|(test, _)| format!("{test} does not pass")).collect(),
    })
}

fn real_calls(tools: &Tools, sample: usize) -> Result<Row> {
    let folder = tempfile::tempdir()?;
    let recorder = folder.path().join("FileCheck");
    fs::write(&recorder, RECORDER)?;
    fs::set_permissions(&recorder, fs::Permissions::from_mode(0o755))?;
    let tests = tools.tests();
    let mut selection = tools::shuffled_tests(&tests, &["Analysis", "CodeGen", "Transforms"]);
    selection.truncate(sample);
    tools::verdicts(
        tools.lit(&tests, &selection).arg(format!("-Dours={}", folder.path().display())),
    )?;

    let mut calls: Vec<PathBuf> =
        fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    calls.retain(|path| path.is_dir());
    let differences: Vec<_> =
        calls.par_iter().map(|call| replay(tools, call)).collect::<Result<_>>()?;
    Ok(Row {
        name: "FileCheck: real calls, true and damaged input, same bytes",
        tolerated: 0,
        total: calls.len(),
        differences: differences.into_iter().flatten().collect(),
    })
}

/// Gives a recorded call to both programs, with each damage in turn. Returns the first difference.
fn replay(tools: &Tools, call: &Path) -> Result<Option<String>> {
    let arguments = fs::read(call.join("arguments"))?;
    let words = arguments.split(|&byte| byte == 0).filter(|word| !word.is_empty());
    let arguments: Vec<OsString> = words.map(|word| OsStr::from_bytes(word).into()).collect();
    let input = fs::read(call.join("input"))?;
    let lines: Vec<_> = input.split_inclusive(|&byte| byte == b'\n').collect();
    let damaged = call.join("damaged");
    let run = |bin: &Path| -> Result<Output> {
        let mut command = Command::new(bin.join("FileCheck"));
        Ok(command.arg0("FileCheck").args(&arguments).stdin(File::open(&damaged)?).output()?)
    };
    for (name, damage) in DAMAGES {
        let seed = blake3::Hasher::new().update(name.as_bytes()).update(&input).finalize();
        let victim = usize::from(u16::from_le_bytes([seed.as_bytes()[0], seed.as_bytes()[1]]))
            % lines.len().max(1);
        let edited = lines
            .iter()
            .enumerate()
            .flat_map(|(at, line)| if at == victim { damage(line) } else { line.to_vec() });
        fs::write(&damaged, edited.collect::<Vec<u8>>())?;
        if run(&tools.our_bin)? != run(&tools.llvm_bin)? {
            return Ok(Some(format!(
                "FileCheck {arguments:?}, with {name} at line {}",
                victim + 1
            )));
        }
    }
    Ok(None)
}
