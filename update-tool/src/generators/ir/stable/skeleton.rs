//! A block of checks reduced to what renaming compares: each line's shape and its variables.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::generators::ir::names::{NameId, Names};
use testfile::scan;

/// Lines, each as a fingerprint of the text around its variables and the names of those. A
/// collision of fingerprints could at worst change which name a variable gets.
pub struct Skeleton {
    shapes: Vec<u64>,
    /// Where each line's names begin, and where those of the line being built do.
    starts: Vec<usize>,
    names: Vec<NameId>,
    open_shape: FxHasher,
}

impl Skeleton {
    pub fn with_capacity(lines: usize) -> Self {
        let mut starts = Vec::with_capacity(lines + 1);
        starts.push(0);
        Self {
            shapes: Vec::with_capacity(lines),
            starts,
            names: Vec::with_capacity(3 * lines),
            open_shape: FxHasher::default(),
        }
    }

    /// The skeleton of the patterns of existing check lines.
    pub fn of_patterns<'a>(patterns: &[&'a [u8]], names: &mut Names<'a>) -> Self {
        let mut skeleton = Self::with_capacity(patterns.len());
        for &pattern in patterns {
            let mut rest = pattern;
            while let Some((before, name, after)) = split_at_variable(rest) {
                skeleton.push_variable(before, names.intern(name));
                rest = after;
            }
            skeleton.end_line(rest);
        }
        skeleton
    }

    /// Continues the current line with some text and then a variable.
    pub fn push_variable(&mut self, text: &[u8], name: NameId) {
        self.push_text(text);
        self.names.push(name);
    }

    /// Ends the current line with some text.
    pub fn end_line(&mut self, text: &[u8]) {
        self.push_text(text.trim_ascii_end());
        self.shapes.push(std::mem::take(&mut self.open_shape).finish());
        self.starts.push(self.names.len());
    }

    fn push_text(&mut self, text: &[u8]) {
        let begins_line = self.starts.last() == Some(&self.names.len());
        self.open_shape.write(if begins_line { text.trim_ascii_start() } else { text });
    }

    pub fn len(&self) -> usize {
        self.shapes.len()
    }

    /// Whether both have the same lines, with the same names on them.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.shapes == other.shapes && self.starts == other.starts && self.names == other.names
    }

    pub fn names_on(&self, line: usize) -> &[NameId] {
        &self.names[self.starts[line]..self.starts[line + 1]]
    }

    pub fn all_names(&self) -> &[NameId] {
        &self.names
    }

    /// A fingerprint of a line's shape and of those of its names that `settled` knows.
    pub fn fingerprint(&self, line: usize, settled: impl Fn(NameId) -> Option<NameId>) -> u64 {
        let mut hasher = FxHasher::default();
        hasher.write_u64(self.shapes[line]);
        for &name in self.names_on(line) {
            hasher.write_usize(settled(name).unwrap_or(NameId::MAX));
        }
        hasher.finish()
    }
}

/// Splits a pattern around its first `[[NAME]]` or `[[NAME:regex]]`. The `label %` before a block
/// and the colon after it go with the variable, as they do in a line of IR.
fn split_at_variable(pattern: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    memchr::memchr_iter(b'[', pattern).find_map(|at| {
        let (name, after) = variable(&pattern[at..])?;
        Some(match &pattern[..at] {
            [] => (&[][..], name, after.strip_prefix(b":").unwrap_or(after)),
            before => (before.strip_suffix(b"label %").unwrap_or(before), name, after),
        })
    })
}

/// The name of the variable that `text` starts with, and what follows the variable.
fn variable(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let inside = text.strip_prefix(b"[[")?;
    let (name, mut rest) =
        scan::split_while(inside, |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    if let [b':', first, ..] = rest
        && *first != b']'
    {
        rest = &rest[rest.iter().position(|&byte| byte == b']')?..];
    }
    Some((name, rest.strip_prefix(b"]]")?)).filter(|_| !name.is_empty())
}
