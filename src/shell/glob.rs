//! Globs as lit has them from Python: `**` is no more than `*`, and a wildcard skips hidden files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use glob::Pattern;

/// The absolute paths that `pattern` matches, in byte order.
pub fn matches(pattern: &str, cwd: &Path) -> Vec<OsString> {
    let mut paths = vec![if pattern.starts_with('/') { PathBuf::from("/") } else { cwd.into() }];
    for part in pattern.trim_start_matches('/').split('/') {
        let Some(wildcard) = wildcard(part) else {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let is_match = |name: &str| {
            wildcard.matches(name) && (part.starts_with('.') || !name.starts_with('.'))
        };
        let entries = paths.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let matching = entries.filter(|entry| is_match(&entry.file_name().to_string_lossy()));
        paths = matching.map(|entry| entry.path()).collect();
    }
    let existing = paths.into_iter().filter(|path| path.symlink_metadata().is_ok());
    let mut paths: Vec<OsString> = existing.map(Into::into).collect();
    paths.sort();
    paths
}

fn wildcard(part: &str) -> Option<Pattern> {
    let mut letters: Vec<char> = part.contains(['*', '?', '[']).then(|| part.chars().collect())?;
    letters.dedup_by(|one, other| (*one, *other) == ('*', '*'));
    let part = String::from_iter(letters);
    // A bracket that is never closed stands for itself.
    Pattern::new(&part).or_else(|_| Pattern::new(&part.replace('[', "[[]"))).ok()
}
