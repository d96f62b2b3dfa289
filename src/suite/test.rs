//! A test, and the suite that it belongs to.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use filecheck::{CheckFile, Release};
use testfile::checkout;

use super::config::Config;
use super::folder::Folder;
use super::googletest::Case;
use super::paths::Paths;
use super::spelling::{as_argument, display_path};
use super::substitute::Substitution;
use crate::files::{self, ReadError};
use crate::shell::Tools;

/// The folder of `%t`, in the one where a test runs.
pub const OUTPUT_FOLDER: &str = "Output";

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
    /// The major version of that LLVM.
    pub compiler_version: Option<u32>,
    /// The major version of the LLVM checkout that holds the suite.
    pub checkout_version: Option<u32>,
    /// The folder of its lit configuration, if that is in a build tree.
    pub built_at: Option<PathBuf>,
    /// Where a lit configuration wants its tests to run.
    pub exec_root: Option<PathBuf>,
    /// Remembers [`Self::movable_roots`].
    pub(super) movable_roots: OnceLock<[PathBuf; 3]>,
}

impl Suite {
    /// Its checkout, its build tree and its LLVM's installation, which are elsewhere on another machine.
    /// One that it lacks is empty.
    pub fn movable_roots(&self) -> &[PathBuf] {
        let top = |folder: &Path, marks: [&str; 2]| {
            let is_top = |top: &&Path| marks.iter().any(|mark| top.join(mark).exists());
            folder.ancestors().find(is_top).unwrap_or(folder).to_owned()
        };
        self.movable_roots.get_or_init(|| {
            let build =
                self.exec_root.as_ref().map(|it| top(it, ["CMakeCache.txt", "bin/llvm-lit"]));
            let bin = self.tools.toolchain.as_ref().and_then(|toolchain| toolchain.bin());
            let installation =
                bin.map(|bin| bin.parent().filter(|_| bin.ends_with("bin")).unwrap_or(bin));
            let checkout = top(&self.root, [".git", "llvm/test"]);
            [checkout, build.unwrap_or_default(), installation.map(Into::into).unwrap_or_default()]
        })
    }

    /// The FileCheck that ours stands in for is the compiler's. With neither a compiler nor a checkout
    /// to go by, nothing is checked, and the more lenient rules read every test.
    pub fn filecheck(&self) -> Release {
        self.compiler_version.or(self.checkout_version).map_or(Release::Llvm23, Release::of)
    }

    /// The word by which a suggested command reaches `path`, a test or a folder of this suite.
    /// Sources alone may not say which build they belong to.
    pub fn argument_for(&self, path: &Path) -> String {
        let in_build = self.built_at.as_ref().zip(path.strip_prefix(&self.root).ok());
        let in_build = in_build.map(|(build, relative)| build.join(relative));
        as_argument(display_path(in_build.as_deref().unwrap_or(path)))
    }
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
    /// For a unit test, which has no file of its own.
    pub case: Option<Case>,
    pub overrides: Overrides,
}

/// What the command line says of a test, against its own directives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub expects_failure: Option<bool>,
    pub is_unsupported: Option<bool>,
    /// Unless the test or its configuration sets a number.
    pub retries: usize,
}

impl Test {
    /// A file outside any suite, with the given tools and the substitutions of LLVM's update scripts.
    pub fn standalone(path: PathBuf, tools: Tools) -> Self {
        let root = path.parent().unwrap_or(&path).to_owned();
        let mut folder = Folder::new(tools.toolchain.as_ref());
        if let Some(clang) = tools.overrides.get(std::ffi::OsStr::new("clang")) {
            folder.substitutions.splice(..0, super::clang::substitutions(Some(clang)));
        }
        let encodings = Substitution::literal("%extract-encodings", "sed -n 's/.*encoding://p'");
        folder.substitutions.push(encodings);
        let checkout_version = checkout::major_version(&root);
        let compiler_version = tools.toolchain.as_ref().and_then(|it| it.version.major());
        let suite = Suite { root, tools, checkout_version, compiler_version, ..Suite::default() };
        let suite = Arc::new(suite);
        Self { named: true, ..Self::new(path, suite, Arc::new(folder)) }
    }

    pub(super) fn new(path: PathBuf, suite: Arc<Suite>, folder: Arc<Folder>) -> Self {
        // A file that has gone is reported when it is read.
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        Self {
            path,
            suite,
            folder,
            size,
            named: false,
            case: None,
            overrides: Overrides::default(),
        }
    }

    /// lit's name for it: `SUITE :: relative/path`.
    pub fn name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.name_in_suite())
    }

    pub fn name_in_suite(&self) -> Cow<'_, str> {
        let own = || self.path_in_suite().to_string_lossy();
        self.case.as_ref().map_or_else(own, |case| case.name_in_suite.as_str().into())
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

    /// Where lit would run it, if it has a lit configuration.
    pub fn exec_folder(&self) -> Option<PathBuf> {
        let relative = self.path.parent()?.strip_prefix(&self.suite.root).ok()?;
        Some(self.suite.exec_root.as_ref()?.components().chain(relative.components()).collect())
    }

    /// The standard substitutions, for a test that runs in `folder`.
    pub fn paths(&self, folder: &Path) -> Paths {
        let mut temporary = self.path.file_name().unwrap_or_default().to_owned();
        temporary.push(".tmp");
        Paths {
            source: self.path.clone(),
            source_folder: self.path.parent().unwrap_or(&self.path).to_owned(),
            temporary: folder.join(OUTPUT_FOLDER).join(temporary),
        }
    }
}
