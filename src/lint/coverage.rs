//! RUN lines that check nothing, and functions that a RUN line compiles and does not check.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flaw, Rule, Subject, weak};
use crate::words;
use testfile::Feed;
use testfile::expected::{Blocks, Check, Function};
use testfile::ir;
use testfile::split_option;

/// With one of these, the compiler may rightly emit nothing for a function.
const DISCARDABLE: [&str; 5] =
    ["internal", "private", "linkonce", "linkonce_odr", "available_externally"];

/// A hand-written RUN line that leaves out more than one function in this many picks its functions.
const EXCEPTION_RATE: usize = 10;

/// What one FileCheck call holds of each function that the test defines.
struct Coverage<'s> {
    feed: &'s Feed,
    prefixes: &'s BTreeSet<String>,
    checked: Vec<bool>,
    labelled: Vec<bool>,
}

pub fn find(subject: &Subject) -> Vec<Flaw> {
    let functions = subject.defined();
    let calls = subject.feeds.iter().zip(&subject.prefixes);
    let (by_function, unlabelled): (Vec<_>, Vec<_>) = calls
        .map(|(feed, prefixes)| Coverage::of(feed, prefixes, &functions))
        .partition(|coverage| coverage.labelled.contains(&true));
    let mut findings = unchecked_run_lines(subject, &unlabelled);

    let is_whole = subject.generated && !subject.has_script_flag(restricts_generation);
    let is_checked: Vec<bool> = (0..functions.len())
        .map(|index| by_function.iter().any(|coverage| coverage.checked[index]))
        .collect();
    // Most RUN lines label the same functions as many others.
    let labellings: FxHashSet<&[bool]> = by_function.iter().map(|it| &it.labelled[..]).collect();
    let mut expected: FxHashMap<&[bool], Vec<bool>> = FxHashMap::default();
    let referenced = LazyCell::new(|| referenced_names(subject.text));
    let mut blind: BTreeMap<usize, Vec<&Feed>> = BTreeMap::new();
    for coverage in by_function.iter().filter(|coverage| shows_every_function(coverage.feed)) {
        let gaps = match is_whole {
            true => coverage.gaps().collect(),
            false => {
                let expected = expected.entry(&coverage.labelled);
                let expected = expected.or_insert_with(|| coverage.widened(&labellings));
                coverage.oversights(expected, &functions)
            }
        };
        for index in gaps {
            let function = functions[index].0;
            // People delete the checks of a function that is only there to be called.
            let is_helper = || !is_checked[index] && referenced.contains(function.name.as_bytes());
            if !is_discardable(function) && !is_helper() {
                blind.entry(index).or_default().push(coverage.feed);
            }
        }
    }
    findings.extend(
        blind
            .iter()
            .filter_map(|(&index, feeds)| unchecked_function(subject, functions[index].0, feeds)),
    );
    findings
}

impl<'s> Coverage<'s> {
    fn of(
        feed: &'s Feed,
        prefixes: &'s BTreeSet<String>,
        functions: &[(&Function, Blocks)],
    ) -> Self {
        let (checked, labelled) = (functions.iter())
            .map(|(_, blocks)| {
                let read = blocks.read_by(prefixes);
                (!read.is_empty(), read.into_iter().flatten().any(|it| it.kind == Kind::Label))
            })
            .unzip();
        Self { feed, prefixes, checked, labelled }
    }

    fn gaps(&self) -> impl Iterator<Item = usize> {
        (0..self.checked.len()).filter(|&index| !self.checked[index])
    }

    /// For each function, whether a RUN line labels it that also labels all that this one does.
    fn widened(&self, labellings: &FxHashSet<&[bool]>) -> Vec<bool> {
        let mut widened = self.labelled.clone();
        for other in labellings {
            if self.labelled.iter().zip(*other).all(|(ours, theirs)| ours <= theirs) {
                widened.iter_mut().zip(*other).for_each(|(any, theirs)| *any |= theirs);
            }
        }
        widened
    }

    /// The gaps of a hand-written test that look unintended: a few of the `expected` functions.
    fn oversights(&self, expected: &[bool], functions: &[(&Function, Blocks)]) -> Vec<usize> {
        // Without a label, a check of this function may have been taken for a neighbour's.
        let is_named_nearby = |index: usize| {
            let neighbours = &functions[index.saturating_sub(1)..functions.len().min(index + 2)];
            let mut checks =
                neighbours.iter().flat_map(|(_, blocks)| blocks.expected_by(self.prefixes));
            checks.any(|check| {
                check.kind != Kind::Label && check.pattern.contains_str(&*functions[index].0.name)
            })
        };
        let is_missed = |&index: &usize| expected[index] && !is_named_nearby(index);
        let missed: Vec<usize> = self.gaps().filter(is_missed).collect();
        if missed.len() <= (functions.len() / EXCEPTION_RATE).max(1) { missed } else { Vec::new() }
    }
}

