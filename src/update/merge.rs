//! Splits a file with merge conflicts into its two sides.
//!
//! A conflict between generated lines needs no human: both sides regenerate to the same text.

use std::sync::LazyLock;

use bstr::ByteSlice;
use filecheck::CheckFile;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;
use update_tool::{Cause, Generated, Objection, RemovedLine, Request};

use super::calls::{Calls, Outputs};
use super::outcome::Skip;
use super::problem::Problem;
use crate::suite::conflict::{self, marker};
use crate::suite::{Parsed, Test};

/// The file as each parent of the merge would have it.
#[derive(Debug, Default)]
pub struct Sides {
    pub ours: Side,
    pub theirs: Side,
    /// Where each conflict starts, and the lines of both its sides.
    conflicts: Vec<(usize, Vec<u8>)>,
}

#[derive(Debug, Default)]
pub struct Side {
    pub text: Vec<u8>,
    /// For each of its lines, the number of that line in the conflicted file.
    origins: Vec<usize>,
}

impl Side {
    fn extend(&mut self, lines: &[NumberedLine]) {
        lines.iter().for_each(|(line, _)| self.text.extend(*line));
        self.origins.extend(lines.iter().map(|(_, number)| number));
    }

    /// `removed`, numbered as in the conflicted file.
    pub fn locate(&self, removed: Vec<RemovedLine>) -> impl Iterator<Item = RemovedLine> {
        removed.into_iter().map(|it| RemovedLine { line: self.origins[it.line - 1], ..it })
    }
}

type NumberedLine<'a> = (&'a [u8], usize);

impl Sides {
    /// Makes sure that their side would give the text that ours has `generated`, and adds to that
    /// what regenerating removes from theirs, and what speaks against it.
    pub fn reconcile(
        &self,
        test: &Test,
        calls: &Calls,
        request: &Request,
        outputs: &Outputs,
        generated: &mut Generated,
    ) -> Result<(), Problem> {
        // The sides may differ in checks that nothing reads, and in their names for FileCheck's variables.
        let mut neutral = Request { prune: true, ..request.clone() };
        neutral.flags.push("--reset-variable-names".into());
        let their_checks = CheckFile::new(&self.theirs.text[..]);
        let theirs = Parsed::new(test, &their_checks);
        let their_calls = Calls::of(&theirs)?;
        let our_plan = calls.plan(&neutral)?;
        let their_plan =
            their_calls.plan(&neutral).ok().filter(|it| it.needed() == our_plan.needed());
        let ours = outputs.generate(&our_plan);
        let theirs = match their_plan.map(|plan| outputs.generate(&plan)) {
            Some(theirs) if theirs.text == ours.text => theirs,
            other => {
                return Err(self.blame(&ours.text, &other.map_or(Vec::new(), |it| it.text)).into());
            }
        };

        let ours_removed: Vec<RemovedLine> = self.ours.locate(ours.removed).collect();
        let theirs_removed: Vec<RemovedLine> = self.theirs.locate(theirs.removed).collect();
        let only_in = |own: &[RemovedLine], other: &[RemovedLine]| -> Vec<RemovedLine> {
            let texts: FxHashSet<&str> = other.iter().map(|it| &*it.text).collect();
            own.iter().filter(|it| !texts.contains(&*it.text)).cloned().collect()
        };
        let only_theirs = only_in(&theirs_removed, &ours_removed);
        let mut one_sided =
            only_in(&ours_removed, &theirs_removed).into_iter().chain(only_theirs.clone());
        if let Some(unread) =
            one_sided.find(|it| it.cause == Cause::PrunedHandWritten && !request.prune)
        {
            return Err(MergeError::NotOnlyChecks { line: unread.line }.into());
        }

        let mut removed: Vec<RemovedLine> =
            self.ours.locate(std::mem::take(&mut generated.removed)).collect();
        removed.extend(
            only_theirs.into_iter().filter(|it| request.prune || it.cause == Cause::Replaced),
        );
        removed.sort_by_key(|it| it.line);
        let is_of_lines = |it: &Objection| matches!(it, Objection::HandWrittenLines { .. });
        generated.objections.retain(|it| !is_of_lines(it));
        generated.objections.extend(request.objection_to(&removed));
        let is_news = |it: &Objection| !is_of_lines(it) && !ours.objections.contains(it);
        generated.objections.extend(theirs.objections.into_iter().filter(is_news));
        generated.removed = removed;
        Ok(())
    }

    /// The conflict that makes the two sides regenerate to the different texts `ours` and `theirs`.
    pub fn blame(&self, ours: &[u8], theirs: &[u8]) -> MergeError {
        let differing = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
        let differing =
            differing.map_or(Vec::new(), |(ours, theirs)| vec![ours.trim(), theirs.trim()]);
        let holds_it = |(_, text): &&(usize, Vec<u8>)| {
            text.lines().any(|line| differing.contains(&line.trim()))
        };
        let conflict = self.conflicts.iter().find(holds_it).or(self.conflicts.first());
        MergeError::NotOnlyChecks { line: conflict.map_or(1, |(line, _)| *line) }
    }
}

