//! Lists what lies under a requested path, as far as the suites nested in it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::SuiteError;
use super::root::Root;
use super::spelling::display_path;

/// lit never enters these.
pub const IGNORED_FOLDERS: [&str; 3] = ["Output", ".git", ".svn"];

pub struct Found {
    pub path: PathBuf,
    /// 0 for the requested path itself.
    pub depth: usize,
    pub what: What,
}

pub enum What {
    File,
    Folder,
    NestedSuite(Root),
    /// A pipe, a socket or a device.
    SpecialFile,
    DanglingLink,
    LinkLoop,
    Unreadable(io::Error),
}

/// Each folder comes before its content. `suite_at` says where another suite begins.
pub fn walk(
    start: &Path,
    suite_at: impl Fn(&Path) -> Option<Root>,
) -> Result<Vec<Found>, SuiteError> {
    let mut found = Vec::new();
    let mut entries = WalkDir::new(start).follow_links(true).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                found.push(obstacle(error, start)?);
                continue;
            }
        };
        let what = if entry.file_type().is_file() {
            What::File
        } else if !entry.file_type().is_dir() {
            What::SpecialFile
        } else if entry.depth() == 0 {
            What::Folder
        } else if IGNORED_FOLDERS.iter().any(|name| entry.file_name() == *name) {
            entries.skip_current_dir();
            continue;
        } else if let Some(root) = suite_at(entry.path()) {
            entries.skip_current_dir();
            What::NestedSuite(root)
        } else {
            What::Folder
        };
        found.push(Found { depth: entry.depth(), path: entry.into_path(), what });
    }
    Ok(found)
}

/// Only a fault in `start` itself is an error: any other may lie in an excluded folder.
fn obstacle(error: walkdir::Error, start: &Path) -> Result<Found, SuiteError> {
    let (depth, path) = (error.depth(), error.path().unwrap_or(start).to_owned());
    let what = match error.into_io_error() {
        None => What::LinkLoop,
        Some(cause) if depth == 0 => {
            return Err(SuiteError::Path { path: display_path(&path).to_owned(), cause });
        }
        Some(cause) if path.is_symlink() && cause.kind() != ErrorKind::PermissionDenied => {
            What::DanglingLink
        }
        Some(cause) => What::Unreadable(cause),
    };
    Ok(Found { path, depth, what })
}
