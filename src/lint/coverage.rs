//! RUN lines that check nothing, and functions that a RUN line compiles and does not check.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{CheckFile, Kind};
use rustc_hash::FxHashSet;

use super::{Finding, Rule, Subject, weak};
use crate::engine::split_option;
use crate::expected::{Function, global_name};
use crate::suite::Feed;
use crate::words;

/// With one of these, the compiler may rightly emit nothing for a function.
const DISCARDABLE: [&str; 5] =
    ["internal", "private", "linkonce", "linkonce_odr", "available_externally"];

/// A hand-written RUN line that leaves out more than one function in this many picks its functions.
const EXCEPTION_RATE: usize = 10;

/// What one FileCheck call holds of each function that the test defines.
struct Coverage<'s> {
    feed: &'s Feed,
    checked: Vec<bool>,
    labelled: Vec<bool>,
}

pub fn find(subject: &Subject) -> Vec<Finding> {
    let defined =
        subject.expectations.functions.iter().filter(|function| function.source.is_some());
    let functions: Vec<&Function> = defined.collect();
    let (by_function, unlabelled): (Vec<_>, Vec<_>) = Coverage::of_each(&subject.feeds, &functions)
        .partition(|coverage| coverage.labelled.contains(&true));
    let mut findings: Vec<Finding> = unlabelled
        .iter()
        .filter_map(|coverage| unchecked_run_line(subject, coverage.feed))
        .collect();

    let is_whole = subject.generated && !restricts_generation(subject.text);
    let referenced = LazyCell::new(|| referenced_names(subject.text));
    let mut blind: BTreeMap<usize, Vec<&Feed>> = BTreeMap::new();
    for coverage in by_function.iter().filter(|coverage| shows_every_function(coverage.feed)) {
        let gaps = match is_whole {
            true => coverage.gaps().collect(),
            false => coverage.oversights(&by_function, &functions),
        };
        for index in gaps {
            let function = functions[index];
            // People delete the checks of a function that is only there to be called.
            let is_helper = || {
                by_function.iter().all(|other| !other.checked[index])
                    && referenced.contains(function.name.as_bytes())
            };
            if !is_discardable(function) && !is_helper() {
                blind.entry(index).or_default().push(coverage.feed);
            }
        }
    }
    findings.extend(blind.iter().filter_map(|(&index, feeds)| {
        unchecked_function(functions[index], feeds, subject.generated)
    }));
    findings
}

impl<'s> Coverage<'s> {
    fn of_each(
        feeds: &'s [Feed],
        functions: &[&'s Function],
    ) -> impl Iterator<Item = Self> + use<'s> {
        let blocks_of = |function: &&'s Function| -> Vec<(&'s str, bool)> {
            let blocks = function.checks.chunk_by(|a, b| a.prefix == b.prefix);
            blocks
                .map(|block| (block[0].prefix, block.iter().any(|check| check.kind == Kind::Label)))
                .collect()
        };
        let blocks: Vec<_> = functions.iter().map(blocks_of).collect();
        feeds.iter().map(move |feed| {
            let has_block = |needs_label: bool| {
                let counts = |&(prefix, labelled): &(&str, bool)| {
                    (labelled || !needs_label) && feed.reads(prefix)
                };
                blocks.iter().map(|blocks| blocks.iter().any(counts)).collect()
            };
            Self { feed, checked: has_block(false), labelled: has_block(true) }
        })
    }

    fn gaps(&self) -> impl Iterator<Item = usize> {
        (0..self.checked.len()).filter(|&index| !self.checked[index])
    }

    /// The gaps of a hand-written test that look unintended: another RUN line labels the same
    /// functions as this one, and these few besides.
    fn oversights(&self, all: &[Self], functions: &[&Function]) -> Vec<usize> {
        let covers = |other: &&Self| {
            self.labelled.iter().zip(&other.labelled).all(|(ours, theirs)| ours <= theirs)
        };
        let wider: Vec<&Self> = all.iter().filter(covers).collect();
        // Without a label, a check of this function may have been taken for a neighbour's.
        let is_named_nearby = |index: usize| {
            let neighbours = &functions[index.saturating_sub(1)..functions.len().min(index + 2)];
            let mut checks =
                neighbours.iter().flat_map(|neighbour| neighbour.expected_by(self.feed.prefixes()));
            checks.any(|check| {
                check.kind != Kind::Label && check.pattern.contains_str(&*functions[index].name)
            })
        };
        let is_missed = |&index: &usize| {
            wider.iter().any(|other| other.labelled[index]) && !is_named_nearby(index)
        };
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
    !feed.producers.is_empty() && !feed.producers.iter().flatten().any(is_selective)
}

