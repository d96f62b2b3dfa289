//! Keeps substituted paths intact through later substitutions and the shell's lexer.
//!
//! A path may hold spaces, quotes, `%` or bytes that are not UTF-8. Each such byte travels through
//! a RUN line as a private-use character, which means nothing to either.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const FIRST: u32 = 0x10_FE00;

/// `text` in a form that every later step leaves alone.
pub fn protect(text: impl AsRef<OsStr>) -> String {
    let protect_byte = |&byte: &u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'+' | b':' | b'@' | b',' | b'=' => char::from(byte),
        _ if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => char::from_u32(FIRST + u32::from(byte)).expect("plane 16 has no gaps"),
    };
    text.as_ref().as_bytes().iter().map(protect_byte).collect()
}

/// Undoes [`protect`] wherever it was applied in `text`.
pub fn restore(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u8::try_from(u32::from(character).wrapping_sub(FIRST)) {
            Ok(byte) => bytes.push(byte),
            Err(_) => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes)
}

/// `text` as a glob pattern in which protected characters match only themselves.
pub fn glob_pattern(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        match u8::try_from(u32::from(character).wrapping_sub(FIRST)) {
            Ok(b'*' | b'?' | b'[' | b']') => pattern.extend(['[', character, ']']),
            _ => pattern.push(character),
        }
    }
    restore(&pattern).to_string_lossy().into_owned()
}
