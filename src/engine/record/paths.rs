//! What kind of thing a path names.

use std::path::{Path, PathBuf};

use crate::files::real_path;

/// What a job learns from these is in its key, or only sizes its thread pools and its stack, or tells a
/// system library how to act. A command that names one of the latter is not cached.
#[rustfmt::skip]
const HARMLESS_PATHS: &[&str] = &[
    "/dev/null", "/dev/zero", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/0", "/dev/fd/1",
    "/dev/fd/2", "/proc/self/exe", "/proc/self/fd", "/proc/self/fd/0", "/proc/self/fd/1",
    "/proc/self/fd/2", "/proc/self/maps", "/proc/sys/vm/overcommit_memory",
    "/proc/cpuinfo", "/sys/devices/system/cpu/online", "/sys/devices/system/cpu/possible",
    "/proc/sys/crypto/fips_enabled", "/proc/filesystems", "/proc/mounts", "/sys/fs/selinux",
];

#[derive(PartialEq)]
pub enum PathKind {
    Ordinary,
    Harmless,
    /// A device, or a file that the kernel makes up as it is read.
    Kernel,
}

impl PathKind {
    pub fn of(path: &Path) -> Self {
        let is_inside = |root: &&str| path.starts_with(root) && path != Path::new(root);
        if !["/dev", "/proc", "/sys"].iter().any(is_inside) || path.starts_with("/dev/shm") {
            Self::Ordinary
        } else if HARMLESS_PATHS.iter().any(|harmless| path == *harmless) {
            Self::Harmless
        } else {
            Self::Kernel
        }
    }
}

/// `path` with the links resolved in all but its last part.
pub fn location(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => real_path(path),
    }
}
