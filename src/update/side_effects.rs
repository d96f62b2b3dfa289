//! What a new text would change for readers other than FileCheck: lit, and `split-file`.

use bstr::ByteSlice;

use super::problem::Problem;
use crate::suite::Parsed;

pub fn objections(old: &Parsed, new: &Parsed) -> impl Iterator<Item = Problem> + use<> {
    new_directive(old, new).into_iter().chain(changed_part(old.text(), new.text()))
}

/// lit finds its keywords anywhere in a line, so it runs a check under the prefix `ONE-RUN`.
fn new_directive(old: &Parsed, new: &Parsed) -> Option<Problem> {
    let before = old.script().ok()?.directive_lines().count();
    let is_new = |line: &&[u8]| !old.text().contains_str(line);
    let numbered = |number: usize| new.text().lines().nth(number - 1);
    let check = match new.script() {
        Ok(after) if after.directive_lines().count() <= before => return None,
        Ok(after) => after.directive_lines().filter_map(numbered).filter(is_new).last(),
        Err(error) => error.line.and_then(numbered),
    };
    Some(Problem::NewDirective { check: check.unwrap_or_default().trim().to_str_lossy().into() })
}

/// Lines are re-indented, and checks are appended, as if the whole file were IR.
fn changed_part(old: &[u8], new: &[u8]) -> Option<Problem> {
    old.find("split-file")?;
    let mut pairs = parts(old).into_iter().zip(parts(new));
    let (changed, _) = pairs.find(|(old, new)| !old.is_ir() && old.lines != new.lines)?;
    Some(Problem::AlteredPart { line: changed.line, name: changed.name.to_str_lossy().into() })
}

/// One of the files that `split-file` cuts a test into.
struct Part<'t> {
    name: &'t [u8],
    line: usize,
    lines: Vec<&'t [u8]>,
}

impl Part<'_> {
    fn is_ir(&self) -> bool {
        [".ll", ".mir"].iter().any(|suffix| self.name.ends_with_str(suffix))
            || self.lines.iter().any(|line| line.starts_with(b"define "))
    }
}

fn parts(text: &[u8]) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        let uncommented = text.strip_prefix(b"//").or(text.get(1..)).unwrap_or_default();
        match (uncommented.strip_prefix(b"--- "), parts.last_mut()) {
            (Some(name), _) => parts.push(Part { name: name.trim(), line, lines: Vec::new() }),
            (None, Some(Part { lines, .. })) => lines.push(text),
            (None, None) => {}
        }
    }
    parts
}
