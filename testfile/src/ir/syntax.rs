//! Just enough of LLVM IR's syntax to pick operands out of a line.

use bstr::ByteSlice;

/// The bytes of `text` outside quotes, each with its offset and how many brackets enclose it.
pub fn unquoted(text: &[u8]) -> impl Iterator<Item = (usize, u8, i32)> {
    let (mut quoted, mut depth) = (false, 0);
    text.iter().enumerate().filter_map(move |(at, &byte)| {
        quoted ^= byte == b'"';
        if quoted {
            return None;
        }
        depth -= i32::from(matches!(byte, b')' | b']' | b'}' | b'>'));
        let here = (at, byte, depth);
        depth += i32::from(matches!(byte, b'(' | b'[' | b'{' | b'<'));
        Some(here)
    })
}

/// The parts of `text` between commas that nothing encloses.
pub fn operands(text: &[u8]) -> Vec<&[u8]> {
    let commas = unquoted(text).filter(|&(_, byte, depth)| byte == b',' && depth == 0);
    let mut start = 0;
    let ends = commas.map(|(at, ..)| at).chain([text.len()]);
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii()).collect()
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The name, bare or quoted, that `text` starts with.
pub fn name(text: &[u8]) -> &[u8] {
    super::split_name(text).0
}

/// The name after each `sigil` in `text`.
pub fn names_after<'a>(text: &'a [u8], sigil: &'a str) -> impl Iterator<Item = &'a [u8]> {
    text.find_iter(sigil).map(move |at| name(&text[at + sigil.len()..]))
}

/// What stands between the first `open` and the next `close`.
pub fn between<'a>(text: &'a [u8], open: &str, close: &str) -> Option<&'a [u8]> {
    Some(text.split_once_str(open)?.1.split_once_str(close)?.0)
}
