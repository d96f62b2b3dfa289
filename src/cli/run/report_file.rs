//! Writes a report to a file, and never over anything but an earlier report.

use std::path::Path;

use anyhow::{Context, ensure};
use bstr::ByteSlice;

use crate::files;
use crate::suite::Test;

/// `run -o *.ll` and `run --junit a.ll b.ll` take a test for the report's name.
pub fn check(flag: &str, path: &Path, tests: &[Test]) -> anyhow::Result<()> {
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

pub fn write(path: &Path, content: &str) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, content));
    written.with_context(|| format!("cannot write {}", path.display()))
}
