//! The flags that choose the views of a run's results.

use std::fmt::Display;
use std::path::Path;

use super::Voice;
use super::report_file::ReportFiles;
use crate::cli::progress::Progress;
use crate::cli::terminal;
use crate::report::{self, Results, TestResult};
use crate::runner::{Code, Recording};
use crate::skipped::{Severity, Skipped};
use crate::style::printable;
use crate::suite::Test;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What stdout holds [default: text, or github under GitHub Actions]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    files: ReportFiles,

    /// List the slowest tests [default: 10 of them]
    #[arg(long, value_name = "N", alias = "time-tests", num_args = 0..=1, default_missing_value = "10")]
    #[arg(require_equals = true, value_parser = number_or_all)]
    slowest: Option<usize>,

    /// Show each failing test's commands and their output, and every distinct failure
    #[arg(short, long, alias = "echo-all-commands")]
    verbose: bool,

    /// Show every test's result, its commands and their output
    #[arg(short = 'a', long)]
    show_all: bool,

    /// List the unsupported tests, each with its reason
    #[arg(long)]
    show_unsupported: bool,

    /// List the tests that failed as expected
    #[arg(long)]
    show_xfail: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    lit: LitFlags,

    #[arg(skip)]
    pub voice: Voice,
}

/// The rest of lit's flags for its display. lit's manual explains them.
#[derive(clap::Args)]
struct LitFlags {
    #[arg(hide = true, short, long)]
    succinct: bool,
    #[arg(hide = true, long, value_enum)]
    test_output: Option<Level>,
    #[arg(hide = true, long, value_enum)]
    print_result_after: Option<Level>,
    #[arg(hide = true, long, value_parser = ["error", "warning", "note"])]
    diagnostic_level: Option<String>,
    #[arg(hide = true, long, overrides_with = "no_terse_summary")]
    terse_summary: bool,
    #[arg(hide = true, long)]
    no_terse_summary: bool,
    #[arg(hide = true, long, overrides_with = "no_progress_bar")]
    progress_bar: bool,
    #[arg(hide = true, long)]
    no_progress_bar: bool,
    /// Our bar is slower than anyone asks.
    #[arg(hide = true, long)]
    min_output_interval: Option<f64>,
    #[arg(hide = true, short, long)]
    relative_paths: bool,
    #[arg(hide = true, long)]
    show_excluded: bool,
    #[arg(hide = true, long)]
    show_skipped: bool,
    #[arg(hide = true, long)]
    show_pass: bool,
    #[arg(hide = true, long, alias = "show-fixed")]
    show_flakypass: bool,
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

/// For which tests something is shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
enum Level {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

impl Level {
    fn covers(self, code: Code) -> bool {
        self >= match code {
            _ if code.is_failure() => Self::Failed,
            Code::FlakyPass => Self::FailedOrFlaky,
            _ => Self::All,
        }
    }

    fn recording(self) -> Recording {
        match self {
            Self::Off => Recording::Nothing,
            Self::Failed | Self::FailedOrFlaky => Recording::Failures,
            Self::All => Recording::AllTests,
        }
    }
}

impl Output {
    /// `None` for lit's own display.
    fn format(&self) -> Option<Format> {
        let in_actions = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
        let default = if in_actions { Format::Github } else { Format::Text };
        self.format.or((self.voice == Voice::Atomcheck).then_some(default))
    }

    fn transcripts(&self) -> Level {
        let asked = match (self.show_all, self.verbose) {
            (true, _) => Level::All,
            (false, true) => Level::Failed,
            (false, false) => Level::Off,
        };
        self.lit.test_output.unwrap_or(asked).min(self.lit.print_result_after.unwrap_or(Level::All))
    }

    /// Reports for programs hold the whole output of each failure.
    pub fn recording(&self) -> Recording {
        let has_report =
            self.files.are_wanted() || matches!(self.format, Some(Format::Json | Format::Junit));
        self.transcripts().max(if has_report { Level::Failed } else { Level::Off }).recording()
    }

    pub fn progress(&self, total: usize) -> Progress {
        let is_wanted = self.format().is_some() || self.lit.succinct || self.lit.progress_bar;
        match is_wanted && !self.quiet && !self.lit.no_progress_bar {
            true => Progress::new(total),
            false => Progress::hidden(),
        }
    }

    pub fn remark(&self, remark: impl Display) {
        let is_silenced = self.lit.diagnostic_level.as_ref().is_some_and(|level| level != "note");
        if !(is_silenced || self.quiet && self.voice == Voice::Lit) {
            terminal::note(remark);
        }
    }

