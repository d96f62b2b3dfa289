//! Called through a link named like one of LLVM's update scripts, the executable behaves as that script.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use bstr::ByteSlice;
use testfile::checkout;
use update_tool::{CommandLine, Mode, Release, Request, Script};

use super::common::{Compiler, LLVM_BIN_VARIABLE, Selection};
use super::progress::Progress;
use super::{Exit, terminal};
use crate::engine::{self, Engine, Toolchain, ToolchainRequest};
use crate::files;
use crate::shell::Tools;
use crate::suite::Test;
use crate::update::{self, Options, TestUpdate};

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
    if script == Script::Mlir {
        return filter_mlir(&line);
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
    let progress = Progress::hidden();
    let outcomes =
        super::update::update_all(&compiler.runner(&engine)?, &tests, &options, progress);
    outcomes.iter().for_each(|(test, outcome)| report(test, outcome));
    let failed = outcomes.iter().any(|(_, outcome)| outcome.status.is_failure());
    Ok(Exit::failure_if(failed).unless_interrupted())
}

/// `generate-test-checks.py` runs no tool. It reads what one has printed.
fn filter_mlir(line: &CommandLine) -> anyhow::Result<Exit> {
    let input = match &line.tests[..] {
        [path] if path != "-" => files::read(path.as_ref())?,
        [] | [_] => std::io::read_to_string(std::io::stdin()).context("cannot read stdin")?.into(),
        _ => bail!("name one input at most; see {} --help", Script::Mlir),
    };
    let path = line.source.as_deref().map(Path::new);
    let source = path.map(files::read).transpose()?;
    let version = checkout::major_version(&std::path::absolute(path.unwrap_or(".".as_ref()))?);
    let release = version.map(Release::of).unwrap_or_default();
    let text = update_tool::mlir_checks(line, &input, source.as_deref(), release)?;
    match (line.in_place, path.zip(source), line.output.as_deref().filter(|it| *it != "-")) {
        (true, Some((path, old)), None) => _ = update::replace(path, &old, &text)?,
        (true, ..) => bail!("--inplace needs --source, and excludes --output"),
        (false, _, Some(output)) => {
            std::fs::write(output, text).with_context(|| format!("cannot write {output}"))?
        }
        (false, _, None) => terminal::print(text.as_bstr())?,
    }
    Ok(Exit::Success)
}

/// The binaries that the command line names, and the LLVM that supplies other tools and `%if`'s features.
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
    let in_llvm_bin = |name: &str| line.llvm_bin.as_ref().map(|bin| format!("{bin}/{name}"));
    let find = |binary: String| {
        let program = engine::which(binary.as_ref(), &search_path, &std::env::current_dir()?);
        program.with_context(|| format!("{binary} is not a program; check its path"))
    };
    let Some(program) =
        line.binary.clone().or_else(|| in_llvm_bin(script.tool())).map(find).transpose()?
    else {
        let toolchain = match std::env::var_os(LLVM_BIN_VARIABLE).filter(|bin| !bin.is_empty()) {
            Some(bin) => Some(choose(Some(bin.into()))?),
            // A build may have an opt and no llc.
            None => choose(None).ok(),
        };
        let opt = line.opt_binary.clone().map(find).transpose()?;
        return Ok(Tools {
            toolchain,
            overrides: opt.map(|it| ("opt".into(), it)).into_iter().collect(),
        });
    };
    let folder = program.canonicalize()?.parent().map(Path::to_owned);
    let names = match (script, line.tool.as_deref()) {
        (Script::Llc | Script::Mc, Some(tool)) => vec![script.tool(), tool],
        (_, tool) => vec![tool.unwrap_or(script.tool())],
    };
    // Few of clang's tests need opt, so it may be missing.
    let opt = line.opt_binary.clone().or_else(|| in_llvm_bin("opt")).and_then(|it| find(it).ok());
    let overrides = names.into_iter().map(|name| (name.into(), program.clone()));
    Ok(Tools {
        toolchain: choose(folder).or_else(|_| choose(None)).ok(),
        overrides: overrides.chain(opt.map(|it| ("opt".into(), it))).collect(),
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
