//! The boolean expressions of `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.

use std::collections::BTreeSet;

use fancy_regex::Regex;

pub type Features = BTreeSet<String>;

/// Deep enough for any test, and shallow enough for the stack.
pub(super) const NESTING_LIMIT: usize = 200;

#[derive(Clone, Debug, thiserror::Error)]
#[error("in the condition `{condition}`: {problem}")]
pub struct ConditionError {
    condition: String,
    problem: String,
}

pub fn evaluate(condition: &str, features: &Features) -> Result<bool, ConditionError> {
    let mut parser = Parser { rest: condition.trim_start(), features, depth: 0 };
    let value = parser.any().and_then(|value| match parser.rest {
        "" => Ok(value),
        _ => Err(parser.expected("`&&`, `||` or the end")),
    });
    value.map_err(|problem| ConditionError { condition: condition.trim().into(), problem })
}

struct Parser<'a> {
    rest: &'a str,
    features: &'a Features,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest).trim_start();
        rest.is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at its end"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }

    fn any(&mut self) -> Result<bool, String> {
        let mut value = self.all()?;
        while self.eat("||") {
            value |= self.all()?;
        }
        Ok(value)
    }

    fn all(&mut self) -> Result<bool, String> {
        let mut value = self.operand()?;
        while self.eat("&&") {
            value &= self.operand()?;
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<bool, String> {
        let mut is_negated = false;
        while self.eat("!") {
            is_negated = !is_negated;
        }
        if !self.eat("(") {
            return Ok(self.feature()? != is_negated);
        }
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            return Err(format!("parentheses nest more than {NESTING_LIMIT} deep"));
        }
        let value = self.any()?;
        self.depth -= 1;
        if self.eat(")") { Ok(value != is_negated) } else { Err(self.expected("`)`")) }
    }

    /// A name, in which `{{regex}}` parts may stand.
    fn feature(&mut self) -> Result<bool, String> {
        let start = self.rest;
        let mut pattern = String::new();
        loop {
            let after_name = self
                .rest
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            pattern += &regex::escape(&self.rest[..self.rest.len() - after_name.len()]);
            self.rest = after_name;
            match self.rest.strip_prefix("{{").and_then(|inner| inner.split_once("}}")) {
                Some((part, rest)) if !part.is_empty() => {
                    pattern += &format!("(?:{part})");
                    self.rest = rest;
                }
                _ => break,
            }
        }
        let name = &start[..start.len() - self.rest.len()];
        self.rest = self.rest.trim_start();
        if name.is_empty() {
            return Err(self.expected("a feature"));
        } else if !name.contains("{{") {
            return Ok(name == "true" || self.features.contains(name));
        }
        let regex = Regex::new(&format!("^{pattern}$")).map_err(|error| error.to_string())?;
        let mut features = self.features.iter().map(String::as_str).chain(["true"]);
        Ok(features.any(|feature| regex.is_match(feature).unwrap_or(false)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(condition: &str) -> Result<bool, String> {
        let features = ["asserts", "target=x86_64-pc-linux-gnu"].map(String::from).into();
        evaluate(condition, &features).map_err(|error| error.problem)
    }

    #[test]
    fn and_binds_tighter_than_or() {
        assert_eq!(value("asserts || gpu && gpu"), Ok(true));
        assert_eq!(value(" (asserts || gpu) && !!gpu "), Ok(false));
    }

    #[test]
    fn a_regex_matches_a_whole_feature() {
        assert_eq!(value("target={{x86_64|i686}}-{{.*}}"), Ok(true));
        assert_eq!(value("target={{x86_64}}"), Ok(false));
    }

    #[test]
    fn errors_say_where() {
        assert_eq!(value("a b").unwrap_err(), "expected `&&`, `||` or the end before `b`");
        assert_eq!(value("a &&").unwrap_err(), "expected a feature at its end");
        assert!(value(&"(".repeat(100_000)).unwrap_err().contains("nest"));
    }
}
