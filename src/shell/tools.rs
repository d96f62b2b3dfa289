//! Which program a command's name stands for.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::engine::{Program, ResolveError, Toolchain};

#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// Absent where a command needs no compiler, or a suite has none.
    pub toolchain: Option<Toolchain>,
    /// Programs that replace a name, ahead of the toolchain and of the builtins.
    pub overrides: BTreeMap<OsString, PathBuf>,
}

/// Where one command's program is looked for.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    /// The command's `PATH`, which the test may have changed.
    pub path: &'a OsStr,
    /// The `PATH` that the test started with.
    pub suite_path: &'a OsStr,
    pub cwd: &'a Path,
}

/// What a command named `FileCheck`, `count` or `not` leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Utility {
    /// The suite's copy of LLVM's program, for which ours may stand in.
    Llvm(PathBuf),
    /// The suite's LLVM came without it.
    NotInstalled,
    /// Something that the test or its suite put in its place. That must run.
    Other,
}

impl Tools {
    pub(super) fn resolve(&self, name: &OsStr, search: Search) -> Result<Program, ResolveError> {
        let not_found = || ResolveError::NotFound(name.to_owned());
        // What the test finds by a PATH of its own is what it means.
        if search.path != search.suite_path {
            let found = locate(name, folders(search.path), search.cwd);
            if found != locate(name, folders(search.suite_path), search.cwd) {
                return found.map(Program::new).ok_or_else(not_found);
            }
        }
        let name = self.overrides.get(name).map_or(name, |path| path.as_os_str());
        let on_path = || locate(name, folders(search.path), search.cwd).map(Program::new);
        match &self.toolchain {
            Some(toolchain) if !name.as_encoded_bytes().contains(&b'/') => {
                // A lit.local.cfg may put a folder ahead of the LLVM's.
                let place = folders(search.path).position(|each| Some(&*each) == toolchain.bin());
                match locate(name, folders(search.path).take(place.unwrap_or(0)), search.cwd) {
                    Some(path) => Ok(Program::new(path)),
                    None => toolchain.resolve(name, search.path, search.cwd),
                }
            }
            _ => on_path().ok_or_else(|| ResolveError::NotFound(name.to_owned())),
        }
    }

    pub(super) fn utility(&self, word: &OsStr, search: Search) -> Utility {
        let name = Path::new(word).file_name().unwrap_or_default();
        if self.overrides.contains_key(word) {
            return Utility::Other;
        }
        let find = |name, search| self.resolve(name, search).ok().map(|program| program.path);
        let suites = find(name, Search { path: search.suite_path, ..search });
        let is_usual = word == name && search.path == search.suite_path;
        let named = if is_usual { suites.clone() } else { find(word, search) };
        let bin = self.toolchain.as_ref().and_then(Toolchain::bin);
        match (named, suites) {
            (None, None) if word == name => Utility::NotInstalled,
            (None, _) if bin.is_some() && Path::new(word).parent() == bin => Utility::NotInstalled,
            (Some(named), Some(suites)) if is_same_file(&named, &suites) && is_llvms(&suites) => {
                Utility::Llvm(suites)
            }
            _ => Utility::Other,
        }
    }
}

/// As in lit, a relative folder starts at our working folder, and not at the test's.
fn folders(search_path: &OsStr) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(search_path).flat_map(std::path::absolute)
}

/// As in lit, only a name that starts with a dot is relative to `cwd`, and the first file found is
/// the program even if it cannot be executed.
fn locate(name: &OsStr, folders: impl Iterator<Item = PathBuf>, cwd: &Path) -> Option<PathBuf> {
    let here = matches!(name.as_encoded_bytes(), [b'.' | b'/', ..]).then(|| cwd.join(name));
    here.into_iter().chain(folders.map(|folder| folder.join(name))).find(|path| path.is_file())
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().ok() == other.canonicalize().ok()
}

/// LLVM's utilities are compiled programs, and are installed beside FileCheck.
fn is_llvms(program: &Path) -> bool {
    let is_beside_filecheck = |path: &Path| path.with_file_name("FileCheck").exists();
    !crate::files::is_script(program)
        && (is_beside_filecheck(program)
            || program.canonicalize().is_ok_and(|real| is_beside_filecheck(&real)))
}
