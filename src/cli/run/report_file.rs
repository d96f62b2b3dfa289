//! Writes a report to a file, and never over anything but an earlier report.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bstr::ByteSlice;

use crate::files;
use crate::report::{self, Results};
use crate::suite::{Test, real_path};

#[derive(clap::Args)]
pub struct ReportFiles {
    /// Also write lit's JSON report
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE", alias = "xunit-xml-output")]
    junit: Option<PathBuf>,

    /// Leave the other tests out of those two
    #[arg(long, hide = true)]
    report_failures_only: bool,

    /// Write `a.RANDOM.xml` for `a.xml`
    #[arg(long, hide = true)]
    use_unique_output_file_name: bool,
}

impl ReportFiles {
    pub fn are_wanted(&self) -> bool {
        self.output.is_some() || self.junit.is_some()
    }

    /// Makes the files, empty.
    pub fn reserve(&mut self, tests: &[Test]) -> anyhow::Result<()> {
        for (flag, path) in [("--output", &mut self.output), ("--junit", &mut self.junit)] {
            match path {
                Some(path) if self.use_unique_output_file_name => *path = unique_name(path)?,
                Some(path) => check(flag, path, tests)?,
                None => {}
            }
        }
        [&self.output, &self.junit].into_iter().flatten().try_for_each(|path| write(path, ""))?;
        if let (Some(json), Some(junit)) = (&self.output, &self.junit) {
            let is_shared = json.is_file() && real_path(json) == real_path(junit);
            ensure!(!is_shared, "--output and --junit both name {}", json.display());
        }
        Ok(())
    }

    pub fn write(&self, results: &mut Results) -> anyhow::Result<()> {
        if self.report_failures_only {
            results.keep_only_failures();
        }
        if let Some(path) = &self.output {
            write(path, &format!("{:#}\n", report::json::report(results)))?;
        }
        if let Some(path) = &self.junit {
            write(path, &report::junit::report(results)?)?;
        }
        Ok(())
    }
}

fn unique_name(path: &Path) -> anyhow::Result<PathBuf> {
    let stem = format!("{}.", path.file_stem().unwrap_or_default().display());
    let extension = path.extension().map(|it| format!(".{}", it.display())).unwrap_or_default();
    let file = (tempfile::Builder::new().prefix(&stem).suffix(&extension).disable_cleanup(true))
        .tempfile_in(path.parent().unwrap_or(path));
    Ok(file.with_context(|| format!("cannot write beside {}", path.display()))?.path().into())
}

/// `run -o *.ll` and `run --junit a.ll b.ll` take a test for the report's name.
fn check(flag: &str, path: &Path, tests: &[Test]) -> anyhow::Result<()> {
    // A pipe or a terminal holds nothing to lose.
    if !path.is_file() {
        return Ok(());
    }
    let content = files::read(path)?;
    // An interrupted run leaves an empty report, and so does `mktemp`.
    let is_like_test = |test: &Test| test.path.extension() == path.extension();
    let is_placeholder = content.is_empty() && !tests.iter().any(is_like_test);
    ensure!(
        is_placeholder || is_json_report(&content) || is_junit_report(&content),
        "{flag} would overwrite {}, which is not an earlier report; give {flag} another file name",
        path.display()
    );
    Ok(())
}

fn is_json_report(content: &[u8]) -> bool {
    #[derive(serde::Deserialize)]
    struct Report {
        #[serde(rename = "__version__")]
        _version: serde::de::IgnoredAny,
        #[serde(rename = "tests")]
        _tests: serde::de::IgnoredAny,
    }
    content.starts_with(b"{") && serde_json::from_slice::<Report>(content).is_ok()
}

fn is_junit_report(content: &[u8]) -> bool {
    let after_declaration =
        content.strip_prefix(b"<?xml").and_then(|rest| rest.split_once_str("?>"));
    after_declaration.is_some_and(|(_, rest)| rest.trim_start().starts_with(b"<testsuites"))
}

fn write(path: &Path, content: &str) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, content));
    written.with_context(|| format!("cannot write {}", path.display()))
}
