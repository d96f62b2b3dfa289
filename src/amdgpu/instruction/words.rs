//! Cuts a line into words, stepping over FileCheck's `{{regex}}` and `[[variable]]` pieces.

use bstr::ByteSlice;

/// The length of the pattern piece that `text` starts with, if it starts with one.
fn pattern_length(text: &[u8]) -> Option<usize> {
    let close = match text {
        [b'{', b'{', ..] => "}}",
        [b'[', b'[', ..] => "]]",
        _ => return None,
    };
    Some(text.find(close).map_or(text.len(), |at| at + close.len()))
}

/// Splits off the first word, without the anchors around it.
pub(super) fn split_mnemonic(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii_start();
    let line = line.strip_prefix(b"{{^}}").map_or(line, <[u8]>::trim_ascii_start);
    let mut end = 0;
    while let Some(&byte) = line.get(end) {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b';' => break,
            b'{' | b'[' => end += pattern_length(&line[end..]).unwrap_or(1),
            _ => end += 1,
        }
    }
    let (word, rest) = line.split_at(end);
    (word.strip_suffix(b"{{$}}").unwrap_or(word), rest)
}

/// Reads `{{buffer|flat}}_load` as `buffer_load`.
pub(super) fn first_alternative(word: &[u8]) -> Vec<u8> {
    let (choice, tail) = word.split_at(pattern_length(word).unwrap_or(0));
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let first = choice.iter().skip_while(|byte| !is_name(byte)).take_while(|byte| is_name(byte));
    first.chain(tail).copied().collect()
}

/// The words of `text` that are spelled out, up to the comment.
pub(super) fn literal(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            let skip = match text.first()? {
                b';' => return None,
                b' ' | b'\t' | b'\r' | b'\n' | b',' => Some(1),
                _ => pattern_length(text),
            };
            let Some(skip) = skip else { break };
            text = &text[skip..];
        }
        let ends_word = |&at: &usize| match text[at] {
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b';' => true,
            open @ (b'{' | b'[') => text.get(at + 1) == Some(&open),
            _ => false,
        };
        let (word, rest) = text.split_at((1..text.len()).find(ends_word).unwrap_or(text.len()));
        text = rest;
        Some(word)
    })
}
