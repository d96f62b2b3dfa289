//! Which FileCheck calls read AMDGPU assembly, or might.

use std::collections::BTreeSet;

use testfile::{Command, Feed, Output};

use super::reason::{OutOfScope, Reason};
use crate::amdgpu::model::LlcArguments;

/// A FileCheck call that may read AMDGPU assembly.
pub struct Compilation<'t> {
    pub feed: &'t Feed,
    pub prefixes: BTreeSet<String>,
    pub llc: LlcArguments,
    /// Why no function can be judged under it.
    pub obstacle: Option<Reason>,
}

impl<'t> Compilation<'t> {
    pub fn new(feed: &'t Feed) -> Result<Self, OutOfScope> {
        if feed.producers.iter().chain([&feed.checker]).any(|stage| stage.is_negated) {
            return Err(OutOfScope::ExpectedToFail);
        }
        let compiler = feed.compiler().unwrap_or(&feed.checker);
        let llc = LlcArguments::new(compiler, feed.target.clone());
        let is_for_amdgpu = llc.is_for_amdgpu();
        if !is_for_amdgpu.unwrap_or(llc.may_be_for_amdgpu()) {
            return Err(OutOfScope::OtherTarget);
        }
        let is_llc = |stage: &Command| stage.output() == Some(Output::MachineCode);
        let is_other_tool =
            !is_llc(compiler) && compiler.tool.is_some() && feed.compiler().is_some();
        if is_other_tool || !llc.emits_assembly() {
            return Err(OutOfScope::NoAssembly);
        }

        let mut others = feed.producers.iter().filter(|stage| !std::ptr::eq(*stage, compiler));
        let obstacle = if !is_llc(compiler) {
            Some(Reason::UnknownTool)
        } else if is_for_amdgpu.is_none() {
            Some(Reason::UnknownTarget)
        } else {
            others
                .any(|stage| stage.output() != Some(Output::Unchanged))
                .then_some(Reason::Rewritten)
        };
        Ok(Self { feed, prefixes: feed.prefixes().iter().cloned().collect(), llc, obstacle })
    }
}
