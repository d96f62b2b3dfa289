//! A test as it stands at one time, and the configurations that its RUN lines check.

use filecheck::Kind;

use crate::expected::{Check, Expectations};
use crate::suite::{self, Feed, ScriptError, ScriptProblem, Test};

/// One version of a test.
#[derive(Debug)]
pub struct Version {
    /// As it is shown.
    pub path: String,
    pub text: Vec<u8>,
    /// Why its RUN lines could not be read.
    pub fault: Option<ScriptError>,
    pub(super) test: Test,
    pub(super) feeds: Vec<Feed>,
    pub(super) configurations: Vec<Configuration>,
}

/// A test before and after. It may have been added or deleted.
#[derive(Debug)]
pub struct Versions {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// One FileCheck call.
#[derive(Debug)]
pub(super) struct Configuration {
    /// The prefix that the fewest other calls share.
    pub name: String,
    /// Sorted.
    pub prefixes: Vec<String>,
    /// The pipeline, without the prefixes.
    pub command: String,
    pub line: usize,
}

impl Version {
    /// Takes `text` as a version of `test`.
    pub fn new(test: &Test, text: Vec<u8>) -> Self {
        let (feeds, fault) = match suite::feeds(test, &text) {
            Ok(feeds) => (feeds, None),
            Err(ScriptError { problem: ScriptProblem::NoRunLine, .. }) => (Vec::new(), None),
            Err(fault) => (Vec::new(), Some(fault)),
        };
        let configurations = if feeds.is_empty() {
            Configuration::for_each_label(&text)
        } else {
            Configuration::all(&feeds)
        };
        let path = test.display_path().to_string_lossy().into_owned();
        Self { path, text, fault, test: test.clone(), feeds, configurations }
    }

    /// The prefixes that its RUN lines read.
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.configurations
            .iter()
            .flat_map(|configuration| &configuration.prefixes)
            .map(String::as_str)
    }
}

impl Configuration {
    pub fn all(feeds: &[Feed]) -> Vec<Self> {
        let readers = |prefix: &&String| feeds.iter().filter(|feed| feed.reads(prefix)).count();
        let configuration = |feed: &Feed| {
            let mut prefixes = feed.prefixes().to_vec();
            prefixes.sort();
            let name =
                feed.prefixes().iter().rev().min_by_key(readers).cloned().unwrap_or_default();
            Self { name, prefixes, command: command(feed), line: feed.line }
        };
        feeds.iter().map(configuration).collect()
    }

    /// Where no FileCheck call is in sight, each prefix that labels a block stands for one.
    fn for_each_label(text: &[u8]) -> Vec<Self> {
        let mut configurations: Vec<Self> = Vec::new();
        let checks =
            Expectations::parse(text).functions.into_iter().flat_map(|function| function.checks);
        for Check { prefix, line, .. } in checks.filter(|check| check.kind == Kind::Label) {
            if configurations.iter().all(|known| known.name != prefix) {
                let name = prefix.to_owned();
                configurations.push(Self {
                    prefixes: vec![name.clone()],
                    command: format!("(no RUN line reads {name})"),
                    name,
                    line,
                });
            }
        }
        configurations
    }

    pub fn reads(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|own| own == prefix)
    }
}

fn command(feed: &Feed) -> String {
    let mut checker = vec!["FileCheck"];
    let mut arguments = feed.arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument.trim_start_matches('-') {
            "check-prefix" | "check-prefixes" => drop(arguments.next()),
            option if option.starts_with("check-prefix") => {}
            _ => checker.push(argument),
        }
    }
    let stages = feed.producers.iter().map(|argv| argv.join(" "));
    stages
        .chain([checker.join(" ")])
        .collect::<Vec<_>>()
        .join(" | ")
        .replace(&*feed.options.check_file.to_string_lossy(), "%s")
}

/// A function's checks in stretches of one prefix, from which each configuration picks quickly.
pub(super) struct Stretches<'c, 't>(Vec<&'c [Check<'t>]>);

impl<'c, 't> Stretches<'c, 't> {
    pub fn of(checks: &'c [Check<'t>]) -> Self {
        Self(checks.chunk_by(|a, b| a.prefix == b.prefix).collect())
    }

    /// The checks whose prefix is `wanted`, but for the `{{.*}}` that marks a prefix as unused.
    pub fn pick(&self, wanted: impl Fn(&str) -> bool) -> Vec<&'c Check<'t>> {
        let is_placeholder =
            |stretch: &[Check]| matches!(stretch, [only] if only.pattern == b"{{.*}}");
        let stretches =
            self.0.iter().filter(|stretch| wanted(stretch[0].prefix) && !is_placeholder(stretch));
        stretches.copied().flatten().collect()
    }
}