/// The globals that the code mentions, other than where it defines them.
fn referenced_names(text: &[u8]) -> FxHashSet<&[u8]> {
    let is_use = |line: &&[u8]| !matches!(line, [b';' | b'#', ..]) && !line.starts_with(b"define");
    let uses = text.lines().map(<[u8]>::trim_ascii_start).filter(is_use);
    uses.flat_map(|line| line.find_iter("@").filter_map(|at| global_name(&line[at..]))).collect()
}

/// Whether the update script is told to leave some functions out.
fn restricts_generation(text: &[u8]) -> bool {
    let marker = memchr::memmem::Finder::new("UTC_ARGS:");
    let lines = text.lines().filter(|line| marker.find(line).is_some());
    let mut flags = lines.flat_map(|line| line.fields());
    flags.any(|flag| {
        matches!(flag, b"--disable" | b"--function") || flag.starts_with(b"--function=")
    })
}

fn is_discardable(function: &Function) -> bool {
    let linkage = function.code().next().and_then(|define| define.fields().nth(1));
    linkage.is_some_and(|linkage| DISCARDABLE.iter().any(|word| word.as_bytes() == linkage))
}

fn unchecked_function(function: &Function, blind: &[&Feed], generated: bool) -> Option<Finding> {
    let describe = |feed: &&Feed| format!("line {} ({})", feed.line, feed.prefixes().join(","));
    let message = format!(
        "nothing checks `{}` under the RUN {}",
        function.name,
        words::list(blind.iter().map(describe), 4)
    );
    let help = match generated {
        true => {
            "run `atomcheck update`, with --split-prefixes if RUN lines that share a prefix differ here"
        }
        false => "add checks for the function under that RUN line's prefix",
    };
    let prefix = blind.first()?.prefixes().last()?;
    Some(
        Finding::new(Rule::UncheckedFunction, function.line, message, help)
            .under(prefix)
            .in_function(&function.name),
    )
}

fn unchecked_run_line(subject: &Subject, feed: &Feed) -> Option<Finding> {
    let is_real = |kind, pattern| !weak::matches_anything(kind, pattern);
    let in_functions = subject.expectations.functions.iter().flat_map(|function| &function.checks);
    let mut own =
        in_functions.chain(&subject.expectations.outside).filter(|check| feed.reads(check.prefix));
    // FileCheck also finds a directive in the middle of a line, so it has the last word.
    let is_checked = !feed.options.implicit_check_not.is_empty()
        || own.any(|check| is_real(check.kind, check.pattern))
        || CheckFile::new(subject.text)
            .directives(&feed.options)
            .iter()
            .any(|(_, check)| is_real(check.kind, check.pattern));
    let message = format!(
        "this RUN line checks nothing: there is no real check under {}",
        feed.prefixes().join(" or ")
    );
    let help = "write checks, or run `atomcheck update` (with --split-prefixes if it shares all its prefixes)";
    let prefix = feed.prefixes().last().filter(|_| !is_checked)?;
    Some(Finding::new(Rule::UncheckedRunLine, feed.line, message, help).under(prefix))
}
