//! What one RUN line leaves behind for the next.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::descriptor;
use crate::files;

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
    /// Where the test began.
    first_cwd: PathBuf,
    pub environment: Environment,
    /// The stack of `pushd` and `popd`.
    pub(super) directories: Vec<PathBuf>,
    pub(super) limits: Limits,
    /// The temporary folder of the whole run, without links.
    scratch: PathBuf,
    /// The folder of the test's `%t`.
    temporary: PathBuf,
}

impl State {
    /// It starts in `scratch`.
    pub fn new(scratch: PathBuf, temporary: PathBuf, environment: Environment) -> Self {
        let (directories, limits) = Default::default();
        Self {
            cwd: scratch.clone(),
            first_cwd: scratch.clone(),
            environment,
            directories,
            limits,
            scratch,
            temporary,
        }
    }

    pub fn start_in(&mut self, folder: &Path) {
        (self.cwd, self.first_cwd) = (folder.to_owned(), folder.to_owned());
    }

    pub(super) fn has_changed_folder(&self) -> bool {
        self.cwd != self.first_cwd
    }

    pub(super) fn temporary(&self) -> &Path {
        &self.temporary
    }

    /// The operand of a builtin. lit follows the links in a relative one.
    pub(super) fn resolve(&self, operand: &OsStr) -> PathBuf {
        let path = self.cwd.join(operand);
        let stays = Path::new(operand).is_absolute() || descriptor(&path).is_some();
        if stays { path } else { files::real_path(&path) }
    }

    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        let ours = [self.scratch.clone(), files::real_path(&self.temporary)];
        files::real_path(path).parent().is_some_and(|it| ours.iter().any(|own| it.starts_with(own)))
    }

    pub(super) fn is_in_missing_folder(&self) -> bool {
        self.cwd != self.scratch && !self.cwd.is_dir()
    }
}

/// What `umask` and `ulimit` have set. A system shell applies it on its way to each program, because
/// here it would bind every thread.
#[derive(Clone, Debug, Default)]
pub(super) struct Limits {
    pub umask: Option<u32>,
    /// By the flag of `ulimit`. `None` is no limit.
    pub resources: BTreeMap<String, Option<u64>>,
}

impl Limits {
    pub fn file_size(&self) -> Option<u64> {
        *self.resources.get("-f")?
    }

    /// A script for `sh -c` that starts its arguments under these limits, if there are any.
    pub fn launcher(&self) -> Option<String> {
        let settings = self.commands().join(" && ");
        (!settings.is_empty()).then(|| settings + r#" && exec "$0" "$@""#)
    }

    /// The commands that put these limits on a shell or a subshell.
    pub fn commands(&self) -> Vec<String> {
        // In a subshell, `$$` would be the user's own shell.
        const SHELL: &str = "$(exec /bin/sh -c 'echo $PPID')";
        let umask = self.umask.map(|mask| format!("umask {mask:o}"));
        let ulimits = self.resources.iter().map(|(flag, limit)| match limit {
            None => format!("ulimit {flag} unlimited"),
            // lit counts a file's size in bytes, and `sh` only in blocks.
            Some(bytes) if flag == "-f" => format!("prlimit --pid {SHELL} --fsize={bytes}"),
            Some(limit) => format!("ulimit {flag} {limit}"),
        });
        umask.into_iter().chain(ulimits).collect()
    }
}
