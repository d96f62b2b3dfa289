//! A test as it stands at one time, and the configurations that its RUN lines check.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::target::Origin;
use crate::suite::{Parsed, ScriptError, ScriptProblem, Test};
use filecheck::CheckFile;
use testfile::expected::{Expectations, Function, prose};
use testfile::{Feed, Source};

/// The text of a test at one time.
pub struct Text {
    pub test: Test,
    pub checks: CheckFile,
}

/// A [`Text`], parsed.
pub struct Version<'t> {
    /// As it is shown.
    pub path: String,
    pub(super) parsed: Parsed<'t>,
    pub(super) configurations: Vec<Configuration>,
    /// Those of all its configurations.
    prefixes: FxHashSet<String>,
}

/// A test before and after. It may have been added or deleted.
pub struct Versions<T> {
    pub old: Option<T>,
    pub new: Option<T>,
}

/// Stands for the function of the checks that belong to none.
pub(super) const FILE_SCOPE: &str = "(file scope)";

/// Stands for a prefix in a change that concerns all of them.
pub(super) const EVERY_PREFIX: &str = "*";

/// One FileCheck call, a RUN line without one, or a prefix of a test that has no call in sight.
#[derive(Debug)]
pub(super) struct Configuration {
    /// The prefix that the fewest other calls share, or all of them if that does not tell it apart.
    pub name: String,
    pub prefixes: BTreeSet<String>,
    /// The pipeline, without the prefixes. A mere prefix has none.
    pub command: Option<String>,
    pub line: usize,
    pub origin: Origin,
}

impl Versions<Text> {
    pub fn parse(&self) -> Versions<Version<'_>> {
        let [old, new] = [&self.old, &self.new].map(|text| text.as_ref().map(Version::new));
        Versions { old, new }
    }
}

impl<'t> Version<'t> {
    pub fn new(Text { test, checks }: &'t Text) -> Self {
        let parsed = Parsed::new(test, checks);
        let mut configurations = match parsed.feeds().unwrap_or_default() {
            [] => Configuration::for_each_prefix(parsed.source()),
            feeds => Configuration::all(feeds),
        };
        configurations.extend(parsed.lines_without_feed().map(|(line, command)| Configuration {
            name: EVERY_PREFIX.to_owned(),
            prefixes: BTreeSet::new(),
            command: Some(command.to_owned()),
            line,
            origin: Origin::default(),
        }));
        let prefixes = configurations.iter().flat_map(|run| &run.prefixes).cloned().collect();
        let path = test.display_path().to_string_lossy().into_owned();
        Self { path, parsed, configurations, prefixes }
    }

    /// Why its RUN lines could not be read.
    pub fn fault(&self) -> Option<ScriptError> {
        self.parsed.feeds().err().filter(|it| !matches!(it.problem, ScriptProblem::NoRunLine))
    }

    /// The prefixes that its RUN lines read, in no order.
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.prefixes.iter().map(String::as_str)
    }

    pub fn reads(&self, prefix: &str) -> bool {
        self.prefixes.contains(prefix)
    }

    pub fn expectations(&self) -> Expectations<'t> {
        Expectations::knowing(&Source::new(self.parsed.text(), self.prefixes()), |prefix| {
            self.reads(prefix) || prefix.starts_with("CHECK")
        })
    }

    /// Its functions, and last a stand-in that has the checks of none.
    pub(super) fn functions(&self) -> Vec<Function<'t>> {
        let Expectations { mut functions, outside: checks } = self.expectations();
        let (name, symbol) = (FILE_SCOPE.into(), Default::default());
        functions.push(Function { name, symbol, line: usize::MAX, source: None, checks });
        functions
    }
}

impl Configuration {
    pub fn all(feeds: &[Feed]) -> Vec<Self> {
        let mut readers: FxHashMap<&String, usize> = FxHashMap::default();
        for prefix in feeds.iter().flat_map(Feed::prefixes) {
            *readers.entry(prefix).or_default() += 1;
        }
        let configuration = |feed: &Feed| {
            let rarest = feed.prefixes().iter().rev().min_by_key(|prefix| readers[prefix]);
            Self {
                name: rarest.cloned().unwrap_or_default(),
                prefixes: feed.prefixes().iter().cloned().collect(),
                command: Some(command(feed)),
                line: feed.line,
                origin: Origin::of(feed),
            }
        };
        let mut all: Vec<Self> = feeds.iter().map(configuration).collect();
        let mut bearers: FxHashMap<String, usize> = FxHashMap::default();
        Self::distinct(&all).for_each(|run| *bearers.entry(run.name.clone()).or_default() += 1);
        for (run, feed) in
            all.iter_mut().zip(feeds).filter(|(run, _)| bearers.get(&run.name) > Some(&1))
        {
            run.name = feed.prefixes().join(",");
        }
        all
    }

    /// The first of those that read the same checks.
    pub fn distinct(all: &[Self]) -> impl Iterator<Item = &Self> {
        let mut seen = FxHashSet::default();
        all.iter().filter(move |run| !run.prefixes.is_empty() && seen.insert(&run.prefixes))
    }

    /// Where no FileCheck call is in sight, each prefix in the file stands for one.
    fn for_each_prefix(source: &Source) -> Vec<Self> {
        let is_capitals =
            |word: &str| word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
        let Expectations { functions, outside } = Expectations::knowing(source, is_capitals);
        let mut checks = outside;
        checks.extend(functions.into_iter().flat_map(|function| function.checks));
        checks.sort_by_key(|check| check.line);
        let mut seen = FxHashSet::default();
        checks.retain(|check| !prose::is_comment(check) && seen.insert(check.prefix));
        let configurations = checks.iter().map(|check| Self {
            name: check.prefix.to_owned(),
            prefixes: [check.prefix.to_owned()].into(),
            command: None,
            line: check.line,
            origin: Origin::default(),
        });
        configurations.collect()
    }
}

fn command(feed: &Feed) -> String {
    let mut checker = vec!["FileCheck"];
    let mut arguments = feed.checker.arguments().iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument.trim_start_matches('-') {
            "check-prefix" | "check-prefixes" => drop(arguments.next()),
            option if option.starts_with("check-prefix") => {}
            _ => checker.push(argument),
        }
    }
    let stages = feed.producers.iter().map(ToString::to_string);
    stages
        .chain([checker.join(" ")])
        .collect::<Vec<_>>()
        .join(" | ")
        .replace(&*feed.options.check_file.to_string_lossy(), "%s")
}
