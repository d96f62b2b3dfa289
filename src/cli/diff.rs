//! `atomcheck diff`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, bail};
use glob::Pattern;
use rayon::prelude::*;

use super::common::{self, Compiler, Selection};
use super::progress::Progress;
use super::versions::{Known, current_texts, offer, warn_of_faults};
use super::{Exit, terminal};
use crate::engine::interrupt;
use crate::report;
use crate::review::{self, Filter, PrefixPair, Report, Revisions, Text, Version, Versions, view};
use crate::runner::{self, Runner};
use crate::skipped::{Item, Reason, Skipped};
use crate::suite::{self, Test};
use crate::update::{self, Skip, Stop};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck diff                                      since the last commit
  atomcheck diff --base main --format markdown        for a pull request
  atomcheck diff --base HEAD~3..HEAD                  commits, without checking them out
  atomcheck diff --pending --llvm-bin build/bin       what `update` would write
  atomcheck diff --between GFX11-WGP GFX11-CU suites  how two configurations differ
  atomcheck diff --format html > review.html          a page with a heat map")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Only the functions whose name matches, such as '*_acquire_*'
    #[arg(long = "function", value_name = "GLOB", value_delimiter = ',')]
    functions: Vec<Pattern>,

    /// Compare with this git revision; `main...` is where the branch left main, and `A..B` compares
    /// two revisions
    #[arg(long, value_name = "REV", default_value = "HEAD", group = "against")]
    base: String,

    /// Compare the index, and not the working tree
    #[arg(long, alias = "cached", conflicts_with_all = ["pending", "between"])]
    staged: bool,

    /// Show what `update` would write; only this needs a compiler
    #[arg(long, group = "against")]
    pending: bool,

    /// Compare two prefixes of the same tests, or two globs such as '*-WGP' '*-CU'
    #[arg(long, num_args = 2, value_names = ["A", "B"], group = "against", action = clap::ArgAction::Set)]
    between: Option<Vec<String>>,

    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every change with an example, renamed registers and moved lines too
    #[arg(long)]
    all: bool,

    /// Name every function and prefix in which a change occurs
    #[arg(long)]
    sites: bool,

    /// Print every changed block in full
    #[arg(long)]
    blocks: bool,

    /// Exit with 1 if anything changed
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    compiler: Compiler,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    /// Fits a pull-request comment
    #[value(alias = "md")]
    Markdown,
    Json,
    /// One self-contained page
    Html,
}

pub fn main(mut args: Args) -> anyhow::Result<Exit> {
    args.selection.start_threads()?;
    if args.selection.paths.is_empty() {
        args.selection.paths.push(suite::default_folder().unwrap_or(PathBuf::from(".")));
    }
    let filter = Filter { prefixes: args.selection.prefixes(), functions: args.functions.clone() };
    if let Some([old, new]) = args.between.as_deref() {
        let (texts, skipped) = current_texts(&args.selection)?;
        let tests: Vec<_> = texts.par_iter().map(Version::new).collect();
        let pair = PrefixPair::new(old, new)
            .ok()
            .context("--between takes two prefixes or globs; check the brackets")?;
        require_both(&tests, &pair, [old, new])?;
        let mut known = Known::default();
        known.add(&filter, tests.iter().collect());
        known.require_matches(&filter)?;
        return show(
            &args,
            &review::between(&tests, &pair, &filter),
            format!("from {old} to {new}"),
            None,
            &skipped,
        );
    }

    let mut revisions = Revisions::parse(&args.base);
    if args.staged {
        revisions = revisions
            .staged()
            .context("--staged takes one revision as its --base, and no range")?;
    }
    let mut skipped = Skipped::default();
    let (texts, is_complete) = match args.pending {
        true => pending(&args, &mut skipped)?,
        false => (committed(&args, &revisions, &mut skipped)?, true),
    };
    if interrupt::requested() {
        return Ok(Exit::Interrupted);
    }
    let tests: Vec<_> = texts.par_iter().map(Versions::parse).collect();
    let mut known = Known::default();
    known.add(&filter, tests.iter().flat_map(|test| test.old.iter().chain(&test.new)).collect());
    if known.require_matches(&filter).is_err() {
        let (unchanged, _) = current_texts(&args.selection).unwrap_or_default();
        let unchanged: Vec<_> = unchanged.par_iter().map(Version::new).collect();
        known.add(&filter, unchanged.iter().collect());
        known.require_matches(&filter)?;
    }
    warn_of_faults(tests.iter().flat_map(|test| &test.new));
    let (comparison, sides) = match revisions.names() {
        _ if args.pending => {
            ("in the pending update".to_owned(), ["now", "after the update"].map(Into::into))
        }
        sides if revisions.reads_working_tree() => (format!("against {}", args.base), sides),
        sides => (format!("from {} to {}", sides[0], sides[1]), sides),
    };
    let exit = show(&args, &review::compare(&tests, &filter), comparison, Some(sides), &skipped)?;
    Ok(exit.max(Exit::failure_if(!is_complete)))
}

