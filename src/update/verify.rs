//! Holds a new text against the outputs that it was made from.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{CheckFile, Failure};
use rayon::prelude::*;

use super::calls::Calls;
use super::outcome::remark;
use crate::runner::{Captured, Problem, UnknownTarget};
use crate::suite::Feed;

/// A problem for each FileCheck call that would reject the text `new`.
pub fn failures(calls: &[(&Feed, &Captured)], old: &[u8], new: &[u8]) -> Vec<Problem> {
    let checks = CheckFile::new(new);
    let failure = |&(feed, captured): &(&Feed, &Captured)| {
        let verdict = filecheck::check(&feed.options, &checks, &captured.input);
        (!verdict.passed()).then(|| describe(feed, verdict.failures().first(), old, new))
    };
    calls.par_iter().filter_map(failure).collect()
}

/// For a test marked `XFAIL`, which lit fails once its checks hold.
pub fn unexpected_pass(calls: &[(&Feed, &Captured)], new: &[u8]) -> Option<Problem> {
    let message = "the new checks pass, but the test is marked `XFAIL:`; remove that line if the \
                   output is right";
    failures(calls, new, new).is_empty().then(|| remark(None, message))
}

fn describe(feed: &Feed, failure: Option<&Failure>, old: &[u8], new: &[u8]) -> Problem {
    let outcome =
        format!("with its checks regenerated, the test would fail the RUN line {}", feed.line);
    let Some(failure) = failure else {
        return remark(Some(feed.line), outcome);
    };
    let check = failure.line.and_then(|line| new.lines().nth(line.checked_sub(1)?));
    // Only a check that the user wrote has a line in the file as it stays.
    let mut places =
        old.lines().zip(1..).filter(|(text, _)| Some(text.trim()) == check.map(ByteSlice::trim));
    let kept_at = places.next().filter(|_| places.next().is_none()).map(|(_, line)| line);
    let function = failure.label.iter().map(|label| format!(" in {label}")).collect::<String>();
    let message = format!(
        "{outcome}{function}: {}\n{}",
        failure.message,
        check.unwrap_or_default().trim().as_bstr(),
    );
    remark(kept_at.or(Some(feed.line)), message.trim_end())
}

/// A problem for each processor or feature that the compiler did not know.
pub fn unknown_targets(calls: &[(&Feed, &Captured)], test: &[u8]) -> Vec<Problem> {
    let mut lines = BTreeMap::new();
    for (feed, captured) in calls {
        // After `2>&1` the complaint is among the output.
        let outputs = [&captured.stderr, &captured.input].into_iter();
        for unknown in outputs.flat_map(|output| UnknownTarget::all_in(output, test)) {
            lines.entry(unknown).or_insert(feed.line);
        }
    }
    lines.into_iter().map(|(unknown, line)| remark(Some(line), unknown)).collect()
}

/// A problem for each call outside `generated` that has nothing to check in `text`.
pub fn left_without_checks(calls: &Calls, generated: &[usize], text: &[u8]) -> Vec<Problem> {
    let checks = LazyCell::new(|| CheckFile::new(text));
    let others = calls.feeds.iter().enumerate().filter(|(call, _)| !generated.contains(call));
    let is_bare = |feed: &&Feed| {
        feed.options.implicit_check_not.is_empty() && checks.directives(&feed.options).is_empty()
    };
    let describe = |feed: &Feed| {
        let prefixes = feed.prefixes().join(",");
        remark(
            None,
            format!(
                "no checks can be generated for the RUN line with {prefixes}, which fails without any; write them by hand"
            ),
        )
    };
    others.map(|(_, feed)| feed).filter(is_bare).map(describe).collect()
}
