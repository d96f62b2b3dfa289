//! The spellings of a path: as it is shown, as lit has it, and without links.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

/// An absolute path as the user would type it: relative, if it is under the working directory.
pub fn display_path(path: &Path) -> &Path {
    static CWD: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    match path.strip_prefix(&*CWD) {
        Ok(relative) if relative.as_os_str().is_empty() => Path::new("."),
        Ok(relative) => relative,
        Err(_) => path,
    }
}

/// Removes `.` and `..` by spelling alone, as lit does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// Resolves the links in as much of `path` as exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.into(),
    }
}
