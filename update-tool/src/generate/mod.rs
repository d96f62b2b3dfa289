//! From a plan and its outputs to the new text.

mod addresses;
pub(crate) mod by_function;
mod coverage;
pub(crate) mod extra;
mod positions;
pub(crate) mod repairs;
mod sharing;
mod split;
pub(crate) mod verify;

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::CheckFile;

use crate::generate::extra::ExtraOutput;
use crate::generate::repairs::Repairs;
use crate::generators::OutputKind;
use crate::plan::Plan;
use crate::remarks::{Objection, RemovedLine, Warning};
use crate::write::removal;
use crate::write::{Attempt, rewrite};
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

impl Plan<'_> {
    /// Regenerates the test from the `outputs` of the feeds that [`Plan::needed`] lists, in that order.
    pub fn generate(&self, outputs: &[&[u8]], extra: &ExtraOutput) -> Generated {
        generate(self, &extra.in_place_of(self, outputs), extra)
    }
}

fn generate(plan: &Plan, outputs: &[&[u8]], extra: &ExtraOutput) -> Generated {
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
    let mut attempt = best_attempt(plan, &by_feed, extra);
    let advice = split::advise(plan, &by_feed, &mut attempt.remarks);
    let split = plan.request.split_prefixes.then(|| split::apply(plan, &advice)).flatten();
    if let Some((text, feeds)) = &split {
        let source = &Source::new(text, feeds.iter().flat_map(Feed::prefixes).map(String::as_str));
        let plan = Plan { source, feeds, ..plan.clone() };
        attempt = best_attempt(&plan, &by_feed, extra);
        split::advise(&plan, &by_feed, &mut attempt.remarks);
    }
    let is_changed = attempt.text != plan.source.text;
    // Splitting moves no line.
    let removed = if is_changed {
        removal::removed_lines(plan, &attempt.trace, &attempt.text)
    } else {
        Vec::new()
    };
    if let Some(objection) = plan.request.objection_to(&removed) {
        attempt.remarks.warnings.retain(|it| !matches!(it, Warning::DroppedCheckNot { .. }));
        attempt.remarks.objections.push(objection);
    }
    attempt.remarks.objections.extend(unchecked_output(plan, &attempt));
    let Attempt { mut text, mut remarks, .. } = attempt;
    if steady_outputs.iter().any(|output| matches!(output, Cow::Owned(_))) {
        text = addresses::as_patterns(&text);
    }
    remarks.warnings.sort_by_key(Warning::line);
    remarks.objections.sort_by_key(Objection::line);
    Generated {
        text,
        warnings: remarks.warnings,
        objections: remarks.objections,
        removed,
        run_lines_changed: split.is_some(),
    }
}

/// Objects to the first checks of a RUN line if they would miss what it is there to print.
fn unchecked_output(plan: &Plan, attempt: &Attempt) -> Vec<Objection> {
    let needed = plan.needed();
    let is_blank = !attempt.has_new_checks && needed.iter().all(|it| attempt.idle.contains(it));
    if plan.is_converting() && is_blank && attempt.remarks.objections.is_empty() {
        let first = needed.first().map(|&feed| plan.feeds[feed].line);
        return first.map(|line| Objection::NothingUnderstood { line }).into_iter().collect();
    }
    let others = plan
        .parts
        .iter()
        .filter(|part| !matches!(part.output, OutputKind::Analysis | OutputKind::KnownBits));
    let feeds = others.flat_map(|part| &part.feeds).map(|&feed| &plan.feeds[feed]);
    let is_new = |feed| !verify::reads_checks(std::slice::from_ref(feed), plan.source.text, &[]);
    feeds
        .filter(|feed| reads_analysis(feed) && (plan.is_converting() || is_new(feed)))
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
fn best_attempt(plan: &Plan, outputs: &[&[u8]], extra: &ExtraOutput) -> Attempt {
    let mut repairs = Repairs::default();
    let mut attempt = rewrite(plan, outputs, extra, &repairs);
    let skipped_by_llvm = plan.parts.iter().flat_map(|part| &part.skipped_by_llvm);
    let unwanted: Vec<usize> =
        skipped_by_llvm.copied().filter(|feed| attempt.idle.contains(feed)).collect();
    if !unwanted.is_empty() {
        return match without(plan, &unwanted) {
            Some(plan) => best_attempt(&plan, outputs, extra),
            None => unchanged(plan, attempt),
        };
    }
    while let Some(further) = repairs.further()
        && plan.request.mode.is_careful()
        && !passes(plan, outputs, &attempt)
    {
        repairs = further;
        attempt = rewrite(plan, outputs, extra, &repairs);
    }
    attempt
}

fn passes(plan: &Plan, outputs: &[&[u8]], attempt: &Attempt) -> bool {
    let test = CheckFile::new(&attempt.text[..]);
    // Without the outputs there is no telling, and a hazard counts as a failure.
    plan.reads_feeds()
        && plan
            .needed()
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

fn unchanged(plan: &Plan, mut attempt: Attempt) -> Attempt {
    attempt.text = [plan.source.byte_order_mark, plan.source.text].concat();
    attempt.remarks.objections.clear();
    attempt.trace = Default::default();
    attempt.remarks.warnings.retain(|warning| matches!(warning, Warning::NoFunctions { .. }));
    attempt
}
