//! Which FileCheck calls read AMDGPU assembly, or might.

use std::collections::BTreeSet;

use update_tool::LlcHeader;

use super::reason::{OutOfScope, Reason};
use crate::amdgpu::model::LlcArguments;
use crate::shell::Invocation;
use crate::suite::Feed;

/// They pass on what they read unchanged, as far as the audit can tell.
const FAITHFUL: [&str; 2] = ["llvm-as", "cat"];
/// They edit text, and compile nothing.
const FILTERS: [&str; 9] = ["cat", "grep", "sed", "awk", "sort", "tr", "tee", "head", "tail"];

/// A FileCheck call that may read AMDGPU assembly.
pub struct Compilation<'t> {
    pub feed: &'t Feed,
    pub prefixes: BTreeSet<String>,
    pub llc: LlcArguments,
    /// Why no function can be judged under it.
    pub obstacle: Option<Reason>,
}

impl<'t> Compilation<'t> {
    /// `triple` is the module's.
    pub fn new(feed: &'t Feed, triple: &str, header: &LlcHeader) -> Result<Self, OutOfScope> {
        let invocation =
            |stage: &Vec<String>| Invocation::new(stage.iter().map(Into::into).collect());
        let stages: Vec<Invocation> = feed.producers.iter().map(invocation).collect();
        if feed.negated || stages.iter().any(Invocation::is_negated) {
            return Err(OutOfScope::ExpectedToFail);
        }
        let declared = header.tool.as_deref().and_then(|tool| tool.rsplit('/').next());
        let llc_at = stages.iter().position(|stage| is(stage, &["llc"]));
        let known_at = llc_at.or(stages.iter().position(|stage| Some(stage.name()) == declared));
        let compiler = match known_at {
            Some(at) => Some(&stages[at]),
            None => stages.iter().rfind(|stage| !is(stage, &FILTERS)),
        };

        let arguments = compiler.iter().flat_map(|stage| stage.argv.iter().skip(1));
        let arguments: Vec<_> = arguments.map(|word| word.to_string_lossy()).collect();
        let triple =
            header.default_march.as_deref().filter(|_| triple.is_empty()).unwrap_or(triple);
        let mut llc = LlcArguments::parse(&arguments, triple);
        llc.may_be_incomplete |= llc_at.is_none();
        let is_for_amdgpu = llc.is_for_amdgpu();
        if !is_for_amdgpu.unwrap_or(llc.may_be_for_amdgpu()) {
            return Err(OutOfScope::OtherTarget);
        }
        let is_ir_tool = known_at.is_none() && compiler.is_some_and(|it| is(it, &["opt", "llvm"]));
        if is_ir_tool || !llc.emits_assembly() {
            return Err(OutOfScope::NoAssembly);
        }

        let is_faithful = |(at, stage)| Some(at) == known_at || is(stage, &FAITHFUL);
        let obstacle = if known_at.is_none() {
            Some(Reason::UnknownTool)
        } else if is_for_amdgpu.is_none() {
            Some(Reason::UnknownTarget)
        } else {
            (!stages.iter().enumerate().all(is_faithful)).then_some(Reason::Rewritten)
        };
        Ok(Self { feed, prefixes: feed.prefixes().iter().cloned().collect(), llc, obstacle })
    }
}

/// Whether `stage` runs one of `tools`, or a variant such as `llc-22`.
fn is(stage: &Invocation, tools: &[&str]) -> bool {
    let mut variants = tools.iter().filter_map(|tool| stage.name().strip_prefix(tool));
    variants.any(|rest| rest.is_empty() || rest.starts_with('-'))
}
