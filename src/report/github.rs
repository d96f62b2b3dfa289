//! Workflow commands, which GitHub Actions shows beside the failing lines.

use std::path::{Path, PathBuf};

use super::results::{Group, Results};
use super::text;
use crate::suite::{Test, real_path};

/// One annotation for each distinct failure, and then `text`, in which nothing is read as a command.
pub fn report(results: &Results, text: &str, workspace: Option<&Path>) -> String {
    let annotations: String =
        results.groups().into_iter().map(|group| annotation(group, workspace)).collect();
    let token = blake3::hash(text.as_bytes());
    format!("{annotations}::stop-commands::{token}\n{text}::{token}::\n")
}

fn annotation(group: &Group, workspace: Option<&Path>) -> String {
    let Group { test, finding, count, .. } = group;
    let mut title = finding.subject().unwrap_or_else(|| test.name());
    if *count > 1 {
        title += &format!(" (the same {count} times)");
    }
    let file = property(&path_in(workspace, test).to_string_lossy());
    let line = finding.line.unwrap_or(1);
    let message = data(text::plain(test, std::slice::from_ref(finding)).trim_end());
    format!("::error file={file},line={line},title={}::{message}\n", property(&title))
}

/// GitHub knows a file by its path from the workspace, wherever the step ran.
fn path_in(workspace: Option<&Path>, test: &Test) -> PathBuf {
    let relative = workspace.and_then(|workspace| {
        Some(real_path(&test.path).strip_prefix(real_path(workspace)).ok()?.to_owned())
    });
    relative.unwrap_or_else(|| test.display_path().to_owned())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
