//! The functions of a test in LLVM IR.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::{Nesting, Outline, Place};
use crate::scan::{self, is_name_byte};
use crate::source::Line;

pub(super) fn read<'a: 'l, 'l>(
    outline: &mut Outline<'a>,
    lines: impl Iterator<Item = (usize, &'l Line<'a>)>,
    is_generated: &dyn Fn(&Line) -> bool,
) {
    let mut opening = false;
    for (index, line) in lines {
        if opening
            && (line.text.is_empty() || line.trimmed().starts_with(b";") && !is_generated(line))
        {
            outline.extend(index, Place::Opening);
            continue;
        }
        if opening {
            outline.put_checks_before(index, Nesting::Ir);
        }
        opening = step(outline, index, line);
    }
}

/// Follows a line of IR, and says whether it starts a function.
pub(super) fn step<'a>(outline: &mut Outline<'a>, index: usize, line: &Line<'a>) -> bool {
    let is_continued = std::mem::take(&mut outline.awaits_name);
    let header = after_define(line.text).or(is_continued.then_some(line.text));
    outline.awaits_name = header.is_some_and(|text| !text.contains(&b'@'));
    // A `define` also ends a function whose brace has no line of its own.
    if let Some(name) = header.and_then(function_name) {
        let is_unusual =
            !name.iter().all(|&byte| is_name_byte(byte)) || line.text.contains_str("@\"\\01");
        outline.begin(name, index, is_unusual || is_continued);
        return true;
    }
    outline.extend(index, Place::Inside);
    outline.open &= line.trimmed() != b"}";
    false
}

/// The name of the function that `line` starts to define.
pub(crate) fn defined_name(line: &[u8]) -> Option<Cow<'_, [u8]>> {
    function_name(after_define(line)?)
}

fn after_define(line: &[u8]) -> Option<&[u8]> {
    let rest = line.trim_ascii_start().strip_prefix(b"define")?;
    rest.first().is_none_or(|&byte| scan::is_blank(byte)).then_some(rest)
}

/// The name in what follows `define`, or in a label that goes up to the parenthesis.
pub(crate) fn function_name(header: &[u8]) -> Option<Cow<'_, [u8]>> {
    let (_, symbol) = scan::split_once(header, b'@')?;
    let (name, after) = match symbol {
        [b'"', quoted @ ..] => symbol.split_at(quoted.find_byte(b'"')? + 2),
        _ => scan::split_while(symbol, is_name_byte),
    };
    (!name.is_empty() && after.trim_ascii_start().starts_with(b"(")).then(|| unquote(name))
}

/// What follows an `@`, without quotes, `\XX` escapes and the `\01` that turns mangling off.
pub(crate) fn unquote(name: &[u8]) -> Cow<'_, [u8]> {
    let [b'"', quoted @ .., b'"'] = name else {
        return name.into();
    };
    let mut rest = quoted.strip_prefix(b"\\01").unwrap_or(quoted);
    let mut name = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        let digits = after.get(..2).and_then(|digits| digits.to_str().ok());
        let (byte, length) = match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if *first == b'\\' => (byte, 3),
            _ if rest.starts_with(b"\\\\") => (b'\\', 2),
            _ => (*first, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
    name.into()
}
