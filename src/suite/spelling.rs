//! The spellings of a path: as it is shown, as it is typed, and without links.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

pub use crate::files::real_path;

use crate::shell::quote;
use crate::style::printable;

/// An absolute path as the user would type it: relative, if it is under the working directory.
pub fn display_path(path: &Path) -> &Path {
    static CWD: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    match path.strip_prefix(&*CWD) {
        Ok(relative) if relative.as_os_str().is_empty() => Path::new("."),
        Ok(relative) => relative,
        Err(_) => path,
    }
}

/// `path` as one word of a suggested command, which no command takes for a flag.
pub fn as_argument(path: &Path) -> String {
    let is_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = Path::new(if is_like_flag { "." } else { "" }).join(path);
    match path.to_str() {
        Some(text) if printable(text) == text => quote(text),
        // Only as escapes do these bytes survive being shown and pasted.
        _ => format!("$'{}'", path.as_os_str().as_encoded_bytes().escape_ascii()),
    }
}

/// Removes `.` and `..` from an absolute path, and keeps its links where it can. As for the system,
/// `link/..` is the folder that holds the link's target.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir {
            normal.push(component);
            continue;
        }
        if normal.is_symlink() {
            normal = real_path(&normal);
        }
        normal.pop();
    }
    normal
}
