//! Which tests failed when they last ran, for `--failed`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files;

/// A file of absolute paths, each ended by a NUL.
pub struct LastFailures {
    file: Option<PathBuf>,
    paths: BTreeSet<PathBuf>,
    changed: bool,
}

impl LastFailures {
    pub fn load(state_dir: Option<PathBuf>) -> Self {
        let file = state_dir.map(|dir| dir.join("failed"));
        let content = file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        let paths =
            content.split(|&byte| byte == 0).map(|path| PathBuf::from(OsStr::from_bytes(path)));
        Self { file, paths: paths.filter(|path| path.exists()).collect(), changed: false }
    }

    pub fn contains(&self, test: &Path) -> bool {
        self.paths.contains(test)
    }

    pub fn under(&self, folder: &Path) -> Vec<PathBuf> {
        self.paths.iter().filter(|path| path.starts_with(folder)).cloned().collect()
    }

    pub fn record(&mut self, test: &Path, failed: bool) {
        self.changed |=
            if failed { self.paths.insert(test.to_owned()) } else { self.paths.remove(test) };
    }

    pub fn save(&self) -> std::io::Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| self.changed) else {
            return Ok(());
        };
        let entries = self.paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]);
        files::write_state(file, &bstr::concat(entries))
    }
}