fn show(
    args: &Args,
    report: &Report,
    mut comparison: String,
    sides: Option<[String; 2]>,
    skipped: &Skipped,
) -> anyhow::Result<Exit> {
    // A comment or a page is read apart from the log, so its headline must not claim too much.
    if matches!(args.format, Format::Markdown | Format::Html) && !skipped.is_empty() {
        terminal::note(skipped.to_string().trim_end());
        comparison += " (the log names what was left out)";
    }
    let options =
        view::Options { comparison, sides, all: args.all, sites: args.sites, blocks: args.blocks };
    match args.format {
        Format::Text => terminal::print(format_args!("{skipped}{}", view::text(report, &options))),
        Format::Markdown => terminal::print(view::markdown(report, &options)),
        Format::Json => terminal::print_json(&skipped.added_to(&view::json(report))),
        Format::Html => terminal::print(view::html(report, &options)?),
    }?;
    Ok(Exit::failure_if(args.exit_code && !report.is_empty()).considering(skipped))
}

fn committed(
    args: &Args,
    revisions: &Revisions,
    skipped: &mut Skipped,
) -> anyhow::Result<Vec<Versions<Text>>> {
    let touched = review::touched(revisions, &args.selection.paths)?;
    // A path that is mistyped or holds no test must not pass for one in which nothing changed.
    let is_all_quiet =
        touched.tests.is_empty() && touched.quiet.len() == args.selection.paths.len();
    if revisions.reads_working_tree()
        && (is_all_quiet || touched.quiet.iter().any(|it| !it.exists()))
    {
        let mut quiet = args.selection.clone();
        quiet.paths = touched.quiet;
        quiet.tests()?;
    }
    skipped.merge(touched.skipped);
    Ok(touched.tests)
}

/// The tests that `update` would change, and whether it could tell that of every test.
fn pending(args: &Args, skipped: &mut Skipped) -> anyhow::Result<(Vec<Versions<Text>>, bool)> {
    let engine = args.compiler.engine()?;
    let discovery = args.selection.tests_with(&args.compiler, &engine)?;
    skipped.merge(discovery.skipped);
    let tests = discovery.tests;
    terminal::note(common::describe_compilers(&tests));
    let runner = args.compiler.runner(&engine)?;
    let options = update::Options { prefixes: args.selection.prefixes(), ..Default::default() };

    let progress = Progress::new(tests.len());
    let drafts = runner::map_tests(&tests, |test| {
        let draft = draft(&runner, test, &options);
        progress.advance(draft.is_err());
        draft
    });
    drop(progress);
    let (mut changed, mut is_complete) = (Vec::new(), true);
    for (test, draft) in drafts {
        match draft {
            Ok(Pending::Nothing) => {}
            Ok(Pending::Skipped(reason)) => {
                skipped.add(Item::Test(test.display_path().to_owned()), &NotRegenerated(reason));
            }
            Ok(Pending::Change(versions, objections)) => {
                objections.into_iter().for_each(terminal::warn);
                changed.push(*versions);
            }
            Err(error) => {
                terminal::error(error);
                is_complete = false;
            }
        }
    }
    Ok((changed, is_complete))
}

/// What `update` would make of a test.
enum Pending {
    Nothing,
    Skipped(Skip),
    /// With the reason why it would refuse to write that, if any.
    Change(Box<Versions<Text>>, Option<String>),
}

#[derive(Debug, thiserror::Error)]
#[error("`update` would skip it: {0}")]
struct NotRegenerated(Skip);

impl Reason for NotRegenerated {
    fn kind(&self) -> &'static str {
        "not-regenerated"
    }
}

fn draft(runner: &Runner, test: &Test, options: &update::Options) -> anyhow::Result<Pending> {
    let old = test.read_checks()?;
    let explain = |problems: &[_]| report::update::plain(test, problems).trim_end().to_owned();
    let draft = match update::propose(runner, &runner.parse(test, &old), options) {
        Ok(draft) if draft.checks.text() != old.text() => draft,
        Ok(_) => return Ok(Pending::Nothing),
        Err(Stop::Skip(reason)) => return Ok(Pending::Skipped(reason)),
        Err(Stop::Fail(problem)) => bail!("cannot regenerate a test:\n{}", explain(&[problem])),
    };
    let objections = (!draft.objections.is_empty()).then(|| {
        format!(
            "`update` would refuse to write this without --force:\n{}",
            explain(&draft.objections)
        )
    });
    let [old, new] = [old, draft.checks].map(|checks| Some(Text { test: test.clone(), checks }));
    Ok(Pending::Change(Box::new(Versions { old, new }), objections))
}

/// Some test must have both prefixes of `--between`.
fn require_both(tests: &[Version], pair: &PrefixPair, names: [&str; 2]) -> anyhow::Result<()> {
    let known: BTreeSet<_> = tests.iter().flat_map(Version::prefixes).map(str::to_owned).collect();
    for (side, name) in names.into_iter().enumerate() {
        if !known.iter().any(|prefix| pair.matches(prefix)[side]) {
            bail!("no RUN line has the prefix {name}; {}", offer(name, &known));
        }
    }
    if !tests.iter().any(|test| pair.applies_to(test)) {
        let [old, new] = names;
        bail!(
            "no test has both {old} and {new}; --between compares two RUN lines of one file, \
             and pairs those for which the wildcards of two globs stand for the same text"
        );
    }
    Ok(())
}
