//! From a plan and its outputs to the new text.

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::CheckFile;

use crate::findings::{Objection, Warning};
use crate::plan::Plan;
use crate::repairs::Repairs;
use crate::rewrite::{Draft, rewrite};
use crate::source::Source;
use crate::{split, verify};

#[derive(Clone, Debug)]
pub struct Generated {
    pub text: Vec<u8>,
    /// In the order of the lines that they are about.
    pub warnings: Vec<Warning>,
    /// With any of these, `text` is only to be written by force.
    pub objections: Vec<Objection>,
    /// Prefixes were split, so the feeds of `text` have more of them. Their outputs are the same.
    pub run_lines_changed: bool,
}

/// Regenerates a test from the `outputs` of the feeds that [`Plan::needed`] lists, in that order.
pub fn generate(plan: &Plan, outputs: &[&[u8]]) -> Generated {
    let unix_outputs: Vec<Cow<[u8]>> =
        outputs.iter().map(|output| with_unix_line_ends(output)).collect();
    let mut by_feed: Vec<&[u8]> = vec![b""; plan.feeds.len()];
    for (feed, output) in plan.needed().into_iter().zip(&unix_outputs) {
        by_feed[feed] = output;
    }
    let mut draft = best_draft(plan, &by_feed);
    let advice = split::advise(plan, &by_feed, &mut draft.findings);
    let split = plan.request.split_prefixes.then(|| split::apply(plan, &advice)).flatten();
    if let Some((text, feeds)) = &split {
        let plan = Plan { source: Source::new(text, feeds), feeds, ..plan.clone() };
        draft = best_draft(&plan, &by_feed);
        split::advise(&plan, &by_feed, &mut draft.findings);
    }
    let Draft { text, mut findings, .. } = draft;
    findings.warnings.sort_by_key(Warning::line);
    findings.objections.sort_by_key(Objection::line);
    Generated {
        text,
        warnings: findings.warnings,
        objections: findings.objections,
        run_lines_changed: split.is_some(),
    }
}

fn with_unix_line_ends(output: &[u8]) -> Cow<'_, [u8]> {
    match output.find_byte(b'\r') {
        Some(_) => output.replace("\r\n", "\n").into(),
        None => output.into(),
    }
}

/// LLVM's text, unless it met a hazard and fails.
fn best_draft(plan: &Plan, outputs: &[&[u8]]) -> Draft {
    let mut repairs = Repairs::default();
    let mut draft = rewrite(plan, outputs, &repairs);
    let optional = plan.parts.iter().flat_map(|part| &part.optional);
    let unwanted: Vec<usize> = optional.copied().filter(|feed| draft.idle.contains(feed)).collect();
    if !unwanted.is_empty() {
        return match without(plan, &unwanted) {
            Some(plan) => best_draft(&plan, outputs),
            None => unchanged(plan, draft),
        };
    }
    while let Some(further) = repairs.further()
        && !plan.request.force
        && !passes(plan, outputs, &draft)
    {
        repairs = further;
        draft = rewrite(plan, outputs, &repairs);
    }
    draft
}

fn passes(plan: &Plan, outputs: &[&[u8]], draft: &Draft) -> bool {
    let test = CheckFile::new(&draft.text[..]);
    plan.needed()
        .into_iter()
        .all(|feed| verify::test_passes(&plan.feeds[feed], &test, outputs[feed]))
}

/// `None` if no feed is left.
fn without<'a>(plan: &Plan<'a>, feeds: &[usize]) -> Option<Plan<'a>> {
    let mut plan = plan.clone();
    for part in &mut plan.parts {
        part.feeds.retain(|feed| !feeds.contains(feed));
    }
    plan.parts.retain(|part| !part.feeds.is_empty() || !part.held.is_empty());
    (!plan.parts.is_empty()).then_some(plan)
}

fn unchanged(plan: &Plan, mut draft: Draft) -> Draft {
    draft.text = [plan.source.byte_order_mark, plan.source.text].concat();
    draft.findings.objections.clear();
    draft.findings.warnings.retain(|warning| matches!(warning, Warning::NoFunctions { .. }));
    draft
}
