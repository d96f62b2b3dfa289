//! The embedded engine against the real llc and opt, on the commands of real RUN lines.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomcheck::engine::{Engine, Program, Settings, Status};
use embedded::Driver;
use rayon::prelude::*;
use testfile::split_option;

use super::Row;
use super::commands::{Call, Side, shuffled_calls};
use crate::tools::Tools;

const TRIES_FOR_AN_OPTION: usize = 30;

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
    let mut distinct = shuffled_calls(tools).filter(|call| seen.insert(without_paths(call)));
    let mut calls: Vec<Call> = distinct.by_ref().take(sample).collect();
    let scratch = tempfile::tempdir()?;
    let ours = Program { path: tools.our_bin.join("atomcheck"), library: Some(library(tools)?) };
    let side = |program| Side {
        engine: Engine::new(Settings { warm_start: true, ..Settings::default() }),
        program,
        cwd: scratch.path(),
    };
    let (ours, real) =
        (|_: &OsString| ours.clone(), |name: &OsString| Program::new(tools.llvm_bin.join(name)));
    let (ours, real) = (side(&ours), side(&real));
    let compare = |call: &Call| {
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
    let mut comparisons: Vec<_> = threads.install(|| calls.par_iter().map(compare).collect());

    // The sample may lack a rare option, so look further for a command that has it.
    let mut untried: BTreeSet<ToolOption> = listed_options().collect();
    for (call, _) in calls.iter().zip(&comparisons).filter(|(_, found)| **found == Comparison::Same)
    {
        untried.retain(|option| !has_option(call, option));
    }
    let rest = Vec::from_iter(distinct);
    for option in untried.clone() {
        let candidates = rest.iter().filter(|call| has_option(call, &option));
        let mut results = candidates.take(TRIES_FOR_AN_OPTION).map(|call| (call, compare(call)));
        if let Some((call, comparison)) = results.find(|(_, it)| *it != Comparison::Refused) {
            untried.retain(|other| comparison != Comparison::Same || *other != option);
            calls.push(call.clone());
            comparisons.push(comparison);
        }
    }

    let with = |wanted: Comparison| -> Vec<&Call> {
        let pairs = calls.iter().zip(&comparisons);
        pairs.filter(|(_, found)| **found == wanted).map(|(call, _)| call).collect()
    };
    let (same, different) = (with(Comparison::Same), with(Comparison::Different));
    let (refused, unrepeatable) = (with(Comparison::Refused), with(Comparison::Unrepeatable));
    ensure!(!same.is_empty(), "the embedded engine served no command");
    eprintln!(
        "The embedded engine served {} commands and refused {}. Set aside, as the real output varies: {}. {}",
        same.len() + different.len(),
        refused.len(),
        unrepeatable.len(),
        describe_coverage(&untried)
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

/// The name of a tool, and that of one of its options.
type ToolOption = (&'static str, &'static str);

fn listed_options() -> impl Iterator<Item = ToolOption> {
    Driver::ALL.into_iter().flat_map(|driver| {
        embedded::served_options(driver).map(move |option| (driver.name(), option.name))
    })
}

fn has_option(call: &Call, (tool, option): &ToolOption) -> bool {
    let mut options = call.argv.iter().filter_map(|argument| split_option(argument.to_str()?));
    call.argv[0] == *tool && options.any(|(name, _)| name == *option)
}

fn describe_coverage(untried: &BTreeSet<ToolOption>) -> String {
    let listed = listed_options().count();
    let compared = format!("Options compared: {} of {listed}", listed - untried.len());
    let untried: Vec<_> = untried.iter().map(|(tool, name)| format!("{tool} -{name}")).collect();
    match untried.is_empty() {
        true => format!("{compared}."),
        false => format!("{compared}; no served command has {}.", untried.join(", ")),
    }
}
