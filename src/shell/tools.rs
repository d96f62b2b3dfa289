//! Which program a command's name stands for.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::engine::{self, Program, ResolveError, Toolchain};

#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// Absent where a command needs no compiler, or a suite has none.
    pub toolchain: Option<Toolchain>,
    /// Programs that replace a name, ahead of the toolchain and of the builtins.
    pub overrides: BTreeMap<OsString, PathBuf>,
}

impl Tools {
    pub(super) fn resolve(
        &self,
        name: &OsStr,
        search_path: &OsStr,
        cwd: &Path,
    ) -> Result<Program, ResolveError> {
        let name = self.overrides.get(name).map_or(name, |path| path.as_os_str());
        match &self.toolchain {
            Some(toolchain) => toolchain.resolve(name, search_path, cwd),
            None => engine::which(name, search_path, cwd)
                .map(Program::new)
                .ok_or_else(|| ResolveError::NotFound(name.to_owned())),
        }
    }
}
