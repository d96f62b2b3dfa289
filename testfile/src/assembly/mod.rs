//! Finds the functions in llc's output for any target, by the comments that it puts around each.

mod symbol_line;

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

pub use self::symbol_line::SymbolLine;
use crate::ir;
use crate::scan::{self, Cursor};

pub const BEGIN_COMMENT: &str = "-- Begin function ";

pub struct Function<'a> {
    /// As [`Definition::symbol`](crate::Definition::symbol).
    pub symbol: Cow<'a, [u8]>,
    pub label: SymbolLine<'a>,
    /// Where the line with the label starts.
    pub start: usize,
    pub body: Range<usize>,
}

pub fn functions(output: &[u8]) -> Vec<Function<'_>> {
    match output.contains_str(BEGIN_COMMENT) {
        true => commented_functions(output, 0..output.len()).collect(),
        false => uncommented_functions(output),
    }
}

/// The functions that lie wholly within `range`.
pub fn commented_functions(
    output: &[u8],
    range: Range<usize>,
) -> impl Iterator<Item = Function<'_>> {
    let mut begins =
        output[range.clone()].find_iter(BEGIN_COMMENT).map(move |at| range.start + at).peekable();
    let spans = std::iter::from_fn(move || {
        Some(begins.next()?..begins.peek().copied().unwrap_or(range.end))
    });
    spans.filter_map(|span| function(&output[..span.end], span.start))
}

/// For the output of `-asm-verbose=false`, which has only labels to go by. Data is found as well.
fn uncommented_functions(output: &[u8]) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    let mut cursor = Cursor::new(output, 0);
    let is_symbol = |label: &SymbolLine| label.marker.is_none() && !label.symbol.starts_with(b".L");
    let is_end = |rest: &[u8]| {
        is_function_end(rest) || ends_cfi(rest) || is_directive(rest, &[".globl", ".size"])
    };
    while let Some((start, label)) = find_label(cursor, is_symbol) {
        cursor.offset = scan::next_line_start(output, start);
        cursor.skip_if(starts_cfi);
        let Some(end) = find_end(cursor, is_end) else {
            break;
        };
        let symbol = ir::symbol(label.symbol);
        functions.push(Function { symbol, label, start, body: cursor.offset..end });
        cursor.offset = end;
    }
    functions
}

fn function(output: &[u8], begin: usize) -> Option<Function<'_>> {
    let announced = Cursor::new(output, begin + BEGIN_COMMENT.len()).peek()?;
    let first_block = output[begin..].find(" %bb.").map(|at| scan::line_start(output, begin + at));
    let heading = Cursor::new(
        &output[..first_block.unwrap_or(output.len())],
        scan::line_start(output, begin),
    );
    // On z/OS, the label with the comment is not the function's own.
    let is_named =
        |label: &SymbolLine| !announced.is_empty() && ir::symbol(label.symbol).ends_with(announced);
    let (start, label) = find_label(heading, is_named)
        .or_else(|| find_label(heading, |it| it.ir_name().is_some()))?;
    let body = Cursor::new(output, first_block.unwrap_or(scan::next_line_start(output, start)));
    let end =
        find_end(body, |rest| is_function_end(rest) || ends_cfi(rest) || is_end_comment(rest))?;
    Some(Function {
        symbol: label.ir_name().map_or(announced.into(), ir::symbol),
        label,
        start,
        body: body.offset..body.offset + output[body.offset..end].trim_ascii_end().len(),
    })
}

fn find_label(
    mut cursor: Cursor<'_>,
    accept: impl Fn(&SymbolLine) -> bool,
) -> Option<(usize, SymbolLine<'_>)> {
    loop {
        let start = cursor.offset;
        if let Some(label) = SymbolLine::parse(cursor.next()?).filter(&accept) {
            return Some((start, label));
        }
    }
}

/// The start of the first line that `is_end`, which is given the output from that line's first word on.
pub fn find_end(mut cursor: Cursor, is_end: fn(&[u8]) -> bool) -> Option<usize> {
    while !is_end(scan::split_while(cursor.rest(), scan::is_blank).1) {
        cursor.next()?;
    }
    Some(cursor.offset)
}

pub fn is_directive(line: &[u8], directives: &[&str]) -> bool {
    let (word, _) = scan::split_while(line.trim_ascii_start(), |byte| !byte.is_ascii_whitespace());
    directives.iter().any(|directive| word == directive.as_bytes())
}

pub fn starts_cfi(line: &[u8]) -> bool {
    line.trim_ascii() == b".cfi_startproc"
}

pub fn ends_cfi(text: &[u8]) -> bool {
    is_directive(text, &[".cfi_endproc"])
}

pub fn is_function_end(rest: &[u8]) -> bool {
    let labels = [".Lfunc_end", "$func_end", "L#func_end"];
    let number = labels.iter().find_map(|label| rest.strip_prefix(label.as_bytes()));
    number.is_some_and(|number| scan::split_digits(number).1.starts_with(b":"))
}

/// `# -- End function`, with any comment character.
pub fn is_end_comment(rest: &[u8]) -> bool {
    let (marker, text) =
        scan::split_while(rest, |byte| matches!(byte, b'#' | b';' | b'@' | b'/' | b'!' | b'*'));
    !marker.is_empty() && text.starts_with(b" -- End function")
}
