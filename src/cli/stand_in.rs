//! Called through a link named like one of LLVM's update scripts, the executable behaves as that script.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use update_tool::{CommandLine, Mode, Request, Script};

use super::common::{Compiler, LLVM_BIN_VARIABLE, Selection};
use super::progress::Progress;
use super::{Exit, terminal};
use crate::engine::{self, Engine, Toolchain, ToolchainRequest};
use crate::shell::Tools;
use crate::suite::Test;
use crate::update::{Options, TestUpdate};

/// The script that the executable was called as.
pub fn script() -> Option<Script> {
    let program = PathBuf::from(std::env::args_os().next()?);
    Script::from_file_name(program.file_name()?.to_str()?)
}

pub fn main(script: Script) -> anyhow::Result<Exit> {
    let text = |word: OsString| {
        word.into_string().map_err(|word| anyhow!("{} is not UTF-8", word.display()))
    };
    let words: Vec<String> = std::env::args_os().skip(1).map(text).collect::<Result<_, _>>()?;
    let line = CommandLine::parse(script, &words)?;
    if line.help {
        return terminal::print(update_tool::usage(script)).map(|()| Exit::Success);
    }
    ensure!(!line.tests.is_empty(), "name at least one test; see {script} --help");

    Selection::default().start_threads()?;
    let compiler = Compiler::default();
    let engine = compiler.engine()?;
    let tools = tools(script, &line, &engine)?;
    let mut paths = line
        .tests
        .iter()
        .flat_map(|pattern| expand(pattern))
        .map(std::path::absolute)
        .collect::<Result<Vec<_>, _>>()?;
    paths.sort();
    paths.dedup();
    let tests: Vec<Test> =
        paths.into_iter().map(|path| Test::standalone(path, tools.clone())).collect();

    let request = Request { mode: Mode::StandIn(script), flags: line.flags, ..Request::default() };
    let options = Options { request, ..Options::default() };
    let progress = Progress::new(tests.len(), false);
    let outcomes =
        super::update::update_all(&compiler.runner(&engine)?, &tests, &options, progress);
    outcomes.iter().for_each(|(test, outcome)| report(test, outcome));
    let failed = outcomes.iter().any(|(_, outcome)| outcome.status.is_failure());
    Ok(Exit::failure_if(failed).unless_interrupted())
}

/// The binary that the command line names, and the LLVM that supplies other tools and `%if`'s features.
fn tools(script: Script, line: &CommandLine, engine: &Engine) -> anyhow::Result<Tools> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let choose = |llvm_bin| {
        Toolchain::choose(
            &ToolchainRequest {
                llvm_bin,
                search_path: search_path.clone(),
                ..ToolchainRequest::default()
            },
            engine,
        )
    };
    let Some(binary) = &line.binary else {
        let toolchain = match std::env::var_os(LLVM_BIN_VARIABLE).filter(|bin| !bin.is_empty()) {
            Some(bin) => Some(choose(Some(bin.into()))?),
            // A build may have an opt and no llc.
            None => choose(None).ok(),
        };
        return Ok(Tools { toolchain, ..Tools::default() });
    };
    let program = engine::which(binary.as_ref(), &search_path, &std::env::current_dir()?);
    let program = program.with_context(|| format!("{binary} is not a program; check its path"))?;
    let folder = program.canonicalize()?.parent().map(Path::to_owned);
    let names = match (script, line.tool.as_deref()) {
        (Script::Llc, Some(tool)) => vec![script.tool(), tool],
        (_, tool) => vec![tool.unwrap_or(script.tool())],
    };
    Ok(Tools {
        toolchain: choose(folder).or_else(|_| choose(None)).ok(),
        overrides: names.into_iter().map(|name| (name.into(), program.clone())).collect(),
    })
}

fn expand(pattern: &str) -> Vec<PathBuf> {
    if Path::new(pattern).exists() {
        return vec![pattern.into()];
    }
    let matches: Vec<PathBuf> = glob::glob(pattern).into_iter().flatten().flatten().collect();
    if matches.is_empty() {
        terminal::note(format_args!(
            "WARNING: Test file pattern '{pattern}' was not found. Ignoring it."
        ));
    }
    matches
}

/// Like the scripts, says nothing of a test that went well.
fn report(test: &Test, outcome: &TestUpdate) {
    let path = test.display_path().display();
    if let Some(reason) = &outcome.skip {
        terminal::note(format_args!("WARNING: Skipping test ({reason}): {path}"));
    }
    for warning in &outcome.warnings {
        // Whoever calls us in place of a script may match on that script's words.
        let message = warning.llvm_wording().unwrap_or_else(|| warning.to_string());
        terminal::note(format_args!(
            "WARNING: {}: {path}",
            message.lines().next().unwrap_or_default()
        ));
    }
    if !outcome.errors.is_empty() {
        let errors = crate::report::update::plain(test, &outcome.errors);
        terminal::note(format_args!("Error: Failed to update test {path}\n{}", errors.trim_end()));
    }
}
