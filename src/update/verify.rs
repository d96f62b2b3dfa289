//! Holds a new text against the outputs that it was made from.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{CheckFile, Failure};
use rayon::prelude::*;

use super::calls::Calls;
use super::problem::{Problem, Rejection};
use crate::runner::{Captured, UnknownTarget};
use testfile::Feed;

/// One for each FileCheck call that would reject the text `new`.
pub fn rejections(calls: &[(&Feed, &Captured)], old: &[u8], new: &CheckFile) -> Vec<Rejection> {
    let rejection = |&(feed, captured): &(&Feed, &Captured)| {
        let verdict = filecheck::check(&feed.options, new, &captured.input);
        (!verdict.passed()).then(|| describe(feed, verdict.failures().first(), old, new.text()))
    };
    calls.par_iter().filter_map(rejection).collect()
}

/// For a test marked `XFAIL`, which lit fails once its checks hold.
pub fn unexpected_pass(calls: &[(&Feed, &Captured)], new: &CheckFile) -> Option<Problem> {
    rejections(calls, new.text(), new).is_empty().then_some(Problem::UnexpectedPass)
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
        for unknown in UnknownTarget::in_captured(captured, test) {
            lines.entry(unknown).or_insert(feed.line);
        }
    }
    lines.into_iter().map(|(target, line)| Problem::UnknownTarget { line, target })
}

/// A problem for each call outside `generated` that has nothing to check.
pub fn left_without_checks(calls: &Calls, generated: &[usize], checks: &CheckFile) -> Vec<Problem> {
    let others =
        calls.feeds.iter().enumerate().filter(|(call, _)| generated.binary_search(call).is_err());
    let is_bare = |feed: &&Feed| {
        !feed.checker.is_negated
            && feed.options.implicit_check_not.is_empty()
            && checks.directives(&feed.options).is_empty()
    };
    let describe = |feed: &Feed| Problem::NoChecks { prefixes: feed.prefixes().to_vec() };
    others.map(|(_, feed)| feed).filter(is_bare).map(describe).collect()
}
