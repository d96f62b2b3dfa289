//! Accounts for the old lines that are not in the new text.
//!
//! Whichever generator or flag drops a line, it is judged here, so no hand-written line goes unnoticed.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::Plan;
use crate::read::authorship::Authorship;
use crate::remarks::{Cause, RemovedLine};
use testfile::Line;
use testfile::scan;

/// What became of the old lines.
#[derive(Default)]
pub(crate) struct Trace {
    /// The indices of the lines that the generators dropped, ascending.
    pub dropped: Vec<usize>,
    /// The indices of those that `--prune` did.
    pub pruned: Vec<usize>,
    /// Where each function starts: the index of its old line, and its offset in the new text.
    pub functions: Vec<(usize, usize)>,
    pub names: FxHashSet<Vec<u8>>,
}

/// The lines of the old test that a person wrote or that were pruned, and that `new` lacks.
pub(crate) fn removed_lines(plan: &Plan, trace: &Trace, new: &[u8]) -> Vec<RemovedLine> {
    let lines = &plan.source.lines;
    let outputs = plan.outputs_by_prefix();
    let authorship = Authorship {
        lines,
        comment: plan.comment(),
        output_of: &|prefix| outputs.get(prefix).copied(),
        is_function: &|name| trace.names.contains(name),
    };
    let generated = match plan.is_converting() {
        true => vec![false; lines.len()],
        false => authorship.generated(0..lines.len()),
    };
    let has_text = |index: &usize| {
        !lines[*index].text.is_empty() && !lines[*index].is_separator(plan.comment())
    };
    let removed = |index: usize, cause| RemovedLine {
        line: index + 1,
        text: scan::lossy(lines[index].trimmed()),
        cause,
    };

    let mut by_hand: Vec<usize> = trace.dropped.iter().copied().filter(has_text).collect();
    by_hand.retain(|&index| !generated[index]);
    // `--unique` removes a line that is still there, if it was there twice.
    if plan.parts[0].flags.at_end().unique {
        let kept: FxHashSet<&[u8]> = scan::lines(new).map(<[u8]>::trim_ascii).collect();
        by_hand.retain(|&index| !kept.contains(lines[index].trimmed()));
    }
    if !plan.is_converting() {
        by_hand = without_rewritten(&by_hand, lines, trace, new);
    }
    let pruned =
        trace.pruned.iter().copied().filter(has_text).map(|index| match generated[index] {
            true => removed(index, Cause::PrunedGenerated),
            false => removed(index, Cause::PrunedHandWritten),
        });
    let mut all: Vec<RemovedLine> =
        by_hand.iter().map(|&index| removed(index, Cause::Replaced)).chain(pruned).collect();
    all.sort_by_key(|removed| removed.line);
    all
}

/// Leaves out the checks that their function still has, with the same words and as many times.
fn without_rewritten(dropped: &[usize], lines: &[Line], trace: &Trace, new: &[u8]) -> Vec<usize> {
    let function_of = |index: usize| trace.functions.partition_point(|&(start, _)| start <= index);
    let mut lost = Vec::new();
    for group in dropped.chunk_by(|&left, &right| function_of(left) == function_of(right)) {
        let (old_range, new_range) = extent(trace, function_of(group[0]), lines.len(), new.len());
        let mut surplus: FxHashMap<Vec<u8>, isize> = FxHashMap::default();
        for line in &lines[old_range] {
            *surplus.entry(words(line.text)).or_default() += 1;
        }
        for line in scan::lines(&new[new_range]) {
            surplus.entry(words(line)).and_modify(|count| *count -= 1);
        }
        lost.extend(group.iter().filter(|&&index| surplus[&words(lines[index].text)] > 0));
    }
    lost
}

/// The old lines and the new bytes from the start of the `nth` function, counted from 1, to the next.
fn extent(trace: &Trace, nth: usize, lines: usize, bytes: usize) -> (Range<usize>, Range<usize>) {
    let start = nth.checked_sub(1).map_or((0, 0), |index| trace.functions[index]);
    let end = trace.functions.get(nth).copied().unwrap_or((lines, bytes));
    (start.0..end.0, start.1..end.1)
}

fn words(line: &[u8]) -> Vec<u8> {
    bstr::join(" ", line.fields())
}
