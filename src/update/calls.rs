//! The FileCheck calls of a test that checks can be generated for.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use rustc_hash::FxHashSet;
use testfile::{Feed, FeedId};
use update_tool::{
    Ended, ExtraCommand, ExtraOutput, Generated, Plan, PlanError, Printed, Release, Request, Script,
};

use super::problem::Problem;
use crate::engine::Status;
use crate::runner::{Captured, Runner};
use crate::suite::{Parsed, PrefixFilter, ScriptError};

/// Everywhere in this module, a call is an index into `feeds`.
pub struct Calls<'a, 't> {
    parsed: &'a Parsed<'t>,
    pub feeds: &'a [Feed],
}

impl<'a, 't> Calls<'a, 't> {
    pub fn of(parsed: &'a Parsed<'t>) -> Result<Self, ScriptError> {
        Ok(Self { parsed, feeds: parsed.feeds()? })
    }

    /// `request` for this test, narrowed to the calls that `prefixes` selects and to those tied to them, since a
    /// shared block must suit all its readers. `None` if it selects no call.
    pub fn narrow(&self, request: &Request, prefixes: &PrefixFilter) -> Option<Request> {
        let suite = &self.parsed.test.suite;
        let release = suite.checkout_version.or(suite.compiler_version).map(Release::of);
        let request = Request { release: release.unwrap_or_default(), ..request.clone() };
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
        Plan::new(&self.parsed.test.path, self.parsed.source(), self.feeds, request)
    }

    /// A RUN line may find a tool anywhere on `PATH`, but checks are to come from the LLVM in use.
    pub fn require_own_tools(&self, plan: &Plan) -> Result<(), Problem> {
        let tools = &self.parsed.test.suite.tools;
        let (Some(toolchain), [script @ (Script::Cc | Script::Mc | Script::Mca)]) =
            (&tools.toolchain, &plan.scripts()[..])
        else {
            return Ok(());
        };
        let tool = script.tool();
        let is_missing = !tools.overrides.contains_key(OsStr::new(tool))
            && toolchain.resolve(tool.as_ref(), "".as_ref(), "/".as_ref()).is_err();
        let mut feeds = plan.needed().into_iter().map(|call| &self.feeds[call]);
        match feeds.find(|feed| is_missing && feed.producers[0].argv[0] == tool) {
            Some(feed) => {
                Err(Problem::NoTool { line: feed.line, tool, llvm: toolchain.to_string() })
            }
            None => Ok(()),
        }
    }

    /// Runs all that `plan` needs.
    pub fn outputs(&self, runner: &Runner, plan: &Plan) -> Result<Outputs, Problem> {
        let wanted = if plan.reads_feeds() { self.ids(&plan.needed()) } else { Vec::new() };
        self.complete(runner, plan, runner.capture(self.parsed, &wanted)?)
    }

    /// Runs what `plan` needs besides the calls that have been `captured`.
    pub fn complete(
        &self,
        runner: &Runner,
        plan: &Plan,
        captured: Vec<Captured>,
    ) -> Result<Outputs, Problem> {
        let execute = |ExtraCommand { feed, argv, stdin }: &ExtraCommand| {
            let output = runner.run_derived(self.parsed, self.feeds[*feed].id.run, argv, stdin)?;
            let ended = match output.status {
                Status::Exited(0) => Ended::Success,
                Status::Exited(_) => Ended::Failure,
                _ => Ended::Crash,
            };
            Ok::<_, Problem>(Printed { ended, stdout: output.stdout, stderr: output.stderr })
        };
        let extra = plan.run_extra_commands(&inputs(&captured), execute)?;
        Ok(Outputs { captured, extra })
    }

    /// The calls outside `group` that read a prefix of one inside it, and are meant to pass.
    pub fn other_readers(&self, group: &[usize]) -> Vec<usize> {
        let prefixes_of = |&call: &usize| self.feeds[call].prefixes();
        let shared: FxHashSet<&String> = group.iter().flat_map(prefixes_of).collect();
        let group: FxHashSet<&usize> = group.iter().collect();
        let others = (0..self.feeds.len())
            .filter(|call| !group.contains(call) && !self.feeds[*call].checker.is_negated);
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
}

/// Each of `captured` with the feed that read it.
pub fn pair<'c>(feeds: &'c [Feed], captured: &'c [Captured]) -> Vec<(&'c Feed, &'c Captured)> {
    let with_feed = |read: &'c Captured| {
        Some((&feeds[feeds.binary_search_by_key(&read.id, |it| it.id).ok()?], read))
    };
    captured.iter().filter_map(with_feed).collect()
}

/// What a plan's checks are made from.
pub struct Outputs {
    /// What the calls that it needs have read, in their order, if it reads that.
    pub captured: Vec<Captured>,
    pub extra: ExtraOutput,
}

impl Outputs {
    pub fn generate(&self, plan: &Plan) -> Generated {
        plan.generate(&inputs(&self.captured), &self.extra)
    }
}

pub fn inputs(captured: &[Captured]) -> Vec<&[u8]> {
    captured.iter().map(|read| &read.input[..]).collect()
}