/// A conflict that regenerating cannot settle.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("this merge conflict is about more than generated check lines")]
    NotOnlyChecks { line: usize },
    #[error("this merge conflict has lost some of its markers")]
    Incomplete { line: usize },
    #[error("this merge conflict is in a test that `update` skips ({reason})")]
    Skipped { line: usize, reason: Skip },
}

impl MergeError {
    pub fn line(&self) -> usize {
        let (Self::NotOnlyChecks { line } | Self::Incomplete { line } | Self::Skipped { line, .. }) =
            self;
        *line
    }
}

/// Returns both sides of `text`, which give the compiler the same work, or `None` if it has no conflict.
pub fn sides(text: &[u8]) -> Result<Option<Sides>, MergeError> {
    if conflict::first_line(text).is_none() {
        return Ok(None);
    }
    let mut sides = Sides::default();
    let mut lines = text.lines_with_terminator().zip(1..);
    while let Some((line, number)) = lines.next() {
        if marker(line) != Some(b'<') {
            sides.ours.extend(&[(line, number)]);
            sides.theirs.extend(&[(line, number)]);
            continue;
        }
        let (ours, theirs) =
            read_conflict(lines.by_ref()).ok_or(MergeError::Incomplete { line: number })?;
        if !compiler_input(&ours).eq(compiler_input(&theirs)) {
            return Err(MergeError::NotOnlyChecks { line: number });
        }
        sides.ours.extend(&ours);
        sides.theirs.extend(&theirs);
        sides.conflicts.push((number, bstr::concat(ours.iter().chain(&theirs).map(|it| it.0))));
    }
    Ok(Some(sides))
}

/// Reads the two sides that follow an opening marker, skipping the ancestor of the diff3 style.
fn read_conflict<'a>(
    lines: impl Iterator<Item = NumberedLine<'a>>,
) -> Option<(Vec<NumberedLine<'a>>, Vec<NumberedLine<'a>>)> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut section = b'<';
    for line in lines {
        match (section, marker(line.0)) {
            (b'<', None) => ours.push(line),
            (b'=', None) => theirs.push(line),
            (b'<', Some(next @ (b'|' | b'='))) | (b'|', Some(next @ b'=')) => section = next,
            (b'|', None) => {}
            (b'=', Some(b'>')) => return Some((ours, theirs)),
            _ => return None,
        }
    }
    None
}

/// The lines that decide what the compiler prints: code, and lit's commands.
fn compiler_input<'a>(side: &[NumberedLine<'a>]) -> impl Iterator<Item = &'a [u8]> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(;|//|#(\s|#|$)|$)").expect("a valid regex"));
    side.iter().flat_map(|(line, _)| line.lines()).filter(|line| {
        !COMMENT.is_match(line) || line.contains_str("RUN:") || line.contains_str("DEFINE:")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Result<Option<(String, String)>, MergeError> {
        let text_of = |side: Side| String::from_utf8(side.text).unwrap();
        Ok(sides(text.as_bytes())?.map(|sides| (text_of(sides.ours), text_of(sides.theirs))))
    }

    #[test]
    fn markers_count_only_at_the_start_of_a_line() {
        assert_eq!(split("; CHECK: <<<<<<< x\n=======\n"), Ok(None));
    }

    #[test]
    fn skips_the_ancestor_and_keeps_line_ends() {
        let text =
            "a\r\n<<<<<<< x\r\n; A: 1\r\n||||||| b\r\nold\r\n=======\r\n; A: 2\r\n>>>>>>> y\r\nz";
        let expected = ("a\r\n; A: 1\r\nz".into(), "a\r\n; A: 2\r\nz".into());
        assert_eq!(split(text), Ok(Some(expected)));
    }

    #[test]
    fn code_that_both_sides_share_is_no_obstacle() {
        let text = "<<<<<<< x\n; A: 1\n  ret void\n=======\n  ret void\n>>>>>>> y\n";
        assert!(matches!(split(text), Ok(Some(_))));
    }

    #[test]
    fn refuses_sides_that_compile_differently() {
        for ours in ["  ret void", "; RUN: llc", "    #dbg_value(i32 0)"] {
            let text = format!("\n<<<<<<< x\n{ours}\n=======\n>>>>>>> y\n");
            assert_eq!(split(&text), Err(MergeError::NotOnlyChecks { line: 2 }));
        }
    }

    #[test]
    fn refuses_a_half_resolved_conflict() {
        for text in ["<<<<<<< x\n; A: 1\n", "<<<<<<< x\n>>>>>>> y\n"] {
            assert_eq!(split(text), Err(MergeError::Incomplete { line: 1 }));
        }
    }
}
