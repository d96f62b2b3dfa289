//! One diagnostic in LLVM's layout: the place and the message, the line, and a caret under it.

use std::ops::Range;

use bstr::concat;

use crate::bytes::first_line;
use crate::paint::{Color, Painter};
use crate::source::Source;

const TAB_STOP: usize = 8;

#[derive(Clone, Copy)]
pub enum Severity {
    Error,
    Remark,
    Note,
}

/// Prints `message` with a caret at the start of `range`, and tildes under the rest of it.
pub fn print(
    painter: &mut Painter,
    source: &Source,
    range: Range<usize>,
    severity: Severity,
    message: &[u8],
) {
    let (number, column) = (source.line(range.start), source.column(range.start));
    painter
        .painted(Color::Plain, concat([source.name, format!(":{number}:{column}: ").as_bytes()]));
    match severity {
        Severity::Error => painter.painted(Color::Red, "error: "),
        Severity::Remark => painter.painted(Color::Blue, "remark: "),
        Severity::Note => painter.painted(Color::Black, "note: "),
    }
    painter.painted(Color::Plain, concat([message, b"\n"]));

    let line = first_line(&source.text[range.start + 1 - column..]);
    print_aligned(painter, line, line);
    // Columns count bytes, so under other characters the caret would be misplaced.
    if line.is_ascii() {
        let mut marks = vec![b' '; column - 1];
        marks.push(b'^');
        marks.resize((column - 1 + range.len()).min(line.len()).max(column), b'~');
        painter.set(Color::Green);
        print_aligned(painter, &marks, line);
        painter.reset();
    }
}

/// Prints `row`, stretching each byte that stands where `line` has a tab up to the next tab stop.
fn print_aligned(painter: &mut Painter, row: &[u8], line: &[u8]) {
    let start = painter.out.len();
    let mut done = 0;
    for tab in memchr::memchr_iter(b'\t', line).take_while(|&tab| tab < row.len()) {
        painter.text(&row[done..tab]);
        let fill = if row[tab] == b'\t' { b' ' } else { row[tab] };
        painter.repeat(fill, TAB_STOP - (painter.out.len() - start) % TAB_STOP);
        done = tab + 1;
    }
    painter.text(&row[done..]);
    painter.text("\n");
}
