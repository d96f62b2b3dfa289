//! A directive with its pattern parsed.

use std::borrow::Cow;

use crate::directive::Kind;
use crate::expression::{Expression, Fault};
use crate::numeric::Format;
use crate::regex;
use crate::variables::{Values, Variable};

#[derive(Debug)]
pub struct Check<'a> {
    pub prefix: &'a str,
    pub kind: Kind,
    pub literal: bool,
    /// The pattern as written, in place in the check file or in an option.
    pub text: &'a [u8],
    pub body: Body<'a>,
}

#[derive(Debug)]
pub enum Body<'a> {
    /// The text matches itself.
    Fixed,
    Pattern {
        parts: Box<[Part<'a>]>,
        /// `None` on the command line.
        line: Option<usize>,
    },
    /// The end of the input, which closes the range of any last `-NOT` and `-DAG` directives.
    End,
}

#[derive(Debug)]
pub enum Part<'a> {
    Text(&'a [u8]),
    Regex(&'a [u8]),
    /// Any number in a format.
    Number(Format),
    /// The start of a group, and the variable that takes its text.
    Open(Option<Definition<'a>>),
    Close,
    /// A variable that this very pattern defines, by its group.
    Backreference(usize),
    Substitution(Substitution<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    pub variable: Variable<'a>,
    pub group: u32,
    /// How to read the text, if the variable is numeric.
    pub format: Option<Format>,
}

/// Text that depends on earlier matches.
#[derive(Debug)]
pub enum Substitution<'a> {
    Text(Variable<'a>),
    Number { written: &'a [u8], formula: Box<(Expression<'a>, Format)> },
}

impl<'a> Substitution<'a> {
    pub fn written(&self) -> &'a [u8] {
        match self {
            Self::Text(variable) => variable.name,
            Self::Number { written, .. } => written,
        }
    }

    pub fn value(&self, values: &Values<'a>) -> Result<Cow<'a, [u8]>, Vec<Fault<'a>>> {
        match self {
            Self::Text(variable) => values
                .text(*variable)
                .map(Cow::from)
                .ok_or_else(|| vec![Fault::Undefined(variable.name)]),
            Self::Number { formula, .. } => {
                let (expression, format) = &**formula;
                let text = format
                    .write(&expression.evaluate(values)?)
                    .ok_or_else(|| vec![Fault::Overflow])?;
                Ok(text.into_bytes().into())
            }
        }
    }
}

impl<'a> Check<'a> {
    pub fn parts(&self) -> &[Part<'a>] {
        match &self.body {
            Body::Pattern { parts, .. } => parts,
            Body::Fixed | Body::End => &[],
        }
    }

    pub fn definitions(&self) -> impl DoubleEndedIterator<Item = &Definition<'a>> {
        self.parts().iter().filter_map(|part| match part {
            Part::Open(definition) => definition.as_ref(),
            _ => None,
        })
    }

    pub fn substitutions(&self) -> impl Iterator<Item = &Substitution<'a>> {
        self.parts().iter().filter_map(|part| match part {
            Part::Substitution(substitution) => Some(substitution),
            _ => None,
        })
    }

    /// Whether it waits for the next check that has a place of its own.
    pub fn is_floating(&self) -> bool {
        matches!(self.kind, Kind::Dag | Kind::Not)
    }

    /// Its name in messages, such as `CHECK-NEXT`.
    pub fn name(&self) -> String {
        let modifiers = if self.literal { "{LITERAL}" } else { "" };
        match (&self.body, self.kind) {
            (Body::End, _) => "implicit EOF".to_owned(),
            (_, Kind::Count(1)) => format!("{}{modifiers}", self.prefix),
            (_, Kind::Count(_)) => format!("{}-COUNT{modifiers}", self.prefix),
            (_, kind) => format!("{}{kind}{modifiers}", self.prefix),
        }
    }

    /// The text that a near miss is compared with: for a pattern, the regex that LLVM builds, without substitutions.
    pub fn example(&self) -> Vec<u8> {
        let Body::Pattern { parts, .. } = &self.body else {
            return self.text.to_vec();
        };
        let mut example = Vec::new();
        for part in parts {
            match part {
                Part::Text(text) => regex::escape(text, &mut example),
                Part::Regex(regex) => example.extend_from_slice(regex),
                Part::Number(format) => example.extend(format.wildcard().bytes()),
                Part::Open(_) => example.push(b'('),
                Part::Close => example.push(b')'),
                Part::Backreference(group) => example.extend(format!("\\{group}").bytes()),
                Part::Substitution(_) => {}
            }
        }
        example
    }
}
