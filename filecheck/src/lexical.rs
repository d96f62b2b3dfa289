//! FileCheck's classes of characters and small scanners, for other readers of check files to share.

/// A space or a tab.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// A letter, a digit or an underscore.
#[inline]
pub fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// A byte that a prefix may hold.
#[inline]
pub fn is_prefix_byte(byte: u8) -> bool {
    is_identifier(byte) || byte == b'-'
}

/// Splits `text` after the leading bytes that `accept` takes.
#[inline]
pub fn split_while(text: &[u8], accept: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| accept(byte)).count())
}

/// Splits `text` before the trailing bytes that `accept` takes.
#[inline]
pub fn rsplit_while(text: &[u8], accept: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.len() - text.iter().rev().take_while(|&&byte| accept(byte)).count())
}

/// Splits `text` around the first `separator`.
#[inline]
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// Splits `text` after its leading digits.
#[inline]
pub fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    split_while(text, |byte| byte.is_ascii_digit())
}

/// The offset of the first `{{` or `[[`, where a pattern stops being plain text.
pub fn next_opening(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'{', b'[', text).find(|&at| text.get(at + 1) == Some(&text[at]))
}
