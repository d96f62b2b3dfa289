//! Finds the functions that a target's row misses, by the comments that `llc` puts around each.
//!
//! LLVM's script skips them without a word: private and decorated symbols, functions with debug
//! information or unusual directives, and every function of a target that it does not know.

use std::ops::Range;

use bstr::ByteSlice;

use super::functions::{Found, Title, find_end};
use super::label::Label;
use super::marks::{
    BEGIN_COMMENT, ends_cfi, is_directive, is_end_comment, is_function_end, starts_cfi,
};
use crate::layout::unquote;
use crate::scan::{self, Cursor};

/// The functions that lie wholly within `gap`.
pub(super) fn find(output: &[u8], gap: Range<usize>) -> impl Iterator<Item = Found<'_>> {
    let mut begins =
        output[gap.clone()].find_iter(BEGIN_COMMENT).map(move |at| gap.start + at).peekable();
    let spans =
        std::iter::from_fn(move || Some(begins.next()?..begins.peek().copied().unwrap_or(gap.end)));
    spans.filter_map(|span| function(&output[..span.end], span.start))
}

/// For the output of `-asm-verbose=false`, which has only labels to go by. Data is found as well.
pub(super) fn find_uncommented(output: &[u8]) -> Vec<Found<'_>> {
    let mut functions = Vec::new();
    let mut cursor = Cursor::new(output, 0);
    let is_symbol = |label: &Label| label.marker.is_none() && !label.symbol.starts_with(b".L");
    let is_end = |rest: &[u8]| {
        is_function_end(rest) || ends_cfi(rest) || is_directive(rest, &[".globl", ".size"])
    };
    while let Some((start, label)) = find_label(cursor, is_symbol) {
        cursor.offset = scan::next_line_start(output, start);
        cursor.skip_if(starts_cfi);
        let Some(end) = find_end(cursor, is_end) else {
            break;
        };
        let (name, title) = (unquote(label.symbol), Title::of(&label, label.symbol));
        functions.push(Found { name, title, start, body: cursor.offset..end });
        cursor.offset = end;
    }
    functions
}

fn function(output: &[u8], begin: usize) -> Option<Found<'_>> {
    let announced = Cursor::new(output, begin + BEGIN_COMMENT.len()).peek()?;
    let first_block = output[begin..].find(" %bb.").map(|at| scan::line_start(output, begin + at));
    let heading = Cursor::new(
        &output[..first_block.unwrap_or(output.len())],
        scan::line_start(output, begin),
    );
    // On z/OS, the label with the comment is not the function's own.
    let is_named =
        |label: &Label| !announced.is_empty() && unquote(label.symbol).ends_with(announced);
    let (start, label) = find_label(heading, is_named)
        .or_else(|| find_label(heading, |it| it.ir_name().is_some()))?;
    let body = Cursor::new(output, first_block.unwrap_or(scan::next_line_start(output, start)));
    let end =
        find_end(body, |rest| is_function_end(rest) || ends_cfi(rest) || is_end_comment(rest))?;
    let name = label.ir_name().map_or(announced.into(), unquote);
    let is_decoration = |lead: &&[u8]| lead.iter().all(|byte| b"._lL".contains(byte));
    let decoration = label.symbol.strip_suffix(&*name).filter(is_decoration);
    let title = Title::of(&label, &label.symbol[decoration.map_or(0, <[u8]>::len)..]);
    Some(Found {
        name,
        title,
        start,
        body: body.offset..body.offset + output[body.offset..end].trim_ascii_end().len(),
    })
}

fn find_label(
    mut cursor: Cursor<'_>,
    accept: impl Fn(&Label) -> bool,
) -> Option<(usize, Label<'_>)> {
    loop {
        let start = cursor.offset;
        if let Some(label) = Label::parse(cursor.next()?).filter(&accept) {
            return Some((start, label));
        }
    }
}
