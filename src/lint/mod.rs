//! Finds checks that check nothing, without a compiler.
//!
//! FileCheck passes over any line that it does not recognise, and the update scripts leave gaps with at
//! most a warning. Either way the test stays green, so only reading it can tell.

mod comments;
mod coverage;
mod ignored;
mod neighbours;
mod reach;
mod readers;
mod spelling;
mod weak;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use serde::Serialize;

pub use self::neighbours::drop_prefixes_read_elsewhere;
use self::readers::Readers;
use crate::skipped;
use crate::suite::{Parsed, PrefixFilter, ScriptError, Test};
use testfile::Feed;
use testfile::expected::{Blocks, Expectations, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Rule {
    UnreadableTest,
    MistypedDirective,
    UnreadPrefix,
    UncheckedRunLine,
    UncheckedFunction,
    MatchesAnything,
    CutCheck,
    LastLineOnly,
    CutFunction,
    NotOutOfRange,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::UnreadableTest => "unreadable-test",
            Self::MistypedDirective => "mistyped-directive",
            Self::UnreadPrefix => "unread-prefix",
            Self::UncheckedRunLine => "unchecked-run-line",
            Self::UncheckedFunction => "unchecked-function",
            Self::MatchesAnything => "matches-anything",
            Self::CutCheck => "cut-check",
            Self::LastLineOnly => "last-line-only",
            Self::CutFunction => "cut-function",
            Self::NotOutOfRange => "not-out-of-range",
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Flaw {
    /// Counted from 1.
    pub line: usize,
    pub rule: Rule,
    pub function: Option<String>,
    pub prefix: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
}

impl Flaw {
    fn new(rule: Rule, line: usize, message: String, help: impl Into<String>) -> Self {
        Self { line, rule, function: None, prefix: None, message, help: help.into() }
    }

    fn under(self, prefix: &str) -> Self {
        Self { prefix: Some(prefix.to_owned()), ..self }
    }

    fn in_function(self, name: &str) -> Self {
        Self { function: Some(name.to_owned()), ..self }
    }

    fn unreadable(line: Option<usize>, cause: impl ToString) -> Self {
        Self::new(
            Rule::UnreadableTest,
            line.unwrap_or(1),
            cause.to_string(),
            "none of its checks runs until this is mended",
        )
    }
}

/// What the rules know about one test.
struct Subject<'t> {
    text: &'t [u8],
    expectations: &'t Expectations<'t>,
    /// The FileCheck calls that `--prefix` selects, of those that are expected to pass.
    feeds: Vec<&'t Feed>,
    /// The prefixes of each of those calls.
    prefixes: Vec<BTreeSet<String>>,
    readers: Readers,
    /// An update script wrote the checks.
    generated: bool,
}

impl<'t> Subject<'t> {
    /// The functions that the test defines, each with its checks.
    fn defined(&self) -> Vec<(&Function<'t>, Blocks<'_, 't>)> {
        let defined = self.expectations.functions.iter().filter(|it| it.source.is_some());
        defined.map(|function| (function, Blocks::of(&function.checks))).collect()
    }

    /// Whether the update script was given a flag for which `is_wanted` holds.
    fn has_script_flag(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        let mut marks = memchr::memmem::find_iter(self.text, "UTC_ARGS:");
        marks.any(|at| self.text[at..].lines().take(1).flat_map(|it| it.fields()).any(&is_wanted))
    }
}

/// What came of one test.
pub struct Linted {
    /// In the order of their lines.
    pub findings: Vec<Flaw>,
    /// Set if it cannot be told whether all its prefixes are read.
    pub gap: Option<HiddenPrefixes>,
}

#[derive(Debug, thiserror::Error)]
#[error("a prefix seems unread, but a lit substitution may name it")]
pub struct HiddenPrefixes;

impl skipped::Reason for HiddenPrefixes {
    fn kind(&self) -> &'static str {
        "hidden-prefixes"
    }
}

/// `None` if `filter` selects nothing in it.
pub fn lint(test: &Test, filter: &PrefixFilter) -> Option<Linted> {
    let only = |finding| Some(Linted { findings: vec![finding], gap: None });
    match test.read_checks() {
        Ok(checks) => lint_parsed(&Parsed::new(test, &checks), filter)
            .unwrap_or_else(|error| only(Flaw::unreadable(error.line, error.problem))),
        Err(error) => only(Flaw::unreadable(None, error)),
    }
}

fn lint_parsed(parsed: &Parsed, filter: &PrefixFilter) -> Result<Option<Linted>, ScriptError> {
    let (text, all) = (parsed.text(), parsed.feeds()?);
    let is_selected = |feed: &&Feed| !feed.checker.is_negated && filter.selects(feed.prefixes());
    let feeds: Vec<&Feed> = all.iter().filter(is_selected).collect();
    let subject = Subject {
        text,
        expectations: parsed.expectations(),
        prefixes: feeds.iter().map(|feed| feed.prefixes().iter().cloned().collect()).collect(),
        feeds,
        readers: Readers::new(parsed.script()?.commands_as_written(), all),
        generated: parsed.is_generated(),
    };
    let Linted { mut findings, gap } = ignored::find(text, &subject.readers);
    findings
        .retain(|finding| finding.prefix.as_ref().is_none_or(|prefix| filter.selects(&[prefix])));
    findings.extend(coverage::find(&subject));
    findings.extend(weak::find(&subject));
    findings.extend(reach::find(&subject));
    findings.sort_by_key(|finding| (finding.line, finding.rule));
    let is_selected = filter.is_everything() || !subject.feeds.is_empty() || !findings.is_empty();
    Ok(is_selected.then_some(Linted { findings, gap }))
}
