//! The words of LLVM IR and MIR that every reader needs: strings, comments and names.

pub mod syntax;

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::scan::{self, Cursor};

/// What a position in the IR is within. Both strings and `/* */` comments may span lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Within {
    #[default]
    Code,
    String,
    BlockComment,
}

/// Splits off the `;` comment of a `line` that starts `within`. Gives what stands before the
/// comment, and what the next line starts within.
pub fn split_comment(line: &[u8], mut within: Within) -> (&[u8], Within) {
    for at in memchr::memchr3_iter(b'"', b';', b'*', line) {
        within = match (within, line[at]) {
            (Within::Code, b';') => return (&line[..at], within),
            // A string has no way to escape a quote.
            (Within::Code, b'"') => Within::String,
            (Within::String, b'"') => Within::Code,
            (Within::Code, b'*') if line[..at].ends_with(b"/") => Within::BlockComment,
            (Within::BlockComment, b'*') if line[at..].starts_with(b"*/") => Within::Code,
            _ => within,
        };
    }
    (line, within)
}

/// A line without its comment and the space around it.
pub fn code(line: &[u8]) -> &[u8] {
    split_comment(line, Within::Code).0.trim_ascii()
}

/// The [`code`] of each line of `text`. A line that starts within a string or a comment has none.
pub fn code_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    scan::lines(text).scan(Within::Code, |within, line| {
        let (code, next) = split_comment(line, *within);
        Some(if std::mem::replace(within, next) == Within::Code { code.trim_ascii() } else { b"" })
    })
}

/// A byte that a name may hold without quotes.
pub fn is_name_byte(byte: u8) -> bool {
    scan::is_identifier(byte) || b".$-".contains(&byte)
}

/// Splits `text` after the name that it starts with. A quoted name keeps its quotes.
pub fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    match text {
        [b'"', rest @ ..] => text.split_at(rest.find_byte(b'"').map_or(0, |at| at + 2)),
        _ => scan::split_while(text, is_name_byte),
    }
}

/// The name after the first `@` of `text`, and what follows it.
pub fn global_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    Some(split_name(scan::split_once(text, b'@')?.1)).filter(|(name, _)| !name.is_empty())
}

pub fn without_quotes(name: &[u8]) -> &[u8] {
    match name {
        [b'"', quoted @ .., b'"'] => quoted,
        _ => name,
    }
}

/// The symbol that `name` stands for: without quotes, `\XX` escapes, and the `\01` that turns
/// mangling off.
pub fn symbol(name: &[u8]) -> Cow<'_, [u8]> {
    let name = without_quotes(name);
    if !name.contains(&b'\\') {
        return name.into();
    }
    let mut rest = name.strip_prefix(b"\\01").unwrap_or(name);
    let mut symbol = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        let digits = after.get(..2).and_then(|digits| digits.to_str().ok());
        let (byte, length) = match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if *first == b'\\' => (byte, 3),
            _ if rest.starts_with(b"\\\\") => (b'\\', 2),
            _ => (*first, 1),
        };
        symbol.push(byte);
        rest = &rest[length..];
    }
    symbol.into()
}

/// The first `target triple` of `text`, or else nothing.
pub fn declared_triple(text: &[u8]) -> &str {
    let declaration = |at: usize| {
        let mut rest = Cursor::new(text, scan::line_start(text, at)).peek()?;
        for word in ["target", "triple", "=", "\""] {
            rest = rest.trim_ascii_start().strip_prefix(word.as_bytes())?;
        }
        scan::split_once(rest, b'"')?.0.to_str().ok().filter(|triple| !triple.is_empty())
    };
    text.find_iter("triple").find_map(declaration).unwrap_or_default()
}

/// The symbol on a `name:` line of MIR, without YAML's quotes and escapes.
pub fn mir_symbol(line: &[u8]) -> Option<Cow<'_, [u8]>> {
    let value = line.trim_ascii_start().strip_prefix(b"name:")?.trim_ascii();
    let name: Cow<[u8]> = match value {
        [b'\'', rest @ ..] => rest[..rest.rfind_byte(b'\'')?].replace("''", "'").into(),
        [b'"', rest @ ..] => {
            let quoted = &value[..rest.rfind_byte(b'"')? + 2];
            symbol(&quoted.replace("\\x", "\\").replace("\\\"", "\\22")).into_owned().into()
        }
        // In the module's IR, `name:` may be the label of a basic block.
        [b';' | b'#', ..] => return None,
        _ => value.split_once_str(" #").map_or(value, |(name, _)| name.trim_ascii_end()).into(),
    };
    (!name.is_empty()).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_semicolon_starts_a_comment_only_in_code() {
        assert_eq!(
            code(br#"  call asm "a; b" /* ; " */ x ; "c"#),
            br#"call asm "a; b" /* ; " */ x"#
        );
        assert_eq!(split_comment(b"b\" ; c", Within::String), (&b"b\" "[..], Within::Code));
        assert_eq!(split_comment(b"a /* b", Within::Code).1, Within::BlockComment);
    }
}
