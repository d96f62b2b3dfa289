//! What a job left at a path, and how to put it there again.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// Tests of linkers write files of gigabytes, nearly all holes. Those are quicker to link than to copy.
const LARGEST_FILE: u64 = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Absolute, and through no link.
    pub path: OsString,
    pub state: PathState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PathState {
    Absent,
    Folder {
        mode: u32,
    },
    File {
        mode: u32,
        /// `None` for the time at which it is put back.
        modified: Option<SystemTime>,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// The file that was there, with its bytes, its date and its inode.
    SameFile {
        mode: u32,
    },
}

impl Change {
    /// What is at `path` now.
    pub fn read(path: &Path) -> io::Result<Self> {
        let state = match path.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                PathState::Absent
            }
            Err(error) => return Err(error),
            Ok(folder) if folder.is_dir() => PathState::Folder { mode: folder.mode() },
            Ok(file) if file.len() > LARGEST_FILE => return Err(ErrorKind::FileTooLarge.into()),
            Ok(file) if file.is_file() && file.nlink() == 1 => PathState::File {
                mode: file.mode(),
                modified: file.modified().ok(),
                bytes: fs::read(path)?,
            },
            Ok(_) => return Err(ErrorKind::Unsupported.into()),
        };
        Ok(Self { path: path.into(), state })
    }

    /// Leaves the file in place, if it has the bytes and the date of `original`.
    pub fn keep_file_of(&mut self, original: &Self) {
        if let PathState::File { mode, modified, bytes } = &self.state
            && let PathState::File { modified: old_date, bytes: old_bytes, .. } = &original.state
            && (modified, bytes) == (old_date, old_bytes)
        {
            self.state = PathState::SameFile { mode: *mode };
        }
    }

    /// Whether the path holds the bytes that this would put there.
    pub fn is_in_place(&self) -> bool {
        matches!(self.state, PathState::SameFile { .. })
            || Self::read(self.path.as_ref()).is_ok_and(|now| now.bytes() == self.bytes())
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let PathState::File { bytes, .. } = &self.state { Some(bytes) } else { None }
    }

    pub fn apply(&self) -> io::Result<()> {
        let path = Path::new(&self.path);
        match &self.state {
            PathState::Absent => remove(path),
            PathState::SameFile { mode } => {
                fs::set_permissions(path, Permissions::from_mode(*mode))
            }
            PathState::Folder { mode } => {
                fs::create_dir_all(path)?;
                fs::set_permissions(path, Permissions::from_mode(*mode))
            }
            PathState::File { mode, modified, bytes } => {
                // A new file, because ext4 flushes one that is emptied and written again.
                let create = || File::create_new(path);
                let mut file = create().or_else(|_| remove(path).and_then(|()| create()))?;
                file.write_all(bytes)?;
                file.set_permissions(Permissions::from_mode(*mode))?;
                modified.map_or(Ok(()), |modified| file.set_modified(modified))
            }
        }
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::IsADirectory => fs::remove_dir(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
