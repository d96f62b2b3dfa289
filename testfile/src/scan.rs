//! Small scanners over bytes, which stand where LLVM's scripts use regular expressions.

use bstr::ByteSlice;
pub use filecheck::lexical::{
    is_blank, is_identifier, is_prefix_byte, rsplit_while, split_digits, split_once, split_while,
};

/// Where the line that holds `offset` starts.
pub fn line_start(text: &[u8], offset: usize) -> usize {
    text[..offset].rfind_byte(b'\n').map_or(0, |at| at + 1)
}

/// Where the line after the one that holds `offset` starts, or the text ends.
pub fn next_line_start(text: &[u8], offset: usize) -> usize {
    text[offset..].find_byte(b'\n').map_or(text.len(), |at| offset + at + 1)
}

/// A position in a text that advances a line at a time.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], offset: usize) -> Self {
        Self { text, offset }
    }

    /// The rest of the current line, without moving on.
    pub fn peek(mut self) -> Option<&'a [u8]> {
        self.next()
    }

    /// Moves past the current line if `accept` takes it.
    pub fn skip_if(&mut self, accept: impl Fn(&[u8]) -> bool) -> bool {
        let mut after = *self;
        let accepted = after.next().is_some_and(accept);
        if accepted {
            *self = after;
        }
        accepted
    }

    /// The text from here on.
    pub fn rest(self) -> &'a [u8] {
        &self.text[self.offset..]
    }
}

impl<'a> Iterator for Cursor<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest();
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        self.offset += rest.len().min(length + 1);
        Some(&rest[..length])
    }
}

/// The lines of a tool's output. A final line end starts no further line.
pub fn lines(text: &[u8]) -> Cursor<'_> {
    Cursor::new(text, 0)
}

/// For messages, which are text whatever the test holds.
pub fn lossy(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}
