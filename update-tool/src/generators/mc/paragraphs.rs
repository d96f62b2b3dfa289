//! `--unique` and `--sort`, which treat the lines between two empty ones as a whole.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::checks::Checker;
use super::{Entry, is_instruction};
use crate::generators::Context;
use crate::read::file_type::FileType;

#[derive(Default)]
struct Paragraph<'a> {
    entries: Vec<Entry<'a>>,
    /// Its first instruction or RUN line.
    key: Option<Cow<'a, [u8]>>,
    is_run_line: bool,
}

/// `entries` follow the header, whose paragraph stays first.
pub(super) fn arrange<'a>(
    entries: Vec<Entry<'a>>,
    context: Context<'a>,
    checker: &Checker,
) -> Vec<Entry<'a>> {
    let flags = context.part.flags.at_end();
    if !flags.unique && !flags.sort {
        return entries;
    }
    let mut paragraphs = split(entries, context);
    if flags.unique {
        let mut seen = FxHashSet::default();
        paragraphs.retain(|it| it.key.clone().is_none_or(|key| seen.insert(key)));
    }
    // The order may depend on RUN lines that `--prefix` leaves out.
    if flags.sort && context.part.held.is_empty() {
        paragraphs[1..].sort_by_cached_key(|it| {
            let key =
                it.key.clone().or_else(|| text(it.entries.first()?, context)).unwrap_or_default();
            let disassembly =
                (context.plan.file_type == FileType::Text).then(|| checker.least_disassembly(&key));
            (!it.is_run_line, disassembly.flatten().map_or(key, Cow::Owned))
        });
    }
    let with_blank = |(index, it): (usize, Paragraph<'a>)| {
        (index > 0).then(|| Entry::New(b"".into())).into_iter().chain(it.entries)
    };
    paragraphs.into_iter().enumerate().flat_map(with_blank).collect()
}

/// `None` for a check.
fn text<'a>(entry: &Entry<'a>, context: Context<'a>) -> Option<Cow<'a, [u8]>> {
    match entry {
        Entry::Old(index) => Some(context.source.lines[*index].text.into()),
        Entry::New(text) => Some(text.clone()),
        Entry::Check(_) => None,
    }
}

/// Of several empty lines, every second one belongs to a paragraph, as does one at the very end.
fn split<'a>(entries: Vec<Entry<'a>>, context: Context<'a>) -> Vec<Paragraph<'a>> {
    let (mut paragraphs, mut current) = (Vec::new(), Paragraph::default());
    let count = entries.len();
    for (position, entry) in entries.into_iter().enumerate() {
        let text = text(&entry, context);
        let has_line = paragraphs.is_empty() || !current.entries.is_empty();
        if text.as_deref() == Some(b"") && has_line && position + 1 < count {
            paragraphs.push(std::mem::take(&mut current));
            continue;
        }
        if current.key.is_none() {
            let old = if let Entry::Old(index) = entry {
                Some(&context.source.lines[index])
            } else {
                None
            };
            current.is_run_line = old.is_some_and(|line| line.prefix() == Some("RUN"));
            let is_instruction =
                old.is_none_or(|line| is_instruction(line, context.plan.comment()));
            current.key =
                text.filter(|text| !text.is_empty() && (current.is_run_line || is_instruction));
        }
        current.entries.push(entry);
    }
    paragraphs.push(current);
    paragraphs
}
