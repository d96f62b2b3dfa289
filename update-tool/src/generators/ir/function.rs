//! Finds the functions in a printed module, and tells whether two printings can share checks.

use std::borrow::Cow;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::text::without_comment;
use super::value::{Dialect, values};
use testfile::scan::{self, Cursor};

/// A function as the tool printed it: `; Function Attrs: attributes`, then
/// `define returns @symbol signature`, then the body and `}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Printed<'a> {
    pub attributes: &'a [u8],
    /// The linkage, calling convention and return type.
    pub returns: &'a [u8],
    /// With its quotes, if it needs any.
    pub symbol: &'a [u8],
    /// From the parenthesis to the brace.
    pub signature: &'a [u8],
    pub body: &'a [u8],
}

/// What the runs of a prefix agree on.
pub(crate) struct Body<'a> {
    /// Without the parts that are not to be checked.
    pub printed: Printed<'a>,
    /// It stands for several printings. LLVM's script then checks all of it, word for word.
    pub widened: bool,
}

/// The functions that `module` defines, each with the offset of its `define`.
pub fn functions(module: &[u8]) -> impl Iterator<Item = (usize, Printed<'_>)> {
    let (define, brace) = (Finder::new("define "), Finder::new("\n}"));
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + define.find(&module[from..])?;
            let mut cursor = Cursor::new(module, start);
            let line = cursor.next()?;
            from = cursor.offset;
            let Some(header) = header(line).filter(|_| start == 0 || module[start - 1] == b'\n')
            else {
                continue;
            };
            let rest = &module[start + line.len()..];
            let length =
                brace.find_iter(rest).find(|&at| matches!(rest.get(at + 2), None | Some(b'\n')))?;
            from += length;
            return Some((
                start,
                Printed {
                    attributes: attributes(&module[..start]),
                    body: &rest[1..=length],
                    ..header
                },
            ));
        }
    })
}

fn header(line: &[u8]) -> Option<Printed<'_>> {
    let rest = line.strip_prefix(b"define ").filter(|rest| rest.ends_with(b"{"))?;
    let (returns, rest) = scan::split_once(rest, b'@')?;
    let closing_quote =
        rest.strip_prefix(b"\"").and_then(|quoted| quoted.find_byte(b'"')).unwrap_or(0);
    let (symbol, signature) = rest.split_at(closing_quote + rest[closing_quote..].find_byte(b'(')?);
    Some(Printed { attributes: b"", returns, symbol, signature, body: b"" })
}

/// The attributes in the comment that ends `before`. LLVM's script passes over a list that holds
/// anything but words and parentheses, such as `allockind("free")`.
fn attributes(before: &[u8]) -> &[u8] {
    let before = before.trim_ascii_end();
    let line = &before[scan::line_start(before, before.len())..];
    let is_plain = |list: &&[u8]| {
        list.iter().all(|&byte| scan::is_identifier(byte) || b" ():,".contains(&byte))
    };
    line.strip_prefix(b"; Function Attrs: ").filter(is_plain).unwrap_or_default()
}

/// A signature and a body, both scrubbed.
pub type Code<'a> = (&'a [u8], &'a [u8]);

/// Whether two functions differ in no more than comments and the names of their arguments.
pub fn differ_only_in_argument_names(left: Code, right: Code) -> bool {
    let [left_arguments, right_arguments] = [left.0, right.0].map(positions);
    let anonymize = |text, own: &Positions, other: &Positions| {
        // A value that only shares its name with the other's argument gets a variable anyway.
        canonical(text, |symbol| own.get(symbol).copied().or(other.get(symbol).map(|_| usize::MAX)))
    };
    [(left.0, right.0), (left.1, right.1)].into_iter().all(|(left, right)| {
        anonymize(left, &left_arguments, &right_arguments)
            == anonymize(right, &right_arguments, &left_arguments)
    })
}

/// Whether two texts are the same but for their comments.
pub fn differ_only_in_comments(left: &[u8], right: &[u8]) -> bool {
    canonical(left, |_| None) == canonical(right, |_| None)
}

