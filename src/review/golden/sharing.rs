//! Finds suites that keep their digests in the same place.
//!
//! A digest does not say whose it is, so each would overwrite or delete the other's.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::suite::{CONFIG_FILE, Config, Test, display_path, real_path};

/// Outside a repository, how many folders deeper than a suite its neighbours are looked for.
const EXTRA_DEPTH: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error(
    "{} and {} both keep golden digests in {}, where each suite would delete the other's; \
     give each a `golden` folder that is not inside the other's",
    display_path(&.configs[0]).display(),
    display_path(&.configs[1]).display(),
    display_path(.folder).display()
)]
pub struct SharedFolder {
    configs: [PathBuf; 2],
    folder: PathBuf,
}

/// A suite's root and its folder of digests, both without links.
struct Claim {
    root: PathBuf,
    folder: PathBuf,
}

/// Holds the suites of `tests` against each other, and against the other suites of their project.
pub fn require_own_folders(tests: &[Test]) -> Result<(), SharedFolder> {
    let suites = super::folders(tests);
    let own: Vec<_> =
        suites.iter().map(|(suite, folder)| Claim::new(&suite.root, folder)).collect();
    let mut projects: Vec<_> = own.iter().map(Claim::project).collect();
    projects.sort();
    projects.dedup();
    let neighbours: Vec<_> = projects.iter().flat_map(|&(top, depth)| claims(top, depth)).collect();
    for claim in &own {
        if let Some(other) = own.iter().chain(&neighbours).find(|other| claim.collides_with(other))
        {
            return Err(SharedFolder {
                configs: [claim, other].map(|each| each.root.join(CONFIG_FILE)),
                folder: claim.folder.clone().max(other.folder.clone()),
            });
        }
    }
    Ok(())
}

impl Claim {
    fn new(root: &Path, folder: &Path) -> Self {
        Self { root: real_path(root), folder: real_path(folder) }
    }

    fn collides_with(&self, other: &Self) -> bool {
        let overlaps =
            self.folder.starts_with(&other.folder) || other.folder.starts_with(&self.folder);
        overlaps && !self.makes_room_for(other) && !other.makes_room_for(self)
    }

    /// Whether `inner` lies in this suite, with its digests just where this one would put them.
    fn makes_room_for(&self, inner: &Self) -> bool {
        inner.root.strip_prefix(&self.root).is_ok_and(|rest| self.folder.join(rest) == inner.folder)
    }

    /// Where to look for other suites, and how deep: the repository, or else the nearest folder
    /// above the suite that holds its digests too.
    fn project(&self) -> (&Path, usize) {
        if let Some(top) = self.root.ancestors().find(|folder| folder.join(".git").exists()) {
            return (top, usize::MAX);
        }
        let mut above = self.root.ancestors().zip(0..).skip(1);
        let found = above.find(|(folder, _)| self.folder.starts_with(folder));
        found.map_or((&self.root, EXTRA_DEPTH), |(top, depth)| (top, depth + EXTRA_DEPTH))
    }
}

/// Those of the suites under `top`. A configuration that cannot be read writes no digest.
fn claims(top: &Path, depth: usize) -> impl Iterator<Item = Claim> {
    let may_hold_suites = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_build = || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(is_hidden || is_build())
    };
    let entries = WalkDir::new(top).max_depth(depth).into_iter().filter_entry(may_hold_suites);
    entries.flatten().filter(|entry| entry.file_name() == CONFIG_FILE).filter_map(|entry| {
        let root = entry.path().parent()?;
        Some(Claim::new(root, &super::folder_of(root, &Config::load(root).ok()?)?))
    })
}
