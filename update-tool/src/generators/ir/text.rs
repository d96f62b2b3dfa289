//! Tidies printed text before it becomes checks.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::generate::by_function::is_stress_test;
use crate::read::flags::Pattern;
use testfile::scan;

/// What becomes of a `#0` at the end of a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attributes {
    Kept,
    Scrubbed,
}

/// Which matches of a regex count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matches {
    Anywhere,
    /// A text that does not begin with a match is left alone.
    AtStart,
}

/// Ends each line of `text` in a newline, with single spaces between words and none after the last.
pub fn scrub(text: &[u8], attributes: Attributes) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() + 1);
    for (index, line) in scan::lines(text).enumerate() {
        let start = out.len();
        let (mut indent, words) = scan::split_while(line, scan::is_blank);
        // LLVM's script outdents a line whose first word is one character, but never to column 0 of a text.
        if words.get(bstr::decode_utf8(words).1).is_some_and(|&byte| scan::is_blank(byte)) {
            indent = &indent[..indent.len().min(usize::from(index == 0))];
        }
        let width = indent.iter().fold(
            0,
            |width, &byte| {
                if byte == b'\t' { (width | 1) + 1 } else { width + 1 }
            },
        );
        out.resize(start + width, b' ');
        push_single_spaced(&mut out, words);
        out.truncate(start + trim_end(&out[start..], attributes).len());
        out.push(b'\n');
    }
    out
}

fn push_single_spaced(out: &mut Vec<u8>, words: &[u8]) {
    // Without an early exit, this test for the rare case compiles to vector instructions.
    let pairs = words.iter().zip(words.get(1..).unwrap_or_default());
    if !pairs.fold(false, |found, (&left, &right)| {
        found | (left <= b' ') & (right <= b' ') | (right == b'\t')
    }) {
        return out.extend_from_slice(words);
    }
    for word in words.split(|&byte| scan::is_blank(byte)).filter(|word| !word.is_empty()) {
        out.extend_from_slice(word);
        out.push(b' ');
    }
}

fn trim_end(mut line: &[u8], attributes: Attributes) -> &[u8] {
    loop {
        line = scan::rsplit_while(line, scan::is_blank).0;
        if attributes == Attributes::Kept {
            return line;
        }
        match scan::rsplit_while(line, |byte| byte.is_ascii_digit()) {
            ([before @ .., b'#'], [_, ..]) => line = before,
            _ => return line,
        }
    }
}

/// The part of a scrubbed body that is checked.
pub fn checked_part<'a>(name: &[u8], body: &'a [u8]) -> &'a [u8] {
    match body.strip_suffix(b"\n") {
        Some(lines) if is_stress_test(name) => &lines[scan::line_start(lines, lines.len())..],
        _ => body,
    }
}

/// Cuts at the first `;`, even one in a string: what is left still matches.
pub fn without_comment(line: &[u8]) -> &[u8] {
    line.find_byte(b';').map_or(line, |at| line[..at].trim_ascii_end())
}

pub fn without_predecessors(line: &[u8]) -> &[u8] {
    let mut comments = memchr::memchr_iter(b';', line);
    comments
        .find(|&at| line[at..].starts_with(b"; preds = "))
        .map_or(line, |at| line[..at].trim_ascii_end())
}

/// Replaces each match of a `--replace-value-regex` by that regex, in which the groups are spelled
/// out as they matched.
pub fn replace_values<'a>(
    mut text: Cow<'a, [u8]>,
    patterns: &[Pattern],
    matches: Matches,
) -> Cow<'a, [u8]> {
    for pattern in patterns {
        let mut regexes: Vec<String> = Vec::new();
        for (_, groups) in pattern
            .matches(&text)
            .filter(|(span, _)| matches == Matches::Anywhere || span.start == 0)
        {
            let regex = groups.into_iter().fold(pattern.source().to_owned(), spell_out_group);
            if !regexes.contains(&regex) {
                regexes.push(regex);
            }
        }
        for regex in regexes {
            let replaced = match regex == pattern.source() {
                true => Ok(wrap_matches(&text, pattern)),
                false => Pattern::new(&regex).map(|special| wrap_matches(&text, &special)),
            };
            text = replaced.map_or(text, Cow::Owned);
        }
    }
    text
}

/// Puts `matched` in place of the first group of `regex`.
fn spell_out_group(mut regex: String, matched: &[u8]) -> String {
    if let Some(open) = regex.find('(')
        && let Some(length) = regex[open..].find(')')
    {
        regex.replace_range(open..=open + length, &regex::escape(&scan::lossy(matched)));
    }
    regex
}

fn wrap_matches(text: &[u8], pattern: &Pattern) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (span, _) in pattern.matches(text) {
        out.extend(
            [&text[copied..span.start], b"{{", pattern.source().as_bytes(), b"}}"]
                .into_iter()
                .flatten(),
        );
        copied = span.end;
    }
    out.extend_from_slice(&text[copied..]);
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_is_normalized_but_for_the_indentation() {
        let text = b"exit:      ; preds = %a\n \t\tret\ti8  0 \n\n    ; note\n  ]";
        assert_eq!(
            scrub(text, Attributes::Kept).as_bstr(),
            "exit: ; preds = %a\n    ret i8 0\n\n; note\n  ]\n"
        );
    }

    #[test]
    fn only_trailing_attributes_are_scrubbed() {
        let text = b"  call void @f() #1 #23\n  call void @f() #1, !dbg !2\n";
        assert_eq!(
            scrub(text, Attributes::Scrubbed).as_bstr(),
            "  call void @f()\n  call void @f() #1, !dbg !2\n"
        );
    }

    #[test]
    fn a_replaced_value_keeps_what_its_groups_matched() {
        let patterns = [Pattern::new("kernel_[0-9a-f]+_([a-z.]+)").unwrap()];
        let text =
            replace_values(b"@kernel_f3_a.b, @kernel_9_c".into(), &patterns, Matches::Anywhere);
        assert_eq!(text.as_bstr(), r"@{{kernel_[0-9a-f]+_a\.b}}, @{{kernel_[0-9a-f]+_c}}");
    }
}
