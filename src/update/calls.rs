//! The FileCheck calls of a test that checks can be generated for.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use update_tool::{Generated, Plan, PlanError, Request};

use crate::runner::Captured;
use crate::suite::{self, Feed, FeedId, PrefixFilter, ScriptError, Test};

/// Everywhere in this module, a call is an index into `feeds`.
pub struct Calls<'a> {
    test: &'a Test,
    text: &'a [u8],
    pub feeds: Vec<Feed>,
    /// `feeds`, as `update_tool` takes them.
    plain: Vec<update_tool::Feed>,
}

impl<'a> Calls<'a> {
    /// The calls in `text`, a version of `test`, but for those that are meant to fail.
    pub fn of(test: &'a Test, text: &'a [u8]) -> Result<Self, ScriptError> {
        let mut feeds = suite::feeds(test, text)?;
        feeds.retain(|feed| !feed.negated);
        let plain = |feed: &Feed| update_tool::Feed {
            line: feed.line,
            producers: feed.producers.clone(),
            filecheck: feed.arguments.clone(),
            prefixes: feed.prefixes().to_vec(),
            reads_stderr: feed.reads_stderr,
        };
        let plain = feeds.iter().map(plain).collect();
        Ok(Self { test, text, feeds, plain })
    }

    /// `request`, narrowed to the calls that `prefixes` selects and to those tied to them, since a
    /// shared block must suit all its readers. `None` if it selects no call.
    pub fn narrow(&self, request: &Request, prefixes: &PrefixFilter) -> Option<Request> {
        let request = request.clone();
        if prefixes.is_everything() {
            return Some(request);
        }
        let is_selected = |&call: &usize| prefixes.selects(self.feeds[call].prefixes());
        let mut selected: Vec<usize> = (0..self.feeds.len()).filter(is_selected).collect();
        while let readers @ [_, ..] = &self.other_readers(&selected)[..] {
            selected.extend(readers);
        }
        (!selected.is_empty()).then_some(Request { only: Some(selected), ..request })
    }

    pub fn plan(&self, request: &Request) -> Result<Plan<'_>, PlanError> {
        update_tool::plan(&self.test.path, self.text, &self.plain, request)
    }

    /// The calls outside `group` that read a prefix of one inside it.
    pub fn other_readers(&self, group: &[usize]) -> Vec<usize> {
        let prefixes_of = |&call: &usize| self.feeds[call].prefixes();
        let shared: FxHashSet<&String> = group.iter().flat_map(prefixes_of).collect();
        let others = (0..self.feeds.len()).filter(|call| !group.contains(call));
        others
            .filter(|call| prefixes_of(call).iter().any(|prefix| shared.contains(prefix)))
            .collect()
    }

    /// The indices of the RUN lines that do nothing but lead up to one of `calls`, ascending.
    pub fn run_lines_covered_by(&self, calls: &[usize]) -> Vec<usize> {
        let feeds = calls.iter().map(|&call| &self.feeds[call]);
        let whole = feeds.filter(|feed| feed.is_whole_line).map(|feed| feed.id.run);
        Vec::from_iter(BTreeSet::from_iter(whole))
    }

    pub fn ids(&self, calls: &[usize]) -> Vec<FeedId> {
        calls.iter().map(|&call| self.feeds[call].id).collect()
    }

    /// Each of `captured` with the call that read it.
    pub fn pair<'c>(&self, captured: &'c [Captured]) -> Vec<(&Feed, &'c Captured)> {
        let call_of =
            |read: &'c Captured| Some((self.feeds.iter().find(|feed| feed.id == read.id)?, read));
        captured.iter().filter_map(call_of).collect()
    }
}

/// `captured` is what the calls that `plan` needs have read, in their order.
pub fn generate(plan: &Plan, captured: &[Captured]) -> Generated {
    let outputs: Vec<&[u8]> = captured.iter().map(|read| &read.input[..]).collect();
    update_tool::generate(plan, &outputs)
}
