//! Asks the `git` command which files differ between two versions, and what they held.

mod changes;
mod stored;

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bstr::ByteSlice;

use crate::words::list;

use stored::Later;

pub use changes::{Changed, Changes, Contents};

/// Git sets these for a hook. They describe one repository as seen from one folder, and would make
/// every other folder look like the top of that repository.
const LOCATING_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_IMPLICIT_WORK_TREE",
];

const HOW_TO_DEEPEN: &str = "The clone is shallow: run `git fetch --unshallow`, \
    or give actions/checkout `fetch-depth: 0`";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run git: {0}; install it, or use --pending or --between, which need none")]
    Start(#[from] io::Error),
    #[error(
        "{} is not in a git repository\n\
         Commit the tests first, or use --pending (what `update` would write) or --between A B",
        .folder.display()
    )]
    NoRepository { folder: PathBuf },
    #[error("there is no revision '{revision}'; {}{}", existing_revisions(.existing), advice(*.history))]
    UnknownRevision { revision: String, existing: Vec<String>, history: History },
    #[error("the merge base of {branch} and {tip} is missing{}", advice(*.history))]
    NoMergeBase { branch: String, tip: String, history: History },
    #[error("neither version has {}", crate::suite::display_path(.path).display())]
    UnknownPath { path: PathBuf },
    #[error("git {command} failed: {reason}")]
    Failed { command: &'static str, reason: String },
}

fn existing_revisions(names: &[String]) -> String {
    match names {
        [] => "the repository has no commit yet".to_owned(),
        _ => format!("there are HEAD, {}", list(names, 12)),
    }
}

/// Whether a clone has all its commits.
#[derive(Clone, Copy, Debug)]
pub enum History {
    Whole,
    Shallow,
}

fn advice(history: History) -> String {
    match history {
        History::Whole => String::new(),
        History::Shallow => format!("\n{HOW_TO_DEEPEN}"),
    }
}

/// The two versions to compare.
pub struct Revisions {
    base: String,
    /// `None` for the working tree.
    later: Option<Later>,
}

impl Revisions {
    /// `REV`, `BRANCH...` and `BRANCH...HEAD` are compared with the working tree. `A..B` and `A...B`
    /// name both versions.
    pub fn parse(range: &str) -> Self {
        let (base, later) = match (range.split_once("..."), range.split_once("..")) {
            (Some((_, "" | "HEAD")), _) | (_, None) => (range, None),
            (Some((_, tip)), _) => (range, Some(tip)),
            (None, Some((base, tip))) => (or_head(base), Some(or_head(tip))),
        };
        Self { base: base.to_owned(), later: later.map(|name| Later::Revision(name.to_owned())) }
    }

    /// The same base against the index. `None` if there is a later version already.
    pub fn staged(self) -> Option<Self> {
        self.later.is_none().then_some(Self { later: Some(Later::Index), ..self })
    }

    pub fn reads_working_tree(&self) -> bool {
        self.later.is_none()
    }

    /// The files under `paths` that differ. The paths are absolute and without links.
    pub(super) fn changes(
        &self,
        paths: &[PathBuf],
        is_test: &dyn Fn(&Path) -> bool,
    ) -> Result<Changes, Error> {
        match &self.later {
            None => Changes::since(&self.base, paths, is_test),
            Some(later) => Changes::stored(&self.base, later, paths),
        }
    }

    /// What to call the earlier and the later one.
    pub fn names(&self) -> [String; 2] {
        let later = match &self.later {
            None => "the working tree",
            Some(Later::Index) => "the index",
            Some(Later::Revision(name)) => name,
        };
        [self.base.clone(), later.to_owned()]
    }
}

fn or_head(revision: &str) -> &str {
    if revision.is_empty() { "HEAD" } else { revision }
}

/// A working tree and its repository.
#[derive(Debug, PartialEq, Eq)]
struct Repository {
    root: PathBuf,
    git_dir: PathBuf,
}

impl Repository {
    /// The innermost one that holds `folder`.
    fn around(folder: &Path) -> Result<Self, Error> {
        let found = Self::located_by(git().arg("-C").arg(folder), folder);
        // A working tree that is kept apart from its repository is known only to the environment.
        if std::env::var_os("GIT_WORK_TREE").is_some()
            && let Ok(given) = Self::located_by(Command::new("git").env("LC_ALL", "C"), folder)
            && folder.starts_with(&given.root)
            && !found.as_ref().is_ok_and(|found| {
                found.git_dir == given.git_dir || found.root.starts_with(&given.root)
            })
        {
            return Ok(given);
        }
        found
    }

    fn located_by(git: &mut Command, folder: &Path) -> Result<Self, Error> {
        let found = git.args(["rev-parse", "--show-toplevel", "--absolute-git-dir"]).output()?;
        match found.stdout.split_once_str("\n").filter(|_| found.status.success()) {
            Some((root, git_dir)) => Ok(Self { root: path_in(root), git_dir: path_in(git_dir) }),
            None if reason(&found).starts_with("not a git repository") => {
                Err(Error::NoRepository { folder: folder.to_owned() })
            }
            None => Err(Error::Failed { command: "rev-parse", reason: reason(&found) }),
        }
    }

    fn git(&self) -> Command {
        let mut command = git();
        command.arg("-C").arg(&self.root).arg("--git-dir").arg(&self.git_dir);
        command.arg("--work-tree").arg(&self.root);
        command
    }

