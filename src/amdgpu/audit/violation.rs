//! A broken rule as data, and in words.

use std::fmt;

use bstr::ByteSlice;
use serde::Serialize;
use testfile::FeedId;

use super::check::{Checker, Missing};
use super::excerpt::{self, Quote};
use super::judge::Fault;
use super::rewrite::Loss;
use crate::amdgpu::instruction::Counter;
use crate::amdgpu::ir::{Function, Kind};
use crate::amdgpu::model::{Rule, Subtarget};
use crate::amdgpu::program::{AsmLine, Hazard};

/// The `section` of a rule about IR.
const LANGUAGE_REFERENCE: &str = "LangRef";

/// A function under one RUN line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pair {
    pub file: String,
    pub function: String,
    pub prefix: String,
    pub run_line: usize,
    #[serde(skip)]
    pub feed: FeedId,
    #[serde(skip)]
    pub function_line: usize,
}

/// A departure from the documents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    #[serde(flatten)]
    pub pair: Pair,
    pub rule: Rule,
    pub cpu: String,
    /// The IR operation and its line, or for a data wait those of the function.
    pub operation: String,
    pub line: usize,
    pub missing: String,
    /// The instruction that is `missing` where it is due, and stands elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub misordered: Option<String>,
    /// The compiler's output around the place.
    pub assembly: Vec<Quote>,
    /// The section of the document that has the sequence.
    pub section: &'static str,
    /// The document does not quite forbid it.
    #[serde(skip)]
    pub is_warning: bool,
}

impl Violation {
    pub(super) fn of_fault(
        pair: Pair,
        fault: &Fault<'_>,
        checker: &Checker<'_>,
        misplaced: Option<usize>,
    ) -> Self {
        let nodes = &checker.program.nodes;
        Self {
            pair,
            rule: fault.breach.rule,
            cpu: checker.target.cpu.clone(),
            operation: fault.operation.text.to_str_lossy().into_owned(),
            line: fault.operation.line,
            missing: describe(fault.breach.missing, fault.operation.kind),
            misordered: misplaced.map(|node| Quote::of(nodes[node].line, None).text),
            assembly: excerpt::around_fault(nodes, fault, misplaced),
            section: checker.target.table.section,
            is_warning: fault.breach.is_warning,
        }
    }

    pub(super) fn of_hazard(
        pair: Pair,
        hazard: &Hazard,
        function: &Function<'_>,
        lines: &[AsmLine<'_>],
        target: &Subtarget,
    ) -> Self {
        let place = match hazard.rule {
            Rule::EntryWait => "on entry",
            Rule::ReturnWait => "before the return",
            Rule::BarrierWait => "before the barrier",
            Rule::SourceWait => "before the register is overwritten",
            Rule::LdsLoadWait => "before LDS is accessed",
            _ => "before the register is used",
        };
        let misplaced = excerpt::late_wait(lines, hazard);
        Self {
            rule: hazard.rule,
            cpu: target.cpu.clone(),
            operation: function.heading.to_str_lossy().into_owned(),
            line: pair.function_line,
            missing: format!("a wait for {}({}) {place}", hazard.counter.name(), hazard.count),
            misordered: misplaced.map(|index| Quote::of(lines[index], None).text),
            assembly: excerpt::around_hazard(lines, hazard, misplaced),
            section: target.table.section,
            is_warning: false,
            pair,
        }
    }

    pub(super) fn of_loss(pair: Pair, loss: Loss<'_>, lines: &[AsmLine<'_>], cpu: &str) -> Self {
        Self {
            pair,
            rule: loss.rule,
            cpu: cpu.to_owned(),
            operation: loss.original.text.to_str_lossy().into_owned(),
            line: loss.original.line,
            missing: loss.missing,
            misordered: None,
            assembly: Vec::from_iter(loss.line.map(|index| Quote::of(lines[index], None))),
            section: LANGUAGE_REFERENCE,
            is_warning: loss.is_warning,
        }
    }

    pub fn is_about_ir(&self) -> bool {
        self.section == LANGUAGE_REFERENCE
    }

    /// What is wrong, as a heading and a phrase.
    pub fn complaint(&self) -> (&'static str, String) {
        match &self.misordered {
            Some(instruction) => {
                ("misordered", format!("`{instruction}`; the rule needs {}", self.missing))
            }
            None => ("missing", self.missing.clone()),
        }
    }

    /// Where the rule comes from.
    pub fn citation(&self) -> String {
        match self.rule {
            _ if self.is_about_ir() => {
                format!("{LANGUAGE_REFERENCE}, Atomic Memory Ordering Constraints")
            }
            Rule::EntryWait | Rule::ReturnWait => "AMDGPUUsage, Non-Kernel Functions".to_owned(),
            Rule::SourceWait => "AMD's ISA manual, Data Dependency Resolution".to_owned(),
            _ => format!("AMDGPUUsage, Memory Model {}", self.section),
        }
    }

    /// The IR, the output, what is wrong and the rule, on several lines.
    pub fn explain(&self) -> String {
        let mut lines = vec![format!("IR        {:>5}  {}", self.line, self.operation)];
        let width = self.assembly.iter().map(|quote| quote.text.len()).max().unwrap_or(0);
        let mut heading = if self.is_about_ir() { "became" } else { "assembly" };
        for Quote { line, text, remark } in &self.assembly {
            let heading = std::mem::take(&mut heading);
            lines.push(match remark {
                Some(remark) => format!("{heading:9} {line:>5}  {text:width$}  <- {remark}"),
                None => format!("{heading:9} {line:>5}  {text}"),
            });
        }
        let (heading, complaint) = self.complaint();
        lines.push(format!("{heading:9} {complaint}"));
        lines.push(format!("rule      {}: {}", self.rule, self.rule.statement()));
        lines.push(format!("          ({})", self.citation()));
        lines.join("\n")
    }
}

fn describe(missing: Missing, kind: Kind) -> String {
    let is_fence = kind == Kind::Fence;
    let place = if is_fence { "the fence" } else { "the access" };
    let wait = |counter: Counter| format!("a wait for {}(0)", counter.name());
    match missing {
        Missing::Atomic => "an atomic instruction; the rmw became a load".to_owned(),
        Missing::Bits(bits) => format!("`{bits}` on the access"),
        Missing::WriteBack(wanted) if is_fence => format!("`{wanted}`"),
        Missing::WriteBack(wanted) => format!("`{wanted}` before the access"),
        Missing::Invalidate(wanted) => format!("`{wanted}` after {place}"),
        Missing::WaitBefore { counter, .. } if is_fence => wait(counter),
        Missing::WaitBefore { counter, .. } => wait(counter) + " before the access",
        Missing::WaitBeforeWriteBack { counter, .. } => wait(counter) + " before the write-back",
        Missing::WaitAfter(counter) => wait(counter) + " right after the access",
        Missing::WaitAfterInvalidate(counter) => wait(counter) + " after the invalidate",
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Pair { function, prefix, .. } = &self.pair;
        write!(f, "@{function} under {prefix} ")?;
        match &self.misordered {
            Some(instruction) => write!(f, "has `{instruction}` misordered [{}]", self.rule),
            None => write!(f, "lacks {} [{}]", self.missing, self.rule),
        }
    }
}
