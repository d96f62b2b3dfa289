//! Whole-file reads within the stated limit, and writes of disposable state.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Far above any real test: a large one has a few MiB.
pub const SIZE_LIMIT: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is over the size limit of {} MiB; split it", .0.display(), SIZE_LIMIT >> 20)]
    TooLarge(PathBuf),
}

pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    let io_error = |cause| ReadError::Io { path: path.to_owned(), cause };
    let file = File::open(path).map_err(io_error)?;
    let size = file.metadata().map_err(io_error)?.len();
    let mut content = Vec::new();
    if size <= SIZE_LIMIT {
        content.reserve_exact(size as usize + 1);
        // A device or a pipe states no size.
        file.take(SIZE_LIMIT + 1).read_to_end(&mut content).map_err(io_error)?;
    }
    if size.max(content.len() as u64) > SIZE_LIMIT {
        return Err(ReadError::TooLarge(path.to_owned()));
    }
    Ok(content)
}

/// Resolves the links in as much of `path` as exists, and `..` in the rest.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real_path(parent).join(name),
        (_, Some(parent), None) => real_path(parent).parent().unwrap_or(Path::new("/")).into(),
        _ => path.into(),
    }
}

pub fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(testfile::BYTE_ORDER_MARK).unwrap_or(text)
}

/// Replaces a file in the cache, so that a concurrent reader sees all of the old or of the new.
pub fn write_state(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let create = || tempfile::NamedTempFile::new_in(folder);
    let mut file = create().or_else(|_| std::fs::create_dir_all(folder).and_then(|()| create()))?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}
