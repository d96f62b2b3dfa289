//! The embedded engine against the real llc and opt, on the commands of real RUN lines.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomcheck::engine::{Engine, Program, Settings, Status, split_option};
use embedded::Driver;
use rayon::prelude::*;

use super::Row;
use super::commands::{Call, Side, shuffled_calls};
use crate::tools::Tools;

#[derive(PartialEq)]
enum Comparison {
    Refused,
    Same,
    Different,
    /// The real tool's own output differs from start to start.
    Unrepeatable,
}

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let mut seen = HashSet::new();
    let distinct = shuffled_calls(tools).filter(|call| seen.insert(without_paths(call)));
    let calls: Vec<Call> = distinct.take(sample).collect();
    let scratch = tempfile::tempdir()?;
    let ours = Program { path: tools.our_bin.join("atomcheck"), library: Some(library(tools)?) };
    let side = |program| Side {
        engine: Engine::new(Settings { warm_start: true, ..Settings::default() }),
        program,
        cwd: scratch.path(),
    };
    let (ours, real) =
        (|_: &OsString| ours.clone(), |name: &OsString| Program::new(tools.llvm_bin.join(name)));
    let (ours, real) =
        (side(&ours), Side { engine: Engine::new(Settings::default()), ..side(&real) });
    let compare = |call| {
        let output = ours.run(call);
        if matches!(output.status, Status::Refused(_)) {
            return Comparison::Refused;
        }
        match real.run(call) {
            expected if expected == output => Comparison::Same,
            expected if real.always_gives(call, &expected) => Comparison::Different,
            _ => Comparison::Unrepeatable,
        }
    };
    let threads = rayon::ThreadPoolBuilder::new().num_threads(tools.jobs).build()?;
    let comparisons: Vec<_> = threads.install(|| calls.par_iter().map(compare).collect());
    let with = |wanted: Comparison| -> Vec<&Call> {
        let pairs = calls.iter().zip(&comparisons);
        pairs.filter(|(_, found)| **found == wanted).map(|(call, _)| call).collect()
    };
    let (same, different) = (with(Comparison::Same), with(Comparison::Different));
    let (refused, unrepeatable) = (with(Comparison::Refused), with(Comparison::Unrepeatable));
    ensure!(!same.is_empty(), "the embedded engine served no command");
    eprintln!(
        "The embedded engine served {} commands and refused {}. {} more vary from start to start. {}",
        same.len() + different.len(),
        refused.len(),
        unrepeatable.len(),
        describe_coverage(&same)
    );
    Ok(vec![Row {
        name: "Embedded engine: the real tool's result, or a refusal",
        tolerated: 0,
        total: calls.len() - unrepeatable.len(),
        differences: different.iter().map(|call| format!("embedded: {call:?}")).collect(),
    }])
}

/// The library that the real tools load, unless `ATOMCHECK_LIBLLVM` names another.
fn library(tools: &Tools) -> Result<PathBuf> {
    let beside_tools = tools.llvm_bin.join(format!("../lib/libLLVM.so.{}.1", embedded::MAJOR));
    let library = embedded::chosen_library().unwrap_or(beside_tools);
    let hint = || format!("{}: set ATOMCHECK_LIBLLVM to the tools' library", library.display());
    library.canonicalize().with_context(hint)
}

fn without_paths(call: &Call) -> Vec<OsString> {
    call.argv.iter().filter(|argument| !Path::new(argument).is_absolute()).cloned().collect()
}

/// Names the served options that none of the `compared` calls has.
fn describe_coverage(compared: &[&Call]) -> String {
    let mut missing = BTreeSet::new();
    for driver in Driver::ALL {
        missing.extend(embedded::served_options(driver).map(|option| option.name));
    }
    let listed = missing.len();
    for argument in compared.iter().flat_map(|call| &call.argv) {
        if let Some((name, _)) = argument.to_str().and_then(split_option) {
            missing.remove(name);
        }
    }
    let covered = format!("They use {} of its {listed} options", listed - missing.len());
    match Vec::from_iter(missing).join(" -") {
        none if none.is_empty() => format!("{covered}."),
        names => format!("{covered}, but not -{names}."),
    }
}
