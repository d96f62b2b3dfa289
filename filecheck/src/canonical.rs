//! The form in which FileCheck reads both its files.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::bytes::{BLOCK, mask, padded};

/// A block and enough of what follows that any stretch of it can be copied with one fixed-size move.
const WINDOW: usize = 2 * BLOCK;

/// Replaces each run of spaces and tabs with one space, and each CRLF with LF.
pub fn canonicalize(text: &[u8]) -> Vec<u8> {
    let mut squeezer = Squeezer {
        out: vec![0; text.len() + WINDOW],
        len: 0,
        after_blank: false,
    };
    let mut rest = text;
    while let Some(window) = rest.first_chunk() {
        squeezer.push(window, u64::MAX);
        rest = &rest[BLOCK..];
    }
    while !rest.is_empty() {
        let len = rest.len().min(BLOCK);
        squeezer.push(&padded(rest), u64::MAX >> (BLOCK - len));
        rest = &rest[len..];
    }
    squeezer.out.truncate(squeezer.len);
    for byte in &mut squeezer.out {
        *byte = if *byte == b'\t' { b' ' } else { *byte };
    }
    squeezer.out
}

/// The canonical form under the options: `--strict-whitespace` leaves blanks alone.
pub fn canonical_form(text: &[u8], strict_whitespace: bool) -> Cow<'_, [u8]> {
    if !strict_whitespace {
        Cow::Owned(canonicalize(text))
    } else if text.contains_str("\r\n") {
        Cow::Owned(text.replace("\r\n", "\n"))
    } else {
        Cow::Borrowed(text)
    }
}

/// Copies a text block by block, without the blanks that follow a blank or the CR of a CRLF.
struct Squeezer {
    out: Vec<u8>,
    len: usize,
    after_blank: bool,
}

impl Squeezer {
    /// Takes the bytes of the window's first block whose bits are set in `present`.
    #[inline(always)]
    fn push(&mut self, window: &[u8; WINDOW], present: u64) {
        let block = &window.as_chunks().0[0];
        let blanks = mask(block, *b" \t");
        let mut keep = present & !(blanks & (blanks << 1 | u64::from(self.after_blank)));
        self.after_blank = blanks >> (BLOCK - 1) == 1;

        let returns = mask(block, *b"\r");
        if returns != 0 {
            let next_is_newline = u64::from(window[BLOCK] == b'\n') << (BLOCK - 1);
            keep &= !(returns & (mask(block, *b"\n") >> 1 | next_is_newline));
        }

        while keep != 0 {
            let start = keep.trailing_zeros() as usize;
            // Adding the lowest bit carries through the stretch of ones that it begins.
            let carried = keep.wrapping_add(1 << start);
            self.out[self.len..][..BLOCK].copy_from_slice(&window[start..][..BLOCK]);
            self.len += carried.trailing_zeros() as usize - start;
            keep &= carried;
        }
    }
}
