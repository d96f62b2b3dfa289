//! What a job found at a path, and whether it is still so.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::engine::contents::{Content, Contents};
use crate::engine::digest::digest_of;

/// How much a job asked about a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Look {
    Status,
    /// As `Status`, but a link is not followed.
    LinkStatus,
    /// Only whether it is a link, and to what. Clang asks this about its own executable.
    Link,
    /// A file's bytes, or a folder's entries.
    Content,
    /// As `LinkStatus`, but the job is about to replace the file, so its size does not count.
    Destination,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Found {
    /// Mostly `ENOENT`.
    Error(i32),
    File(FileFacts),
    Folder {
        mode: u32,
        entries: Option<[u8; 32]>,
    },
    Link(OsString),
    /// A device, a pipe or a socket.
    Special,
}

/// What is `None` does not count.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileFacts {
    pub mode: u32,
    /// A tool can tell that two names are one file.
    pub has_other_names: bool,
    pub size: Option<u64>,
    pub content: Option<Content>,
    pub modified: Option<SystemTime>,
    /// With its device.
    pub inode: Option<(u64, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    /// Absolute.
    pub path: OsString,
    pub look: Look,
    pub found: Found,
    /// Set if the path leads through a link.
    pub real_path: Option<OsString>,
}

impl Observation {
    /// Also gives the metadata of what is there.
    pub fn make(path: &Path, look: Look, contents: &Contents) -> (Self, Option<Metadata>) {
        let observe = || {
            let (metadata, real_path) = locate(path, look)?;
            Ok((describe(path, look, &metadata, contents)?, real_path, Some(metadata)))
        };
        let (found, real_path, metadata) = observe().unwrap_or_else(|error: io::Error| {
            (Found::Error(error.raw_os_error().unwrap_or_default()), None, None)
        });
        (Self { path: path.into(), look, found, real_path: real_path.map(Into::into) }, metadata)
    }

    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }

    pub fn file(&self) -> Option<&FileFacts> {
        if let Found::File(file) = &self.found { Some(file) } else { None }
    }

    pub fn file_mut(&mut self) -> Option<&mut FileFacts> {
        if let Found::File(file) = &mut self.found { Some(file) } else { None }
    }

    pub fn holds(&self, contents: &Contents) -> bool {
        let (mut now, _) = Self::make(self.path(), self.look, contents);
        if let (Some(now), Some(then)) = (now.file_mut(), self.file()) {
            now.size = then.size.and(now.size);
            now.modified = then.modified.and(now.modified);
            now.inode = then.inode.and(now.inode);
        }
        now == *self
    }
}

/// What is at `path`, and its real path if a link is on the way.
fn locate(path: &Path, look: Look) -> io::Result<(Metadata, Option<PathBuf>)> {
    let follows = matches!(look, Look::Status | Look::Content);
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    let flags = if follows { flags } else { flags | OFlags::NOFOLLOW };
    // One call settles the usual case, where resolving the path would take one for each folder.
    match rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(file) => return Ok((File::from(file).metadata()?, None)),
        Err(Errno::NOENT) => return Err(Errno::NOENT.into()),
        Err(_) => {}
    }
    let file = rustix::fs::open(path, flags, Mode::empty())?;
    let real_path =
        fs::read_link(format!("/proc/self/fd/{}", rustix::fd::AsRawFd::as_raw_fd(&file)))?;
    Ok((File::from(file).metadata()?, Some(real_path)))
}

fn describe(
    path: &Path,
    look: Look,
    metadata: &Metadata,
    contents: &Contents,
) -> io::Result<Found> {
    let (mode, reads) = (metadata.mode() & 0o7777, look == Look::Content);
    Ok(if metadata.is_file() {
        let counts = !matches!(look, Look::Destination | Look::Link);
        Found::File(FileFacts {
            mode,
            has_other_names: metadata.nlink() > 1,
            size: counts.then_some(metadata.len()),
            content: reads.then(|| contents.of_input(path, metadata)).transpose()?,
            modified: counts.then(|| metadata.modified()).transpose()?,
            inode: counts.then(|| (metadata.dev(), metadata.ino())),
        })
    } else if metadata.is_dir() {
        Found::Folder { mode, entries: reads.then(|| entries(path)).transpose()? }
    } else if metadata.is_symlink() {
        Found::Link(path.read_link()?.into())
    } else {
        Found::Special
    })
}

/// In name order, because the order in which a file system lists them is arbitrary.
fn entries(folder: &Path) -> io::Result<[u8; 32]> {
    let describe = |entry: fs::DirEntry| {
        let kind = entry.file_type()?;
        Ok((entry.file_name(), kind.is_dir(), kind.is_symlink()))
    };
    let entries = folder.read_dir()?.map(|entry| entry.and_then(describe));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable();
    Ok(digest_of(&entries).into())
}
