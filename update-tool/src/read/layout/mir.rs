//! The functions of a test whose checks are MIR: YAML documents, or plain IR.

use testfile::{Language, Line};

use super::{Nesting, Outline, Place, ir};
use testfile::scan;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Between,
    /// In a function of plain IR, before its first instruction or after it.
    Ir {
        opening: bool,
    },
    /// In a document that has no `name:` so far, which may be the module's IR.
    Document,
    /// After `name:`.
    Properties,
    Body(Body),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Body {
    /// The index of the line after `body: |`.
    start: usize,
    key_indent: usize,
    first_indent: Option<usize>,
    first_instruction: Option<usize>,
    basic_blocks: usize,
}

pub(super) fn read<'a: 'l, 'l>(
    outline: &mut Outline<'a>,
    lines: impl Iterator<Item = (usize, &'l Line<'a>)>,
) {
    let mut state = State::Between;
    for (index, line) in lines {
        if line.is_document_marker() {
            close(outline, state, index);
            outline.places[index] = Place::Outside;
            state = if line.text.starts_with(b"---") { State::Document } else { State::Between };
        } else {
            state = step(outline, state, index, line);
        }
    }
    close(outline, state, outline.places.len());
}

fn step<'a>(outline: &mut Outline<'a>, state: State, index: usize, line: &Line<'a>) -> State {
    match state {
        State::Between | State::Document
            if let Some(function) = outline.source.named_at(index)
                && function.language == Language::Mir =>
        {
            outline.begin(function.symbol.clone(), index).skipped_by_llvm = state == State::Between;
            State::Properties
        }
        State::Between | State::Ir { .. } => {
            let opening = state == State::Ir { opening: true };
            let still_opening = opening && matches!(line.trimmed(), [] | [b';', ..]);
            if opening && !still_opening {
                outline.put_checks_before(index, Nesting::Ir);
            }
            let opening = ir::step(outline, index, line) || still_opening;
            if outline.open { State::Ir { opening } } else { State::Between }
        }
        State::Document => {
            let selective = outline.flags.at(index).function.is_some();
            outline.places[index] = if selective { Place::Unselected } else { Place::Inside };
            state
        }
        State::Properties => {
            outline.extend(index, Place::Inside);
            match line.trimmed().strip_prefix(b"body:").map(<[u8]>::trim_ascii_start) {
                Some([b'|', ..]) => State::Body(Body {
                    start: index + 1,
                    key_indent: line.indent(),
                    first_indent: None,
                    first_instruction: None,
                    basic_blocks: 0,
                }),
                _ => state,
            }
        }
        State::Body(mut body) => {
            outline.extend(index, Place::Inside);
            if !line.text.is_empty() {
                body.first_indent.get_or_insert(line.indent());
            }
            if is_block_label(line.trimmed()) {
                body.basic_blocks += 1;
            } else if body.first_instruction.is_none() && !precedes_instructions(line.trimmed()) {
                body.first_instruction = Some(index);
            }
            State::Body(body)
        }
    }
}

fn close(outline: &mut Outline, state: State, end: usize) {
    if let State::Body(body) = state {
        let first = body.first_indent.unwrap_or(usize::MAX);
        match body.basic_blocks {
            1 => outline.put_checks_before(
                body.first_instruction.unwrap_or(end),
                Nesting::BasicBlock { first },
            ),
            _ => {
                outline.put_checks_before(body.start, Nesting::Body { key: body.key_indent, first })
            }
        }
    }
    outline.open = false;
}

fn is_block_label(text: &[u8]) -> bool {
    matches!(text, [b'b', b'b', b'.', b'0'..=b'9', .., b':'])
}

/// An empty line, a comment, or a property of the block such as `liveins:`.
fn precedes_instructions(text: &[u8]) -> bool {
    let (key, rest) = scan::split_while(text, |byte| byte.is_ascii_lowercase());
    matches!(text, [] | [b';', ..]) || !key.is_empty() && matches!(rest, [b':'] | [b':', b' ', ..])
}
