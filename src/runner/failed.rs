//! Which tests failed when they last ran, for `--failed`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::outcome::Code;
use crate::files;
use crate::suite::Test;

/// The absolute path that leads to a test, and for a unit test its name in the suite there.
type Key = (PathBuf, String);

/// A file of keys, with a NUL after each half.
pub struct LastFailures {
    file: Option<PathBuf>,
    keys: BTreeSet<Key>,
    changed: bool,
}

impl LastFailures {
    pub fn load(state_dir: Option<PathBuf>) -> Self {
        let file = state_dir.map(|dir| dir.join("failures"));
        let content = file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        let halves: Vec<&[u8]> = content.split(|&byte| byte == 0).collect();
        let key = |[path, case]: &[&[u8]; 2]| -> Key {
            (OsStr::from_bytes(path).into(), case.to_str_lossy().into())
        };
        let keys = halves.as_chunks().0.iter().map(key).filter(|(path, _)| path.exists()).collect();
        Self { file, keys, changed: false }
    }

    pub fn contains(&self, test: &Test) -> bool {
        !self.keys.is_empty() && self.keys.contains(&key(test))
    }

    pub fn under(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = self.keys.iter().map(|(path, _)| path).filter(|path| path.starts_with(folder));
        BTreeSet::from_iter(paths).into_iter().cloned().collect()
    }

    pub fn record(&mut self, test: &Test, code: Code) {
        self.changed |= match code.is_failure() {
            true => self.keys.insert(key(test)),
            false => self.keys.remove(&key(test)),
        };
    }

    pub fn save(&self) -> std::io::Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| self.changed) else {
            return Ok(());
        };
        let entries = (self.keys.iter())
            .flat_map(|(path, case)| [path.as_os_str().as_bytes(), b"\0", case.as_bytes(), b"\0"]);
        files::write_state(file, &bstr::concat(entries))
    }
}

fn key(test: &Test) -> Key {
    match &test.case {
        Some(case) => (case.program.configured_in.clone(), case.name_in_suite.clone()),
        None => (test.path.clone(), String::new()),
    }
}
