//! The few lines of assembly that show a violation.

use bstr::ByteSlice;
use serde::Serialize;

use super::check::Missing;
use super::judge::Fault;
use crate::amdgpu::instruction::{Class, Flow, Instruction};
use crate::amdgpu::ir::Kind;
use crate::amdgpu::program::{AsmLine, Hazard, Node};

/// How many ordering instructions are shown on either side of the place.
const CONTEXT: usize = 5;
/// How many lines after its use a wait is taken for one that slipped.
const SLIP: usize = 2;

const IN_FLIGHT: &str = "still in flight";
const MISORDERED: &str = "misordered";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Quote {
    /// In the test or, under `--live`, in the compiler's output.
    pub line: usize,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<&'static str>,
}

impl Quote {
    pub(super) fn of(line: AsmLine<'_>, remark: Option<&'static str>) -> Self {
        let text = line.text.replace("{{$}}", "").trim_ascii().to_str_lossy().replace('\t', " ");
        Self { line: line.number, text, remark }
    }
}

fn sorted(indices: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut indices: Vec<_> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// The ordering instructions around a fault, and the one whose work is still in flight there.
pub fn around_fault(nodes: &[Node<'_>], fault: &Fault<'_>, misplaced: Option<usize>) -> Vec<Quote> {
    let in_flight = match fault.breach.missing {
        Missing::WaitBefore { for_node, .. } | Missing::WaitBeforeWriteBack { for_node, .. } => {
            Some(for_node)
        }
        _ => None,
    };
    let around = fault.node.saturating_sub(CONTEXT)..nodes.len().min(fault.node + CONTEXT + 1);
    let mut shown = sorted(around.chain(in_flight).chain(misplaced));
    // The boundaries of blocks have no line.
    shown.retain(|&index| !nodes[index].line.text.is_empty());
    let first = shown.first().copied();
    let place = shown.iter().copied().find(|&index| index >= fault.node);
    let quote = |index: usize| {
        let Node { line, instruction, .. } = &nodes[index];
        let remark = match fault.operation.kind {
            _ if misplaced == Some(index) => Some(MISORDERED),
            _ if in_flight == Some(index) && instruction.class == Class::Flow(Flow::Call) => {
                Some("its stores may be in flight")
            }
            _ if in_flight == Some(index) && index != fault.node => Some(IN_FLIGHT),
            Kind::Fence if place == Some(index) => Some("the fence is due before this"),
            _ if index == fault.node => Some("the access"),
            _ if in_flight == Some(0) && first == Some(index) => {
                Some("earlier work may be in flight")
            }
            _ => None,
        };
        Quote::of(*line, remark)
    };
    shown.into_iter().map(quote).collect()
}

/// The line that is in flight, the last waits since then, and the lines around the one that runs too early.
pub fn around_hazard(
    lines: &[AsmLine<'_>],
    hazard: &Hazard,
    misplaced: Option<usize>,
) -> Vec<Quote> {
    let since = hazard.cause.unwrap_or(0).max(hazard.line.saturating_sub(100))..hazard.line;
    let waits = since.rev().filter(|&index| Instruction::parse(lines[index].text).wait().is_some());
    let around = hazard.line.saturating_sub(2)..=hazard.line;
    let shown = sorted(around.chain(waits.take(2)).chain(hazard.cause).chain(misplaced));
    let quote = |index: usize| {
        let remark = match hazard.cause {
            _ if misplaced == Some(index) => Some(MISORDERED),
            None if index == hazard.line => Some("the caller's work may be in flight"),
            _ if index == hazard.line => Some("too early"),
            cause => (cause == Some(index)).then_some(IN_FLIGHT),
        };
        Quote::of(lines[index], remark)
    };
    shown.into_iter().map(quote).filter(|quote| !quote.text.is_empty()).collect()
}

/// The wait right after a hazard that would have prevented it.
pub fn late_wait(lines: &[AsmLine<'_>], hazard: &Hazard) -> Option<usize> {
    let parse = |index: usize| (index, Instruction::parse(lines[index].text));
    let mut next = (hazard.line..lines.len())
        .take(SLIP + 1)
        .map(parse)
        .take_while(|(_, it)| !matches!(it.class, Class::Flow(_)));
    let is_enough = |count: u8| count <= hazard.count;
    let (index, _) = next.find(|(index, it)| {
        *index > hazard.line
            && it.wait().and_then(|wait| wait.count(hazard.counter)).is_some_and(is_enough)
    })?;
    // After an access, a wait is more likely that access's own.
    (hazard.line..index).all(|between| parse(between).1.access().is_none()).then_some(index)
}
