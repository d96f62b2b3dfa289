//! Expression syntax: operands joined by `+` and `-`, parentheses and calls.

use bstr::{ByteSlice, concat};

use super::{Expression, Operator, Step, Syntax};
use crate::bytes::{eat, trim_start};
use crate::diagnostic::Diagnostic;
use crate::numeric::{self, Format};
use crate::variables::{Symbols, Variable, read_name};

/// Keeps the parser's recursion within any thread's stack.
const MAX_NESTING: usize = 256;

/// The format that a subexpression takes from its variables, or the conflicts among them.
type Implied<'a> = Result<Option<Format>, Vec<Diagnostic<'a>>>;

struct Operand<'a> {
    /// The text that LLVM quotes for it when formats conflict.
    quoted: &'a [u8],
    format: Implied<'a>,
}

type Parsed<'a> = Result<Operand<'a>, Diagnostic<'a>>;

pub struct Parser<'a, 's> {
    rest: &'a [u8],
    line: Option<usize>,
    symbols: &'s mut Symbols<'a>,
    steps: Vec<Step<'a>>,
    depth: usize,
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(text: &'a [u8], line: Option<usize>, symbols: &'s mut Symbols<'a>) -> Self {
        Self { rest: text, line, symbols, steps: Vec::new(), depth: 0 }
    }

