//! Holds a new text against the outputs that it was made from.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{CheckFile, Failure};
use rayon::prelude::*;

use super::calls::Calls;
use super::problem::{Problem, Rejection};
use crate::runner::{Captured, UnknownTarget};
use crate::suite::Feed;

/// One for each FileCheck call that would reject the text `new`.
pub fn rejections(calls: &[(&Feed, &Captured)], old: &[u8], new: &[u8]) -> Vec<Rejection> {
    if calls.is_empty() {
        return Vec::new();
    }
    let checks = CheckFile::new(new);
    let rejection = |&(feed, captured): &(&Feed, &Captured)| {
        let verdict = filecheck::check(&feed.options, &checks, &captured.input);
        (!verdict.passed()).then(|| describe(feed, verdict.failures().first(), old, new))
    };
    calls.par_iter().filter_map(rejection).collect()
}

/// For a test marked `XFAIL`, which lit fails once its checks hold.
pub fn unexpected_pass(calls: &[(&Feed, &Captured)], new: &[u8]) -> Option<Problem> {
    rejections(calls, new, new).is_empty().then_some(Problem::UnexpectedPass)
}

fn describe(feed: &Feed, failure: Option<&Failure>, old: &[u8], new: &[u8]) -> Rejection {
    let Some(failure) = failure else {
        return Rejection { run: feed.line, line: None, reason: String::new() };
    };
    let check = failure.line.and_then(|line| new.lines().nth(line.checked_sub(1)?));
    // Only a check that the user wrote has a line in the file as it stays.
    let mut places =
        old.lines().zip(1..).filter(|(text, _)| Some(text.trim()) == check.map(ByteSlice::trim));
    let line = places.next().filter(|_| places.next().is_none()).map(|(_, line)| line);
    let function = failure.label.iter().map(|label| format!(" in {label}")).collect::<String>();
    let check = check.unwrap_or_default().trim().as_bstr();
    Rejection { run: feed.line, line, reason: format!("{function}: {}\n{check}", failure.message) }
}

/// A problem for each processor or feature that the compiler did not know.
pub fn unknown_targets(
    calls: &[(&Feed, &Captured)],
    test: &[u8],
) -> impl Iterator<Item = Problem> + use<> {
    let mut lines = BTreeMap::new();
    for (feed, captured) in calls {
        // After `2>&1` the complaint is among the output.
        let outputs = [&captured.stderr, &captured.input].into_iter();
        for unknown in outputs.flat_map(|output| UnknownTarget::all_in(output, test)) {
            lines.entry(unknown).or_insert(feed.line);
        }
    }
    lines.into_iter().map(|(target, line)| Problem::UnknownTarget { line, target })
}

/// A problem for each call outside `generated` that has nothing to check in `text`.
pub fn left_without_checks(calls: &Calls, generated: &[usize], text: &[u8]) -> Vec<Problem> {
    let checks = LazyCell::new(|| CheckFile::new(text));
    let others = calls.feeds.iter().enumerate().filter(|(call, _)| !generated.contains(call));
    let is_bare = |feed: &&Feed| {
        feed.options.implicit_check_not.is_empty() && checks.directives(&feed.options).is_empty()
    };
    let describe = |feed: &Feed| Problem::NoChecks { prefixes: feed.prefixes().to_vec() };
    others.map(|(_, feed)| feed).filter(is_bare).map(describe).collect()
}
