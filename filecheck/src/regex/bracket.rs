//! Bracket expressions: `[a-z]`, `[^[:space:]]`, `[[.comma.]]`.

use bstr::ByteSlice;

use super::Error;
use super::literal::Case;
use super::set::ByteSet;
use crate::bytes::eat;
use crate::lexical::{is_blank, split_while};

/// Reads from just after the `[` to just after the `]`.
pub fn read(rest: &mut &[u8], case: Case) -> Result<ByteSet, Error> {
    let negated = eat(rest, "^");
    let mut set = ByteSet::default();
    if let [first @ (b']' | b'-'), after @ ..] = *rest {
        set.insert(*first);
        *rest = after;
    }
    while !eat(rest, "]") {
        if eat(rest, "-]") {
            set.insert(b'-');
            break;
        }
        read_term(rest, &mut set)?;
    }
    if case == Case::Ignored {
        set = set.with_both_cases();
    }
    Ok(if negated { set.negated() } else { set })
}

fn read_term(rest: &mut &[u8], set: &mut ByteSet) -> Result<(), Error> {
    match *rest {
        [b'-', ..] => return Err(Error::Range),
        [b'[', b':' | b'='] => return Err(Error::Brackets),
        [b'[', b'=', b'-' | b']', ..] => return Err(Error::Collation),
        _ => {}
    }
    if eat(rest, "[:") {
        let (name, after) = split_while(rest, |byte| byte.is_ascii_alphabetic());
        let belongs = class(name).ok_or(Error::Class)?;
        (0..128).filter(belongs).for_each(|byte| set.insert(byte));
        let fault = if after.is_empty() { Error::Brackets } else { Error::Class };
        *rest = after.strip_prefix(b":]").ok_or(fault)?;
    } else if eat(rest, "[=") {
        set.insert(read_element(rest, "=]")?);
    } else {
        let first = read_symbol(rest)?;
        let is_range = matches!(*rest, [b'-', next, ..] if *next != b']') && eat(rest, "-");
        let last = if is_range { read_symbol(rest)? } else { first };
        // LLVM orders bytes as signed chars.
        let range = first.cast_signed()..=last.cast_signed();
        if range.is_empty() {
            return Err(Error::Range);
        }
        range.for_each(|byte| set.insert(byte.cast_unsigned()));
    }
    Ok(())
}

fn read_symbol(rest: &mut &[u8]) -> Result<u8, Error> {
    if eat(rest, "[.") {
        return read_element(rest, ".]");
    }
    rest.split_off_first().copied().ok_or(Error::Brackets)
}

fn read_element(rest: &mut &[u8], closing: &'static str) -> Result<u8, Error> {
    let (name, after) = rest.split_once_str(closing).ok_or(Error::Brackets)?;
    *rest = after;
    match name {
        [byte] => Ok(*byte),
        _ => named_byte(name).ok_or(Error::Collation),
    }
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |&byte| is_blank(byte),
        b"cntrl" => |&byte| byte != 0 && byte.is_ascii_control(),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b'\t'..=b'\r' | b' '),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}

/// POSIX's names for the ASCII characters that are not letters, in order. A slash separates synonyms.
const NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
    FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US \
    space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe \
    left-parenthesis right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus \
    zero one two three four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign \
    question-mark commercial-at left-square-bracket backslash/reverse-solidus right-square-bracket \
    circumflex/circumflex-accent underscore/low-line grave-accent left-brace/left-curly-bracket vertical-line \
    right-brace/right-curly-bracket tilde DEL";

fn named_byte(name: &[u8]) -> Option<u8> {
    let mut named = (0..128_u8).filter(|byte| !byte.is_ascii_alphabetic()).zip(NAMES.split(' '));
    let (byte, _) =
        named.find(|(_, synonyms)| synonyms.split('/').any(|known| known.as_bytes() == name))?;
    Some(byte)
}
