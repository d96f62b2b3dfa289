//! Splits a pattern into text, `{{regexes}}` and `[[blocks]]`.

use crate::lexical::{next_opening, split_once};

/// A stretch of a pattern. Names and regexes are not validated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Text that matches itself.
    Text(&'a [u8]),
    /// `{{regex}}`
    Regex(&'a [u8]),
    /// `[[name:regex]]`
    Define {
        /// The variable.
        name: &'a [u8],
        /// What it captures.
        regex: &'a [u8],
    },
    /// `[[name]]`, or `[[@LINE+1]]`
    Use(&'a [u8]),
    /// `[[#body]]`
    Numeric(&'a [u8]),
    /// The rest of the pattern, from a `{{` or `[[` that is not closed properly.
    Malformed(&'a [u8]),
}

/// The pieces of `pattern`, as FileCheck splits it.
pub fn pieces(pattern: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = pattern;
    std::iter::from_fn(move || {
        let (piece, len) = first_piece(rest)?;
        rest = &rest[len..];
        Some(piece)
    })
}

fn first_piece(text: &[u8]) -> Option<(Piece<'_>, usize)> {
    let closed = match text {
        [] => return None,
        [b'{', b'{', rest @ ..] => {
            let end = rest.windows(2).position(|pair| pair == b"}}");
            end.map(|end| (Piece::Regex(&rest[..end]), end + 4))
        }
        [b'[', b'[', rest @ ..] if !rest.starts_with(b"[") => {
            block_end(rest).ok().map(|end| (block(&rest[..end]), end + 4))
        }
        [_, rest @ ..] => {
            let len = 1 + next_opening(rest).unwrap_or(rest.len());
            Some((Piece::Text(&text[..len]), len))
        }
    };
    closed.or(Some((Piece::Malformed(text), text.len())))
}

fn block(body: &[u8]) -> Piece<'_> {
    match (body, split_once(body, b':')) {
        ([b'#', rest @ ..], _) => Piece::Numeric(rest),
        (_, Some((name, regex))) => Piece::Define { name, regex },
        (_, None) => Piece::Use(body),
    }
}

/// The offset of the `]]` that closes a block. The error is the offset of a stray `]`, if that is why there is none.
pub(crate) fn block_end(text: &[u8]) -> Result<usize, Option<usize>> {
    let mut depth = 0_usize;
    let mut bytes = text.iter().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(at + 1) == Some(&b']') => return Ok(at),
            b']' => return Err(Some(at)),
            _ => {}
        }
    }
    Err(None)
}
