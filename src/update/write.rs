//! Replaces a file so that, whatever goes wrong, it is wholly old or wholly new.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, access};
use tempfile::NamedTempFile;

/// Why a file was left as it was.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("the file is read-only; make it writable, then update again")]
    ReadOnly,
    #[error("the file was changed while the compiler ran, and that change is kept; update again")]
    Edited,
    #[error(
        "cannot write the file: {0}; its folder must be writable and have room for a second copy"
    )]
    Io(#[from] io::Error),
}

/// What became of the file's other names.
#[derive(Debug, PartialEq, Eq)]
pub enum HardLinks {
    None,
    /// They keep the old text: only an overwrite in place could reach them, and that can be torn.
    Detached,
}

/// Gives the file at `path` the text `new`, provided that it still holds `old`.
///
/// A symbolic link is followed and stays a link. The file keeps its mode and, where we may set it,
/// its owner.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<HardLinks, WriteError> {
    let target = fs::canonicalize(path)?;
    let metadata = fs::metadata(&target)?;
    // A rename asks only the folder for permission, so ask the file as well. Root may write any.
    if metadata.permissions().readonly() || access(&target, Access::WRITE_OK).is_err() {
        return Err(WriteError::ReadOnly);
    }
    let staged = stage(&target, Some(&metadata), new)?;

    // This comes last, so that an edit has the shortest possible time to slip in.
    let current = fs::read(&target)?;
    if current == new {
        // The same file, reached through another symbolic link, is already done.
        return Ok(HardLinks::None);
    }
    if current != old {
        return Err(WriteError::Edited);
    }
    staged.persist(&target).map_err(|failure| failure.error)?;
    Ok(match metadata.nlink() {
        0 | 1 => HardLinks::None,
        _ => HardLinks::Detached,
    })
}

/// Creates or overwrites a file that holds nothing of the user's.
pub fn put(path: &Path, text: &[u8]) -> io::Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    fs::create_dir_all(folder_of(&target))?;
    let staged = stage(&target, fs::metadata(&target).ok().as_ref(), text)?;
    staged.persist(&target)?;
    Ok(())
}

/// Writes `text` beside `target`, under a name that no test suite picks up if we are killed.
fn stage(target: &Path, like: Option<&Metadata>, text: &[u8]) -> io::Result<NamedTempFile> {
    let mode = like.map_or(Permissions::from_mode(0o666), Metadata::permissions);
    let staged = tempfile::Builder::new()
        .prefix(".atomcheck-")
        .suffix(".tmp")
        .permissions(mode)
        .tempfile_in(folder_of(target))?;
    let mut file = staged.as_file();
    file.write_all(text)?;
    if let Some(like) = like {
        // Only root may give a file away, and only a member may choose its group.
        let _ = fchown(file, Some(like.uid()), Some(like.gid()))
            .or_else(|_| fchown(file, None, Some(like.gid())));
        // The umask applies to new files only.
        file.set_permissions(like.permissions())?;
    }
    // Some file systems report a full disk only now.
    file.sync_data()?;
    Ok(staged)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn folder_with_test() -> (tempfile::TempDir, std::path::PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.ll");
        fs::write(&path, "old").unwrap();
        (folder, path)
    }

    #[test]
    fn keeps_the_mode_and_a_symbolic_link() {
        let (folder, path) = folder_with_test();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();
        let link = folder.path().join("link.ll");
        symlink("test.ll", &link).unwrap();

        assert_eq!(replace(&link, b"old", b"new").unwrap(), HardLinks::None);

        assert!(link.is_symlink());
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o750);
    }

    #[test]
    fn an_edit_wins_and_nothing_is_left_behind() {
        let (folder, path) = folder_with_test();

        let result = replace(&path, b"older", b"new");

        assert!(matches!(result, Err(WriteError::Edited)));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn writing_the_same_text_twice_is_no_edit() {
        let (_folder, path) = folder_with_test();
        replace(&path, b"old", b"new").unwrap();
        assert!(replace(&path, b"old", b"new").is_ok());
    }
}
