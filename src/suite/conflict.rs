//! Git's conflict markers.

use bstr::ByteSlice;

/// The markers are this long, or longer inside another conflict or by configuration.
const OPENING: &[u8] = b"<<<<<<<";

/// The line on which the first merge conflict of `text` starts, counted from 1.
pub fn first_line(text: &[u8]) -> Option<usize> {
    text.find(OPENING)?;
    Some(text.lines().position(|line| marker(line) == Some(b'<'))? + 1)
}

/// The character that `line` repeats, if it is a conflict marker.
pub fn marker(line: &[u8]) -> Option<u8> {
    let first = *line.first().filter(|first| b"<|=>".contains(first))?;
    let length = line.iter().take_while(|&&byte| byte == first).count();
    let ends = line.get(length).is_none_or(u8::is_ascii_whitespace);
    (length >= OPENING.len() && ends).then_some(first)
}
