//! What a command that runs in process reads. To it, `/dev/stdin` is its pipe and not ours.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use super::failure::Cause;
use crate::engine::Stdin;
use crate::files::{self, ReadError};

pub struct Input<'a> {
    stdin: Stdin<'a>,
    is_used_up: bool,
}

impl<'a> Input<'a> {
    pub fn new(stdin: Stdin<'a>) -> Self {
        Self { stdin, is_used_up: false }
    }

    pub fn read_stdin(&mut self) -> Result<Cow<'a, [u8]>, ReadError> {
        match self.stdin {
            _ if std::mem::replace(&mut self.is_used_up, true) => Ok(Cow::default()),
            Stdin::Nothing => Ok(Cow::default()),
            Stdin::Bytes(bytes) => Ok(bytes.into()),
            Stdin::File(path) => files::read(path).map(Cow::Owned),
        }
    }

    pub fn read_file(&mut self, path: &Path) -> Result<Cow<'a, [u8]>, ReadError> {
        match (descriptor(path), self.stdin) {
            (None, _) => files::read(path).map(Cow::Owned),
            // A file is opened anew, and a pipe is not.
            (Some(0), Stdin::File(path)) => files::read(path).map(Cow::Owned),
            (Some(0), _) => self.read_stdin(),
            (Some(_), _) => {
                let cause = io::Error::other("it is not the command's input");
                Err(ReadError::Io { path: path.to_owned(), cause })
            }
        }
    }

    /// A file, or standard input for `-`.
    pub fn read_operand(&mut self, path: &Path, cwd: &Path) -> Result<Cow<'a, [u8]>, ReadError> {
        if path == "-" { self.read_stdin() } else { self.read_file(&cwd.join(path)) }
    }
}

/// The file descriptor that `path` stands for in whichever process opens it.
pub fn descriptor(path: &Path) -> Option<u32> {
    let named = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().zip(0..);
    let folders = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];
    let number = folders.iter().find_map(|folder| path.strip_prefix(folder).ok());
    let named = named.filter(|(name, _)| path == Path::new(name)).map(|(_, number)| number).next();
    named.or_else(|| number?.to_str()?.parse().ok())
}

/// What Python reads from a text file. `None` if the bytes are not text.
pub(super) fn with_unix_line_ends(bytes: &[u8]) -> Option<Vec<u8>> {
    bytes.is_utf8().then(|| bytes.replace("\r\n", "\n").replace("\r", "\n"))
}

/// How lit's builtins report that the system would not let them read `name`. An error that is ours
/// alone, such as the size limit, must not satisfy a `not`.
pub(super) fn python_words(error: ReadError, name: &OsStr) -> Result<String, Cause> {
    if let ReadError::Io { cause, .. } = &error
        && let Some(number) = cause.raw_os_error()
    {
        let reason = cause.to_string().replace(&format!(" (os error {number})"), "");
        return Ok(format!("[Errno {number}] {reason}: '{}'", name.display()));
    }
    Err(error.into())
}
