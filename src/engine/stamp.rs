//! Telling from its metadata that a file has not changed.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Changes whenever the file does. A build can preserve a file's size and modification time, but not
/// its change time, which only the kernel sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        path.metadata().map(|metadata| Self::from(&metadata))
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// For how much longer a second write could fall in the same tick of the file system's clock as
    /// the last one, and so leave the stamp as it is.
    pub fn unsettled_for(&self) -> Option<Duration> {
        let (seconds, nanoseconds) = self.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 20 });
        let changed = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
        let age = (SystemTime::UNIX_EPOCH + changed).elapsed().unwrap_or_default();
        tick.checked_sub(age)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}
