//! Finds the files that differ between two versions that git stores. No file of the working tree
//! is looked at.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use bstr::ByteSlice;

use super::changes::{
    ABSENT, Blind, Changed, Changes, LINK, Latest, SUBMODULE, by_repository, nearest_folder, text,
};
use super::{Error, Repository, stdout};

/// The later of the two versions.
#[derive(Clone)]
pub(super) enum Later {
    Index,
    Revision(String),
}

impl Changes {
    pub(super) fn stored(base: &str, later: &Later, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut changes = Self::default();
        for paths in by_repository(paths) {
            let repository = Arc::new(Repository::around(nearest_folder(&paths[0]))?);
            let (old, new) = match later {
                // Before the first commit, all that is staged is new.
                Later::Index if base == "HEAD" && repository.id_of(base)?.is_none() => {
                    (repository.empty_tree()?, Later::Index)
                }
                Later::Index => (repository.base_tree(base)?, Later::Index),
                Later::Revision(name) => {
                    (repository.base_tree(base)?, Later::Revision(repository.base_tree(name)?))
                }
            };
            let known = changes.files.len();
            changes.compare(&repository, &old, &new, &paths)?;
            for path in &paths {
                let has_changed = changes.files[known..].iter().any(|it| it.path.starts_with(path));
                if !has_changed && !repository.holds(path, &old, &new)? {
                    return Err(Error::UnknownPath { path: path.clone() });
                }
            }
        }
        Ok(changes.sorted())
    }

    /// `old` is a tree, and so is the revision in `new`.
    fn compare(
        &mut self,
        repository: &Arc<Repository>,
        old: &str,
        new: &Later,
        paths: &[PathBuf],
    ) -> Result<(), Error> {
        let options = ["-z", "--no-renames", "--ignore-submodules=none"];
        let listing = match new {
            Later::Index => stdout(
                "diff-index",
                repository
                    .with_index()
                    .args(["diff-index", "--cached"])
                    .args(options)
                    .args([old, "--"])
                    .args(paths),
            ),
            Later::Revision(tree) => stdout(
                "diff-tree",
                repository
                    .git()
                    .args(["diff-tree", "-r"])
                    .args(options)
                    .args([old, tree, "--"])
                    .args(paths),
            ),
        }?;
        let records: Vec<&[u8]> = listing.split_str("\0").collect();
        for record in records.chunks_exact(2) {
            let path = repository.root.join(OsStr::from_bytes(record[1]));
            let fields: Vec<_> = record[0].get(1..).unwrap_or_default().split_str(" ").collect();
            let &[old_mode, new_mode, old_id, new_id, status] = &fields[..] else {
                continue;
            };
            let sides = [(old_mode, old_id), (new_mode, new_id)];
            let ids = |is_wanted: fn(&[u8]) -> bool| {
                sides.map(|(mode, id)| is_wanted(mode).then(|| text(id)))
            };
            if status == b"U" {
                self.skip(&path, Blind::Unmerged);
                continue;
            }
            if old_mode == LINK {
                self.skip(&path, Blind::Relinked);
            }
            if old_mode == SUBMODULE || new_mode == SUBMODULE {
                self.enter(&path, ids(|mode| mode == SUBMODULE))?;
            }
            let [old, new] = ids(|mode| ![ABSENT, LINK, SUBMODULE].contains(&mode));
            if old != new {
                let latest = new.map_or(Latest::Deleted, Latest::Stored);
                self.files.push(Changed { path, repository: repository.clone(), old, latest });
            }
        }
        Ok(())
    }

    /// Compares the two `commits` that are recorded for a submodule.
    fn enter(&mut self, root: &Path, commits: [Option<String>; 2]) -> Result<(), Error> {
        if !root.join(".git").exists() {
            self.skip(root, Blind::NoCheckout);
            return Ok(());
        }
        let submodule = Arc::new(Repository::around(root)?);
        let [old, new] = commits.map(|commit| match commit {
            Some(commit) => submodule.id_of(format!("{commit}^{{tree}}")),
            None => submodule.empty_tree().map(Some),
        });
        match old?.zip(new?) {
            Some((old, new)) => {
                self.compare(&submodule, &old, &Later::Revision(new), &[root.to_owned()])?
            }
            None => self.skip(root, Blind::NoBase),
        }
        Ok(())
    }
}

impl Repository {
    /// Git, with the index that a hook was given: `git commit -a` stages into one of its own.
    fn with_index(&self) -> Command {
        let mut git = self.git();
        let is_own = || {
            std::env::current_dir().is_ok_and(|it| Self::around(&it).is_ok_and(|it| it == *self))
        };
        git.envs(
            std::env::var_os("GIT_INDEX_FILE")
                .filter(|_| is_own())
                .map(|it| ("GIT_INDEX_FILE", it)),
        );
        git
    }

    /// Whether either version has anything at `path`.
    fn holds(&self, path: &Path, old: &str, new: &Later) -> Result<bool, Error> {
        let inside = path.strip_prefix(&self.root).unwrap_or(path).as_os_str();
        let is_in = |tree: &str| {
            Ok::<_, Error>(
                self.id_of(OsString::from_iter([tree.as_ref(), ":".as_ref(), inside]))?.is_some(),
            )
        };
        Ok(is_in(old)?
            || match new {
                Later::Index => {
                    !stdout("ls-files", self.with_index().args(["ls-files", "--"]).arg(path))?
                        .is_empty()
                }
                Later::Revision(tree) => is_in(tree)?,
            })
    }
}
