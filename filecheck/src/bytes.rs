//! Small operations on byte strings that every layer needs.

use wide::u8x16;

use crate::lexical::{is_blank, rsplit_while, split_while};

/// How many bytes [`mask`] looks at.
pub const BLOCK: usize = u64::BITS as usize;

/// Bit `i` is set if `block[i]` is one of `wanted`.
#[inline(always)]
pub fn mask<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    let mut bits = 0;
    for (index, lanes) in block.as_chunks::<16>().0.iter().enumerate() {
        let lanes = u8x16::from_array(*lanes);
        let equal = |found, byte| found | lanes.simd_eq(u8x16::splat(byte));
        let found = wanted.into_iter().fold(u8x16::splat(0), equal);
        bits |= u64::from(found.to_bitmask()) << (16 * index);
    }
    bits
}

/// `text`, followed by zeros up to a length of `N`.
pub fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    let mut buffer = [0; N];
    buffer[..text.len()].copy_from_slice(text);
    buffer
}

pub fn trim_start(text: &[u8]) -> &[u8] {
    split_while(text, is_blank).1
}

pub fn trim_end(text: &[u8]) -> &[u8] {
    rsplit_while(text, is_blank).0
}

pub fn trim(text: &[u8]) -> &[u8] {
    trim_end(trim_start(text))
}

/// Advances `text` past `prefix`, if it starts with that.
#[inline]
pub fn eat(text: &mut &[u8], prefix: &str) -> bool {
    let rest = text.strip_prefix(prefix.as_bytes());
    rest.inspect(|&rest| *text = rest).is_some()
}

/// The value of a run of decimal digits, if there is any and it fits.
pub fn decimal<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// `text` up to its first line break. A lone carriage return is one.
pub fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

/// Where `part` starts, if it is a slice of `whole`.
pub fn offset_in(whole: &[u8], part: &[u8]) -> Option<usize> {
    let offset = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (offset + part.len() <= whole.len()).then_some(offset)
}

/// Numbers lines for offsets that never decrease, in one pass over the text.
pub struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}
