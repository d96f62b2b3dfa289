//! Finds the files that differ from a revision, through submodules and symbolic links.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Error, Repository, stdout};
use crate::skipped::{self, Item, Severity, Skipped};
use crate::suite::display_path;

/// The modes in which git records what is no regular file.
pub(super) const LINK: &[u8] = b"120000";
pub(super) const SUBMODULE: &[u8] = b"160000";
pub(super) const ABSENT: &[u8] = b"000000";

/// A file that may differ from the base.
#[derive(Debug)]
pub struct Changed {
    /// Absolute and without links.
    pub path: PathBuf,
    pub(super) repository: Arc<Repository>,
    /// The id of its old content. An added file has none.
    pub(super) old: Option<String>,
    pub(super) latest: Latest,
}

/// Where the later version of a file is.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Latest {
    /// In the working tree, unless it is gone.
    OnDisk,
    /// In git, under this id. So is a file that a sparse checkout keeps out of the working tree.
    Stored(String),
    Deleted,
}

/// What git holds of a [`Changed`] file.
pub struct Contents {
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// In path order, each once.
    pub files: Vec<Changed>,
    pub skipped: Skipped,
    /// For each file or folder that a followed link leads to, the links.
    links: BTreeMap<PathBuf, Vec<PathBuf>>,
}

/// Why git cannot tell what changed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Blind {
    #[error("git ignores it; try --pending")]
    Ignored,
    #[error("a link to somewhere outside any git repository")]
    Unversioned,
    #[error("a link that now leads elsewhere, or is gone; its old tests are not compared")]
    Relinked,
    #[error("a submodule that changed and is not checked out; run `git submodule update --init`")]
    NoCheckout,
    #[error("a repository that lacks the base; run `git fetch` in it")]
    NoBase,
    #[error("a merge conflict that is not resolved in the index")]
    Unmerged,
}

impl skipped::Reason for Blind {
    fn kind(&self) -> &'static str {
        match self {
            Self::Ignored => "ignored-by-git",
            Self::Unversioned => "outside-git",
            Self::Relinked => "link-changed",
            Self::NoCheckout => "submodule-not-checked-out",
            Self::NoBase => "base-missing",
            Self::Unmerged => "unmerged",
        }
    }

    fn severity(&self) -> Severity {
        match self {
            Self::Unversioned | Self::Relinked => Severity::Harmless,
            Self::Ignored | Self::NoCheckout | Self::NoBase | Self::Unmerged => Severity::Failure,
        }
    }
}

struct Search<'a> {
    revision: &'a str,
    /// Whether a file at this path would be a test.
    is_test: &'a dyn Fn(&Path) -> bool,
    changes: Changes,
    /// The places that git has been asked about.
    searched: BTreeSet<PathBuf>,
    /// Where links lead that have not been followed yet.
    targets: BTreeSet<PathBuf>,
}

/// A mode and an object's id.
type Entry<'o> = (&'o [u8], &'o [u8]);

/// What the base and the index hold at one path.
#[derive(Default)]
struct Listed<'o> {
    /// Set only if git suspects a change.
    base: Option<Entry<'o>>,
    index: Option<Entry<'o>>,
    /// Git is told not to look at the working tree, as in a sparse checkout.
    is_unwatched: bool,
}

impl Changes {
    /// The files under `paths` that were touched, added or deleted since `revision`, untracked ones
    /// included. The paths are absolute and without links.
    pub(super) fn since(
        revision: &str,
        paths: &[PathBuf],
        is_test: &dyn Fn(&Path) -> bool,
    ) -> Result<Self, Error> {
        let mut search = Search {
            revision,
            is_test,
            changes: Self::default(),
            searched: paths.iter().cloned().collect(),
            targets: BTreeSet::new(),
        };
        for paths in by_repository(paths) {
            let repository = Repository::around(nearest_folder(&paths[0]))?;
            let tree = repository.base_tree(revision)?;
            search.compare(repository, &tree, &paths)?;
        }
        while !search.targets.is_empty() {
            search.follow_links()?;
        }
        Ok(search.changes.sorted())
    }

    pub(super) fn sorted(mut self) -> Self {
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.files.dedup_by(|a, b| a.path == b.path);
        self
    }

    pub(super) fn skip(&mut self, path: &Path, reason: Blind) {
        let item = if path.is_dir() { Item::Folder } else { Item::File };
        self.skipped.add(item(display_path(path).to_owned()), &reason);
    }

