//! The assembly of a target that has no table of its own.

use super::Dialect;
use crate::review::shape::Shape;

/// Another target's instruction that has an address among its operands, or is a fence.
pub fn operation(shape: &Shape) -> Option<String> {
    const FENCES: [&str; 7] = ["fence", "sync", "dmb", "dsb", "isb", "dbar", "membar"];
    let code = shape.text.split(" # ").next()?;
    let opcode = shape.opcode(Dialect::Assembly);
    if !opcode.starts_with(char::is_alphabetic)
        || opcode.ends_with(':')
        || opcode.starts_with("lea")
    {
        None
    } else if FENCES.iter().any(|fence| opcode.contains(fence)) {
        Some(code.to_owned())
    } else {
        let length = if opcode == "lock" { 2 } else { 1 };
        let has_address = code.contains(" [") || code.contains('(');
        has_address.then(|| code.split(' ').take(length).collect::<Vec<_>>().join(" "))
    }
}
