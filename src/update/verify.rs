//! Holds a new text against what its FileCheck calls read.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{CheckFile, Failure};
use rayon::prelude::*;
use testfile::{Feed, FeedId};

use super::calls::{Calls, pair};
use super::problem::{Problem, Rejection};
use crate::runner::{Captured, Runner, UnknownTarget};
use crate::suite::Parsed;

pub struct Verifier<'a, 't> {
    pub runner: &'a Runner<'a>,
    /// The version of the test that has run: the old one, or a copy of the new.
    pub ran: &'a Parsed<'t>,
    /// The calls that are regenerated, and what they read.
    pub needed: &'a [usize],
    pub captured: &'a [Captured],
    /// The calls of the new text.
    pub feeds: &'a [Feed],
    pub old: &'a [u8],
    pub new: &'a CheckFile,
}

impl Verifier<'_, '_> {
    /// The calls that are not regenerated, but read a prefix that is.
    pub fn other_readers(&self) -> Result<Vec<usize>, Problem> {
        Ok(Calls::of(self.ran)?.other_readers(self.needed))
    }

    /// A problem for each of the regenerated calls and the `readers` that rejects the new text.
    pub fn would_fail(&self, readers: &[usize]) -> Result<Vec<Problem>, Problem> {
        let more = self.runner.capture_reached(self.ran, &Calls::of(self.ran)?.ids(readers))?;
        let rejections = [self.captured, &more].into_iter().flat_map(|it| self.rejections(it));
        Ok(rejections.map(Problem::WouldFail).collect())
    }

    /// Runs again the commands whose output may vary.
    pub fn second_start(&self) -> Result<Vec<Problem>, Problem> {
        let ids: Vec<FeedId> =
            self.captured.iter().filter(|it| it.may_vary).map(|it| it.id).collect();
        let again = self.runner.capture_reached(self.ran, &ids)?;
        Ok(self.rejections(&again).into_iter().map(Problem::Unrepeatable).collect())
    }

    /// For a test marked `XFAIL`, which lit fails once its checks hold.
    pub fn unexpected_pass(&self) -> Option<Problem> {
        self.rejections(self.captured).is_empty().then_some(Problem::UnexpectedPass)
    }

    /// A problem for each processor or feature that the compiler did not know: those that alter
    /// the code, and the others.
    pub fn unknown_targets(&self) -> (Vec<Problem>, Vec<Problem>) {
        let mut lines = BTreeMap::new();
        for (feed, captured) in pair(self.feeds, self.captured) {
            for unknown in UnknownTarget::in_captured(captured, self.old) {
                lines.entry(unknown).or_insert(feed.line);
            }
        }
        let problems =
            lines.into_iter().map(|(target, line)| Problem::UnknownTarget { line, target });
        problems.partition(
            |it| matches!(it, Problem::UnknownTarget { target, .. } if target.alters_code()),
        )
    }

    /// A problem for each call that is not regenerated and has nothing to check.
    pub fn left_without_checks(&self) -> impl Iterator<Item = Problem> {
        let others = self
            .feeds
            .iter()
            .enumerate()
            .filter(|(call, _)| self.needed.binary_search(call).is_err());
        let is_bare = |feed: &&Feed| {
            !feed.checker.is_negated
                && feed.options.implicit_check_not.is_empty()
                && self.new.directives(&feed.options).is_empty()
        };
        let describe = |feed: &Feed| Problem::NoChecks { prefixes: feed.prefixes().to_vec() };
        others.map(|(_, feed)| feed).filter(is_bare).map(describe)
    }

    fn rejections(&self, captured: &[Captured]) -> Vec<Rejection> {
        let (old, new) = (self.old, self.new);
        let rejection = |(feed, captured): (&Feed, &Captured)| {
            let verdict = filecheck::check(&feed.options, new, &captured.input);
            (!verdict.passed()).then(|| describe(feed, verdict.failures().first(), old, new.text()))
        };
        pair(self.feeds, captured).into_par_iter().filter_map(rejection).collect()
    }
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
