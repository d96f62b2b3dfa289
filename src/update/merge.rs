//! Splits a file with merge conflicts into its two sides.
//!
//! A conflict between generated lines needs no human: both sides regenerate to the same text.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::suite::conflict::{self, marker};

/// The file as each parent of the merge would have it.
#[derive(Debug, Default)]
pub struct Sides {
    pub ours: Vec<u8>,
    pub theirs: Vec<u8>,
    /// Where each conflict starts, and the lines of both its sides.
    conflicts: Vec<(usize, Vec<u8>)>,
}

impl Sides {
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
}

impl MergeError {
    pub fn line(&self) -> usize {
        let (Self::NotOnlyChecks { line } | Self::Incomplete { line }) = self;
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
            sides.ours.extend(line);
            sides.theirs.extend(line);
            continue;
        }
        let (ours, theirs) = read_conflict(lines.by_ref().map(|(line, _)| line))
            .ok_or(MergeError::Incomplete { line: number })?;
        if !compiler_input(&ours).eq(compiler_input(&theirs)) {
            return Err(MergeError::NotOnlyChecks { line: number });
        }
        sides.ours.extend(&ours);
        sides.theirs.extend(&theirs);
        sides.conflicts.push((number, [ours, theirs].concat()));
    }
    Ok(Some(sides))
}

/// Reads the two sides that follow an opening marker, skipping the ancestor of the diff3 style.
fn read_conflict<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Option<(Vec<u8>, Vec<u8>)> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut section = b'<';
    for line in lines {
        match (section, marker(line)) {
            (b'<', None) => ours.extend(line),
            (b'=', None) => theirs.extend(line),
            (b'<', Some(next @ (b'|' | b'='))) | (b'|', Some(next @ b'=')) => section = next,
            (b'|', None) => {}
            (b'=', Some(b'>')) => return Some((ours, theirs)),
            _ => return None,
        }
    }
    None
}

/// The lines that decide what the compiler prints: code, and lit's commands.
fn compiler_input(side: &[u8]) -> impl Iterator<Item = &[u8]> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(;|//|#(\s|#|$)|$)").expect("a valid regex"));
    side.lines().filter(|line| {
        !COMMENT.is_match(line) || line.contains_str("RUN:") || line.contains_str("DEFINE:")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Result<Option<(String, String)>, MergeError> {
        let text_of = |side: Vec<u8>| String::from_utf8(side).unwrap();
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
