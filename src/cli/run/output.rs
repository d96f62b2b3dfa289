//! The flags that choose the views of a run's results.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::report_file::{self, write};
use crate::cli::terminal;
use crate::report::{self, Results};
use crate::runner::Code;
use crate::suite::{Test, real_path};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What stdout holds [default: text, or github under GitHub Actions]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Also write lit's JSON report
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE", alias = "xunit-xml-output")]
    junit: Option<PathBuf>,

    /// List the slowest tests [default: 10 of them]
    #[arg(long, value_name = "N", alias = "time-tests", num_args = 0..=1, default_missing_value = "10")]
    #[arg(require_equals = true)]
    slowest: Option<usize>,

    /// Show every distinct failure, not only the 20 commonest
    #[arg(short, long)]
    verbose: bool,

    /// List every test with its result
    #[arg(short = 'a', long)]
    show_all: bool,

    /// List the unsupported tests, each with its reason
    #[arg(long)]
    show_unsupported: bool,

    /// List the tests that failed as expected
    #[arg(long)]
    show_xfail: bool,

    /// Show no progress
    #[arg(short, long, alias = "no-progress-bar")]
    pub quiet: bool,

    /// lit's `-s`: the report is always succinct.
    #[arg(short = 's', long = "succinct", hide = true)]
    _succinct: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    /// lit's JSON report
    Json,
    Junit,
    /// Text, and an annotation for each distinct failure
    Github,
}

impl Output {
    fn format(&self) -> Format {
        let in_actions = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
        self.format.unwrap_or(if in_actions { Format::Github } else { Format::Text })
    }

    /// Names the compiler, and finds out before a long run that a report cannot be written.
    pub fn begin(&self, compiler: &str, tests: &[Test]) -> anyhow::Result<()> {
        for (flag, path) in [("--output", &self.output), ("--junit", &self.junit)] {
            path.iter().try_for_each(|path| report_file::check(flag, path, tests))?;
        }
        [&self.output, &self.junit].into_iter().flatten().try_for_each(|path| write(path, ""))?;
        if let (Some(json), Some(junit)) = (&self.output, &self.junit) {
            let is_shared = json.is_file() && real_path(json) == real_path(junit);
            ensure!(!is_shared, "--output and --junit both name {}", json.display());
        }
        match self.format() {
            Format::Text | Format::Github => terminal::print(format_args!("{compiler}\n"))?,
            Format::Json | Format::Junit => terminal::note(compiler),
        }
        Ok(())
    }

    pub fn finish(&self, results: &Results, compiler_flags: &str) -> anyhow::Result<()> {
        if let Some(path) = &self.output {
            write(path, &format!("{:#}\n", report::json::report(results)))?;
        }
        if let Some(path) = &self.junit {
            write(path, &report::junit::report(results)?)?;
        }
        let listed = [
            (Code::Pass, self.show_all),
            (Code::FlakyPass, true),
            (Code::XFail, self.show_all || self.show_xfail),
            (Code::Unsupported, self.show_all || self.show_unsupported),
            (Code::Skipped, self.show_all),
        ];
        let listed: Vec<Code> =
            listed.into_iter().filter_map(|(code, is_listed)| is_listed.then_some(code)).collect();
        let slowest = self.slowest.unwrap_or(0);
        let text = report::text::Report {
            results,
            compiler_flags,
            verbose: self.verbose,
            listed: &listed,
            slowest,
        };
        match self.format() {
            Format::Text => terminal::print(text),
            Format::Github => {
                let workspace = std::env::var_os("GITHUB_WORKSPACE");
                let workspace = workspace.as_ref().map(Path::new);
                terminal::print(report::github::report(results, &text.to_string(), workspace))
            }
            Format::Json => terminal::print_json(&report::json::report(results)),
            Format::Junit => terminal::print(report::junit::report(results)?),
        }
    }
}
