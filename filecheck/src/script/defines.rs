//! Variables from the command line.

use bstr::concat;

use super::pattern::already_numeric;
use crate::diagnostic::{Diagnostic, Rejection};
use crate::expression::{Block, Fault, Syntax};
use crate::lexical::split_once;
use crate::variables::{Symbols, Value, Values, read_name};

/// The values of all `-D` options, or the errors in all of them.
pub fn evaluate<'a>(
    defines: &'a [Vec<u8>],
    symbols: &mut Symbols<'a>,
) -> Result<Values<'a>, Rejection<'a>> {
    let mut values = Values::default();
    let mut errors = Vec::new();
    for define in defines {
        let defined = match define.strip_prefix(b"#") {
            Some(block) => define_number(block, symbols, &mut values),
            None => define_text(define, symbols, &mut values).map_err(Rejection::from),
        };
        errors.extend(defined.err().into_iter().flat_map(|rejection| rejection.diagnostics));
    }
    if errors.is_empty() { Ok(values) } else { Err(errors.into()) }
}

fn define_number<'a>(
    text: &'a [u8],
    symbols: &mut Symbols<'a>,
    values: &mut Values<'a>,
) -> Result<(), Rejection<'a>> {
    let known = symbols.count();
    let block = Block::parse(text, Syntax::Define, None, symbols)?;
    let (variable, expression) = (block.defines.zip(block.expression))
        .ok_or_else(|| Diagnostic::spaced(&text[text.len()..], "missing operand in expression"))?;
    let value = expression.evaluate(values).map_err(|faults| {
        // A definition without a value leaves its name free, unless that was met before or is an operand.
        let is_operand = faults.contains(&Fault::Undefined(variable.name));
        if variable.id >= known && !is_operand {
            symbols.retract_number(variable);
        }
        Vec::from_iter(faults.into_iter().map(|fault| Diagnostic::unlocated(fault.message())))
    })?;
    values.set(variable, Some(Value::Number(value)));
    Ok(())
}

fn define_text<'a>(
    define: &'a [u8],
    symbols: &mut Symbols<'a>,
    values: &mut Values<'a>,
) -> Result<(), Diagnostic<'a>> {
    let (written, text) = split_once(define, b'=').unwrap_or((define, b""));
    let mut rest = written;
    let name = read_name(&mut rest)?;
    if name.starts_with(b"@") || !rest.is_empty() {
        return Err(Diagnostic::spaced(
            written,
            concat([b"invalid name in string variable definition '", written, b"'"]),
        ));
    }
    if symbols.is_number(name) {
        return Err(Diagnostic::spaced(name, already_numeric(name)));
    }
    // Unlike a number, a text keeps its first definition.
    if !symbols.is_text(name) {
        values.set(symbols.define_text(name), Some(Value::Text(text)));
    }
    Ok(())
}
