//! Reads flags as Python's `argparse` does: `--name=value`, unique abbreviations, greedy lists.

use super::LATEST_VERSION;
use super::table::{FLAGS, Flag, Takes, flags_of};
use crate::plan::script::Script;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("unknown flag {flag}{}", near.map(|near| format!("; did you mean {near}?")).unwrap_or_default())]
    Unknown { flag: String, near: Option<&'static str> },
    #[error("{0} is short for several flags; write it out")]
    Ambiguous(String),
    #[error("{0} needs a value")]
    MissingValue(&'static str),
    #[error("{flag} cannot take '{value}': {reason}")]
    BadValue { flag: &'static str, value: String, reason: String },
    #[error("--version cannot take '{0}': the versions are 1 to {LATEST_VERSION}")]
    NewerVersion(i32),
    #[error("a quote is not closed")]
    OpenQuote,
}

pub(super) enum Argument<'a> {
    Flag(&'static Flag, Vec<&'a str>),
    Positional(&'a str),
}

pub(super) fn parse(script: Script, words: &[String]) -> Result<Vec<Argument<'_>>, FlagError> {
    let mut arguments = Vec::new();
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            arguments.extend(words.by_ref().map(Argument::Positional));
            break;
        }
        if !is_flag(word) {
            arguments.push(Argument::Positional(word));
            continue;
        }
        let (name, attached) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let flag = find(script, name)?;
        let most = match flag.takes {
            Takes::Nothing => 0,
            Takes::One | Takes::OneOrNone => 1,
            Takes::OneOrMore => usize::MAX,
        };
        let following = std::iter::from_fn(|| words.next_if(|word| !is_flag(word)));
        let values = attached.map_or_else(|| following.take(most).collect(), |value| vec![value]);
        if values.len() > most {
            return Err(flag.reject(values[0], "it takes no value"));
        }
        if values.is_empty() && matches!(flag.takes, Takes::One | Takes::OneOrMore) {
            return Err(FlagError::MissingValue(flag.names[0]));
        }
        arguments.push(Argument::Flag(flag, values));
    }
    Ok(arguments)
}

/// The value of a flag that takes a text. An empty one counts as none.
pub(super) fn text_value(values: &[&str]) -> Option<String> {
    values.first().filter(|it| !it.is_empty()).map(|it| it.to_string())
}

fn is_flag(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    word.len() > 1 && word.starts_with('-') && !name.contains(' ') && word.parse::<f64>().is_err()
}

/// Another script's flag is taken too, since one command may update tests of every kind.
fn find(script: Script, name: &str) -> Result<&'static Flag, FlagError> {
    let is_named = |flag: &&Flag| flag.names.contains(&name);
    if let Some(flag) = flags_of(script).find(is_named) {
        return Ok(flag);
    }
    let mut longer =
        flags_of(script).filter(|flag| flag.names.iter().any(|it| it.starts_with(name)));
    match (longer.next(), longer.next()) {
        (Some(flag), None) => Ok(flag),
        _ if let Some(flag) = FLAGS.iter().find(is_named) => Ok(flag),
        (Some(_), Some(_)) => Err(FlagError::Ambiguous(name.to_owned())),
        (None, _) => {
            let names = FLAGS.iter().flat_map(|flag| flag.names.iter().copied());
            let near = crate::remarks::nearest(name, names);
            Err(FlagError::Unknown { flag: name.to_owned(), near })
        }
    }
}

impl Flag {
    pub(super) fn reject(&self, value: &str, reason: impl ToString) -> FlagError {
        FlagError::BadValue {
            flag: self.names[0],
            value: value.to_owned(),
            reason: reason.to_string(),
        }
    }
}
