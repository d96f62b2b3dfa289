//! Numeric blocks, `[[#%x,NAME:EXPRESSION]]`, and the evaluation of their expressions.

mod block;
mod parse;

use bstr::ByteSlice;
use num_bigint::BigInt;

pub use block::{Block, Syntax};

use crate::variables::{Values, Variable};

#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Operator {
    /// `None` is a division by zero. Nothing else can go wrong: integers grow as needed.
    fn apply(self, left: BigInt, right: BigInt) -> Option<BigInt> {
        match self {
            Self::Add => Some(left + right),
            Self::Sub => Some(left - right),
            Self::Mul => Some(left * right),
            Self::Div => left.checked_div(&right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
    }
}

#[derive(Debug)]
enum Step<'a> {
    Constant(BigInt),
    Variable(Variable<'a>),
    /// `@LINE`, at this place.
    Line(&'a [u8]),
    Apply(Operator),
}

/// An expression in postfix order.
#[derive(Debug)]
pub struct Expression<'a>(Vec<Step<'a>>);

/// Why a substitution has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault<'a> {
    Undefined(&'a [u8]),
    /// A division by zero, or a negative number in an unsigned format.
    Overflow,
}

impl Fault<'_> {
    pub fn message(self) -> String {
        match self {
            Self::Undefined(name) => format!("undefined variable: {}", name.as_bstr()),
            Self::Overflow => "overflow error".to_owned(),
        }
    }
}

impl<'a> Expression<'a> {
    /// The value, or every reason why there is none.
    pub fn evaluate(&self, values: &Values) -> Result<BigInt, Vec<Fault<'a>>> {
        let mut stack: Vec<Option<BigInt>> = Vec::new();
        let mut faults = Vec::new();
        for step in &self.0 {
            let result = match *step {
                Step::Constant(ref value) => Ok(value.clone()),
                Step::Variable(variable) => {
                    values.number(variable).cloned().ok_or(Some(Fault::Undefined(variable.name)))
                }
                Step::Line(name) => {
                    values.line.map(BigInt::from).ok_or(Some(Fault::Undefined(name)))
                }
                Step::Apply(operator) => match (stack.pop().flatten(), stack.pop().flatten()) {
                    (Some(right), Some(left)) => {
                        operator.apply(left, right).ok_or(Some(Fault::Overflow))
                    }
                    _ => Err(None),
                },
            };
            stack.push(result.map_err(|fault| faults.extend(fault)).ok());
        }
        stack.pop().flatten().ok_or(faults)
    }
}
