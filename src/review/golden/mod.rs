//! Golden digests: for each test, the part of its checks that a reviewer reads.
//!
//! A suite asks for them with `golden = "FOLDER"` in its `atomcheck.toml`.

mod digest;
mod labels;
mod sharing;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;

use crate::files::{self, ReadError};
use crate::skipped::Reason;
use crate::suite::{self, Config, Parsed, Suite, Test, display_path};

pub use sharing::{SharedFolder, require_own_folders};

/// Opens the first line, and is followed by the format's version.
const SIGNATURE: &str = "# atomcheck golden ";
const FORMAT_VERSION: u32 = 2;
const EXTENSION: &str = "golden";

/// Why a digest does not describe its test.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("the golden digest {} is missing; `atomcheck update` writes it", .0.display())]
    Missing(PathBuf),
    #[error("the golden digest {}:{line} is stale{}; `atomcheck update` rewrites it", .path.display(), at(.function))]
    Stale { path: PathBuf, line: usize, function: Option<String> },
    #[error("the golden digest {} has format {version}, and this atomcheck knows {FORMAT_VERSION}; upgrade atomcheck", .path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("the golden digest {} has format 1; `atomcheck update` migrates it", .0.display())]
    Older(PathBuf),
    #[error("{} is where the golden digest goes, but it is no digest; move it away, or give `golden` another folder", .0.display())]
    Occupied(PathBuf),
    #[error(transparent)]
    Read(ReadError),
}

/// Why `run` passes a test without holding its digest against it.
#[derive(Debug, thiserror::Error)]
#[error("a golden digest of format 1, which is not compared; `atomcheck update` migrates it")]
pub struct NotMigrated;

impl Reason for NotMigrated {
    fn kind(&self) -> &'static str {
        "old-digest"
    }
}

impl Problem {
    /// Whether a fresh digest may be written over what is there.
    pub fn allows_writing(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::Stale { .. } | Self::Older(_))
    }
}

fn at(function: &Option<String>) -> String {
    function.iter().map(|name| format!(", first in {name}")).collect()
}

/// Where the digest of `test` is kept, if its suite asks for one.
pub fn path(test: &Test) -> Option<PathBuf> {
    Some(folder(&test.suite)?.join(test.path_in_suite()).with_added_extension(EXTENSION))
}

fn folder(suite: &Suite) -> Option<PathBuf> {
    folder_of(&suite.root, suite.config.as_ref()?)
}

fn folder_of(root: &Path, config: &Config) -> Option<PathBuf> {
    Some(suite::normalize(&root.join(config.golden.as_ref()?)))
}

/// The digest to write in place of the one that is there, if any.
pub fn digest(parsed: &Parsed) -> Vec<u8> {
    let stored = path(parsed.test).and_then(|path| files::read(&path).ok());
    successor(parsed, &stored.unwrap_or_default())
}

fn successor(parsed: &Parsed, stored: &[u8]) -> Vec<u8> {
    let body = digest::of(parsed, stored);
    format!(
        "{SIGNATURE}{FORMAT_VERSION}: accesses and ordering, written by `atomcheck update`\n{body}"
    )
    .into_bytes()
}

/// Holds the digest on disk against a test. All is well in a suite that asks for none.
pub fn check(parsed: &Parsed) -> Result<(), Problem> {
    let Some(path) = path(parsed.test).map(|path| display_path(&path).to_owned()) else {
        return Ok(());
    };
    // A dangling link, a folder or a pipe.
    if path.symlink_metadata().is_ok() && !path.is_file() {
        return Err(Problem::Occupied(path));
    }
    let stored = match files::read(&path) {
        Err(ReadError::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
            return Err(Problem::Missing(path));
        }
        other => other.map_err(Problem::Read)?,
    };
    match format_version(&stored) {
        Some(version) if version > FORMAT_VERSION => return Err(Problem::Newer { path, version }),
        Some(1) => return Err(Problem::Older(path)),
        None if !stored.is_empty() || path.is_symlink() => return Err(Problem::Occupied(path)),
        _ => {}
    }
    let fresh = successor(parsed, &stored);
    if lines(&fresh).eq(lines(&stored)) {
        return Ok(());
    }
    let line =
        1 + lines(&fresh).zip(lines(&stored)).take_while(|(fresh, stored)| fresh == stored).count();
    let function = lines(&fresh).take(line).filter_map(|line| line.strip_prefix(b"@")).last();
    Err(Problem::Stale {
        path,
        line,
        function: function.map(|name| name.to_str_lossy().into_owned()),
    })
}

/// The digests whose test is gone, in the suites of `tests` and under the `requested` paths, if any.
pub fn orphans(tests: &[Test], requested: &[PathBuf]) -> Result<Vec<PathBuf>, SharedFolder> {
    let absolute = requested.iter().filter_map(|path| std::path::absolute(path).ok());
    let scopes: Vec<PathBuf> = absolute.map(|path| suite::normalize(&path)).collect();

    let mut orphans = Vec::new();
    for (suite, folder) in folders(tests) {
        let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        for path in entries.map(walkdir::DirEntry::into_path) {
            let test =
                suite.root.join(path.strip_prefix(&folder).unwrap_or(&path)).with_extension("");
            let is_requested =
                scopes.is_empty() || scopes.iter().any(|scope| test.starts_with(scope));
            if is_requested && test.try_exists().is_ok_and(|exists| !exists) && is_digest(&path) {
                orphans.push(path);
            }
        }
    }
    // They may be another suite's.
    if !orphans.is_empty() {
        require_own_folders(tests)?;
    }
    Ok(orphans)
}

/// The suites of `tests` that keep digests, each with the folder for them.
fn folders(tests: &[Test]) -> Vec<(&Suite, PathBuf)> {
    let mut suites: Vec<&Suite> = tests.iter().map(|test| &*test.suite).collect();
    suites.sort_by_key(|suite| &suite.root);
    suites.dedup_by_key(|suite| suite.root.clone());
    suites.into_iter().filter_map(|suite| Some((suite, folder(suite)?))).collect()
}

/// An orphan is deleted, so a file of the user's must never be taken for a digest.
pub fn is_digest(path: &Path) -> bool {
    path.extension().is_some_and(|own| own == EXTENSION)
        && path.is_file()
        && files::read(path).is_ok_and(|text| format_version(&text).is_some())
}

fn format_version(digest: &[u8]) -> Option<u32> {
    // Where two branches added the digest, git may put a conflict marker first.
    let first = lines(digest).find(|line| !line.starts_with(b"<<<<<<<"))?;
    let rest = first.strip_prefix(SIGNATURE.as_bytes())?;
    rest.split_str(":").next()?.to_str().ok()?.parse().ok()
}

/// A checkout may have given the file other line ends, and an editor a byte-order mark.
fn lines(digest: &[u8]) -> impl Iterator<Item = &[u8]> {
    files::without_byte_order_mark(digest).lines()
}
