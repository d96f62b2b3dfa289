//! The FileCheck variables for MLIR's values and attributes.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::ir::is_name_byte;
use testfile::scan;

use crate::read::flags::Flags;

/// What `--strict_name_re` puts for `.*`.
const NAME_REGEX: &str = "[0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*";

/// The names that the user gave, last first. An empty one asks for the default.
fn given_names(list: Option<&str>) -> Vec<String> {
    list.unwrap_or_default().rsplit(',').map(str::to_uppercase).collect()
}

/// Splits `text` after the name of a value, which it starts with.
fn split_value(text: &[u8]) -> (&[u8], &[u8]) {
    match text.first().is_some_and(u8::is_ascii_digit) {
        true => scan::split_digits(text),
        false => scan::split_while(text, is_name_byte),
    }
}

/// What a value's variable is named after.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// Its own name, if it has one.
    ByArgument,
    /// The operation that defines it, as in `ADDI_0`.
    ByOperation,
}

#[derive(Default)]
pub(super) struct Values {
    /// For each region that is open, the variable of each value.
    scopes: Vec<FxHashMap<Vec<u8>, String>>,
    /// How many of the next values are results of the operation whose region has just opened.
    results_left: usize,
    given: Vec<String>,
    counts: FxHashMap<String, usize>,
    taken: FxHashSet<String>,
    is_strict: bool,
}

impl Values {
    pub fn new(flags: &Flags) -> Self {
        Self {
            given: given_names(flags.variable_names.as_deref()),
            is_strict: flags.strict_name_re,
            ..Self::default()
        }
    }

    pub fn depth(&self) -> usize {
        self.scopes.len()
    }

    /// `line` opens a region. As in the script, only numbered results are seen to be outside it.
    pub fn enter_scope(&mut self, line: &[u8]) {
        self.scopes.push(FxHashMap::default());
        let results =
            line.split_once_str("=").map_or(&b""[..], |(results, _)| results).split_str(",");
        let is_numbered = |result: &[u8]| matches!(result.trim_ascii(), [b'%', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit));
        let results: Vec<&[u8]> = results.collect();
        self.results_left =
            if results.iter().all(|it| is_numbered(it)) { results.len() } else { 0 };
    }

    pub fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    /// Numbers count from 0 again.
    pub fn start_afresh(&mut self) {
        self.counts.clear();
        self.taken.clear();
    }

    /// Writes a `piece` of a line, which followed a `%` and goes up to the next.
    pub fn write(&mut self, piece: &[u8], naming: Naming, out: &mut Vec<u8>) {
        let (name, rest) = split_value(piece);
        let variable = match self.scopes.iter().find_map(|scope| scope.get(name)) {
            // A `%` in a string, which the script takes for a value without a name.
            _ if name.is_empty() && naming == Naming::ByArgument => "%".to_owned(),
            Some(variable) => format!("%[[{variable}]]"),
            None => {
                let regex =
                    if self.is_strict && naming == Naming::ByArgument { NAME_REGEX } else { ".*" };
                format!("%[[{}:{regex}]]", self.define(name, piece, naming))
            }
        };
        out.extend(variable.bytes().chain(rest.iter().copied()));
    }

    fn define(&mut self, name: &[u8], piece: &[u8], naming: Naming) -> String {
        let own = (naming == Naming::ByArgument && name[0].is_ascii_alphabetic())
            .then(|| scan::lossy(name).to_uppercase().replace(['.', '-', '$'], "_"));
        let mut variable = self.given.pop().filter(|it| !it.is_empty()).or(own);
        while variable.as_ref().is_none_or(|it| self.taken.contains(it)) {
            let stem = operation(piece).map_or("VAL".into(), |it| scan::lossy(it).to_uppercase());
            let count = self.counts.entry(stem.clone()).or_default();
            variable = Some(format!("{stem}_{count}"));
            *count += 1;
        }
        let variable = variable.unwrap_or_default();
        self.taken.insert(variable.clone());
        let outward = 1 + usize::from(self.results_left > 0);
        self.results_left = self.results_left.saturating_sub(1);
        let depth = self.scopes.len().saturating_sub(outward);
        if let Some(scope) = self.scopes.get_mut(depth) {
            scope.insert(name.to_vec(), variable.clone());
        }
        variable
    }
}

/// The `addi` of the first `x = arith.addi` in `text`.
fn operation(text: &[u8]) -> Option<&[u8]> {
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte == b'_';
    let is_word = |byte: Option<&u8>| byte.is_some_and(|&it| scan::is_identifier(it));
    text.find_iter(" = ").find_map(|at| {
        let (dialect, rest) = scan::split_while(&text[at + " = ".len()..], is_lower);
        let (name, rest) = scan::split_while(rest.strip_prefix(b".")?, is_lower);
        let fits = is_word(text[..at].last())
            && !dialect.is_empty()
            && !name.is_empty()
            && !is_word(rest.first());
        fits.then_some(name)
    })
}

pub(super) struct Attributes {
    variables: FxHashMap<Vec<u8>, String>,
    given: Vec<String>,
    count: usize,
}

impl Attributes {
    pub fn new(flags: &Flags) -> Self {
        Self {
            variables: FxHashMap::default(),
            given: given_names(flags.attribute_names.as_deref()),
            count: 0,
        }
    }

    /// Splits `text` after the name of an attribute, which follows a `#`.
    fn split_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
        let (name, rest) = scan::split_while(text, |byte| byte != b'$' && is_name_byte(byte));
        name.first().is_some_and(|first| !first.is_ascii_digit()).then_some((name, rest))
    }

    /// The name in `#map = ...`, and what follows the `=`.
    pub fn split_definition(line: &[u8]) -> Option<(&[u8], &[u8])> {
        let (name, rest) = Self::split_name(line.trim_ascii_start().strip_prefix(b"#")?)?;
        Some((name, rest.trim_ascii_start().strip_prefix(b"=")?))
    }

    /// The variable is global, since labels may clear the others.
    pub fn define(&mut self, name: &[u8]) -> String {
        let variable = self.given.pop().filter(|it| !it.is_empty()).unwrap_or_else(|| {
            self.count += 1;
            format!("ATTR_{}", self.count - 1)
        });
        self.variables.insert(name.to_vec(), format!("${variable}"));
        format!("${variable}")
    }

    /// `text` with a variable for each attribute that has one.
    pub fn with_variables(&self, text: &[u8]) -> Vec<u8> {
        let pieces = text.split_str("#").enumerate().map(|(index, piece)| {
            let known = Self::split_name(piece)
                .and_then(|(name, rest)| Some((self.variables.get(name)?, rest)));
            match known.filter(|_| index > 0) {
                Some((variable, rest)) => [format!("[[{variable}]]").as_bytes(), rest].concat(),
                None => piece.to_vec(),
            }
        });
        bstr::join("#", pieces)
    }
}
