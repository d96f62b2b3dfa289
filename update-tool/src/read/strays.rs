//! Old checks that stand outside their functions, where LLVM's scripts leave them behind.

use std::cell::LazyCell;

use filecheck::Kind;
use rustc_hash::FxHashMap;

use crate::plan::Origin;
use crate::read::layout::{Outline, Place};
use testfile::Label;
use testfile::{Line, Source};

/// A check that stands outside the function that it seems to be for.
pub(crate) struct Stray {
    pub line: usize,
    pub site: usize,
    /// It is or follows the function's label. If not, it is merely right above the function.
    pub labelled: bool,
}

/// The checks between a function's label and the function itself. In a hand-written test, also those
/// without a label, and paragraphs anywhere that start with a `-LABEL`.
pub(crate) fn find(
    source: &Source,
    outline: &Outline,
    origin: Origin,
    is_own: impl Fn(&Line) -> bool,
) -> Vec<Stray> {
    let converting = origin == Origin::HandWritten;
    let by_name = LazyCell::new(|| {
        let due = outline.sites.iter().enumerate().filter(|(_, site)| site.checks_at.is_some());
        due.map(|(index, site)| (&*site.name, index)).collect::<FxHashMap<_, _>>()
    });
    let mut strays = Vec::new();
    // The checks since the last line of code, each with the site of the label before it and whether
    // that label is enough to go by.
    let mut pending: Vec<(usize, Option<usize>, bool)> = Vec::new();
    let (mut labelled, mut certain) = (None, false);
    for index in 0..=source.lines.len() {
        match source.lines.get(index) {
            Some(line) if outline.places[index] == Place::Outside && is_own(line) => {
                let named = function_of(line, |name| by_name.get(name).copied());
                let is_label = line.kind() == Some(Kind::Label);
                if is_label || converting && named.is_some() {
                    (labelled, certain) = (named, is_label && converting);
                }
                pending.push((index, labelled, certain));
            }
            Some(line) if line.text.is_empty() => certain = false,
            Some(line)
                if pending.is_empty()
                    || line.is_comment()
                    || matches!(line.text, b"---" | b"...") => {}
            _ => {
                let below = outline.sites.binary_search_by_key(&index, |site| site.start).ok();
                let below =
                    below.filter(|&site| converting && outline.sites[site].checks_at.is_some());
                strays.extend(pending.drain(..).filter_map(|(line, label, certain)| match label {
                    Some(site) if certain || outline.sites[site].start == index => {
                        Some(Stray { line, site, labelled: true })
                    }
                    _ => below.map(|site| Stray { line, site, labelled: false }),
                }));
                labelled = None;
            }
        }
    }
    strays
}

/// The function whose label the check on `line` matches, as `look_up` knows it.
pub(crate) fn function_of<T>(line: &Line, look_up: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let pattern = line.pattern();
    let is_heading =
        pattern.starts_with(b"define") || pattern.starts_with(b"name:") || !pattern.contains(&b' ');
    if !(line.kind() == Some(Kind::Label) || line.kind() == Some(Kind::Plain) && is_heading) {
        return None;
    }
    Label::read(pattern).find(look_up)
}