    /// Names the compiler, and finds out before a long run that a report cannot be written.
    pub fn begin(
        &mut self,
        compiler: &str,
        tests: &[Test],
        excluded: &[Test],
    ) -> anyhow::Result<()> {
        self.files.reserve(tests)?;
        match self.format() {
            Some(Format::Text | Format::Github) => terminal::print(format_args!("{compiler}\n"))?,
            Some(Format::Json | Format::Junit) => terminal::note(compiler),
            None => {
                let (chosen, found) = (tests.len(), tests.len() + excluded.len());
                let of = if chosen < found { format!(" of {found}") } else { String::new() };
                let workers = rayon::current_num_threads().min(chosen);
                terminal::print(format_args!(
                    "-- Testing: {chosen}{of} tests, {workers} workers --\n"
                ))?;
            }
        }
        Ok(())
    }

    /// In lit's display, shows a result as it comes, the `number`th of `total`.
    pub fn announce(
        &self,
        result: &TestResult,
        (number, total): (usize, usize),
        progress: &Progress,
    ) {
        let usual = if self.lit.succinct || self.quiet { Level::Failed } else { Level::All };
        let level = self.lit.print_result_after.unwrap_or(usual).max(self.transcripts());
        if self.format().is_some() || !level.covers(result.code) {
            return;
        }
        let name = printable(result.test.name());
        let mut text = format!("{}: {name} ({number} of {total})\n", result.code);
        if self.transcripts().covers(result.code) {
            text += &report::lit::Framed(result).to_string();
        }
        // The summary fails in the same way, and says so.
        progress.above(|| drop(terminal::print(text)));
    }

    pub fn finish(
        &self,
        results: &mut Results,
        excluded: &[Test],
        compiler_flags: &str,
    ) -> anyhow::Result<()> {
        let shown = self.show(results, excluded, compiler_flags);
        self.files.write(results).and(shown)
    }

    fn show(
        &self,
        results: &Results,
        excluded: &[Test],
        compiler_flags: &str,
    ) -> anyhow::Result<()> {
        let lists_all = self.show_all && self.format().is_some();
        let listed = [
            (Code::Pass, lists_all || self.lit.show_pass),
            (Code::FlakyPass, self.format().is_some() || self.lit.show_flakypass),
            (Code::XFail, lists_all || self.show_xfail),
            (Code::Unsupported, lists_all || self.show_unsupported),
            (Code::Skipped, lists_all || self.lit.show_skipped),
        ];
        let listed: Vec<Code> =
            listed.into_iter().filter_map(|(code, is_listed)| is_listed.then_some(code)).collect();
        let text = report::text::Report {
            results,
            compiler_flags,
            verbose: self.verbose,
            transcripts: self.transcripts().recording(),
            listed: &listed,
            slowest: self.slowest.unwrap_or(0),
        };
        match self.format() {
            Some(Format::Text) => terminal::print(text),
            Some(Format::Github) => {
                let workspace = std::env::var_os("GITHUB_WORKSPACE");
                let workspace = workspace.as_ref().map(Path::new);
                terminal::print(report::github::report(results, &text.to_string(), workspace))
            }
            Some(Format::Json) => terminal::print_json(&report::json::report(results)),
            Some(Format::Junit) => terminal::print(report::junit::report(results)?),
            None => {
                let summary = report::lit::Summary {
                    results,
                    excluded,
                    lists_excluded: self.lit.show_excluded,
                    listed: &listed,
                    is_terse: self.lit.terse_summary || self.quiet && !self.lit.no_terse_summary,
                    name: match self.lit.relative_paths {
                        true => |test| test.display_path().display().to_string(),
                        false => Test::name,
                    },
                };
                terminal::print(format_args!("{}{summary}", text.slowest()))?;
                let remarks = format!("{}{}", results.skipped, text.advice());
                match results.skipped.severity() {
                    _ if remarks.is_empty() => {}
                    Severity::Harmless => self.remark(remarks.trim_end()),
                    _ => terminal::note(remarks.trim_end()),
                }
                Ok(())
            }
        }
    }
}

/// The answer to `--show-tests`.
pub fn list(tests: &[Test], skipped: &Skipped) -> anyhow::Result<()> {
    let mut names = Vec::from_iter(tests.iter().map(|it| format!("  {}\n", printable(it.name()))));
    names.sort();
    if !skipped.is_empty() {
        terminal::note(skipped.to_string().trim_end());
    }
    terminal::print(format_args!("-- Available Tests --\n{}", names.concat()))
}

fn number_or_all(text: &str) -> Result<usize, std::num::ParseIntError> {
    if text.eq_ignore_ascii_case("all") { Ok(usize::MAX) } else { text.parse() }
}