    /// `path`, and then the other paths at which the links that were followed show it.
    pub fn spellings(&self, path: &Path) -> Vec<PathBuf> {
        let (mut spellings, mut used) = (vec![path.to_owned()], BTreeSet::new());
        let mut next = 0;
        while let Some(known) = spellings.get(next).cloned() {
            for target in known.ancestors() {
                let rest = known.strip_prefix(target).into_iter().flatten();
                for link in self.links.get(target).into_iter().flatten() {
                    // Links may form a loop.
                    if used.insert(link) {
                        spellings.push(link.iter().chain(rest.clone()).collect());
                    }
                }
            }
            next += 1;
        }
        spellings
    }
}

impl Changed {
    pub fn was_tracked(&self) -> bool {
        self.old.is_some()
    }

    /// Whether its later version is to be read from the working tree.
    pub fn is_on_disk(&self) -> bool {
        self.latest == Latest::OnDisk
    }

    fn stored(&self) -> Option<&String> {
        if let Latest::Stored(id) = &self.latest { Some(id) } else { None }
    }

    /// What git holds of each of `files`, with one call for each repository.
    pub fn contents(files: &[&Self]) -> Result<Vec<Contents>, Error> {
        let mut contents = Vec::new();
        for files in files.chunk_by(|a, b| a.repository == b.repository) {
            let ids = files.iter().flat_map(|file| file.old.iter().chain(file.stored()));
            let mut blobs = files[0].repository.blobs(ids.map(String::as_str))?.into_iter();
            for file in files {
                let missing = || Error::Failed {
                    command: "cat-file",
                    reason: format!("{} is missing from the repository", file.path.display()),
                };
                let mut read = |id: Option<&String>| {
                    id.map(|_| blobs.next().flatten().ok_or_else(missing)).transpose()
                };
                contents
                    .push(Contents { old: read(file.old.as_ref())?, new: read(file.stored())? });
            }
        }
        Ok(contents)
    }
}

impl Search<'_> {
    fn compare(
        &mut self,
        repository: Repository,
        tree: &str,
        paths: &[PathBuf],
    ) -> Result<(), Error> {
        let repository = Arc::new(repository);
        let run = |command, options: &[&str]| {
            stdout(command, repository.git().arg(command).args(options).arg("--").args(paths))
        };
        let (suspects, known) = rayon::join(
            || run("diff-index", &["-z", "--no-renames", "--ignore-submodules=dirty", tree]),
            || run("ls-files", &["-z", "-v", "--stage", "--others", "--exclude-standard"]),
        );
        let (suspects, known) = (suspects?, known?);
        let listing = listing(&suspects, &known);
        for path in paths.iter().filter(|path| path.exists() && **path != repository.root) {
            let name = path.strip_prefix(&repository.root).unwrap_or(path).as_os_str().as_bytes();
            let folder = [name, b"/"].concat();
            let first_inside = listing.range(&folder[..]..).next();
            if !listing.contains_key(name)
                && !first_inside.is_some_and(|(inside, _)| inside.starts_with(&folder))
            {
                self.changes.skip(path, Blind::Ignored);
            }
        }
        let mut old_links = Vec::new();
        for (name, listed) in listing.iter().filter(|(_, listed)| !listed.is_plainly_unchanged()) {
            // An untracked repository is listed with a final slash.
            let path: PathBuf =
                repository.root.join(OsStr::from_bytes(name)).components().collect();
            if let Some((LINK, id)) = listed.base {
                old_links.push((path.clone(), text(id)));
            }
            self.visit(&repository, path, listed)?;
        }
        self.report_changed_links(&repository, &old_links)
    }

    fn visit(
        &mut self,
        repository: &Arc<Repository>,
        path: PathBuf,
        listed: &Listed,
    ) -> Result<(), Error> {
        let old = listed.base.or(listed.index).filter(|&(mode, _)| mode != ABSENT);
        if let Some((SUBMODULE, _)) = old.or(listed.index) {
            return self.enter_submodule(&path, old.map(|(_, id)| text(id)), listed);
        }
        let kind = path.symlink_metadata().map(|metadata| metadata.file_type()).ok();
        let is_hidden = listed.is_unwatched && kind.is_none();
        if kind.is_some_and(|kind| kind.is_symlink()) {
            self.note_link(&path);
        } else if kind.is_some_and(|kind| kind.is_dir()) && path.join(".git").exists() {
            self.targets.insert(path.clone());
            self.searched.remove(&path);
        }
        let was_file = old.is_some_and(|(mode, _)| mode != LINK);
        let is_file =
            is_hidden || (path.is_file() && (was_file || old.is_none() || !path.is_symlink()));
        if (was_file || is_file) && !(is_hidden && listed.base.is_none()) {
            self.changes.files.push(Changed {
                path,
                repository: repository.clone(),
                old: old.filter(|_| was_file).map(|(_, id)| text(id)),
                latest: listed
                    .index
                    .filter(|_| is_hidden)
                    .map_or(Latest::OnDisk, |(_, id)| Latest::Stored(text(id))),
            });
        }
        Ok(())
    }

    /// `commit` is the one that the base records. A new submodule has none.
    fn enter_submodule(
        &mut self,
        root: &Path,
        commit: Option<String>,
        listed: &Listed,
    ) -> Result<(), Error> {
        if !root.join(".git").exists() {
            if commit != listed.index.map(|(_, id)| text(id)) {
                self.changes.skip(root, Blind::NoCheckout);
            }
            return Ok(());
        }
        let submodule = Repository::around(root)?;
        let tree = match commit {
            Some(commit) => submodule.id_of(format!("{commit}^{{tree}}"))?,
            None => Some(submodule.empty_tree()?),
        };
        match tree {
            Some(tree) => self.compare(submodule, &tree, &[root.to_owned()])?,
            None => self.changes.skip(root, Blind::NoBase),
        }
        Ok(())
    }

    fn note_link(&mut self, link: &Path) {
        let Ok(target) = link.canonicalize() else {
            return;
        };
        // A link to a folder above itself is a loop, which the search for tests does not follow.
        if link.starts_with(&target) || !(target.is_dir() || (self.is_test)(link)) {
            return;
        }
        if !target.ancestors().any(|place| self.searched.contains(place)) {
            self.targets.insert(target.clone());
        }
        self.changes.links.entry(target).or_default().push(link.to_owned());
    }

    fn follow_links(&mut self) -> Result<(), Error> {
        let mut targets = Vec::from_iter(std::mem::take(&mut self.targets));
        targets.retain(|target| self.searched.insert(target.clone()));
        for paths in by_repository(&targets) {
            let found = Repository::around(nearest_folder(&paths[0]))
                .and_then(|repository| Ok((repository.base_tree(self.revision)?, repository)));
            let reason = match found {
                Ok((tree, repository)) => {
                    self.compare(repository, &tree, &paths)?;
                    continue;
                }
                Err(Error::NoRepository { .. }) => Blind::Unversioned,
                Err(Error::UnknownRevision { .. } | Error::NoMergeBase { .. }) => Blind::NoBase,
                Err(error) => return Err(error),
            };
            paths.iter().for_each(|path| self.changes.skip(path, reason));
        }
        Ok(())
    }

    /// `links` are paths that were links, each with the id of its old destination.
    fn report_changed_links(
        &mut self,
        repository: &Repository,
        links: &[(PathBuf, String)],
    ) -> Result<(), Error> {
        if links.is_empty() {
            return Ok(());
        }
        let destinations = repository.blobs(links.iter().map(|(_, id)| id.as_str()))?;
        for ((link, _), old) in links.iter().zip(destinations) {
            if link.read_link().ok().map(|new| new.as_os_str().as_bytes().to_vec()) != old {
                self.changes.skip(link, Blind::Relinked);
            }
        }
        Ok(())
    }
}

