//! What one RUN line leaves behind for the next.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Environment variables in name order, cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment(Arc<Vec<(OsString, OsString)>>);

impl Environment {
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        Some(&self.0[self.position(name.as_ref()).ok()?].1)
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        let name = name.into();
        match self.position(&name) {
            Ok(index) => Arc::make_mut(&mut self.0)[index].1 = value.into(),
            Err(index) => Arc::make_mut(&mut self.0).insert(index, (name, value.into())),
        }
    }

    pub fn unset(&mut self, name: &OsStr) {
        Arc::make_mut(&mut self.0).retain(|(other, _)| other != name);
    }

    /// Puts `folder` at the front of `PATH`.
    pub fn search_first(&mut self, folder: &Path) {
        let folders: Vec<&OsStr> =
            [folder.as_os_str()].into_iter().chain(self.get("PATH")).collect();
        self.set("PATH", folders.join(OsStr::new(":")));
    }

    pub fn variables(&self) -> &[(OsString, OsString)] {
        &self.0
    }

    fn position(&self, name: &OsStr) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| other.as_os_str().cmp(name))
    }
}

#[derive(Clone, Debug)]
pub struct State {
    pub cwd: PathBuf,
    pub environment: Environment,
    /// The stack of `pushd` and `popd`.
    pub(super) directories: Vec<PathBuf>,
    /// The `umask` and `ulimit` commands so far, each followed by `&&`. A system shell applies them
    /// on its way to each program, because here they would bind every thread.
    pub(super) limits: String,
}

impl State {
    pub fn new(cwd: PathBuf, environment: Environment) -> Self {
        Self { cwd, environment, directories: Vec::new(), limits: String::new() }
    }
}