type Positions<'a> = FxHashMap<&'a [u8], usize>;

fn positions(signature: &[u8]) -> Positions<'_> {
    let locals = values(signature, Dialect::Code).filter(|value| value.kind.is_local());
    locals.enumerate().map(|(position, value)| (value.symbol, position)).collect()
}

/// `text` without comments, and with a number for each value that `position` knows.
fn canonical(text: &[u8], position: impl Fn(&[u8]) -> Option<usize>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for line in scan::lines(text) {
        let code = without_comment(line);
        let mut copied = 0;
        for value in values(code, Dialect::Code) {
            if let Some(position) = position(value.symbol) {
                out.extend_from_slice(&code[copied..value.start]);
                out.extend_from_slice(&position.to_le_bytes());
                copied = value.end();
            }
        }
        out.extend_from_slice(&code[copied..]);
        if code.is_empty() && !line.is_empty() {
            out.truncate(out.trim_ascii_end().len());
        }
        out.push(b'\n');
    }
    out
}

/// Puts `{{.*}}` for each series of attachments but `!dbg` in a signature, as their nodes are not checked.
pub fn without_attachments(signature: &[u8]) -> Cow<'_, [u8]> {
    let mut out = Vec::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'!', signature) {
        if at >= copied
            && let Some(after) = std::iter::successors(skip_attachment(&signature[at..]), |rest| {
                skip_attachment(rest)
            })
            .last()
        {
            out.extend_from_slice(&signature[copied..at]);
            out.extend_from_slice(b"{{.*}}");
            copied = signature.len() - after.len();
        }
    }
    if copied == 0 { signature.into() } else { [&out, &signature[copied..]].concat().into() }
}

/// What follows the `!name` or `!name !7` that `text` starts with.
fn skip_attachment(text: &[u8]) -> Option<&[u8]> {
    let (name, rest) = scan::split_while(text.strip_prefix(b"!")?, scan::is_identifier);
    if name.first()?.is_ascii_digit() || name == b"dbg" {
        return None;
    }
    let after_node =
        rest.strip_prefix(b" !").map(scan::split_digits).filter(|(digits, _)| !digits.is_empty());
    Some(after_node.map_or(rest, |(_, after)| after).trim_ascii_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_split_into_its_definitions() {
        let module = b"@s = constant [9 x i8] c\"define @x() {\"\n\
            ; Function Attrs: cold memory(argmem: read)\n\
            define { i8 } @\"a(b\"(i8 %\"x y\") prefix { i8 } { i8 1 } {\n  ret void\n}\n\n\
            ; Function Attrs: nounwind\ndeclare void @g()\n\n\
            define void @0() {\n}";
        let found: Vec<Printed> = functions(module).map(|(_, function)| function).collect();
        let first = Printed {
            attributes: b"cold memory(argmem: read)",
            returns: b"{ i8 } ",
            symbol: b"\"a(b\"",
            signature: b"(i8 %\"x y\") prefix { i8 } { i8 1 } {",
            body: b"  ret void\n",
        };
        let second = Printed {
            attributes: b"",
            returns: b"void ",
            symbol: b"0",
            signature: b"() {",
            body: b"",
        };
        assert_eq!(found, [first, second]);
    }

    #[test]
    fn arguments_may_be_renamed_but_not_swapped() {
        let original: Code = (b"(i8 %a, i8 %b) {", b"  %r = sub i8 %a, %b\n");
        assert!(differ_only_in_argument_names(
            original,
            (b"(i8 %0, i8 %1) {", b"  %r = sub i8 %0, %1 ; note\n")
        ));
        assert!(!differ_only_in_argument_names(original, (original.0, b"  %r = sub i8 %b, %a\n")));
    }

    #[test]
    fn attachments_of_a_signature_become_one_wildcard() {
        assert_eq!(
            without_attachments(b"() #0 !dbg !3 !prof !4 !type !5 {").as_bstr(),
            "() #0 !dbg !3 {{.*}}{"
        );
    }
}
