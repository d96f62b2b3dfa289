//! A line of assembly that defines a symbol.

use bstr::ByteSlice;

use crate::scan;

/// `symbol:`, perhaps with a comment such as `# @name`.
pub struct SymbolLine<'a> {
    pub symbol: &'a [u8],
    /// The comment character, if there is a comment.
    pub marker: Option<u8>,
    comment: &'a [u8],
}

impl<'a> SymbolLine<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let length = match line {
            [b'"', quoted @ ..] => quoted.find("\":")? + 2,
            [b' ' | b'\t', ..] => return None,
            _ => line.find_byte(b':')?,
        };
        let rest = line[length + 1..].trim_ascii();
        let marker = rest.first().copied();
        let (_, comment) = scan::split_while(rest, |byte| Some(byte) == marker);
        Some(Self { symbol: &line[..length], marker, comment: comment.trim_ascii_start() })
    }

    /// The function's name in the IR, quotes included, which the comment gives after an `@`.
    pub fn ir_name(&self) -> Option<&'a [u8]> {
        let name = self.comment.strip_prefix(b"@")?;
        // AArch64 says how an outlined function is called.
        Some(name.strip_suffix(b" Function").or(name.strip_suffix(b" Tail Call")).unwrap_or(name))
    }

    /// The symbol without the first of `decorations` that leaves the name in the comment, if any.
    pub fn undecorated(&self, decorations: &[&str]) -> Option<&'a [u8]> {
        let mut symbols =
            decorations.iter().filter_map(|it| self.symbol.strip_prefix(it.as_bytes()));
        if self.marker.is_none() {
            return symbols.next();
        }
        let name = self.ir_name()?;
        let unquoted = name.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\""));
        symbols.find(|&symbol| symbol == name || Some(symbol) == unquoted)
    }
}
