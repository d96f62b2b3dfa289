//! What checks for x86 leave open: stack offsets, constant pool labels, the operands of shuffles.

use std::ops::Range;

use bstr::ByteSlice;

use crate::read::flags::Flags;
use testfile::scan;

const CONSTANT_POOL: &str = r"{{\.?LCPI[0-9]+_[0-9]+}}";

/// Scrubs the last line of `text`, which begins at `start`.
pub(super) fn scrub_line(text: &mut Vec<u8>, start: usize, flags: &Flags) {
    if memchr::memchr3(b'#', b'(', b'L', &text[start..]).is_none() {
        return;
    }
    if let Some(operands) = shuffle_operands(&text[start..], flags) {
        text.splice(start + operands.start..start + operands.end, *b"{{.*#+}}");
    }
    let mut spill = text[start..].ends_with(b"Spill") || text[start..].ends_with(b"Reload");
    let mut from = start;
    while let Some(distance) = memchr::memchr2(b'(', b'L', &text[from..]) {
        let at = from + distance;
        let (before, rest) = (&text[start..at], &text[at..]);
        let replacement = match rest[0] {
            b'(' => address(before, rest, &mut spill, flags),
            _ => constant_pool_label(before, rest),
        };
        from = at + 1;
        if let Some(Replacement { back, forward, pattern }) = replacement {
            text.splice(at - back..at + forward, pattern.bytes());
            from = at - back + pattern.len();
        }
    }
}

/// A pattern for the text that reaches so far `back` and `forward` from a position.
struct Replacement {
    back: usize,
    forward: usize,
    pattern: &'static str,
}

/// From the operands up to the `#`, if the comment spells the shuffle out: `xmm0 {%k1} = xmm1[0,1]`.
fn shuffle_operands(line: &[u8], flags: &Flags) -> Option<Range<usize>> {
    let hash = line.find_byte(b'#')?;
    let (mnemonic, operands) =
        scan::split_while(line[..hash].trim_ascii_start(), scan::is_identifier);
    let (_, comment) = scan::split_while(&line[hash..], |byte| byte == b'#');
    let mut rest = match comment {
        [b' ', b'x' | b'y' | b'z', b'm', b'm', b'0'..=b'9', number @ ..] => {
            scan::split_digits(number).1
        }
        _ => comment.strip_prefix(b" mem")?,
    };
    if let Some(mask) = rest.strip_prefix(b" {%k") {
        rest = scan::split_digits(mask).1.strip_prefix(b"}")?;
        rest = rest.strip_prefix(b" {z}").unwrap_or(rest);
    }
    let sources = rest.strip_prefix(b" = ")?;
    let hidden = !(flags.no_x86_scrub_mem_shuffle && sources.contains_str("mem"));
    let has_operands = !mnemonic.is_empty() && matches!(operands, [b' ', _, ..]);
    (hidden && has_operands).then(|| hash - operands.len() + 1..line.len() - comment.len())
}

/// `rest` starts at a parenthesis. Only the first address on the line of a `spill` is its slot.
fn address(before: &[u8], rest: &[u8], spill: &mut bool, flags: &Flags) -> Option<Replacement> {
    let (sign, digits) = scan::rsplit_while(before, |byte| byte.is_ascii_digit());
    match rest {
        [b'(', b'%', width @ (b'e' | b'r'), b's' | b'b', b'p', b')', ..]
            if *spill && !digits.is_empty() =>
        {
            *spill = false;
            let pattern = if *width == b'e' {
                "{{[-0-9]+}}(%e{{[sb]}}p)"
            } else {
                "{{[-0-9]+}}(%r{{[sb]}}p)"
            };
            Some(Replacement {
                back: digits.len() + usize::from(sign.ends_with(b"-")),
                forward: "(%rsp)".len(),
                pattern,
            })
        }
        [b'(', b'%', b'e' | b'r', b's', b'p', b')', ..]
            if !flags.no_x86_scrub_sp && !digits.is_empty() =>
        {
            Some(Replacement { back: digits.len(), forward: 0, pattern: "{{[0-9]+}}" })
        }
        _ if flags.x86_scrub_rip && rest.starts_with(b"(%rip)") => {
            let (_, symbol) =
                scan::rsplit_while(before, |byte| scan::is_identifier(byte) || byte == b'.');
            let back = if before.ends_with_str(CONSTANT_POOL) {
                CONSTANT_POOL.len()
            } else {
                symbol.len()
            };
            (back > 0).then_some(Replacement { back, forward: 0, pattern: "{{.*}}" })
        }
        _ => None,
    }
}

fn constant_pool_label(before: &[u8], rest: &[u8]) -> Option<Replacement> {
    let (function, after) = scan::split_digits(rest.strip_prefix(b"LCPI")?);
    let (entry, after) = scan::split_digits(after.strip_prefix(b"_")?);
    let back = usize::from(before.ends_with(b"."));
    let replacement =
        Replacement { back, forward: rest.len() - after.len(), pattern: CONSTANT_POOL };
    (!function.is_empty() && !entry.is_empty()).then_some(replacement)
}

/// `patterns` with `retl` and `retq` made alike, so that 32-bit and 64-bit runs can share them.
pub(super) fn with_any_return(patterns: &[u8]) -> Vec<u8> {
    const ANY: &str = "ret{{[l|q]}}";
    patterns.replace("retl", ANY).replace("retq", ANY)
}
