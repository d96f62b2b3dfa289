//! From a plan and its outputs to the new text.

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::CheckFile;

use crate::findings::{Objection, RemovedLine, Warning};
use crate::generator::OutputKind;
use crate::plan::Plan;
use crate::repairs::Repairs;
use crate::rewrite::{Draft, rewrite};
use crate::{addresses, removal, split, verify};
use testfile::{Feed, Source};

#[derive(Clone, Debug)]
pub struct Generated {
    pub text: Vec<u8>,
    /// In the order of the lines that they are about.
    pub warnings: Vec<Warning>,
    /// With any of these, `text` is only to be written by force.
    pub objections: Vec<Objection>,
    /// What it lacks of the old text, besides checks that were generated for a RUN line.
    pub removed: Vec<RemovedLine>,
    /// Prefixes were split, so the feeds of `text` have more of them. Their outputs are the same.
    pub run_lines_changed: bool,
}

/// Regenerates a test from the `outputs` of the feeds that [`Plan::needed`] lists, in that order.
pub fn generate(plan: &Plan, outputs: &[&[u8]]) -> Generated {
    let unix_outputs: Vec<Cow<[u8]>> =
        outputs.iter().map(|output| with_unix_line_ends(output)).collect();
    let hide = |output| match plan.request.mode.is_careful() {
        true => addresses::hide(output, plan.source.text),
        false => output.into(),
    };
    let steady_outputs: Vec<Cow<[u8]>> = unix_outputs.iter().map(|output| hide(output)).collect();
    let mut by_feed: Vec<&[u8]> = vec![b""; plan.feeds.len()];
    for (feed, output) in plan.needed().into_iter().zip(&steady_outputs) {
        by_feed[feed] = output;
    }
    let mut draft = best_draft(plan, &by_feed);
    let advice = split::advise(plan, &by_feed, &mut draft.findings);
    let split = plan.request.split_prefixes.then(|| split::apply(plan, &advice)).flatten();
    if let Some((text, feeds)) = &split {
        let source = &Source::new(text, feeds.iter().flat_map(Feed::prefixes).map(String::as_str));
        let plan = Plan { source, feeds, ..plan.clone() };
        draft = best_draft(&plan, &by_feed);
        split::advise(&plan, &by_feed, &mut draft.findings);
    }
    let is_changed = draft.text != plan.source.text;
    // Splitting moves no line.
    let removed = if is_changed {
        removal::removed_lines(plan, &draft.trace, &draft.text)
    } else {
        Vec::new()
    };
    if let Some(objection) = plan.request.objection_to(&removed) {
        draft.findings.warnings.retain(|it| !matches!(it, Warning::DroppedCheckNot { .. }));
        draft.findings.objections.push(objection);
    }
    draft.findings.objections.extend(unchecked_output(plan, &draft));
    let Draft { mut text, mut findings, .. } = draft;
    if steady_outputs.iter().any(|output| matches!(output, Cow::Owned(_))) {
        text = addresses::as_patterns(&text);
    }
    findings.warnings.sort_by_key(Warning::line);
    findings.objections.sort_by_key(Objection::line);
    Generated {
        text,
        warnings: findings.warnings,
        objections: findings.objections,
        removed,
        run_lines_changed: split.is_some(),
    }
}

/// Objects to the first checks of a RUN line if they would miss what it is there to print.
fn unchecked_output(plan: &Plan, draft: &Draft) -> Vec<Objection> {
    let needed = plan.needed();
    let is_blank = !draft.has_new_checks && needed.iter().all(|it| draft.idle.contains(it));
    if plan.converting && is_blank && draft.findings.objections.is_empty() {
        let first = needed.first().map(|&feed| plan.feeds[feed].line);
        return first.map(|line| Objection::NothingUnderstood { line }).into_iter().collect();
    }
    let others = plan.parts.iter().filter(|part| part.output != OutputKind::Analysis);
    let feeds = others.flat_map(|part| &part.feeds).map(|&feed| &plan.feeds[feed]);
    let is_new = |feed| !verify::reads_checks(std::slice::from_ref(feed), plan.source.text, &[]);
    feeds
        .filter(|feed| reads_analysis(feed) && (plan.converting || is_new(feed)))
        .map(|feed| Objection::AnalysisUnchecked { line: feed.line })
        .collect()
}

/// Whether FileCheck gets what a pass such as `print<domtree>` writes to stderr.
fn reads_analysis(feed: &Feed) -> bool {
    let Some(command) = feed.printer().filter(|it| it.passes_stderr_on) else {
        return false;
    };
    let lists = ["passes", "p", "run-pass"].into_iter().flat_map(|name| command.values(name));
    let mut passes = lists.flat_map(|list| list.split([',', '(']));
    passes.any(|pass| pass.starts_with("print<") || pass.starts_with("print-"))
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
        && plan.request.mode.is_careful()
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
    draft.trace = Default::default();
    draft.findings.warnings.retain(|warning| matches!(warning, Warning::NoFunctions { .. }));
    draft
}
