//! Variables: their names while a check file is read, and their values while it is run.

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::lexical::{is_identifier, split_while};
use crate::numeric::Format;

/// A mention of a variable.
#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    /// The name at the place of this mention, with its `$` if it is global.
    pub name: &'a [u8],
    pub id: usize,
}

/// Reads a name, with its `$` or `@`, from the front of `rest`.
pub fn read_name<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Diagnostic<'a>> {
    let sigil = usize::from(matches!(rest.first(), Some(b'$' | b'@')));
    let word = split_while(&rest[sigil..], is_identifier).0;
    match (*rest, word) {
        (b"", _) => Err(Diagnostic::spaced(rest, "empty variable name")),
        (b"$", _) => Err(Diagnostic::spaced(&rest[1..], "empty global variable name")),
        (b"@", _) => Err(Diagnostic::spaced(&rest[1..], "empty pseudo variable name")),
        (_, [] | [b'0'..=b'9', ..]) => Err(Diagnostic::spaced(rest, "invalid variable name")),
        _ => {
            let name;
            (name, *rest) = rest.split_at(sigil + word.len());
            Ok(name)
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct NumericSymbol {
    pub id: usize,
    pub format: Format,
    /// The line of the definition that introduced the name.
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct TextSymbol {
    id: usize,
    defined: bool,
}

/// The names met so far. Text and numeric variables have separate names, but one name cannot be defined as both.
#[derive(Debug, Default)]
pub struct Symbols<'a> {
    texts: FxHashMap<&'a [u8], TextSymbol>,
    numbers: FxHashMap<&'a [u8], NumericSymbol>,
}

impl<'a> Symbols<'a> {
    /// How many names there are, which is the id that the next one gets.
    pub fn count(&self) -> usize {
        self.texts.len() + self.numbers.len()
    }

    pub fn use_text(&mut self, name: &'a [u8]) -> Variable<'a> {
        Variable { name, id: self.text(name).id }
    }

    pub fn define_text(&mut self, name: &'a [u8]) -> Variable<'a> {
        self.text(name).defined = true;
        self.use_text(name)
    }

    fn text(&mut self, name: &'a [u8]) -> &mut TextSymbol {
        let id = self.count();
        self.texts.entry(name).or_insert(TextSymbol { id, defined: false })
    }

    /// The numeric variable of this name, which gets `format` and `line` if it is new.
    pub fn number(&mut self, name: &'a [u8], format: Format, line: Option<usize>) -> NumericSymbol {
        let id = self.count();
        *self.numbers.entry(name).or_insert(NumericSymbol { id, format, line })
    }

    /// Takes back the newest name, which is that of `variable`.
    pub fn retract_number(&mut self, variable: Variable) {
        self.numbers.remove(variable.name);
    }

    pub fn is_text(&self, name: &[u8]) -> bool {
        self.texts.get(name).is_some_and(|symbol| symbol.defined)
    }

    pub fn is_number(&self, name: &[u8]) -> bool {
        self.numbers.contains_key(name)
    }
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Text(&'a [u8]),
    Number(BigInt),
}

/// The values of variables.
#[derive(Clone, Debug, Default)]
pub struct Values<'a> {
    values: Vec<Option<Value<'a>>>,
    locals: Vec<usize>,
    /// `@LINE`. A pattern from the command line sees what the last one from the file left here.
    pub line: Option<usize>,
}

impl<'a> Values<'a> {
    pub fn text(&self, variable: Variable) -> Option<&'a [u8]> {
        match self.values.get(variable.id)? {
            Some(Value::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self, variable: Variable) -> Option<&BigInt> {
        match self.values.get(variable.id)? {
            Some(Value::Number(number)) => Some(number),
            _ => None,
        }
    }

    pub fn set(&mut self, variable: Variable, value: Option<Value<'a>>) {
        if self.values.len() <= variable.id {
            self.values.resize(variable.id + 1, None);
        }
        let slot = &mut self.values[variable.id];
        if slot.is_none() && !variable.name.starts_with(b"$") {
            self.locals.push(variable.id);
        }
        *slot = value;
    }

    /// Forgets every variable whose name has no `$`.
    pub fn clear_locals(&mut self) {
        for id in self.locals.drain(..) {
            self.values[id] = None;
        }
    }
}
