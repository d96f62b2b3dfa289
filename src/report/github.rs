//! Workflow commands, which GitHub Actions shows beside the failing lines.

use super::results::{Group, Results};
use super::text;

/// One annotation for each distinct failure, and then `text`, in which nothing is read as a command.
pub fn report(results: &Results, text: &str) -> String {
    let annotations: String = results.groups().into_iter().map(annotation).collect();
    let token = blake3::hash(text.as_bytes());
    format!("{annotations}::stop-commands::{token}\n{text}::{token}::\n")
}

fn annotation(group: &Group) -> String {
    let Group { test, finding, count, .. } = group;
    let mut title = finding.subject().unwrap_or_else(|| test.name());
    if *count > 1 {
        title += &format!(" (the same {count} times)");
    }
    let file = property(&test.display_path().to_string_lossy());
    let line = finding.line.unwrap_or(1);
    let message = data(text::plain(test, std::slice::from_ref(finding)).trim_end());
    format!("::error file={file},line={line},title={}::{message}\n", property(&title))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
