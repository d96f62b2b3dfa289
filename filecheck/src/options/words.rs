//! Words from `FILECHECK_OPTS` and response files.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use crate::output::reason;

/// Splits as LLVM does. Unlike in a shell, a backslash escapes inside single quotes too, and `''` is no word.
pub fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            (b'"' | b'\'', None) => quote = Some(byte),
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[derive(Debug, thiserror::Error)]
pub enum ResponseFileError {
    #[error("cannot not open file '{}': {}", .0.display(), reason(.1))]
    Unreadable(PathBuf, std::io::Error),
    #[error("recursive expansion of: '{}'", .0.display())]
    Recursive(PathBuf),
}

/// Replaces each `@FILE` with the file's words. One that names no file stays as it is.
pub fn expand(words: Vec<Vec<u8>>, cwd: &Path) -> Result<Vec<Vec<u8>>, ResponseFileError> {
    let mut expanded = Vec::new();
    let mut open = vec![(PathBuf::new(), words.into_iter())];
    while let Some((_, words)) = open.last_mut() {
        let Some(word) = words.next() else {
            open.pop();
            continue;
        };
        let Some(name) = word.strip_prefix(b"@") else {
            expanded.push(word);
            continue;
        };
        let path = cwd.join(OsStr::from_bytes(name));
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => expanded.push(word),
            Err(error) => return Err(ResponseFileError::Unreadable(path, error)),
            Ok(_) if open.iter().any(|(outer, _)| *outer == path) => {
                return Err(ResponseFileError::Recursive(path));
            }
            Ok(text) => {
                let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                open.push((path, split(text).into_iter()));
            }
        }
    }
    Ok(expanded)
}
