//! `atomcheck audit`: holds the expected or the emitted assembly and IR against the documents.

use std::sync::LazyLock;

use anyhow::{Context, anyhow, bail};
use rayon::prelude::*;
use testfile::{Command, Feed, FeedId, Target};

use super::common::{self, Compiler, Format, Selection};
use super::{Exit, terminal};
use crate::amdgpu::Llvm;
use crate::amdgpu::audit::{Audit, OutOfScope, RuleVersion, Subject};
use crate::engine::interrupt;
use crate::report::audit::{Detail, Report};
use crate::runner::{self, Captured, Runner, UnknownTarget};
use crate::skipped::{Item, Skipped};
use crate::suite::{self, Parsed, PrefixFilter, ScriptProblem, Test};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck audit suites/memory-legalizer             the checks, with no compiler
  atomcheck audit --live test.ll                      what llc emits now
  atomcheck audit --llc '-mcpu=gfx942 -O0' kernel.ll  plain IR
  atomcheck audit --reproducer test.ll > bug.ll       a test to send upstream")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Judge the compiler's output instead of the CHECK lines
    #[arg(long)]
    live: bool,

    /// Compile with these arguments instead of the RUN lines, such as '-mcpu=gfx942 -O0'.
    /// It may be repeated, and implies --live
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    llc: Vec<String>,

    /// Whose rules to apply [default: the suite's `llvm`, else the checkout's version, else the
    /// compiler's, else the newest]
    #[arg(long, value_name = "VERSION")]
    llvm: Option<Llvm>,

    /// Instead of the report, print a self-contained test for the first violation, or for the first
    /// in FUNCTION
    #[arg(long, value_name = "FUNCTION", num_args = 0..=1, require_equals = true, default_missing_value = "", conflicts_with = "format")]
    reproducer: Option<String>,

    /// Explain every finding, and list what is waived or not judged
    #[arg(short, long)]
    verbose: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    compiler: Compiler,
}

/// What came of one test.
#[derive(Default)]
struct Audited {
    audit: Audit,
    rules: Option<RuleVersion>,
    /// What `--reproducer` asks for, if the test has such a violation.
    reproducer: Option<Vec<u8>>,
    /// Every prefix of its RUN lines, selected or not.
    prefixes: Vec<String>,
    /// The test, or those of its RUN lines, that make no pair.
    skipped: Skipped,
    error: Option<anyhow::Error>,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let is_live = args.live || !args.llc.is_empty();
    let engine = is_live.then(|| args.compiler.engine()).transpose()?;
    let suite::Discovery { tests, skipped } = match &engine {
        Some(engine) => args.selection.tests_with(&args.compiler, engine)?,
        None => args.selection.tests()?,
    };
    let runner = engine.as_ref().map(|engine| args.compiler.runner(engine)).transpose()?;
    if is_live {
        terminal::note(common::describe_compilers(&tests));
    }

    // A compiler from before the oldest rules is unlikely to be the one that wrote the checks.
    let installed =
        LazyLock::new(|| args.compiler.version().filter(|&it| it >= Llvm::OLDEST as u32));
    let filter = args.selection.prefixes();
    let audited = runner::map_tests(&tests, |test| {
        let mut rules = RuleVersion::choose(args.llvm, &test.suite, test.suite.compiler_version);
        if !is_live && rules.is_guess() {
            rules = RuleVersion::choose(None, &test.suite, *installed);
        }
        let outcome = audit_test(test, &args, rules, &filter, runner.as_ref());
        outcome.unwrap_or_else(|error| Audited { error: Some(error), ..Audited::default() })
    });
    if interrupt::requested() {
        return Ok(Exit::Interrupted);
    }
    let prefixes: Vec<&String> = audited.iter().flat_map(|(_, each)| &each.prefixes).collect();
    if !filter.selects(&prefixes) {
        return Err(common::no_such_prefix_among(prefixes));
    }
    report(audited, skipped, &args)
}

fn report(
    audited: Vec<(&Test, Audited)>,
    mut skipped: Skipped,
    args: &Args,
) -> anyhow::Result<Exit> {
    let mut report =
        Report::new(if args.verbose { Detail::Everything } else { Detail::FirstOfEachKind });
    let (mut has_errors, mut first_reproducer) = (false, None);
    for (test, Audited { audit, rules, error, skipped: own, reproducer, .. }) in audited {
        skipped.merge(own);
        first_reproducer = first_reproducer.or(reproducer);
        if let Some(error) = error {
            terminal::error(error.context(test.display_path().display().to_string()));
            has_errors = true;
        }
        report.add(&test.suite, audit, rules);
    }
    // Only the whole of a suite, as its RUN lines compile it, shows that a waiver is out of date.
    let sees_everything =
        !has_errors && args.llc.is_empty() && args.selection.prefixes().is_everything();
    let paths: Vec<_> = args.selection.paths.iter().flat_map(|path| path.canonicalize()).collect();
    report.settle_waivers(|suite| {
        let is_covered = suite
            .root
            .canonicalize()
            .is_ok_and(|root| paths.iter().any(|path| root.starts_with(path)));
        sees_everything && (args.selection.paths.is_empty() || is_covered)
    });
    match args.format {
        _ if args.reproducer.is_some() => {
            let test =
                first_reproducer.context("there is no such violation to write a test for")?;
            terminal::print(format_args!("{}", String::from_utf8_lossy(&test)))?;
        }
        Format::Text => terminal::print(format_args!("{skipped}{report}"))?,
        Format::Json => terminal::print_json(&skipped.added_to(&report.json()))?,
    }
    let exit = if has_errors && !report.has_findings() {
        Exit::Usage
    } else {
        Exit::failure_if(report.has_findings() || report.has_missed_everything())
    };
    Ok(exit.considering(&skipped))
}

