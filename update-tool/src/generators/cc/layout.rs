//! Where the checks of a C or C++ test go, and which of its old lines make room for them.

use rustc_hash::FxHashSet;

use super::locate::{Placed, code_lines, labelled_symbol};
use crate::generators::Context;
use crate::read::layout::{Outline, Place, Site};

/// The old lines that go are [`Place::Inside`].
pub(super) fn outline<'a>(context: Context<'a>) -> Outline<'a> {
    let (lines, comment) = (&context.source.lines, context.plan.comment());
    let mut outline = context.outline();
    let labels = lines.iter().filter(|line| context.own_prefix(line).is_some());
    let labelled: FxHashSet<Vec<u8>> = labels.filter_map(labelled_symbol).collect();
    let code_lines = code_lines(context.source);
    let mut unselected = FxHashSet::default();
    for placed in &context.extra.c_functions {
        let Some(&start) = code_lines.get(placed.code_line).filter(|&&it| !context.is_disabled(it))
        else {
            continue;
        };
        let is_labelled = labelled.contains(&placed.symbol);
        let is_selected = is_selected(context, placed, start);
        if !is_selected {
            unselected.insert(&placed.symbol);
        }
        let is_taken_up = !context.is_forced() && (is_labelled || context.plan.is_converting());
        let is_due = is_selected && (!placed.skipped_by_llvm || is_taken_up);
        let checks_at = is_due.then(|| clear_above(context, start, &mut outline.places));
        outline.sites.push(Site {
            name: placed.symbol[..].into(),
            start,
            end: start + 1,
            checks_at,
            nesting: Default::default(),
            skipped_by_llvm: placed.skipped_by_llvm
                && is_selected
                && context.plan.request.mode.script().is_none(),
            is_labelled,
        });
    }
    outline.globals_at = outline.sites.iter().find_map(|site| site.checks_at);

    // LLVM's script drops the checks of the functions that `--functions` leaves out.
    let is_kept = |line| {
        !context.is_forced() && labelled_symbol(line).is_some_and(|it| unselected.contains(&it))
    };
    let mut in_kept_block = false;
    for (index, line) in lines.iter().enumerate() {
        let is_own = context.own_prefix(line).is_some();
        let is_attributes = line.pattern().starts_with(b"Function Attrs:");
        in_kept_block = is_own
            && (in_kept_block
                || is_kept(line)
                || is_attributes && lines.get(index + 1).is_some_and(is_kept));
        if outline.places[index] != Place::Disabled && (is_own || line.is_fence(comment)) {
            outline.places[index] = if in_kept_block { Place::Unselected } else { Place::Inside };
        }
    }
    outline
}

fn is_selected(context: Context, placed: &Placed, index: usize) -> bool {
    let flags = context.part.flags.at(index);
    (flags.functions.is_empty() || flags.functions.iter().any(|it| it.is_match(&placed.name)))
        && flags.selects(&placed.symbol)
}

/// Gives up the separators of the old blocks right above a `function`, and says where the new ones go.
fn clear_above(context: Context, function: usize, places: &mut [Place]) -> usize {
    let (lines, comment) = (&context.source.lines, context.plan.comment());
    let mut first_own = function;
    for index in (0..function).rev().filter(|&index| !context.removed[index]) {
        let line = &lines[index];
        if places[index] == Place::Disabled {
            break;
        } else if context.own_prefix(line).is_some() {
            first_own = index;
        } else if line.is_separator(comment) {
            if !lines[..index].last().is_some_and(|above| context.is_held(above)) {
                places[index] = Place::Inside;
            }
        } else if !context.is_held(line) {
            break;
        }
    }
    // Among blocks that are not regenerated, the new ones take the place of the old.
    if context.part.held.is_empty() { function } else { first_own }
}
