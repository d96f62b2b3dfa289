//! Asks the `git` command which files differ from a revision, and what they held.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bstr::ByteSlice;

use crate::words::list;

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
    #[error("there is no revision '{revision}'; {}", existing_revisions(.existing))]
    UnknownRevision { revision: String, existing: Vec<String> },
    #[error("git {command} failed: {reason}")]
    Failed { command: &'static str, reason: String },
}

fn existing_revisions(names: &[String]) -> String {
    match names {
        [] => "the repository has no commit yet".to_owned(),
        _ => format!("there are HEAD, {}", list(names, 12)),
    }
}

/// A revision of the repository that holds the tests.
#[derive(Debug)]
pub struct Base {
    root: PathBuf,
    tree: String,
}

/// A file that may differ from the base.
#[derive(Debug)]
pub struct Changed {
    pub path: PathBuf,
    /// The id of its old content. An added file has none.
    blob: Option<String>,
}

impl Base {
    /// Resolves `revision` in the repository around `folder`.
    pub fn find(folder: &Path, revision: &str) -> Result<Self, Error> {
        let found = git(folder).args(["rev-parse", "--show-toplevel"]).output()?;
        if !found.status.success() {
            let reason = reason(&found);
            return Err(match reason.starts_with("not a git repository") {
                true => Error::NoRepository { folder: folder.to_owned() },
                false => Error::Failed { command: "rev-parse", reason },
            });
        }
        let root = PathBuf::from(OsStr::from_bytes(found.stdout.trim_end_with(|c| c == '\n')));
        let fork = fork_point(&root, revision)?;
        let tree = format!("{}^{{tree}}", fork.as_deref().unwrap_or(revision));
        let resolved =
            git(&root).args(["rev-parse", "--verify", "--end-of-options", &tree]).output()?;
        if !resolved.status.success() {
            let format = ["--sort=-creatordate", "--format=%(refname:short)"];
            let names = stdout("for-each-ref", git(&root).arg("for-each-ref").args(format))?;
            let existing = names.to_str_lossy().lines().map(str::to_owned).collect();
            return Err(Error::UnknownRevision { revision: revision.to_owned(), existing });
        }
        Ok(Self { root, tree: resolved.stdout.trim().to_str_lossy().into_owned() })
    }

    /// The regular files under `paths` that were touched, added or deleted, untracked ones included.
    pub fn changed(&self, paths: &[PathBuf]) -> Result<Vec<Changed>, Error> {
        let run = |command, options: &[&str]| {
            stdout(command, git(&self.root).arg(command).args(options).arg("--").args(paths))
        };
        let (tracked, untracked) = rayon::join(
            || run("diff-index", &["-z", "--no-renames", &self.tree]),
            || run("ls-files", &["-z", "--others", "--exclude-standard"]),
        );
        let (tracked, untracked) = (tracked?, untracked?);
        let path = |name: &[u8]| self.root.join(OsStr::from_bytes(name));
        let records: Vec<&[u8]> = tracked.split_str("\0").collect();
        let mut changed = Vec::new();
        for record in records.chunks_exact(2) {
            // ":old-mode new-mode old-id new-id status", then the name.
            let fields: Vec<&[u8]> = record[0].fields().collect();
            let blob = match fields[..] {
                [mode, _, id, ..] if mode.starts_with(b":100") => {
                    Some(id.to_str_lossy().into_owned())
                }
                [b":000000", ..] => None,
                _ => continue,
            };
            changed.push(Changed { path: path(record[1]), blob });
        }
        let names = untracked.split_str("\0").filter(|name| !name.is_empty());
        changed.extend(names.map(|name| Changed { path: path(name), blob: None }));
        // A file that was taken out of the index is listed twice; the stable sort keeps its blob.
        changed.sort_by(|a, b| a.path.cmp(&b.path));
        changed.dedup_by(|a, b| a.path == b.path);
        Ok(changed)
    }

    /// What each file held, in one call of git.
    pub fn contents<'c>(
        &self,
        files: impl Iterator<Item = &'c Changed> + Clone,
    ) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let mut ids = tempfile::tempfile()?;
        let blobs = files.clone().filter_map(|file| file.blob.as_deref());
        ids.write_all(blobs.flat_map(|id| [id, "\n"]).collect::<String>().as_bytes())?;
        ids.rewind()?;
        let output = stdout(
            "cat-file",
            git(&self.root).args(["cat-file", "--batch", "--buffer"]).stdin(ids),
        )?;
        let mut rest = &output[..];
        let mut next = || {
            // "id blob size", the content, and a line end.
            let (header, body) = rest.split_once_str("\n")?;
            let size = header.fields().nth(2)?.to_str().ok()?.parse().ok()?;
            rest = body.get(size + 1..)?;
            Some(body[..size].to_vec())
        };
        let missing = |file: &Changed| Error::Failed {
            command: "cat-file",
            reason: format!("the old {} is missing from the repository", file.path.display()),
        };
        files
            .map(|file| file.blob.as_ref().map(|_| next().ok_or_else(|| missing(file))).transpose())
            .collect()
    }
}

/// For git's `BRANCH...` or `BRANCH...HEAD`, the commit at which `HEAD` left that branch.
fn fork_point(root: &Path, revision: &str) -> Result<Option<String>, Error> {
    let Some((branch, "" | "HEAD")) = revision.split_once("...") else {
        return Ok(None);
    };
    let found = git(root).args(["merge-base", "--end-of-options", branch, "HEAD"]).output()?;
    Ok(found.status.success().then(|| found.stdout.trim().to_str_lossy().into_owned()))
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.env("LC_ALL", "C");
    command.arg("--literal-pathspecs").arg("-C").arg(folder);
    command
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