    fn output(&self, command: &'static str, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        stdout(command, self.git().arg(command).args(arguments))
    }

    /// The id of the object called `name`, if there is one.
    fn id_of(&self, name: impl AsRef<OsStr>) -> Result<Option<String>, Error> {
        id_from(self.git().args(["rev-parse", "--verify", "--end-of-options"]).arg(name))
    }

    /// The tree that `revision` stands for here, which a superproject may have recorded.
    fn base_tree(&self, revision: &str) -> Result<String, Error> {
        let recorded = self.commit_recorded_by(revision)?;
        self.tree_of(recorded.as_deref().unwrap_or(revision))
    }

    /// The tree of `revision`. `BRANCH...TIP` is where `TIP`, or else `HEAD`, left that branch.
    fn tree_of(&self, revision: &str) -> Result<String, Error> {
        let commit = match revision.split_once("...") {
            Some((branch, tip)) => self.fork_point(or_head(branch), or_head(tip))?,
            _ => revision.to_owned(),
        };
        if let Some(tree) = self.id_of(format!("{commit}^{{tree}}"))? {
            return Ok(tree);
        }
        let format = ["--sort=-creatordate", "--format=%(refname:short)"];
        let names = self.output("for-each-ref", &format)?;
        let existing = names.to_str_lossy().lines().map(str::to_owned).collect();
        Err(Error::UnknownRevision { revision: commit, existing, history: self.history()? })
    }

    fn fork_point(&self, branch: &str, tip: &str) -> Result<String, Error> {
        match id_from(self.git().args(["merge-base", "--end-of-options", branch, tip]))? {
            Some(commit) => Ok(commit),
            None => {
                self.tree_of(branch)?;
                self.tree_of(tip)?;
                Err(Error::NoMergeBase {
                    branch: branch.to_owned(),
                    tip: tip.to_owned(),
                    history: self.history()?,
                })
            }
        }
    }

    fn history(&self) -> Result<History, Error> {
        let answer = self.output("rev-parse", &["--is-shallow-repository"])?;
        Ok(if answer.trim() == b"true" { History::Shallow } else { History::Whole })
    }

    fn empty_tree(&self) -> Result<String, Error> {
        let id = self.output("hash-object", &["-t", "tree", "/dev/null"])?;
        Ok(id.trim().to_str_lossy().into_owned())
    }

    /// If this is a submodule of the repository that we were started in, the commit of it that
    /// `revision` records there.
    fn commit_recorded_by(&self, revision: &str) -> Result<Option<String>, Error> {
        let started_in = std::env::current_dir()?;
        if started_in.starts_with(&self.root) {
            return Ok(None);
        }
        let outer = self.output("rev-parse", &["--show-superproject-working-tree"])?;
        if outer.is_empty() {
            return Ok(None);
        }
        let outer = Self::around(&path_in(&outer))?;
        let tree = match started_in.starts_with(&outer.root) {
            true => outer.tree_of(revision).ok(),
            false => outer.commit_recorded_by(revision)?,
        };
        let (Some(tree), Ok(place)) = (tree, self.root.strip_prefix(&outer.root)) else {
            return Ok(None);
        };
        let recorded =
            outer.id_of(OsString::from_iter([tree.as_ref(), ":".as_ref(), place.as_os_str()]))?;
        recorded.map_or_else(|| self.empty_tree(), Ok).map(Some)
    }

    /// The content of each blob, in one call of git. `None` for one that is missing.
    fn blobs<'i>(&self, ids: impl Iterator<Item = &'i str>) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let mut request = tempfile::tempfile()?;
        request.write_all(ids.flat_map(|id| [id, "\n"]).collect::<String>().as_bytes())?;
        request.rewind()?;
        let batch = ["cat-file", "--batch", "--buffer"];
        let output = stdout("cat-file", self.git().args(batch).stdin(request))?;
        let (mut rest, mut blobs) = (&output[..], Vec::new());
        // "id blob size", the content, and a line end; or "id missing".
        while let Some((header, body)) = rest.split_once_str("\n") {
            let size = header.fields().nth(2).and_then(|size| size.to_str().ok()?.parse().ok());
            blobs.push(size.and_then(|size: usize| body.get(..size)).map(<[u8]>::to_vec));
            rest = body.get(size.map_or(0, |size| size + 1)..).unwrap_or_default();
        }
        Ok(blobs)
    }
}

fn git() -> Command {
    let mut command = Command::new("git");
    command.env("LC_ALL", "C").arg("--literal-pathspecs");
    for variable in LOCATING_VARIABLES {
        command.env_remove(variable);
    }
    command
}

fn path_in(line: &[u8]) -> PathBuf {
    OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(line)).into()
}

fn id_from(command: &mut Command) -> Result<Option<String>, Error> {
    let found = command.output()?;
    Ok(found.status.success().then(|| found.stdout.trim().to_str_lossy().into_owned()))
}

fn stdout(name: &'static str, command: &mut Command) -> Result<Vec<u8>, Error> {
    let output = command.output()?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::Failed { command: name, reason: reason(&output) })
    }
}

fn reason(output: &Output) -> String {
    output.stderr.to_str_lossy().trim().trim_start_matches("fatal: ").to_owned()
}
