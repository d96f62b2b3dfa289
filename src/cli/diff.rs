//! `atomcheck diff`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::bail;
use glob::Pattern;
use rayon::prelude::*;

use super::common::Selection;
use super::{Exit, terminal};
use crate::expected::Expectations;
use crate::review::{self, Filter, Report, Version, Versions, view};
use crate::suite;
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck diff                                      since the last commit
  atomcheck diff --base main --format markdown        for a pull request
  atomcheck diff --between GFX11-WGP GFX11-CU suites  how two configurations differ
  atomcheck diff --format html > review.html          a page with a heat map")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Only the functions whose name matches, such as '*_acquire_*'
    #[arg(long = "function", value_name = "GLOB", value_delimiter = ',')]
    functions: Vec<Pattern>,

    /// Compare with this git revision
    #[arg(long, value_name = "REV", default_value = "HEAD", group = "against")]
    base: String,

    /// Compare two prefixes of the same tests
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
        args.selection
            .paths
            .push(suite::default_folder().unwrap_or(PathBuf::from(".")));
    }
    let filter = Filter {
        prefixes: args.selection.prefixes(),
        functions: args.functions.clone(),
    };
    if let Some([old, new]) = args.between.as_deref() {
        let tests = current_versions(&args.selection)?;
        require_both(&tests, old, new)?;
        require_matches(&filter, &tests.iter().collect::<Vec<_>>())?;
        return show(
            &args,
            &review::between(&tests, old, new, &filter),
            format!("from {old} to {new}"),
        );
    }

    let tests = committed(&args)?;
    let versions: Vec<&Version> = tests
        .iter()
        .flat_map(|test| test.old.iter().chain(&test.new))
        .collect();
    if require_matches(&filter, &versions).is_err() {
        let unchanged = current_versions(&args.selection).unwrap_or_default();
        require_matches(
            &filter,
            &versions.into_iter().chain(&unchanged).collect::<Vec<_>>(),
        )?;
    }
    warn_of_faults(tests.iter().flat_map(|test| &test.new));
    let comparison = format!("against {}", args.base);
    show(&args, &review::compare(&tests, &filter), comparison)
}

fn show(args: &Args, report: &Report, comparison: String) -> anyhow::Result<Exit> {
    let options = view::Options {
        comparison,
        all: args.all,
        sites: args.sites,
        blocks: args.blocks,
    };
    match args.format {
        Format::Text => terminal::print(view::text(report, &options)),
        Format::Markdown => terminal::print(view::markdown(report, &options)),
        Format::Json => terminal::print_json(&view::json(report)),
        Format::Html => terminal::print(view::html(report, &options)?),
    }?;
    Ok(Exit::failure_if(args.exit_code && !report.is_empty()))
}

fn committed(args: &Args) -> anyhow::Result<Vec<Versions>> {
    let touched = review::touched_since(&args.base, &args.selection.paths)?;
    // A path that is mistyped or holds no test must not pass for one in which nothing changed.
    if touched.tests.is_empty() && touched.quiet.len() == args.selection.paths.len()
        || touched.quiet.iter().any(|path| !path.exists())
    {
        let mut quiet = args.selection.clone();
        quiet.paths = touched.quiet;
        quiet.tests()?;
    }
    Ok(touched.tests)
}

fn current_versions(selection: &Selection) -> anyhow::Result<Vec<Version>> {
    selection
        .tests()?
        .par_iter()
        .map(|test| Ok(Version::new(test, test.read()?)))
        .collect()
}

fn warn_of_faults<'v>(versions: impl Iterator<Item = &'v Version>) {
    for version in versions {
        if let Some(fault) = &version.fault {
            terminal::warn(format_args!(
                "{}: {fault}; its blocks are compared prefix by prefix",
                version.path
            ));
        }
    }
}

/// Some test must have both prefixes of `--between`.
fn require_both(tests: &[Version], old: &str, new: &str) -> anyhow::Result<()> {
    let known: BTreeSet<&str> = tests.iter().flat_map(Version::prefixes).collect();
    if let Some(unknown) = [old, new]
        .into_iter()
        .find(|prefix| !known.contains(prefix))
    {
        bail!(
            "no RUN line has the prefix {unknown}; {}",
            offer(unknown, &known)
        );
    }
    if !tests.iter().any(|test| {
        [old, new]
            .iter()
            .all(|&wanted| test.prefixes().any(|prefix| prefix == wanted))
    }) {
        bail!("no test has both {old} and {new}; --between compares two RUN lines of one file");
    }
    Ok(())
}

/// Every `--prefix` and `--function` must match something: a typo must not look like "no change".
fn require_matches(filter: &Filter, versions: &[&Version]) -> anyhow::Result<()> {
    let unmatched = |globs: &[Pattern], known: &BTreeSet<&str>| {
        let glob = globs
            .iter()
            .find(|glob| !known.iter().any(|name| glob.matches(name)))?;
        Some(format!("{glob}; {}", offer(glob.as_str(), known)))
    };
    let prefixes = versions
        .iter()
        .flat_map(|version| version.prefixes())
        .collect();
    if let Some(complaint) = unmatched(&filter.prefixes.0, &prefixes) {
        bail!("no RUN line has a prefix that matches {complaint}");
    }
    if filter.functions.is_empty() {
        return Ok(());
    }
    let functions = versions
        .par_iter()
        .flat_map_iter(|version| Expectations::parse(&version.text).functions);
    let names: Vec<_> = functions.map(|function| function.name).collect();
    match unmatched(
        &filter.functions,
        &names.iter().map(AsRef::as_ref).collect(),
    ) {
        Some(complaint) => bail!("no function matches {complaint}"),
        None => Ok(()),
    }
}

/// What exists, the names most like `wanted` first.
fn offer(wanted: &str, known: &BTreeSet<&str>) -> String {
    let mut names: Vec<&str> = known.iter().copied().collect();
    names.sort_by_cached_key(|name| {
        strsim::levenshtein(&name.to_lowercase(), &wanted.to_lowercase())
    });
    match names[..] {
        [] => "the tests have none".to_owned(),
        _ => format!("the tests have {}", words::list(names, 16)),
    }
}
