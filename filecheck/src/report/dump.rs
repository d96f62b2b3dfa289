//! The input dump: numbered lines with their annotations under them.

use std::ops::Range;

use bstr::ByteSlice;

use super::annotation::{Annotation, Style};
use crate::options::{DumpFilter, Reporting};
use crate::paint::{Color, Painter};
use crate::source::Source;

/// The height of the ellipsis. Hidden lines that take no more room are printed instead.
const ELLIPSIS: usize = 3;

/// The part of an annotation that is under one line.
struct Marker<'a> {
    annotation: &'a Annotation<'a>,
    line: usize,
    /// From 1. The end may be past the end of the line.
    columns: Range<usize>,
    is_first: bool,
}

struct Row<'a> {
    number: usize,
    /// With its newline.
    text: &'a [u8],
    markers: &'a [Marker<'a>],
}

pub fn print(
    painter: &mut Painter,
    reporting: &Reporting,
    input: &Source,
    annotations: &[Annotation],
) {
    let mut markers: Vec<_> =
        annotations.iter().flat_map(|annotation| split_by_line(annotation, input)).collect();
    markers.sort_by_key(|marker| marker.line);
    let mut lines: Vec<_> = input.text.lines_with_terminator().collect();
    let widest_label = annotations.iter().map(|annotation| annotation.label.len()).max();
    let width = widest_label.unwrap_or(0).max(lines.len().to_string().len()) + 3;
    let width = width.max(reporting.dump_label_width as usize);
    // The end of the input is on a line of its own, if something points there.
    lines.resize(lines.len().max(markers.last().map_or(0, |marker| marker.line)), b"");

    let mut rest = &markers[..];
    let rows = lines.into_iter().zip(1..).map(|(text, number)| {
        let markers;
        (markers, rest) =
            rest.split_at(rest.iter().take_while(|marker| marker.line == number).count());
        Row { number, text, markers }
    });
    let rows: Vec<_> = rows.collect();
    let wanted: Vec<_> = rows
        .iter()
        .filter(|row| row.passes(reporting.dump_filter()))
        .map(|row| row.number)
        .collect();
    let shown = |row: &Row| {
        let next = wanted.partition_point(|&number| number + reporting.dump_context() < row.number);
        wanted.get(next).is_some_and(|&number| number <= row.number + reporting.dump_context())
    };

    painter.text("Input was:\n<<<<<<\n");
    // LLVM's test for whether colours are on leaves this trace.
    painter.painted(Color::Plain, "");
    for run in rows.chunk_by(|one, other| shown(one) == shown(other)) {
        let height: usize = run.iter().map(|row| 1 + row.markers.len()).sum();
        if shown(&run[0]) || height <= ELLIPSIS {
            run.iter().for_each(|row| row.print(painter, width, reporting.shows_matches()));
            continue;
        }
        for _ in 0..ELLIPSIS {
            painter.painted(Color::Black, format!("{:>width$}", "."));
            painter.text("\n");
        }
    }
    painter.text(">>>>>>\n");
}

fn split_by_line<'a>(
    annotation: &'a Annotation,
    input: &Source,
) -> impl Iterator<Item = Marker<'a>> + use<'a> {
    let Range { start, end } = annotation.range;
    let (first, start) = (input.line(start), input.column(start));
    let (last, end) = (input.line(end), input.column(end));
    // A range that stops at the start of a line has nothing on that line.
    let lines = first..=last - usize::from(last > first && end == 1);
    lines.map(move |line| {
        let start = if line == first { start } else { 1 };
        let end = if line == last { end.max(start + 1) } else { usize::MAX };
        Marker { annotation, line, columns: start..end, is_first: line == first }
    })
}

impl Row<'_> {
    fn passes(&self, filter: DumpFilter) -> bool {
        let mut starting = self.markers.iter().filter(|marker| marker.is_first);
        match filter {
            DumpFilter::All => true,
            DumpFilter::AnnotationFull => !self.markers.is_empty(),
            DumpFilter::Annotation => starting.next().is_some(),
            DumpFilter::Error => starting.any(|marker| marker.annotation.style.is_error()),
        }
    }

    fn print(&self, painter: &mut Painter, width: usize, shows_matches: bool) {
        painter.painted(Color::Black, format!("{:>width$}: ", self.number));
        painter.set(Color::Plain);
        // The newline is shown as a space, so that it can be marked.
        let text = self.text.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte });
        if shows_matches && painter.colored {
            self.highlight_unmatched(painter, text);
        } else {
            painter.out.extend(text);
        }
        painter.reset();
        painter.text("\n");
        for marker in self.markers {
            marker.print(painter, width, self.text.len());
        }
    }

    fn highlight_unmatched(&self, painter: &mut Painter, text: impl Iterator<Item = u8>) {
        let matches = self.markers.iter().filter(|marker| marker.annotation.style == Style::MATCH);
        let mut was_matched = false;
        painter.set(Color::OnCyan);
        for (byte, column) in text.zip(1..) {
            let matched = matches.clone().any(|marker| marker.columns.contains(&column));
            match (was_matched, matched) {
                (false, true) => painter.reset(),
                (true, false) => painter.set(Color::OnCyan),
                _ => {}
            }
            was_matched = matched;
            painter.out.push(byte);
        }
    }
}

impl Marker<'_> {
    fn print(&self, painter: &mut Painter, width: usize, line_len: usize) {
        let Annotation { label, style, range, note, .. } = self.annotation;
        let (lead, note) = match note {
            _ if !self.is_first => (b'~', ""),
            // A note with no range of its own would seem to mark one.
            Some(note) if range.is_empty() => (b' ', note.as_str()),
            _ => (style.lead, note.as_deref().unwrap_or(style.note)),
        };
        let last = (self.columns.end - 1).min(line_len).max(self.columns.start);
        painter.set(style.color);
        painter.text(format!("{label:<width$}  "));
        painter.repeat(b' ', self.columns.start - 1);
        painter.out.push(lead);
        painter.repeat(b'~', last - self.columns.start);
        if !note.is_empty() {
            painter.repeat(b' ', line_len.saturating_sub(last) + 1);
            painter.text(note);
        }
        painter.text("\n");
        painter.reset();
    }
}
