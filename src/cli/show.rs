//! `atomcheck show`

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, anyhow, bail, ensure};
use testfile::{FeedId, Files, Tool};

use super::common::{self, Compiler, Selection};
use super::{Exit, terminal};
use crate::report::{self, show::Show};
use crate::runner::{self, Intercepted, Recording, Runner};
use crate::shell::{Invocation, quote};
use crate::suite::{Discovery, Parsed, RunLine, Test};
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck show fence.ll                                  every command and its output
  atomcheck show fence.ll --prefix GFX942 --function '*_release'
  atomcheck show fence.ll --line 3 --under 'gdb --args'    debug that RUN line's compiler")]
#[command(mut_arg("paths", |it| it.required(true).value_name("TEST").help("The test")))]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Only the RUN line that is on this line of the file
    #[arg(long, value_name = "N")]
    line: Option<usize>,

    /// Only these functions of each output
    #[arg(long = "function", value_name = "GLOB")]
    functions: Vec<glob::Pattern>,

    /// Give the compiler's command to this one, such as 'gdb --args' or 'valgrind'
    #[arg(long, value_name = "COMMAND", conflicts_with = "functions")]
    under: Option<String>,

    #[command(flatten)]
    compiler: Compiler,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let engine = args.compiler.engine()?;
    let Discovery { tests, skipped } = args.selection.tests_with(&args.compiler, &engine)?;
    ensure!(!tests.is_empty(), "there is no test to show\n{skipped}");
    let settings =
        runner::Settings { recording: Recording::Everything, ..args.compiler.runner_settings() };
    let runner = common::runner_with(&engine, settings)?;
    if let Some(wrapper) = &args.under {
        let [test] = &tests[..] else { bail!("--under takes one test, not {}", tests.len()) };
        let mut command = under(wrapper, intercept(&runner, test, &args)?)?;
        drop(runner);
        drop(engine);
        // In our place, so that Ctrl-C is the debugger's alone.
        return Err(command.exec()).with_context(|| format!("cannot start `{wrapper}`"));
    }
    terminal::print(format_args!("{}\n", common::describe_compilers(&tests)))?;
    let mut exit = Exit::Success;
    for test in &tests {
        exit = exit.max(show(&runner, test, &args)?);
    }
    terminal::print(&skipped)?;
    Ok(exit.considering(&skipped).unless_interrupted())
}

fn show(runner: &Runner, test: &Test, args: &Args) -> anyhow::Result<Exit> {
    let checks = test.read_checks()?;
    let parsed = runner.parse(test, &checks);
    let others = match args.line {
        Some(line) => {
            let (wanted, all) = (run_line_at(&parsed, line)?, parsed.run_lines()?.len());
            (0..all).filter(|&index| index != wanted).collect()
        }
        None => Vec::new(),
    };
    let outcome = runner.run(&parsed, &args.selection.prefixes(), &others);
    let outcome = outcome.ok_or_else(|| nothing_selected(&parsed))?;
    let view = Show { test, outcome: &outcome, functions: &args.functions };
    if !args.functions.is_empty() {
        let printed = BTreeSet::from_iter(view.printed_functions());
        ensure!(
            printed.is_empty() || printed.iter().any(|name| view.selects(name.as_bytes())),
            "the output has no function that --function matches; it has {}",
            words::list(printed, 20)
        );
    }
    terminal::print(view)?;
    Ok(Exit::failure_if(outcome.code.is_failure()))
}

fn nothing_selected(parsed: &Parsed) -> anyhow::Error {
    let unsupported =
        parsed.script().and_then(|it| it.conditions()).ok().and_then(|it| it.unsupported);
    match unsupported {
        Some(reason) => anyhow!("the test is unsupported: {reason}"),
        None => common::no_such_prefix(std::slice::from_ref(parsed.test)),
    }
}

/// The index of the RUN line that starts on `line`, or is continued there.
fn run_line_at(parsed: &Parsed, line: usize) -> anyhow::Result<usize> {
    let run_lines = parsed.run_lines()?;
    let covers =
        |it: &RunLine| parsed.source().run_line(it.line - 1).contains(&line.wrapping_sub(1));
    run_lines.iter().position(covers).ok_or_else(|| {
        let lines = words::list(run_lines.iter().map(|it| it.line.to_string()), 30);
        anyhow!("line {line} has no RUN line; they start on {lines}")
    })
}

