//! The form in which FileCheck reads both its files.

use bstr::ByteSlice;

use crate::bytes::{BLOCK, mask, padded};

/// A block and enough of what follows that any stretch of it can be copied with one fixed-size move.
const WINDOW: usize = 2 * BLOCK;
/// How much is squeezed at a time: little enough to stay in the fastest cache.
const STAGE: usize = 4096;

/// `text` with LF for each CRLF and, but for `--strict-whitespace`, one space for each run of blanks.
pub fn canonical_form(text: &[u8], strict_whitespace: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() + BLOCK);
    append_canonical(text, strict_whitespace, &mut out);
    out
}

pub fn append_canonical(text: &[u8], strict_whitespace: bool, out: &mut Vec<u8>) {
    if strict_whitespace {
        return text.replace_into("\r\n", "\n", out);
    }
    let mut squeezer = Squeezer { staged: [0; STAGE + WINDOW], len: 0, after_blank: false };
    let mut rest = text;
    while let Some(window) = rest.first_chunk() {
        squeezer.push(window, u64::MAX);
        rest = &rest[BLOCK..];
        if squeezer.len > STAGE - BLOCK {
            squeezer.flush(out);
        }
    }
    while !rest.is_empty() {
        let len = rest.len().min(BLOCK);
        squeezer.push(&padded(rest), u64::MAX >> (BLOCK - len));
        rest = &rest[len..];
    }
    squeezer.flush(out);
}

/// Copies a text block by block, without the blanks that follow a blank or the CR of a CRLF.
struct Squeezer {
    staged: [u8; STAGE + WINDOW],
    len: usize,
    after_blank: bool,
}

impl Squeezer {
    /// Moves out what is staged, with spaces for the tabs that are left.
    fn flush(&mut self, out: &mut Vec<u8>) {
        let staged = &self.staged[..std::mem::take(&mut self.len)];
        out.extend(staged.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }));
    }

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
            self.staged[self.len..][..BLOCK].copy_from_slice(&window[start..][..BLOCK]);
            self.len += carried.trailing_zeros() as usize - start;
            keep &= carried;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use proptest::{collection::vec, sample::select};

    use super::canonical_form;

    const WORDS: &[&str] = &["a", "word", " ", "\t", "    ", "\r", "\n", "\0"];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Default::default() })]

        #[test]
        fn canonical_form_follows_its_definition(words in vec(select(WORDS), 0..200)) {
            let text = words.concat();
            let mut expected = text.replace("\r\n", "\n").replace('\t', " ").into_bytes();
            expected.dedup_by(|one, other| one == other && *one == b' ');
            prop_assert_eq!(canonical_form(text.as_bytes(), false), expected);
        }
    }
}
