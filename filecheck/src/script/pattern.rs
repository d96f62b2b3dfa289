//! Turns the pieces of a pattern into validated parts.

use bstr::ByteSlice;

use super::check::{Definition, Part, Substitution};
use crate::bytes::offset_in;
use crate::diagnostic::{Diagnostic, Rejection};
use crate::expression::{Block, Syntax};
use crate::lexical::is_blank;
use crate::numeric::Format;
use crate::options::Release;
use crate::output::FAILED;
use crate::pieces::{Piece, block_end, pieces};
use crate::regex::{Case, Program};
use crate::variables::{Symbols, Variable, read_name};

type Parsed<'a> = Result<(), Rejection<'a>>;

pub struct PatternParser<'a, 's> {
    symbols: &'s mut Symbols<'a>,
    /// Where regexes are compiled to see that they are valid.
    scratch: &'s mut Program,
    line: Option<usize>,
    parts: &'s mut Vec<Part<'a>>,
    groups: usize,
    backreference_limit: usize,
    /// The text variables defined so far, with their groups.
    captured: Vec<(&'a [u8], usize)>,
}

impl<'a, 's> PatternParser<'a, 's> {
    pub fn new(
        symbols: &'s mut Symbols<'a>,
        scratch: &'s mut Program,
        line: Option<usize>,
        parts: &'s mut Vec<Part<'a>>,
        release: Release,
    ) -> Self {
        let backreference_limit = release.backreference_limit();
        Self { symbols, scratch, line, parts, groups: 0, backreference_limit, captured: Vec::new() }
    }

    /// Appends the parts of `text`, up to the first error.
    pub fn parse(mut self, text: &'a [u8]) -> Parsed<'a> {
        let last_bar = memchr::memrchr(b'|', text);
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => self.parts.push(Part::Text(text)),
                // LLVM puts a regex in a group if a `|` is anywhere after its start, which shifts the later groups.
                Piece::Regex(regex) if last_bar >= offset_in(text, regex) => {
                    self.open(None);
                    self.regex(regex)?;
                    self.parts.push(Part::Close);
                }
                Piece::Regex(regex) => self.regex(regex)?,
                Piece::Define { name, regex } => self.define(name, regex)?,
                Piece::Use(name) => self.substitute(name)?,
                Piece::Numeric(body) => self.numeric(body, Syntax::Pattern)?,
                Piece::Malformed(rest) => return Err(malformed(rest)),
            }
        }
        Ok(())
    }

    fn regex(&mut self, regex: &'a [u8]) -> Parsed<'a> {
        self.validate(regex, regex)?;
        self.parts.push(Part::Regex(regex));
        Ok(())
    }

    /// Compiles a regex, and counts its groups.
    fn validate(&mut self, regex: &[u8], at: &'a [u8]) -> Parsed<'a> {
        self.scratch.reset(Case::Exact);
        self.scratch
            .regex(regex)
            .map_err(|error| Diagnostic::new(at, format!("invalid regex: {error}")))?;
        self.groups += self.scratch.groups();
        Ok(())
    }

    fn open(&mut self, defines: Option<(Variable<'a>, Option<Format>)>) {
        self.groups += 1;
        let group = self.groups as u32;
        self.parts.push(Part::Open(defines.map(|(variable, format)| Definition {
            variable,
            group,
            format,
        })));
    }

    fn define(&mut self, written: &'a [u8], regex: &'a [u8]) -> Parsed<'a> {
        forbid_blanks(written)?;
        let mut rest = written;
        let name = read_name(&mut rest)
            .map_err(|_| Diagnostic::spaced(written, "invalid variable name"))?;
        if name.starts_with(b"@") || !rest.is_empty() {
            return Err(Diagnostic::new(name, "invalid name in string variable definition").into());
        }
        if self.symbols.is_number(name) {
            return Err(Diagnostic::new(name, already_numeric(name)).into());
        }
        let variable = self.symbols.define_text(name);
        self.open(Some((variable, None)));
        self.captured.push((name, self.groups));
        if !regex.is_empty() {
            self.regex(regex)?;
        }
        self.parts.push(Part::Close);
        Ok(())
    }

    fn substitute(&mut self, written: &'a [u8]) -> Parsed<'a> {
        forbid_blanks(written)?;
        let mut rest = written;
        let name = read_name(&mut rest)?;
        if name.starts_with(b"@") {
            return self.numeric(written, Syntax::LegacyLine);
        }
        if !rest.is_empty() {
            return Err(Diagnostic::new(name, "invalid name in string variable use").into());
        }
        let part = match self.captured.iter().rfind(|&&(captured, _)| captured == name) {
            None => Part::Substitution(Substitution::Text(self.symbols.use_text(name))),
            Some(&(_, group)) if group <= self.backreference_limit => Part::Backreference(group),
            Some(_) => {
                let limit = self.backreference_limit;
                let message = format!("Can't back-reference more than {limit} variables");
                return Err(Diagnostic::new(name, message).into());
            }
        };
        self.parts.push(part);
        Ok(())
    }

    fn numeric(&mut self, written: &'a [u8], syntax: Syntax) -> Parsed<'a> {
        let Block { format, defines, expression } =
            Block::parse(written, syntax, self.line, self.symbols)?;
        if let Some(variable) = defines {
            self.open(Some((variable, Some(format))));
        }
        match expression {
            Some(expression) => self.parts.push(Part::Substitution(Substitution::Number {
                written,
                formula: Box::new((expression, format)),
            })),
            None => {
                self.validate(format.wildcard().as_bytes(), written)?;
                self.parts.push(Part::Number(format));
            }
        }
        if defines.is_some() {
            self.parts.push(Part::Close);
        }
        Ok(())
    }
}

pub fn already_numeric(name: &[u8]) -> String {
    format!("numeric variable with name '{}' already exists", name.as_bstr())
}

fn forbid_blanks(name: &[u8]) -> Parsed<'_> {
    match name.iter().position(|&byte| is_blank(byte)) {
        Some(at) => Err(Diagnostic::new(&name[at..], "unexpected whitespace").into()),
        None => Ok(()),
    }
}

fn malformed(text: &[u8]) -> Rejection<'_> {
    let (opening, rest) = text.split_at(2);
    match (opening, block_end(rest)) {
        (b"{{", _) => Diagnostic::new(text, "found start of regex string with no end '}}'").into(),
        (_, Err(Some(stray))) => {
            let diagnostic =
                Diagnostic::new(&rest[stray..], "missing closing \"]\" for regex variable");
            Rejection { diagnostics: vec![diagnostic], status: FAILED }
        }
        _ => Diagnostic::new(text, "Invalid substitution block, no ]] found").into(),
    }
}
