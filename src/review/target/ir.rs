//! LLVM IR.

use std::sync::LazyLock;

use regex::Regex;

use super::Dialect;
use crate::review::shape::Shape;

/// `atomicrmw fadd addrspace(1) syncscope("agent") seq_cst`.
pub fn operation(shape: &Shape) -> Option<String> {
    static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| {
        let orderings = "unordered|monotonic|acquire|release|acq_rel|seq_cst";
        Regex::new(&format!(r"(?-u:\b)(atomicrmw( volatile)? [a-z_]+|(atomic|volatile|weak|{orderings})(?-u:\b)|(addrspace|syncscope)\([^)]*\))")).expect("a valid regex")
    });
    let opcode = shape.opcode(Dialect::Ir);
    let words = QUALIFIER.find_iter(&shape.text).map(|word| word.as_str());
    match opcode {
        "atomicrmw" => Some(words.collect::<Vec<_>>().join(" ")),
        "load" | "store" | "cmpxchg" | "fence" => {
            Some([opcode].into_iter().chain(words).collect::<Vec<_>>().join(" "))
        }
        _ => (opcode.contains("atomic") && opcode.starts_with('@') || opcode.contains(".barrier"))
            .then(|| opcode.to_owned()),
    }
}
