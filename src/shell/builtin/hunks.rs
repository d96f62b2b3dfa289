//! The differences between two lists of lines, as Python's `difflib` finds and prints them for lit.

use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, DiffTag};

type Lines = [Vec<u8>];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Context,
    Unified,
    /// Unified, by a faster algorithm that may pair other lines. Only a person reads it.
    ForReport,
}

pub fn print(
    names: [&Path; 2],
    [old, new]: [&Lines; 2],
    layout: Layout,
    context: usize,
) -> Vec<u8> {
    let edits = if layout == Layout::ForReport {
        // Past the deadline the hunks only get coarser.
        let deadline = Instant::now() + Duration::from_secs(1);
        similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
    } else {
        edits_around_longest_runs(old, new)
    };
    let [from, to] = if layout == Layout::Context { ["***", "---"] } else { ["---", "+++"] };
    let mut text = format!("{from} {}\n{to} {}\n", names[0].display(), names[1].display()).into();
    for hunk in similar::group_diff_ops(edits, context) {
        match layout {
            Layout::Context => print_context(&mut text, &hunk, old, new),
            Layout::Unified | Layout::ForReport => print_unified(&mut text, &hunk, old, new),
        }
    }
    text
}

fn print_unified(text: &mut Vec<u8>, hunk: &[DiffOp], old: &Lines, new: &Lines) {
    let [from, to] = [DiffOp::old_range, DiffOp::new_range].map(|side| match span(hunk, side) {
        lines if lines.is_empty() => format!("{},0", lines.start),
        lines if lines.len() == 1 => lines.end.to_string(),
        lines => format!("{},{}", lines.start + 1, lines.len()),
    });
    text.extend(format!("@@ -{from} +{to} @@\n").bytes());
    for edit in hunk {
        if edit.tag() == DiffTag::Equal {
            print_lines(text, " ", &old[edit.old_range()]);
        } else {
            print_lines(text, "-", &old[edit.old_range()]);
            print_lines(text, "+", &new[edit.new_range()]);
        }
    }
}

fn print_context(text: &mut Vec<u8>, hunk: &[DiffOp], old: &Lines, new: &Lines) {
    text.extend(b"***************\n");
    let mut print_side = |rule: &str, lines: &Lines, side: fn(&DiffOp) -> Range<usize>| {
        let numbers = match span(hunk, side) {
            lines if lines.len() <= 1 => lines.end.to_string(),
            lines => format!("{},{}", lines.start + 1, lines.end),
        };
        text.extend(format!("{} {numbers} {rule}\n", &rule[1..]).bytes());
        if hunk.iter().all(|edit| edit.tag() == DiffTag::Equal || side(edit).is_empty()) {
            return;
        }
        for edit in hunk {
            let mark = match edit.tag() {
                DiffTag::Equal => "  ",
                DiffTag::Delete => "- ",
                DiffTag::Insert => "+ ",
                DiffTag::Replace => "! ",
            };
            print_lines(text, mark, &lines[side(edit)]);
        }
    };
    print_side("****", old, DiffOp::old_range);
    print_side("----", new, DiffOp::new_range);
}

fn span(hunk: &[DiffOp], side: fn(&DiffOp) -> Range<usize>) -> Range<usize> {
    side(&hunk[0]).start..side(&hunk[hunk.len() - 1]).end
}

fn print_lines(text: &mut Vec<u8>, mark: &str, lines: &Lines) {
    for line in lines {
        text.extend(mark.bytes().chain(line.iter().copied()));
    }
}

/// Equal lines, one after the other in both files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    old: usize,
    new: usize,
    len: usize,
}

/// Pairs the longest run of equal lines, and then does the same before it and after it.
fn edits_around_longest_runs(old: &Lines, new: &Lines) -> Vec<DiffOp> {
    let mut places: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
    for (index, line) in new.iter().enumerate() {
        places.entry(line).or_default().push(index);
    }
    // In a long file, a frequent line can only lengthen a run that others have found.
    places.retain(|_, at| new.len() < 200 || at.len() <= new.len() / 100 + 1);

    let mut runs = vec![Run { old: old.len(), new: new.len(), len: 0 }];
    let mut unpaired = vec![(0..old.len(), 0..new.len())];
    while let Some((left, right)) = unpaired.pop() {
        let mut run = longest_run(old, &places, left.clone(), right.clone());
        while run.old > left.start && run.new > right.start && old[run.old - 1] == new[run.new - 1]
        {
            run = Run { old: run.old - 1, new: run.new - 1, len: run.len + 1 };
        }
        let after = old[run.old + run.len..left.end].iter().zip(&new[run.new + run.len..right.end]);
        run.len += after.take_while(|(one, other)| one == other).count();
        if run.len > 0 {
            runs.push(run);
            unpaired.push((left.start..run.old, right.start..run.new));
            unpaired.push((run.old + run.len..left.end, run.new + run.len..right.end));
        }
    }
    runs.sort_unstable();

    let mut edits = Vec::new();
    let (mut old_index, mut new_index) = (0, 0);
    for run in runs {
        edits.extend(match (run.old - old_index, run.new - new_index) {
            (0, 0) => None,
            (old_len, 0) => Some(DiffOp::Delete { old_index, old_len, new_index }),
            (0, new_len) => Some(DiffOp::Insert { old_index, new_index, new_len }),
            (old_len, new_len) => Some(DiffOp::Replace { old_index, old_len, new_index, new_len }),
        });
        match edits.last_mut() {
            Some(DiffOp::Equal { len, .. }) => *len += run.len,
            _ if run.len == 0 => {}
            _ => edits.push(DiffOp::Equal { old_index: run.old, new_index: run.new, len: run.len }),
        }
        (old_index, new_index) = (run.old + run.len, run.new + run.len);
    }
    edits
}

/// Of equally long runs, the first. `places` says where each line stands in the new file.
fn longest_run(
    old: &Lines,
    places: &FxHashMap<&[u8], Vec<usize>>,
    left: Range<usize>,
    right: Range<usize>,
) -> Run {
    let mut best = Run { old: left.start, new: right.start, len: 0 };
    // The runs that reach the previous old line, by the new line that would continue them.
    let mut open: FxHashMap<usize, usize> = FxHashMap::default();
    for index in left {
        let equal = places.get(&old[index][..]).into_iter().flatten();
        let lengthen = |&at: &usize| {
            let len = open.get(&at).unwrap_or(&0) + 1;
            if len > best.len {
                best = Run { old: index + 1 - len, new: at + 1 - len, len };
            }
            (at + 1, len)
        };
        open = equal.filter(|at| right.contains(at)).map(lengthen).collect();
    }
    best
}
