//! The frame of a numeric block: its format, the variable that it defines and its constraint.

use bstr::ByteSlice;

use super::Expression;
use super::parse::Parser;
use crate::bytes::{decimal, eat, trim, trim_end, trim_start};
use crate::diagnostic::{Diagnostic, Rejection};
use crate::lexical::split_digits;
use crate::numeric::{Conversion, Format};
use crate::variables::{Symbols, Variable, read_name};

/// More digits than anyone pads a number to, and few enough to allocate.
const MAX_PRECISION: u32 = 1 << 20;

/// Where a block stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `[[#NAME:EXPRESSION]]`
    Pattern,
    /// `[[@LINE+1]]`
    LegacyLine,
    /// `-D#NAME=EXPRESSION`
    Define,
}

#[derive(Debug)]
pub struct Block<'a> {
    pub format: Format,
    pub defines: Option<Variable<'a>>,
    /// Without one, any number matches.
    pub expression: Option<Expression<'a>>,
}

impl<'a> Block<'a> {
    /// Reads the text after the `#`, in a directive on `line`.
    pub fn parse(
        text: &'a [u8],
        syntax: Syntax,
        line: Option<usize>,
        symbols: &mut Symbols<'a>,
    ) -> Result<Self, Rejection<'a>> {
        let (written, rest) = match text.find_byteset(",(") {
            Some(comma) if text[comma] == b',' => {
                (parse_format(&text[..comma])?, &text[comma + 1..])
            }
            _ => (WrittenFormat::default(), text),
        };
        let separators = if syntax == Syntax::Define { ":=" } else { ":" };
        let (name, mut rest) = match rest.find_byteset(separators) {
            Some(end) => (Some(&rest[..end]), trim_start(&rest[end + 1..])),
            None => (None, trim_start(rest)),
        };
        let constrained = eat(&mut rest, "==");
        let rest = trim_end(trim_start(rest));
        if constrained && rest.is_empty() {
            return Err(Diagnostic::spaced(
                rest,
                "empty numeric expression should not have a constraint",
            )
            .into());
        }

        let mut format = written.format;
        let mut expression = None;
        if !rest.is_empty() {
            let (parsed, implied) = Parser::new(rest, line, symbols).parse(syntax, constrained)?;
            if !written.has_conversion {
                format = implied?.unwrap_or(format);
            }
            expression = Some(parsed);
        }
        let defines = name.map(|name| define(name, format, line, symbols)).transpose()?;
        Ok(Self { format, defines, expression })
    }
}

#[derive(Default)]
struct WrittenFormat {
    format: Format,
    /// `%.8` leaves the choice to the operands.
    has_conversion: bool,
}

fn parse_format(text: &[u8]) -> Result<WrittenFormat, Diagnostic<'_>> {
    let malformed =
        |at| Diagnostic::spaced(at, "invalid matching format specification in expression");
    let mut rest = trim(text);
    if !eat(&mut rest, "%") {
        return Err(malformed(rest));
    }
    let flags = rest;
    let mut format = Format { prefixed: eat(&mut rest, "#"), ..Format::default() };
    if eat(&mut rest, ".") {
        let (digits, after) = split_digits(rest);
        let precision = decimal(digits).filter(|&precision| precision <= MAX_PRECISION);
        format.precision = precision
            .ok_or_else(|| Diagnostic::spaced(rest, "invalid precision in format specifier"))?;
        rest = after;
    }
    let has_conversion = !rest.is_empty();
    if has_conversion {
        format.conversion = Conversion::from_letter(rest[0])
            .ok_or_else(|| Diagnostic::spaced(rest, "invalid format specifier in expression"))?;
        rest = trim_start(&rest[1..]);
    }
    if format.prefixed && !format.conversion.is_hex() {
        return Err(Diagnostic::spaced(flags, "alternate form only supported for hex values"));
    }
    if !rest.is_empty() {
        return Err(malformed(rest));
    }
    Ok(WrittenFormat { format, has_conversion })
}

fn define<'a>(
    text: &'a [u8],
    format: Format,
    line: Option<usize>,
    symbols: &mut Symbols<'a>,
) -> Result<Variable<'a>, Diagnostic<'a>> {
    let mut rest = trim_start(text);
    let name = read_name(&mut rest)?;
    let rest = trim_start(rest);
    if name.starts_with(b"@") {
        return Err(Diagnostic::spaced(name, "definition of pseudo numeric variable unsupported"));
    }
    if symbols.is_text(name) {
        return Err(Diagnostic::spaced(
            name,
            format!("string variable with name '{}' already exists", name.as_bstr()),
        ));
    }
    if !rest.is_empty() {
        return Err(Diagnostic::spaced(rest, "unexpected characters after numeric variable name"));
    }
    let symbol = symbols.number(name, format, line);
    if symbol.format != format {
        return Err(Diagnostic::spaced(rest, "format different from previous variable definition"));
    }
    Ok(Variable { name, id: symbol.id })
}
