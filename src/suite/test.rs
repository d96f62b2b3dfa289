//! A test, and the suite that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use filecheck::CheckFile;

use super::config::Config;
use super::folder::Folder;
use super::paths::Paths;
use super::spelling::display_path;
use crate::files::{self, ReadError};
use crate::shell::Tools;

#[derive(Debug, Default)]
pub struct Suite {
    pub name: String,
    /// The folder that test names are relative to. Absolute.
    pub root: PathBuf,
    /// Its `atomcheck.toml`.
    pub config: Option<Config>,
    pub tools: Tools,
    /// The LLVM that its tests run against, described for the first line of output.
    pub compiler: Option<String>,
    /// Where a lit configuration wants its tests to run.
    pub exec_root: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Test {
    /// Absolute.
    pub path: PathBuf,
    pub suite: Arc<Suite>,
    pub folder: Arc<Folder>,
    /// In bytes, when the test was found.
    pub size: u64,
    /// Named on the command line, and not merely found in a folder or by a glob.
    pub named: bool,
}

impl Test {
    /// A file outside any suite, with lit's defaults and the given tools.
    pub fn standalone(path: PathBuf, tools: Tools) -> Self {
        let root = path.parent().unwrap_or(&path).to_owned();
        let folder = Arc::new(Folder::new(tools.toolchain.as_ref()));
        let suite = Arc::new(Suite { root, tools, ..Suite::default() });
        Self { path, suite, folder, size: 0, named: true }
    }

    /// lit's name for it: `SUITE :: relative/path`.
    pub fn name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.path_in_suite().display())
    }

    pub fn path_in_suite(&self) -> &Path {
        self.path.strip_prefix(&self.suite.root).unwrap_or(&self.path)
    }

    pub fn display_path(&self) -> &Path {
        display_path(&self.path)
    }

    pub fn read(&self) -> Result<Vec<u8>, ReadError> {
        files::read(self.display_path())
    }

    /// Its text, ready to be [parsed](super::Parsed) and checked.
    pub fn read_checks(&self) -> Result<CheckFile, ReadError> {
        self.read().map(CheckFile::new)
    }

    /// The standard substitutions, with `%t` under `scratch`.
    pub fn paths(&self, scratch: &Path) -> Paths {
        let mut temporary = self.path.file_name().unwrap_or_default().to_owned();
        temporary.push(".tmp");
        Paths {
            source: self.path.clone(),
            source_folder: self.path.parent().unwrap_or(&self.path).to_owned(),
            temporary: scratch.join("Output").join(temporary),
        }
    }
}
