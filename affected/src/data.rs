//! Describing a piece of data: its bytes, with each address replaced by what it refers to.

use xxhash_rust::xxh3::xxh3_64;

use crate::binary::{PointerValue, Role, span};
use crate::layout::Kind;
use crate::reference::{Description, Image};

pub fn describe(image: &Image<'_>, piece: usize) -> Description {
    let Image { binary, layout, .. } = image;
    let (whole, range) = (&layout.0[piece].range, image.without_padding(piece));
    let mut description = Description::default();
    description.hash.word(range.end - range.start);

    // Two variables are different things even if they start out equal.
    let before = binary.variables.partition_point(|variable| variable.range.start <= whole.start);
    let last_named = before.checked_sub(1).map(|index| &binary.variables[index]);
    let is_writable = binary.role_at(whole.start) == Some(Role::Variables);
    match last_named.filter(|it| is_writable || it.range.start == whole.start) {
        Some(_) if !is_writable && layout.0[piece].kind == Kind::Literal => {}
        Some(named) => description.hash.words([named.id, whole.start - named.range.start]),
        None => {}
    }
    if let Some(section) = binary.section_at(whole.start).filter(|it| it.role == Role::Other) {
        description.hash.word(xxh3_64(section.name));
    }

    let (bytes, pointers) = (binary.bytes(&range), binary.pointers_in(&range));
    let anchors = image.anchors_in(&range);
    if pointers.is_empty() && anchors.is_empty() {
        description.hash.word(xxh3_64(bytes));
        return description;
    }
    let mut bytes = bytes.to_vec();
    let mut blank = |field: u64, width: u8| {
        let field = bytes.iter_mut().skip((field - range.start) as usize).take(width.into());
        field.for_each(|byte| *byte = 0);
    };
    for anchor in anchors {
        blank(anchor.field, anchor.width);
        description.hash.word(anchor.field - range.start);
        image.refer_as(&mut description, anchor.target, &anchor.meant);
    }
    let is_anchored = |field| anchors.binary_search_by_key(&field, |it| it.field).is_ok();
    for pointer in pointers.iter().filter(|pointer| !is_anchored(pointer.at)) {
        blank(pointer.at, 8);
        description.hash.word(pointer.at - range.start);
        match pointer.value {
            PointerValue::Address(target) => image.refer(&mut description, target),
            PointerValue::Symbol { name, detail, .. } => {
                description.hash.word(detail);
                description.import(name);
            }
        }
    }
    description.hash.word(xxh3_64(&bytes));
    description
}

/// The 32-bit distances that follow `table`, as addresses. Position-independent code has its jump
/// tables, and some tables of strings, in this form.
pub fn relative_entries(bytes: &[u8], table: u64) -> impl Iterator<Item = (u64, u64)> {
    let distances = bytes.as_chunks().0.iter().map(|entry| i32::from_le_bytes(*entry));
    let targets = distances.map(move |distance| table.wrapping_add_signed(distance.into()));
    span(table, bytes.len() as u64).step_by(4).zip(targets)
}
