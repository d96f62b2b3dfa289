//! Machine IR, of any target.

use super::{Class, Dialect};
use crate::review::shape::Shape;

/// An instruction with a memory operand, or one that orders; with its immediates, which hold its bits.
pub fn operation(shape: &Shape) -> Option<String> {
    let opcode = shape.opcode(Dialect::Mir);
    let (operands, memory) = shape
        .text
        .split_once(" :: ")
        .map_or((shape.text.as_str(), false), |(operands, _)| (operands, true));
    let lower = opcode.to_ascii_lowercase();
    let class = super::amdgpu::read(lower.as_bytes()).class;
    let orders = memory
        || class.is_ordering()
        || class == Class::Private
        || lower.starts_with("s_waitcnt")
        || lower.contains("fence");
    let immediates = operands.split([' ', ',']).filter(|word| word.parse::<i64>().is_ok());
    orders.then(|| [opcode].into_iter().chain(immediates).collect::<Vec<_>>().join(" "))
}
