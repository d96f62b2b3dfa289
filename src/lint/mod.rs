//! Finds checks that check nothing, without a compiler.
//!
//! FileCheck passes over any line that it does not recognise, and the update scripts leave gaps with at
//! most a warning. Either way the test stays green, so only reading it can tell.

mod comments;
mod coverage;
mod ignored;
mod prose;
mod readers;
mod spelling;
mod weak;

use serde::Serialize;

use self::readers::Readers;
use crate::expected::Expectations;
use crate::suite::{self, Feed, PrefixFilter, Script, ScriptError, Test};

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
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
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

impl Finding {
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
    expectations: Expectations<'t>,
    /// The FileCheck calls that `--prefix` selects, of those that are expected to pass.
    feeds: Vec<Feed>,
    readers: Readers,
    /// An update script wrote the checks.
    generated: bool,
}

/// The findings of `test`, in the order of their lines. `None` if `filter` selects nothing in it.
pub fn lint(test: &Test, filter: &PrefixFilter) -> Option<Vec<Finding>> {
    match test.read() {
        Ok(text) => lint_text(test, &text, filter)
            .unwrap_or_else(|error| Some(vec![Finding::unreadable(error.line, error.problem)])),
        Err(error) => Some(vec![Finding::unreadable(None, error)]),
    }
}

fn lint_text(
    test: &Test,
    text: &[u8],
    filter: &PrefixFilter,
) -> Result<Option<Vec<Finding>>, ScriptError> {
    let mut feeds = suite::feeds(test, text)?;
    let readers = Readers::new(Script::scan(test, text)?.commands_as_written(), &feeds);
    feeds.retain(|feed| !feed.negated && filter.selects(feed.prefixes()));
    let subject = Subject {
        text,
        expectations: Expectations::parse(text),
        feeds,
        readers,
        generated: update_tool::is_generated(text),
    };
    let mut findings = ignored::find(text, &subject.readers);
    findings
        .retain(|finding| finding.prefix.as_ref().is_none_or(|prefix| filter.selects(&[prefix])));
    findings.extend(coverage::find(&subject));
    findings.extend(weak::find(&subject));
    findings.sort_by_key(|finding| (finding.line, finding.rule));
    let is_selected = filter.is_everything() || !subject.feeds.is_empty() || !findings.is_empty();
    Ok(is_selected.then_some(findings))
}
