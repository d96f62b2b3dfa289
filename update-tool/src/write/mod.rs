//! Writes the new text once: the header, the old lines with new blocks among them, the footer.

pub(crate) mod footer;
pub(crate) mod removal;
pub(crate) mod writer;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::generate::extra::ExtraOutput;
use crate::generate::repairs::Repairs;
use crate::generators::{self, Context, Fate, Generator, OutputKind, Run};
use crate::plan::Plan;
use crate::plan::script::Script;
use crate::plan::selection::Part;
use crate::read::header;
use crate::read::stale::StalePrefixes;
use crate::remarks::{self, Objection, Remarks, Warning};
use crate::write::footer::Footer;
use crate::write::removal::Trace;
use crate::write::writer::Writer;
use testfile::scan;

pub(crate) struct Attempt {
    pub text: Vec<u8>,
    pub remarks: Remarks,
    /// The feeds that print no function.
    pub idle: Vec<usize>,
    pub trace: Trace,
    pub has_new_checks: bool,
}

/// `outputs` has an entry for every feed of the test.
pub(crate) fn rewrite(
    plan: &Plan,
    outputs: &[&[u8]],
    extra: &ExtraOutput,
    repairs: &Repairs,
) -> Attempt {
    let mut remarks = Remarks::default();
    let old_footer = old_footer(plan);
    let mut trace = Trace { pruned: pruned_lines(plan, &mut remarks), ..Trace::default() };
    let removed = removed_lines(plan, &old_footer, &trace.pruned);
    let contested = contested_prefixes(plan, &mut remarks);
    let generated = plan.parts.iter().flat_map(|part| prefixes_of(plan, part)).collect();
    let runs: Vec<Vec<Run>> = plan.parts.iter().map(|part| runs_of(plan, part, outputs)).collect();
    let contexts = plan.parts.iter().zip(&runs).map(|(part, runs)| Context {
        plan,
        part,
        source: plan.source,
        flags: &part.flags.header,
        runs,
        extra,
        repairs,
        removed: &removed,
        generated: &generated,
        contested: &contested,
    });
    let mut generators: Vec<_> = contexts.map(generators::start).collect();

    let mut out = write_lines(plan, &mut generators, &removed, repairs, &mut trace);
    let (mut unused, mut idle) = (Vec::new(), Vec::new());
    for generator in generators {
        let summary = generator.finish(&mut out, &mut remarks);
        unused.push(summary.unused);
        idle.extend(summary.idle);
    }
    footer::write(
        footer_prefixes(plan, &old_footer, unused, out.text(), repairs),
        plan.note_comment(),
        &mut out,
    );
    remarks.objections.extend(unknown_function(plan, &trace));
    Attempt { has_new_checks: out.has_checks(), text: out.finish(), remarks, idle, trace }
}

/// The header, then the old lines that stay, with the new blocks among them.
fn write_lines<'a>(
    plan: &'a Plan,
    generators: &mut [Box<dyn Generator<'a> + 'a>],
    removed: &[bool],
    repairs: &'a Repairs,
    trace: &mut Trace,
) -> Writer<'a> {
    let source = plan.source;
    let all_prefixes = plan.feeds.iter().flat_map(|feed| feed.prefixes()).map(String::as_str);
    let mut out = Writer::new(source, plan.comment(), all_prefixes.collect(), repairs);
    for parts in plan.parts.chunk_by(|left, right| left.script == right.script) {
        out.line(0, header::note(plan.note_comment(), parts[0].script, &parts[0].flags.header));
    }
    let sites = generators.iter().flat_map(|generator| generator.sites());
    trace.names = sites.clone().map(|site| site.name.to_vec()).collect();
    let mut starts = sites.map(|site| site.start).collect::<BTreeSet<_>>().into_iter().peekable();
    for index in 0..=source.lines.len() {
        generators.iter_mut().for_each(|generator| generator.write_before(index, &mut out));
        trace.functions.extend(starts.next_if_eq(&index).map(|start| (start, out.text().len())));
        if removed.get(index) == Some(&false) {
            match generators.iter_mut().map(|generator| generator.fate(index)).max() {
                Some(Fate::Dropped) => trace.dropped.push(index),
                Some(Fate::Moved) => {}
                Some(Fate::Indented(width)) => out.copy(&source.lines[index], Some(width)),
                Some(Fate::Kept) | None => out.copy(&source.lines[index], None),
            }
        }
    }
    out
}

fn prefixes_of<'a>(plan: &'a Plan, part: &'a Part) -> impl Iterator<Item = &'a str> {
    plan.prefixes(&part.feeds).chain(plan.prefixes(&part.held))
}

