//! Looks for one check's pattern in a stretch of input.

use std::ops::Range;

use crate::deadline::Deadline;
use crate::diagnostic::Diagnostic;
use crate::directive::Kind;
use crate::expression::Fault;
use crate::options::Options;
use crate::regex::{self, Program, Searcher, find_literal};
use crate::script::{Body, Check, Part};
use crate::variables::{Value, Values};

/// The match, if any, or the errors of a pattern that has no meaning with these values.
pub type Search<'a> = Result<Option<Range<usize>>, Vec<Diagnostic<'a>>>;

pub struct Matcher<'a> {
    pub values: Values<'a>,
    input: &'a [u8],
    options: &'a Options,
    /// Whether a substitution without a value matches anything, instead of being an error.
    lenient: bool,
    program: Program,
    searcher: Searcher,
    /// Where the last search began.
    searched_from: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(input: &'a [u8], values: Values<'a>, options: &'a Options) -> Self {
        let mut searcher = Searcher::default();
        *searcher.deadline() = Deadline::new(options.deadline);
        Self {
            values,
            input,
            options,
            lenient: false,
            program: Program::default(),
            searcher,
            searched_from: 0,
        }
    }

    /// A matcher for the same input, in which a variable that `values` lacks matches anything.
    pub fn lenient(&self, values: Values<'a>) -> Self {
        Self { lenient: true, ..Self::new(self.input, values, self.options) }
    }

    pub fn input(&self) -> &'a [u8] {
        self.input
    }

    /// The first match within `range`. Its ends count as the ends of lines.
    #[inline]
    pub fn find(&mut self, check: &Check<'a>, range: Range<usize>) -> Search<'a> {
        if self.searcher.deadline().forbids_step() {
            return Err(out_of_time(check));
        }
        match &check.body {
            Body::Fixed => {
                let at = find_literal(&self.input[range.clone()], check.text, self.options.case());
                Ok(at.map(|at| range.start + at..range.start + at + check.text.len()))
            }
            Body::End => Ok(Some(range.end..range.end)),
            Body::Pattern { line, .. } => {
                if check.substitutions().next().is_some() {
                    self.values.line = line.or(self.values.line);
                }
                self.find_pattern(check, range)
            }
        }
    }

    /// Gives the variables of `check`, which was just found, what they captured.
    pub fn bind(&mut self, check: &Check<'a>) {
        for definition in check.definitions() {
            let text = &self.input[self.group(definition.group)];
            let value = definition
                .format
                .map_or(Value::Text(text), |format| Value::Number(format.read(text)));
            self.values.set(definition.variable, Some(value));
        }
    }

    /// What a group captured in the last match.
    pub fn group(&self, group: u32) -> Range<usize> {
        let captured = self.searcher.group(group as usize);
        self.searched_from + captured.start..self.searched_from + captured.end
    }

    fn find_pattern(&mut self, check: &Check<'a>, range: Range<usize>) -> Search<'a> {
        let mut errors = Vec::new();
        let compiled = self.compile(check.parts(), &mut errors);
        if !errors.is_empty() {
            return Err(errors);
        }
        // LLVM takes a regex that does not compile for one that does not match.
        if compiled.is_err() {
            return Ok(None);
        }
        self.searched_from = range.start;
        let text = &self.input[range.clone()];
        let found = self.searcher.find(&self.program, text);
        if let Some(found) = &found
            && check.definitions().next().is_some()
        {
            self.searcher.capture(&self.program, text, found.clone());
        }
        if self.searcher.deadline().has_passed() {
            return Err(out_of_time(check));
        }
        // An empty line is found by the newline before it, which is no part of the match.
        let skip = usize::from(check.kind == Kind::Empty);
        Ok(found.map(|found| range.start + found.start + skip..range.start + found.end))
    }

    fn compile(
        &mut self,
        parts: &[Part<'a>],
        errors: &mut Vec<Diagnostic<'a>>,
    ) -> Result<(), regex::Error> {
        let program = &mut self.program;
        program.reset(self.options.case());
        let mut open = None;
        for part in parts {
            match part {
                Part::Text(text) => program.literal(text),
                Part::Regex(regex) => program.regex(regex)?,
                Part::Number(format) => program.regex(format.wildcard().as_bytes())?,
                Part::Open(_) => open = Some(program.open_group()),
                Part::Close => program.close_group(open.take().ok_or(regex::Error::Parentheses)?),
                Part::Backreference(group) => program.backreference(*group)?,
                Part::Substitution(substitution) => match substitution.value(&self.values) {
                    Ok(text) => program.literal(&text),
                    Err(_) if self.lenient => program.regex(b".*")?,
                    Err(faults) => errors.extend(
                        faults.into_iter().map(|fault| explain(fault, substitution.written())),
                    ),
                },
            }
        }
        if open.is_some() {
            return Err(regex::Error::Parentheses);
        }
        program.finish()
    }
}

#[cold]
fn out_of_time<'a>(check: &Check<'a>) -> Vec<Diagnostic<'a>> {
    vec![Diagnostic::new(check.text, "the time for checking ran out")]
}

fn explain<'a>(fault: Fault<'a>, substitution: &'a [u8]) -> Diagnostic<'a> {
    let message = fault.message();
    match fault {
        Fault::Undefined(name) => Diagnostic::new(name, message),
        Fault::Overflow => Diagnostic::new(
            substitution,
            format!("unable to substitute variable or numeric expression: {message}"),
        ),
    }
}
