//! Saying what an address refers to, in terms that do not change when things move.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::binary::{Binary, Definition, Role, starting_in};
use crate::graph::Hash;
use crate::layout::{Kind, Layout};
use crate::origins::{Anchor, Meant};

/// Something that can be reached without passing the start of a function, so that no record shows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Function(usize),
    Piece(usize),
    /// Code at this address that is in no function, such as an entry of the procedure linkage table.
    Stub(u64),
    /// Whatever the loader finds under the name with this hash.
    Import(u64),
    /// Anything at all.
    Everything,
}

/// The content of a function or a datum, as it is put together.
#[derive(Default)]
pub struct Description {
    pub hash: Hash,
    pub links: Vec<Link>,
    /// Where it enters code other than at the start of a function.
    pub side_entries: Vec<u64>,
}

/// Tells the kinds of reference apart in a hash.
#[derive(Clone, Copy)]
enum Tag {
    Entry,
    Inside,
    Stub,
    Piece,
    Literal,
    Code,
    Nothing,
}

/// A linked file, and all that is known about it.
pub struct Image<'a> {
    pub binary: &'a Binary<'a>,
    pub anchors: &'a [Anchor],
    pub layout: &'a Layout,
}

impl Description {
    fn note(&mut self, tag: Tag, value: u64, link: Option<Link>) {
        self.hash.words([tag as u64, value]);
        self.links.extend(link);
    }

    pub fn refer_to_nothing(&mut self) {
        self.note(Tag::Nothing, 0, None);
    }

    pub fn import(&mut self, name: &[u8]) {
        self.links.push(Link::Import(xxh3_64(name)));
    }
}

impl Image<'_> {
    pub fn anchors_in(&self, range: &Range<u64>) -> &[Anchor] {
        starting_in(self.anchors, range, |anchor| anchor.field)
    }

    /// Adds a reference to `target`, which is taken to be meant for what lies there.
    pub fn refer(&self, to: &mut Description, target: u64) {
        let piece = self.layout.piece_at(target).map(|index| &self.layout.0[index]);
        // An empty string may be the end of any other.
        if piece.is_some_and(|it| it.kind == Kind::Literal && it.range.end == target + 1)
            && self.binary.bytes_from(target).first() == Some(&0)
        {
            return self.refer_as(to, target, &Meant::Literal(target..target + 1));
        }
        self.refer_as(to, target, &Meant::Holder(target));
    }

    pub fn refer_as(&self, to: &mut Description, target: u64, meant: &Meant) {
        match meant {
            Meant::Holder(address) if self.binary.role_at(*address) == Some(Role::Code) => {
                to.hash.word(target.wrapping_sub(*address));
                self.refer_to_code(to, *address);
            }
            Meant::Holder(address) => match self.layout.piece_at(*address) {
                Some(piece) => {
                    let offset = self.base_of(piece).map_or(0, |base| target.wrapping_sub(base));
                    to.note(Tag::Piece, offset, Some(Link::Piece(piece)));
                }
                // Such as the end of a section.
                None => to.refer_to_nothing(),
            },
            Meant::Literal(range) => {
                to.note(Tag::Literal, target.wrapping_sub(range.start), None);
                to.hash.word(xxh3_64(self.binary.bytes(range)));
            }
            Meant::Code(range) => {
                let functions = &self.binary.functions;
                let first = functions.partition_point(|function| function.range.end <= range.start);
                let is_within = |(_, it): &(usize, &Definition<'_>)| it.range.start < range.end;
                for (index, function) in (first..).zip(&functions[first..]).take_while(is_within) {
                    let offset = target.wrapping_sub(function.range.start);
                    to.note(Tag::Code, offset, Some(Link::Function(index)));
                }
                if self.binary.function_at(range.start).is_none() {
                    to.links.push(Link::Everything);
                }
            }
        }
    }

    pub fn refer_to_code(&self, to: &mut Description, target: u64) {
        let Some(index) = self.binary.function_at(target) else {
            if self.binary.role_at(target) != Some(Role::Code) {
                // A call of a weak function that is not there.
                return to.refer_to_nothing();
            }
            to.side_entries.push(target);
            return to.note(Tag::Stub, 0, Some(Link::Stub(target)));
        };
        let function = &self.binary.functions[index];
        if target == function.range.start && !is_fragment(function) {
            // If it is called, the record has it.
            to.note(Tag::Entry, function.id, None);
        } else {
            to.side_entries.push(target);
            to.note(Tag::Inside, target - function.range.start, Some(Link::Function(index)));
        }
    }

    /// The address from which places in a piece are counted. Padding has none.
    fn base_of(&self, piece: usize) -> Option<u64> {
        let range = &self.layout.0[piece].range;
        match self.binary.role_at(range.start) {
            Some(Role::Variables) => Some(range.start),
            _ => Some(self.without_padding(piece)).filter(|it| !it.is_empty()).map(|it| it.start),
        }
    }

    /// Unnamed data may start and end with padding, whose size depends on where it lies.
    pub fn without_padding(&self, piece: usize) -> Range<u64> {
        let piece = &self.layout.0[piece];
        if piece.kind != Kind::Unnamed {
            return piece.range.clone();
        }
        let bytes = self.binary.bytes(&piece.range);
        let ends = [bytes.iter().position(|it| *it != 0), bytes.iter().rposition(|it| *it != 0)];
        let ends = ends.into_iter().flatten().map(|at| piece.range.start + at as u64);
        let pointers = self.binary.pointers_in(&piece.range);
        let pointers = pointers.first().into_iter().chain(pointers.last());
        let used = ends.chain(pointers.flat_map(|pointer| [pointer.at, pointer.at + 7]));
        used.clone().min().unwrap_or(0)..used.max().map_or(0, |last| last + 1)
    }
}

/// Whether it is a part that the compiler has split from a function, and enters by a jump.
pub fn is_fragment(function: &Definition<'_>) -> bool {
    let mut suffixes = function.name.split(|byte| *byte == b'.').skip(1);
    memchr::memchr(b'.', function.name).is_some()
        && suffixes.any(|suffix| matches!(suffix, b"cold" | b"eh" | b"__part"))
}