fn runs_of<'a>(plan: &'a Plan, part: &Part, outputs: &[&'a [u8]]) -> Vec<Run<'a>> {
    let run = |&index: &usize| {
        let feed = &plan.feeds[index];
        let mut seen = FxHashSet::default();
        let mut prefixes: Vec<&str> =
            feed.prefixes().iter().map(String::as_str).filter(|it| seen.insert(*it)).collect();
        if part.script == Script::Mir {
            // That script alone prefers the prefixes that most RUN lines share, whatever their order.
            prefixes.sort_by_cached_key(|prefix| {
                Reverse(prefixes_of(plan, part).filter(|it| it == prefix).count())
            });
        }
        Run { feed, prefixes, output: outputs[index] }
    };
    part.feeds.iter().map(run).collect()
}

fn old_footer<'a>(plan: &Plan<'a>) -> Footer<'a> {
    match plan.scripts().into_iter().any(Script::has_footer) {
        true => Footer::of(plan.source),
        // To such a script a footer is lines like any other.
        false => Footer::default(),
    }
}

fn pruned_lines(plan: &Plan, remarks: &mut Remarks) -> Vec<usize> {
    let stale = StalePrefixes::find(plan.source, plan.feeds);
    if plan.request.prune {
        return stale.lines(plan.source, &plan.parts[0].flags);
    }
    remarks.warnings.extend(stale.warnings());
    Vec::new()
}

/// For each old line, whether it is gone before any generator looks.
fn removed_lines(plan: &Plan, old_footer: &Footer, pruned: &[usize]) -> Vec<bool> {
    let mut removed = vec![false; plan.source.lines.len()];
    let notes =
        header::replaced(plan.source, plan.note_comment(), &plan.scripts(), plan.request.mode);
    for &index in notes.iter().chain(&old_footer.lines).chain(pruned) {
        removed[index] = true;
    }
    removed
}

/// The prefixes that two generators would write under.
fn contested_prefixes<'a>(plan: &'a Plan, remarks: &mut Remarks) -> Vec<&'a str> {
    let mut contested = Vec::new();
    for (index, part) in plan.parts.iter().enumerate() {
        let earlier: FxHashSet<&str> =
            plan.parts[..index].iter().flat_map(|it| prefixes_of(plan, it)).collect();
        contested.extend(prefixes_of(plan, part).filter(|prefix| earlier.contains(prefix)));
    }
    contested.sort_unstable();
    contested.dedup();
    if !contested.is_empty() {
        remarks.warnings.push(Warning::MixedPrefixes {
            prefixes: contested.iter().map(|it| it.to_string()).collect(),
        });
    }
    contested
}

/// `unused` lists, for each part, the prefixes that have no block in `text`.
fn footer_prefixes<'a>(
    plan: &'a Plan,
    old: &Footer<'a>,
    unused: Vec<Vec<&'a str>>,
    text: &[u8],
    repairs: &Repairs,
) -> Vec<&'a str> {
    let mut listed = Vec::new();
    let mut settled = FxHashSet::default();
    for (part, mut unused) in plan.parts.iter().zip(unused) {
        if matches!(part.output, OutputKind::Mir | OutputKind::KnownBits) {
            // LLVM's scripts list no prefix of MIR checks, though FileCheck may need them to.
            unused
                .retain(|prefix| !old.prefixes.contains(prefix) && !footer::is_used(prefix, text));
            if !unused.is_empty() && !part.flags.at_end().no_footer {
                repairs.note_in_old_text();
                listed.extend(unused.into_iter().filter(|_| repairs.wanted_in_old_text()));
            }
        } else {
            settled.extend(plan.prefixes(&part.feeds));
            listed.extend(unused.into_iter().filter(|_| !part.flags.at_end().no_footer));
        }
    }
    let is_read = |prefix: &str| plan.source.run_words().any(|word| word == prefix.as_bytes());
    let still_needed = |prefix: &&str| {
        !settled.contains(prefix) && is_read(prefix) && !footer::is_used(prefix, text)
    };
    listed.extend(old.prefixes.iter().copied().filter(still_needed));
    listed
}

fn unknown_function(plan: &Plan, trace: &Trace) -> Option<Objection> {
    let name = plan.parts.iter().find_map(|part| part.flags.header.function.as_ref())?;
    let names: BTreeSet<String> = trace.names.iter().map(|name| scan::lossy(name)).collect();
    let near = remarks::nearest(name, names.iter()).cloned();
    (!names.contains(name)).then(|| Objection::UnknownFunction { name: name.clone(), near })
}