impl Listed<'_> {
    fn is_plainly_unchanged(&self) -> bool {
        let is_file = self.index.is_some_and(|(mode, _)| mode != LINK && mode != SUBMODULE);
        is_file && self.base.is_none() && !self.is_unwatched
    }
}

/// Joins the output of `diff-index` and of `ls-files`, by name.
fn listing<'o>(suspects: &'o [u8], known: &'o [u8]) -> BTreeMap<&'o [u8], Listed<'o>> {
    let read = |record: &'o [u8]| {
        if let Some(untracked) = record.strip_prefix(b"? ") {
            return Some((untracked, Listed::default()));
        }
        // "tag mode id stage", a tab, and the name.
        let (fields, name) = record.split_once_str("\t")?;
        let mut fields = fields.split_str(" ");
        let is_unwatched = matches!(fields.next()?, [b'S' | b'a'..=b'z']);
        let index = Some((fields.next()?, fields.next()?));
        Some((name, Listed { base: None, index, is_unwatched }))
    };
    let mut listing: BTreeMap<_, _> = known.split_str("\0").filter_map(read).collect();
    let records: Vec<&[u8]> = suspects.split_str("\0").collect();
    for record in records.chunks_exact(2) {
        // ":old-mode new-mode old-id new-id status", then the name.
        let mut fields = record[0].get(1..).unwrap_or_default().split_str(" ");
        listing.entry(record[1]).or_default().base = fields.next().zip(fields.nth(1));
    }
    listing
}

/// `paths`, in groups that lie in one repository.
pub(super) fn by_repository(paths: &[PathBuf]) -> impl Iterator<Item = Vec<PathBuf>> {
    let mut groups: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
    for path in paths {
        let root = path.ancestors().find(|folder| folder.join(".git").exists());
        groups.entry(root).or_default().push(path.clone());
    }
    groups.into_values()
}

pub(super) fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path)
}

pub(super) fn text(id: &[u8]) -> String {
    id.to_str_lossy().into_owned()
}
