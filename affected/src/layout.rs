//! Dividing a file's data into pieces. A pointer that is meant for one piece never leads into another.

use std::ops::Range;

use crate::binary::{Binary, PointerValue, Role, containing, span};
use crate::origins::{Meant, Origins};

/// Where pieces overlap they become one, of the later kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// What lies between the other pieces: padding, or data of unknown origin.
    Unnamed,
    /// That of a function of unknown origin.
    JumpTable,
    /// One of unknown origin.
    Variable,
    Literal,
    /// A section of an object, a slot of the offset table, or a whole section of the linked file.
    Exact,
}

pub struct Piece {
    pub range: Range<u64>,
    pub kind: Kind,
}

/// The pieces cover all data, in order.
pub struct Layout(pub Vec<Piece>);

impl Layout {
    pub fn new(binary: &Binary<'_>, origins: &Origins, jump_tables: Vec<Range<u64>>) -> Self {
        let of_kind = |kind| move |range| Piece { range, kind };
        let literals = origins.anchors.iter().filter_map(|anchor| match &anchor.meant {
            Meant::Literal(range) if !is_tail(binary, range) => Some(range.clone()),
            _ => None,
        });
        let mut known: Vec<_> = literals.map(of_kind(Kind::Literal)).collect();
        known.extend(origins.placed.iter().cloned().map(of_kind(Kind::Exact)));
        known.extend(jump_tables.into_iter().map(of_kind(Kind::JumpTable)));
        known.extend(
            binary.variables.iter().map(|it| it.range.clone()).map(of_kind(Kind::Variable)),
        );
        for section in &binary.sections {
            match section.role {
                Role::Slots => {
                    known.extend(slots(binary, &section.range).map(of_kind(Kind::Exact)))
                }
                Role::StartUp | Role::Other => {
                    known.push(of_kind(Kind::Exact)(section.range.clone()))
                }
                Role::Code | Role::Constants | Role::Variables => {}
            }
        }
        known.sort_unstable_by_key(|piece| piece.range.start);

        let mut pieces: Vec<Piece> = Vec::new();
        let mut known = known.into_iter().peekable();
        for section in &binary.sections {
            let mut covered = section.range.start;
            while let Some(piece) = known.next_if(|it| it.range.start < section.range.end) {
                let Piece { range, kind } = piece;
                if section.role == Role::Code || range.start < section.range.start {
                    continue;
                } else if let Some(last) = pieces.last_mut().filter(|_| range.start < covered) {
                    (last.range.end, last.kind) = (covered.max(range.end), last.kind.max(kind));
                    covered = last.range.end;
                } else {
                    pieces.extend(unnamed(covered..range.start));
                    covered = range.end;
                    pieces.push(Piece { range, kind });
                }
            }
            pieces
                .extend(unnamed(covered..section.range.end).filter(|_| section.role != Role::Code));
        }
        Self(pieces)
    }

    pub fn piece_at(&self, address: u64) -> Option<usize> {
        containing(&self.0, address, |piece| &piece.range)
    }

    /// The pieces that no object accounts for. Any code may have a pointer to one that seems to be meant
    /// for another. What lies between literals is more literals, often unused, and is left out.
    pub fn of_unknown_origin(&self) -> impl Iterator<Item = usize> {
        let is_literal =
            |index| self.0.get(index).is_some_and(|it: &Piece| it.kind == Kind::Literal);
        (0..self.0.len()).filter(move |index| match self.0[*index].kind {
            Kind::Unnamed => !(is_literal(index.wrapping_sub(1)) && is_literal(index + 1)),
            kind => kind == Kind::Variable,
        })
    }
}

fn unnamed(range: Range<u64>) -> Option<Piece> {
    (!range.is_empty()).then_some(Piece { range, kind: Kind::Unnamed })
}

/// Whether a string may be the end of a longer one, which it must not cut short.
fn is_tail(binary: &Binary<'_>, literal: &Range<u64>) -> bool {
    let bytes = binary.bytes(literal);
    let is_string = memchr::memchr(0, bytes).is_some_and(|end| end + 1 == bytes.len());
    let is_first =
        binary.section_at(literal.start).is_some_and(|it| it.range.start == literal.start);
    is_string && !is_first && binary.bytes_from(literal.start - 1).first() != Some(&0)
}

fn slots(binary: &Binary<'_>, table: &Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let is_pair = |slot| {
        let pointer = binary.pointers_in(&span(slot, 1)).first().map(|pointer| &pointer.value);
        matches!(pointer, Some(PointerValue::Symbol { is_thread_local_pair: true, .. }))
    };
    table.clone().step_by(8).map(move |slot| span(slot, if is_pair(slot) { 16 } else { 8 }))
}