/// The compiler of the first RUN line that the flags select.
fn intercept(runner: &Runner, test: &Test, args: &Args) -> anyhow::Result<Intercepted> {
    let checks = test.read_checks()?;
    let parsed = runner.parse(test, &checks);
    let (run_lines, prefixes) = (parsed.run_lines()?, args.selection.prefixes());
    let wanted = args.line.map(|line| run_line_at(&parsed, line)).transpose()?;
    let feeds = parsed.feeds()?;
    let is_selected = |run: usize| {
        let mut own = feeds.iter().filter(|feed| feed.id.run == run);
        wanted.is_none_or(|wanted| wanted == run)
            && (prefixes.is_everything() || own.any(|feed| prefixes.selects(feed.prefixes())))
    };
    let Some(last) = (0..run_lines.len()).rfind(|&run| is_selected(run)) else {
        return Err(common::no_such_prefix(std::slice::from_ref(test)));
    };
    let compiler = |run: usize| {
        compiler_in(&run_lines[run]).map(|(rank, position)| (rank, FeedId { run, position }))
    };
    let mut found = Vec::from_iter((0..=last).filter(|&run| is_selected(run)).filter_map(compiler));
    // A line that only checks a file is about the one that wrote it.
    if found.is_empty() {
        found.extend((0..last).rev().find_map(compiler));
    }
    let (_, id) = found.iter().min().context("the RUN lines start no program to debug")?;
    if found.len() > 1 {
        let line = run_lines[id.run].line;
        terminal::note(format_args!(
            "This is the RUN line on line {line}; --line or --prefix chooses another."
        ));
    }
    runner.intercept(&parsed, *id).map_err(|problem| anyhow!(report::describe(problem)))
}

/// The position of the command that the line is about, with a rank: 0 for a known compiler, and 1
/// for any other program that does more than move text about.
fn compiler_in(run_line: &RunLine) -> Option<(u8, usize)> {
    let rank = |command: &crate::shell::Command| match Tool::named(Invocation::of(command).name()) {
        Some(tool) if tool.is_compiler() => Some((0, command.position)),
        Some(tool) if tool.is_system_tool() || tool.output == testfile::Output::Status => None,
        _ => Some((1, command.position)),
    };
    run_line.commands.commands().filter_map(rank).min()
}

fn under(wrapper: &str, job: Intercepted) -> anyhow::Result<Command> {
    let Intercepted { program, mut argv, environment, cwd, mut stdin } = job;
    ensure!(program.library.is_none(), "--under needs LLVM's own tools, not the embedded engine");
    let mut words = shlex::split(wrapper).unwrap_or_default().into_iter();
    let debugger = words.next().context("--under needs a command, with its quotes closed")?;
    // The debugger needs the terminal for its own input.
    if let Some(tool) = Tool::named(&argv[0].to_string_lossy()).filter(|it| it.is_compiler())
        && let Some(input) = stdin.take()
    {
        name_input(&mut argv, input.into(), tool);
    }
    argv[0] = program.path.into();
    let words = Vec::from_iter(words.map(OsString::from).chain(argv));
    let spelt = Vec::from_iter(words.iter().map(quote)).join(" ");
    let redirection = stdin.as_ref().map(|it| format!(" < {}", quote(it))).unwrap_or_default();
    terminal::note(format_args!("$ {} {spelt}{redirection}", quote(&debugger)));

    // A relative name is the user's, and so is `TMPDIR`: ours is about to go.
    let is_relative = debugger.contains('/');
    let mut command =
        Command::new(if is_relative { std::path::absolute(&debugger)? } else { debugger.into() });
    command.args(words).current_dir(cwd);
    command.envs(environment.into_iter().filter(|(name, _)| name != "TMPDIR"));
    if let Some(input) = stdin {
        command
            .stdin(File::open(&input).with_context(|| format!("cannot read {}", input.display()))?);
    }
    Ok(command)
}

/// Makes a compiler that read its standard input read `input` by name, and still print its output.
fn name_input(argv: &mut Vec<OsString>, input: OsString, tool: &Tool) {
    let is_output_flag = |word: &OsString| {
        testfile::split_option(&word.to_string_lossy())
            .is_some_and(|(name, _)| matches!(name, "o" | "o-"))
    };
    let has_output = argv.iter().any(is_output_flag);
    match argv.windows(2).position(|pair| pair[1] == "-" && pair[0] != "-o") {
        Some(before) => argv[before + 1] = input,
        None => argv.push(input),
    }
    if tool.files == Files::BesideInput && !has_output {
        argv.extend(["-o".into(), "-".into()]);
    }
}
