//! What an audit finds, as data.

use std::fmt;

use bstr::ByteSlice;
use serde::Serialize;

use super::check::{Checker, Missing};
use super::judge::Fault;
use super::reason::{NotAudited, Reason};
use crate::amdgpu::instruction::{Class, Flow};
use crate::amdgpu::ir::Kind;
use crate::amdgpu::model::Rule;
use crate::amdgpu::program::Node;
use crate::skipped::{Item, Skipped};

/// How many ordering instructions a violation shows on either side of its place.
const CONTEXT: usize = 5;

/// A function under one RUN line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pair {
    pub file: String,
    pub function: String,
    pub prefix: String,
    pub run_line: usize,
}

/// A departure from the documented sequence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    #[serde(flatten)]
    pub pair: Pair,
    pub rule: Rule,
    pub cpu: String,
    /// The IR operation, and its line.
    pub operation: String,
    pub line: usize,
    pub missing: String,
    /// The ordering instructions around the place.
    pub assembly: Vec<Quote>,
    /// The section of the document that has the sequence.
    pub section: &'static str,
}

/// One line of a violation's assembly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Quote {
    /// In the test or, under `--live`, in the compiler's output.
    pub line: usize,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<&'static str>,
}

/// A pair that is neither passed nor failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unjudged {
    #[serde(flatten)]
    pub pair: Pair,
    pub reason: Reason,
}

/// The outcome of auditing any number of tests.
#[derive(Debug, Default)]
pub struct Audit {
    /// How many pairs passed or failed.
    pub judged: usize,
    pub unjudged: Vec<Unjudged>,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    pub waived: Vec<Violation>,
}

impl Audit {
    /// The first pair, if the audit understands none of the RUN lines that it should judge.
    pub fn misunderstood_run_line(&self) -> Option<&Unjudged> {
        let understands_none =
            self.judged == 0 && self.unjudged.iter().all(|it| it.reason.is_about_run_line());
        self.unjudged.first().filter(|_| understands_none)
    }

    pub fn tally_unjudged(&self, skipped: &mut Skipped) {
        for Unjudged { pair, reason } in &self.unjudged {
            let item = Item::Function { file: (&pair.file).into(), name: pair.function.clone() };
            skipped.add(item, &NotAudited(*reason));
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.judged += other.judged;
        self.unjudged.extend(other.unjudged);
        self.violations.extend(other.violations);
        self.warnings.extend(other.warnings);
        self.waived.extend(other.waived);
        self
    }
}

impl Violation {
    pub(super) fn new(pair: Pair, fault: &Fault<'_>, checker: &Checker<'_>) -> Self {
        let is_fence = fault.operation.kind == Kind::Fence;
        let place = if is_fence { "the fence" } else { "the access" };
        let missing = match fault.breach.missing {
            Missing::Atomic => "an atomic instruction; the rmw became a load".to_owned(),
            Missing::Bits(bits) => format!("`{bits}` on the access"),
            Missing::WriteBack(wanted) if is_fence => format!("`{wanted}`"),
            Missing::WriteBack(wanted) => format!("`{wanted}` before the access"),
            Missing::Invalidate(wanted) => format!("`{wanted}` after {place}"),
            Missing::WaitBefore { counter, .. } if is_fence => {
                format!("a wait for {}(0)", counter.name())
            }
            Missing::WaitBefore { counter, .. } => {
                format!("a wait for {}(0) before the access", counter.name())
            }
            Missing::WaitAfter(counter) => {
                format!("a wait for {}(0) right after the access", counter.name())
            }
        };
        Self {
            pair,
            rule: fault.breach.rule,
            cpu: checker.target.cpu.clone(),
            operation: fault.operation.text.to_str_lossy().into_owned(),
            line: fault.operation.line,
            missing,
            assembly: quote(&checker.program.nodes, fault),
            section: checker.target.table.section,
        }
    }

    /// The IR operation, the assembly, what is missing and the rule, on several lines.
    pub fn explain(&self) -> String {
        let mut lines = vec![format!("IR        {:>5}  {}", self.line, self.operation)];
        let width = self.assembly.iter().map(|quote| quote.text.len()).max().unwrap_or(0);
        for (index, Quote { line, text, remark }) in self.assembly.iter().enumerate() {
            let heading = if index == 0 { "assembly" } else { "" };
            lines.push(match remark {
                Some(remark) => format!("{heading:9} {line:>5}  {text:width$}  <- {remark}"),
                None => format!("{heading:9} {line:>5}  {text}"),
            });
        }
        lines.push(format!("missing   {}", self.missing));
        lines.push(format!("rule      {}: {}", self.rule, self.rule.statement()));
        lines.push(format!("          (AMDGPUUsage, Memory Model {})", self.section));
        lines.join("\n")
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Pair { function, prefix, .. } = &self.pair;
        write!(f, "@{function} under {prefix} lacks {} [{}]", self.missing, self.rule)
    }
}

/// The lines around a fault, and the one whose work is still in flight there.
fn quote(nodes: &[Node<'_>], fault: &Fault<'_>) -> Vec<Quote> {
    let in_flight = match fault.breach.missing {
        Missing::WaitBefore { for_node, .. } => Some(for_node),
        _ => None,
    };
    let around = fault.node.saturating_sub(CONTEXT)..nodes.len().min(fault.node + CONTEXT + 1);
    let mut shown: Vec<usize> = around.chain(in_flight).collect();
    shown.sort_unstable();
    shown.dedup();
    // The boundaries of blocks have no line.
    shown.retain(|&index| !nodes[index].line.text.is_empty());
    let first = shown.first().copied();
    let place = shown.iter().copied().find(|&index| index >= fault.node);
    let quote = |index: usize| {
        let Node { line, instruction, .. } = &nodes[index];
        let remark = match fault.operation.kind {
            _ if in_flight == Some(index) && instruction.class == Class::Flow(Flow::Call) => {
                Some("its stores may be in flight")
            }
            _ if in_flight == Some(index) && index != fault.node => Some("still in flight"),
            Kind::Fence if place == Some(index) => Some("the fence is due before this"),
            _ if index == fault.node => Some("the access"),
            _ if in_flight == Some(0) && first == Some(index) => {
                Some("earlier work may be in flight")
            }
            _ => None,
        };
        let text = line.text.replace("{{$}}", "").to_str_lossy().replace('\t', " ");
        Quote { line: line.number, text, remark }
    };
    shown.into_iter().map(quote).collect()
}