/// Remarks, debug output and files written on the side mention only some functions.
fn shows_every_function(feed: &Feed) -> bool {
    let is_selective = |word: &String| {
        split_option(word).is_some_and(|(name, _)| {
            matches!(name, "debug" | "debug-only") || name.starts_with("pass-remarks")
        })
    };
    !feed.producers.is_empty()
        && !feed.producers.iter().flat_map(|it| it.arguments()).any(is_selective)
}

/// The globals that the code mentions, other than where it defines them.
fn referenced_names(text: &[u8]) -> FxHashSet<&[u8]> {
    let is_use = |line: &&[u8]| !matches!(line, [b';' | b'#', ..]) && !line.starts_with(b"define");
    let uses = text.lines().map(<[u8]>::trim_ascii_start).filter(is_use);
    uses.flat_map(|line| {
        line.find_iter("@")
            .filter_map(|at| Some(ir::without_quotes(ir::global_name(&line[at..])?.0)))
    })
    .collect()
}

/// Whether `flag` tells the update script to leave some functions out.
fn restricts_generation(flag: &[u8]) -> bool {
    matches!(flag, b"--disable" | b"--function") || flag.starts_with(b"--function=")
}

fn is_discardable(function: &Function) -> bool {
    let linkage = function.code().next().and_then(|define| define.fields().nth(1));
    linkage.is_some_and(|linkage| DISCARDABLE.iter().any(|word| word.as_bytes() == linkage))
}

fn unchecked_function(subject: &Subject, function: &Function, blind: &[&Feed]) -> Option<Flaw> {
    let describe = |feed: &&Feed| format!("line {} ({})", feed.line, feed.prefixes().join(","));
    let message = format!(
        "nothing checks `{}` under the RUN {}",
        function.name,
        words::list(blind.iter().map(describe), 4)
    );
    let help = match subject.generated {
        true => {
            "run `atomcheck update`, with --split-prefixes if RUN lines that share a prefix differ here"
        }
        false => "add checks for the function under that RUN line's prefix",
    };
    let prefix = blind.first()?.prefixes().last()?;
    Some(
        Flaw::new(Rule::UncheckedFunction, function.line, message, help)
            .under(prefix)
            .in_function(&function.name),
    )
}

fn unchecked_run_lines(subject: &Subject, unlabelled: &[Coverage]) -> Vec<Flaw> {
    let is_real = |check: &Check| !weak::matches_anything(check.kind, check.pattern);
    let in_comments = LazyCell::new(|| {
        let in_functions = subject.expectations.functions.iter().flat_map(|it| &it.checks);
        let checks = in_functions.chain(&subject.expectations.outside);
        FxHashSet::from_iter(checks.filter(|check| is_real(check)).map(|check| check.prefix))
    });
    // FileCheck also finds a directive in the middle of a line, and a prefix may end like one.
    let anywhere = LazyCell::new(|| {
        let checks = subject.text.lines().flat_map(|line| Check::all_in(line, 0)).filter(is_real);
        FxHashSet::from_iter(
            checks.flat_map(|Check { prefix, kind, .. }| {
                [prefix.to_owned(), format!("{prefix}{kind}")]
            }),
        )
    });
    let is_checked = |feed: &Feed| {
        !feed.options.implicit_check_not.is_empty()
            || feed.prefixes().iter().any(|prefix| in_comments.contains(prefix.as_str()))
            || feed.prefixes().iter().any(|prefix| anywhere.contains(prefix))
    };
    let feeds = unlabelled.iter().map(|coverage| coverage.feed);
    feeds.filter(|feed| !is_checked(feed)).filter_map(unchecked_run_line).collect()
}

fn unchecked_run_line(feed: &Feed) -> Option<Flaw> {
    let message = format!(
        "this RUN line checks nothing: there is no real check under {}",
        feed.prefixes().join(" or ")
    );
    let help = "write checks, or run `atomcheck update` (with --split-prefixes if it shares all its prefixes)";
    let prefix = feed.prefixes().last()?;
    Some(Flaw::new(Rule::UncheckedRunLine, feed.line, message, help).under(prefix))
}