    pub fn parse(
        mut self,
        syntax: Syntax,
        constrained: bool,
    ) -> Result<(Expression<'a>, Implied<'a>), Diagnostic<'a>> {
        let text = self.rest;
        let whole = if syntax == Syntax::LegacyLine {
            self.legacy_line()?
        } else {
            // What is no operand may have been meant as a constraint.
            let first = self.operand(if constrained { "" } else { "matching constraint or " })?;
            self.chain(first, Some(text), b"")?
        };
        Ok((Expression(self.steps), whole.format))
    }

    /// `@LINE`, plus or minus at most one decimal number.
    fn legacy_line(&mut self) -> Parsed<'a> {
        let name = read_name(&mut self.rest)?;
        if self.rest.starts_with(b"(") {
            return Err(Diagnostic::spaced(name, "unexpected function call"));
        }
        let line = self.variable(name)?;
        if !self.rest.is_empty() {
            let operator = self.operator()?;
            if self.rest.starts_with(b"(") {
                return Err(self.error("parenthesized expression not permitted here"));
            }
            self.constant(|rest| numeric::read_digits(rest, 10), "")?;
            self.steps.push(Step::Apply(operator));
        }
        if !self.rest.is_empty() {
            return Err(self.error(concat([
                b"unexpected characters at end of expression '",
                self.rest,
                b"'",
            ])));
        }
        Ok(line)
    }

    /// Adds operands to `left` up to one of `closers`. LLVM quotes from `start`, or else from the operator.
    fn chain(
        &mut self,
        mut left: Operand<'a>,
        start: Option<&'a [u8]>,
        closers: &[u8],
    ) -> Parsed<'a> {
        while self.skip_blanks().is_some_and(|next| !closers.contains(&next)) {
            let start = start.unwrap_or(self.rest);
            let operator = self.operator()?;
            let right = self.operand("")?;
            left = self.apply(operator, left, right, &start[..start.len() - self.rest.len()]);
        }
        Ok(left)
    }

    fn operator(&mut self) -> Result<Operator, Diagnostic<'a>> {
        let operator = if eat(&mut self.rest, "+") {
            Operator::Add
        } else if eat(&mut self.rest, "-") {
            Operator::Sub
        } else {
            return Err(self.error(concat([b"unsupported operation '", &self.rest[..1], b"'"])));
        };
        self.expect_operand()?;
        Ok(operator)
    }

    fn expect_operand(&mut self) -> Result<u8, Diagnostic<'a>> {
        self.skip_blanks().ok_or_else(|| self.error("missing operand in expression"))
    }

    fn operand(&mut self, alternative: &str) -> Parsed<'a> {
        if self.depth == MAX_NESTING {
            return Err(self.error(format!("expression is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let operand = if eat(&mut self.rest, "(") {
            self.parenthesized()
        } else {
            match read_name(&mut self.rest) {
                Ok(name) if trim_start(self.rest).starts_with(b"(") => self.call(name),
                Ok(name) => self.variable(name),
                Err(_) => self.constant(numeric::read_integer, alternative),
            }
        };
        self.depth -= 1;
        operand
    }

    fn parenthesized(&mut self) -> Parsed<'a> {
        self.expect_operand()?;
        let first = self.operand("")?;
        let inner = self.chain(first, None, b")")?;
        eat(&mut self.rest, ")")
            .then_some(inner)
            .ok_or_else(|| self.error("missing ')' at end of nested expression"))
    }

    fn call(&mut self, name: &'a [u8]) -> Parsed<'a> {
        let function = name.as_bstr();
        let operator = match name {
            b"add" => Operator::Add,
            b"sub" => Operator::Sub,
            b"mul" => Operator::Mul,
            b"div" => Operator::Div,
            b"min" => Operator::Min,
            b"max" => Operator::Max,
            _ => {
                return Err(Diagnostic::spaced(
                    name,
                    format!("call to undefined function '{function}'"),
                ));
            }
        };
        self.rest = &trim_start(self.rest)[1..];
        match <[Operand; 2]>::try_from(self.arguments()?) {
            Ok([left, right]) => Ok(self.apply(operator, left, right, self.rest)),
            Err(given) => {
                let message =
                    format!("function '{function}' takes 2 arguments but {} given", given.len());
                Err(Diagnostic::spaced(name, message))
            }
        }
    }

    fn arguments(&mut self) -> Result<Vec<Operand<'a>>, Diagnostic<'a>> {
        let mut arguments = Vec::new();
        while arguments.is_empty() || eat(&mut self.rest, ",") {
            match self.skip_blanks() {
                None => break,
                Some(b')') if arguments.is_empty() => break,
                Some(b',' | b')') => return Err(self.error("missing argument")),
                Some(_) => {
                    let start = self.rest;
                    let first = self.operand("")?;
                    arguments.push(self.chain(first, Some(start), b",)")?);
                }
            }
        }
        eat(&mut self.rest, ")")
            .then_some(arguments)
            .ok_or_else(|| self.error("missing ')' at end of call expression"))
    }

    fn variable(&mut self, name: &'a [u8]) -> Parsed<'a> {
        let shown = name.as_bstr();
        let (step, format) = match name {
            b"@LINE" => (Step::Line(name), Format::default()),
            [b'@', ..] => {
                return Err(Diagnostic::spaced(
                    name,
                    format!("invalid pseudo numeric variable '{shown}'"),
                ));
            }
            _ => {
                let symbol = self.symbols.number(name, Format::default(), None);
                if self.line.is_some() && symbol.line == self.line {
                    let message = format!(
                        "numeric variable '{shown}' defined earlier in the same CHECK directive"
                    );
                    return Err(Diagnostic::spaced(name, message));
                }
                (Step::Variable(Variable { name, id: symbol.id }), symbol.format)
            }
        };
        self.steps.push(step);
        Ok(Operand { quoted: name, format: Ok(Some(format)) })
    }

    fn constant(
        &mut self,
        read: fn(&mut &[u8]) -> Option<num_bigint::BigInt>,
        alternative: &str,
    ) -> Parsed<'a> {
        let quoted = self.rest;
        let value = numeric::read_signed(&mut self.rest, read).ok_or_else(|| {
            Diagnostic::spaced(quoted, format!("invalid {alternative}operand format"))
        })?;
        self.steps.push(Step::Constant(value));
        Ok(Operand { quoted, format: Ok(None) })
    }

    fn apply(
        &mut self,
        operator: Operator,
        left: Operand<'a>,
        right: Operand<'a>,
        quoted: &'a [u8],
    ) -> Operand<'a> {
        self.steps.push(Step::Apply(operator));
        let format = match (left.format, right.format) {
            (Ok(Some(one)), Ok(Some(other))) if one != other => {
                let message = format!(
                    "implicit format conflict between '{}' ({}) and '{}' ({}), need an explicit format specifier",
                    left.quoted.as_bstr(),
                    one.conversion,
                    right.quoted.as_bstr(),
                    other.conversion,
                );
                Err(vec![Diagnostic::spaced(quoted, message)])
            }
            (Ok(one), Ok(other)) => Ok(one.or(other)),
            (one, other) => Err(one.err().into_iter().chain(other.err()).flatten().collect()),
        };
        Operand { quoted, format }
    }

    /// Returns the byte after the blanks.
    fn skip_blanks(&mut self) -> Option<u8> {
        self.rest = trim_start(self.rest);
        self.rest.first().copied()
    }

    fn error(&self, message: impl Into<Vec<u8>>) -> Diagnostic<'a> {
        Diagnostic::spaced(self.rest, message)
    }
}
