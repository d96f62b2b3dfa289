//! The command line: a file per command, and the only code that prints or picks an exit status.

mod affected;
mod audit;
mod cache;
mod common;
mod diff;
mod embedded;
mod explain;
mod filecheck;
mod heap;
mod init;
mod lint;
mod manual;
mod matrix;
mod progress;
mod run;
mod show;
mod stand_in;
mod terminal;
mod update;
mod versions;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::engine::interrupt;
use crate::skipped::{Severity, Skipped};
use crate::style::steers;

/// Runs, regenerates, reviews and audits LLVM's FileCheck tests.
#[derive(Parser)]
#[command(name = "atomcheck", version, max_term_width = 100, args_override_self = true)]
#[command(after_help = "\
Examples:
  atomcheck run llvm/test/CodeGen/AMDGPU --llvm-bin build/bin
  atomcheck update suites/memory-legalizer
  atomcheck diff --base main

Exit status: 0 all is well, 1 failures or findings, 2 bad usage or set-up, 130 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to colour the output
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    #[arg(num_args = 0..=1, default_missing_value = "always")]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    /// Run tests as lit would, every RUN line in parallel
    Run(run::Args),
    /// Show a test's commands and their whole output, or debug its compiler
    Show(show::Args),
    /// List the functions that a rebuild has changed, and the tests that run each
    Affected(affected::Args),
    /// Regenerate CHECK lines and golden digests
    Update(update::Args),
    /// Show what changed in the CHECK lines, each distinct change once
    Diff(diff::Args),
    /// Show which prefixes expect the same, and how far apart the others are
    Matrix(matrix::Args),
    /// Hold the expected assembly against the AMDGPU memory model
    Audit(audit::Args),
    /// Find checks that check nothing
    Lint(lint::Args),
    /// Show or clear the cache of compiler output
    Cache(cache::Args),
    /// Act as LLVM's FileCheck, with its options: `atomcheck filecheck --help`
    Filecheck,
    /// Write an atomcheck.toml for a folder of tests
    Init(init::Args),
    /// Print a completion script for a shell
    Completions(manual::CompletionsArgs),
    /// Print a man page
    Man(manual::ManArgs),
}

/// How a command that ran to its end went. An `Err` means bad usage or set-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    /// A test failed, a file is stale, or there are findings.
    Failure = 1,
    Usage = 2,
    Interrupted = 130,
}

impl Exit {
    fn failure_if(failed: bool) -> Self {
        if failed { Self::Failure } else { Self::Success }
    }

    /// No better than what was left out allows.
    fn considering(self, skipped: &Skipped) -> Self {
        self.max(match skipped.severity() {
            Severity::Harmless => Self::Success,
            Severity::Failure => Self::Failure,
            Severity::Mistake => Self::Usage,
        })
    }

    fn unless_interrupted(self) -> Self {
        if interrupt::requested() { Self::Interrupted } else { self }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    if let Some(status) = embedded::act_as_tool() {
        return status;
    }
    // FileCheck's option syntax is not clap's, and its `--color` is its own.
    if std::env::args_os().nth(1).is_some_and(|command| command == "filecheck") {
        return filecheck::main(std::env::args_os().skip(1)).into();
    }
    heap::keep_freed_memory();
    let outcome = match stand_in::script() {
        Some(script) => stand_in::main(script),
        None if run::lit::is_called_as_lit() => run::lit::main(),
        None => parse_arguments().and_then(dispatch),
    };
    let exit = outcome.unwrap_or_else(|error| {
        // Whatever was starting when the signal came has failed, through no fault of its own.
        if !interrupt::requested() {
            terminal::error(error);
        }
        Exit::Usage.unless_interrupted()
    });
    if exit == Exit::Interrupted {
        terminal::note("Interrupted.");
    }
    ExitCode::from(exit as u8)
}

fn parse_arguments() -> anyhow::Result<Cli> {
    let words = Vec::from_iter(std::env::args_os());
    let cli = parse(&words)?;
    if !matches!(cli.command, Command::Run(_)) || std::env::var_os("LIT_OPTS").is_none() {
        return Ok(cli);
    }
    Cli::try_parse_from(run::lit::with_options_from_environment(words)?).map_err(|error| {
        let error = error.to_string();
        let first = error.lines().next().unwrap_or_default().trim_start_matches("error: ");
        anyhow::anyhow!("cannot honour LIT_OPTS: {first}")
    })
}

fn parse(words: &[OsString]) -> anyhow::Result<Cli> {
    Cli::try_parse_from(words).or_else(|error| {
        // clap would repeat a bad argument to the terminal as it is.
        if error.use_stderr() && words.iter().any(|word| word.to_string_lossy().contains(steers)) {
            anyhow::bail!("{}", error.to_string().trim_start_matches("error: ").trim_end());
        }
        error.exit()
    })
}

fn dispatch(Cli { command, color }: Cli) -> anyhow::Result<Exit> {
    match color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    match command {
        Command::Run(args) => run::main(args, run::Voice::Atomcheck),
        Command::Show(args) => show::main(args),
        Command::Affected(args) => affected::main(args),
        Command::Update(args) => update::main(args),
        Command::Diff(args) => diff::main(args),
        Command::Matrix(args) => matrix::main(args),
        Command::Audit(args) => audit::main(args),
        Command::Lint(args) => lint::main(args),
        Command::Cache(args) => cache::main(args),
        Command::Filecheck => anyhow::bail!("put `filecheck` first, and its options after it"),
        Command::Init(args) => init::main(args),
        Command::Completions(args) => manual::completions(args, Cli::command()),
        Command::Man(args) => manual::man(args, Cli::command()),
    }
}
