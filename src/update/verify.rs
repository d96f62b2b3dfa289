//! Holds a new text against the outputs that it was made from.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bstr::ByteSlice;
use filecheck::{CheckFile, Failure};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::outcome::remark;
use crate::runner::{Captured, Problem};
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

/// A problem for each processor or feature that the compiler did not know. It goes on without, so its
/// output is not for the target that the test names.
pub fn unknown_targets(calls: &[(&Feed, &Captured)], test: &[u8]) -> Vec<Problem> {
    const COMPLAINT: &str = "is not a recognized";
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("'([^'\n]*)' {COMPLAINT} (processor|feature) for this target"))
            .expect("valid")
    });
    let mut lines = BTreeMap::new();
    for (feed, captured) in calls {
        // After `2>&1` the complaint is among the output.
        for found in [&captured.stderr, &captured.input]
            .into_iter()
            .flat_map(|text| UNKNOWN.captures_iter(text))
        {
            let (_, [name, kind]) = found.extract();
            lines.entry((kind.as_bstr(), name.as_bstr())).or_insert(feed.line);
        }
    }
    // A test may be about this very complaint.
    if lines.is_empty() || test.contains_str(COMPLAINT) {
        return Vec::new();
    }
    let describe = |((kind, name), line)| {
        let message = format!(
            "the compiler does not know the {kind} '{name}', so its output is for some other target; \
             correct the name, or choose a newer compiler with --llvm-bin"
        );
        remark(Some(line), message)
    };
    lines.into_iter().map(describe).collect()
}