fn audit_test(
    test: &Test,
    args: &Args,
    rules: RuleVersion,
    filter: &PrefixFilter,
    runner: Option<&Runner<'_>>,
) -> anyhow::Result<Audited> {
    let checks = test.read_checks()?;
    let parsed = &runner.map_or_else(|| Parsed::new(test, &checks), |it| it.parse(test, &checks));
    let given =
        args.llc.iter().enumerate().map(|(index, arguments)| feed_for(parsed, index, arguments));
    let given = given.collect::<anyhow::Result<Vec<Feed>>>()?;
    let mut unreadable = None;
    let feeds = match if given.is_empty() { parsed.feeds() } else { Ok(&given[..]) } {
        // A folder may hold IR that is no test.
        Err(error) if !test.named && !matches!(error.problem, ScriptProblem::MergeConflict) => {
            unreadable = Some(match error.problem {
                ScriptProblem::NoRunLine => OutOfScope::NoRunLine,
                _ => OutOfScope::BadRunLines,
            });
            &[]
        }
        Err(error) if matches!(error.problem, ScriptProblem::NoRunLine) => {
            bail!("there is no RUN line to name a target; give one with --llc '-mcpu=gfx942'");
        }
        feeds => feeds?,
    };
    let prefixes = feeds.iter().flat_map(|feed| feed.prefixes().iter().cloned()).collect();
    let unread_lines = parsed.lines_without_feed().filter(|_| given.is_empty());
    let selected = feeds.iter().filter(|feed| filter.selects(feed.prefixes()));
    let subject = Subject::new(parsed, selected, Some(rules.llvm));
    let (audit, error) = match runner.map(|runner| compile(runner, parsed, &given, &subject)) {
        None => (subject.audit_checks(), None),
        Some(Ok(outputs)) => (subject.audit_outputs(&outputs), None),
        Some(Err(error)) => (subject.audit_outputs(&[]), Some(error)),
    };

    let file = || test.display_path().to_owned();
    let mut skipped = Skipped::default();
    match unreadable.or(subject.whole_test_out_of_scope()) {
        _ if !audit.has_operations && !subject.is_for_amdgpu() => {}
        Some(reason) => skipped.add(Item::Test(file()), &reason),
        None => {
            // A line that only prepares a temporary file is part of the call that reads it.
            let is_own = |command: &str| command.contains("FileCheck") || !command.contains("%t");
            let unread = unread_lines.filter(|(_, it)| filter.is_everything() && is_own(it));
            let unread = unread.map(|(line, _)| (line, OutOfScope::NoFileCheck));
            for (line, reason) in unread.chain(subject.lines_out_of_scope().iter().copied()) {
                skipped.add(Item::RunLine { file: file(), line }, &reason);
            }
        }
    }
    let reproducer = args.reproducer.as_ref().and_then(|function| {
        let function = function.trim_start_matches('@');
        let mut findings = audit.violations.iter().chain(&audit.waived).chain(&audit.warnings);
        subject.reproducer(findings.find(|it| function.is_empty() || it.pair.function == function)?)
    });
    Ok(Audited { rules: Some(rules), reproducer, audit, prefixes, skipped, error })
}

/// The call that the `index`th `--llc` stands for.
fn feed_for(parsed: &Parsed, index: usize, arguments: &str) -> anyhow::Result<Feed> {
    let words = shlex::split(arguments)
        .with_context(|| format!("--llc {arguments}: a quote is not closed"))?;
    let source = parsed.paths.source.to_string_lossy().into_owned();
    let mut llc =
        Command::new([vec!["llc".into()], words, vec![source, "-o".into(), "-".into()]].concat());
    if !llc.has_any(&["mtriple"]) {
        llc.argv.insert(1, "-mtriple=amdgcn-amd-amdhsa".into());
    }
    let (id, target) = (FeedId { run: index, position: 0 }, Target::of(&llc, ""));
    Ok(Feed { id, line: index + 1, producers: vec![llc], target, ..Feed::default() })
}

/// The compiler's outputs, or none for a test that is not meant to pass here.
fn compile(
    runner: &Runner<'_>,
    parsed: &Parsed,
    given: &[Feed],
    subject: &Subject<'_>,
) -> anyhow::Result<Vec<Captured>> {
    let wanted = subject.wanted();
    let outputs = if !given.is_empty() || wanted.is_empty() {
        let compile = |&id: &FeedId| {
            let output = runner.output_of(parsed, &given[id.run].producers[0].argv)?;
            Ok(Captured {
                id,
                input: output.stdout,
                stderr: output.stderr,
                may_vary: output.may_vary,
            })
        };
        wanted.par_iter().map(compile).collect()
    } else {
        let conditions = parsed.script()?.conditions()?;
        let is_meant_to_pass = conditions.unsupported.is_none() && !conditions.expects_failure;
        runner.capture(parsed, if is_meant_to_pass { &wanted } else { &[] })
    };
    let outputs = outputs.map_err(|problem| {
        let place = problem.line().map_or(String::new(), |line| format!("line {line}: "));
        anyhow!("{place}{}", crate::report::describe(problem))
    })?;
    // llc goes on without, and its code would be held to the wrong rules.
    let unknown =
        outputs.iter().flat_map(|output| UnknownTarget::in_captured(output, parsed.text()));
    if let Some(unknown) = unknown.into_iter().find(UnknownTarget::alters_code) {
        bail!("{unknown}");
    }
    Ok(outputs)
}
