//! What the assembly of all targets has in common.

use super::instruction::{Class, Grade, Instruction};
use crate::review::shape::Shape;

pub fn mnemonic(code: &str) -> &str {
    code.split(' ').next().unwrap_or_default()
}

/// Classifies a line that is no instruction.
pub fn read_frame(shape: &Shape) -> Option<Instruction> {
    let first = mnemonic(&shape.text);
    let class = match first.as_bytes() {
        // All that is left of a fence which the hardware does not need.
        [] if shape.comment.contains("MEMBARRIER") => {
            return Some(Instruction::fence("MEMBARRIER", Grade::ATOMIC));
        }
        [] if !shape.comment.is_empty() && !is_metric(&shape.comment) => Class::Comment,
        [.., b':'] => Class::Label,
        [] | [b'.', ..] | [b'{' | b'}' | b'(' | b')'] | b");" => Class::Directive,
        _ => return None,
    };
    Some(Instruction::new(class, first))
}

/// Whether a comment reports a figure, as `; NumVgprs: 24` does. Tests check those on purpose.
fn is_metric(comment: &str) -> bool {
    let figure = comment.rsplit_once(": ").map_or("", |(_, figure)| figure);
    figure.starts_with(|c: char| c.is_ascii_digit())
}

/// A call, which is an atomic if the callee is one of the runtime's.
pub fn read_call(code: &str) -> Instruction {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut words = code.split(|c| !is_name(c));
    let is_atomic = |word: &&str| {
        let name = word.trim_start_matches('_');
        word.starts_with("__") && (name.starts_with("atomic_") || name.starts_with("sync_"))
    };
    match words.find(is_atomic) {
        Some(callee) => Instruction { results: 0..0, ..Instruction::new(Class::Atomic, callee) },
        None => Instruction::new(Class::Call, mnemonic(code)),
    }
}

/// A jump, which is an atomic if it is a tail call of one of the runtime's.
pub fn read_jump(code: &str) -> Instruction {
    let call = read_call(code);
    if call.class == Class::Atomic { call } else { Instruction::new(Class::Branch, mnemonic(code)) }
}

pub fn without_types(opcode: &str) -> String {
    let is_type = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
        match letters.as_str() {
            "b" | "h" | "w" | "d" | "s" | "q" | "dword" | "dwordx" => true,
            "byte" | "ubyte" | "sbyte" | "short" | "ushort" | "sshort" => true,
            "f" | "i" | "u" | "e" | "v" | "bf" => letters.len() < part.len(),
            _ => false,
        }
    };
    let mut kept = String::with_capacity(opcode.len());
    for (index, part) in opcode.split_inclusive(['_', '.']).enumerate() {
        let word = part.trim_end_matches(['_', '.']);
        if index == 0 || !is_type(word) {
            kept += part;
        } else {
            // Several types in a row are one.
            kept.truncate(
                kept.strip_suffix("*_").or(kept.strip_suffix("*.")).unwrap_or(&kept).len(),
            );
            kept.extend(["*", &part[word.len()..]]);
        }
    }
    kept
}
