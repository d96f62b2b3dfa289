//! NVIDIA's PTX.

use super::instruction::{Class, Grade, Instruction, Mark};
use super::register::{self, Register};
use super::{Table, assembly};
use crate::review::shape::Shape;

pub const TABLE: Table = Table { comments: &["//"], register, opcode, read };

/// Each of PTX's semantics, and LLVM's name for it.
const ORDERS: [(&str, &str); 5] = [
    ("relaxed", "monotonic"),
    ("acquire", "acquire"),
    ("release", "release"),
    ("acq_rel", "acq_rel"),
    ("sc", "seq_cst"),
];
/// From the narrowest. `membar` says `gl` for `gpu`.
const SCOPES: [(&str, u32); 5] = [("cta", 1), ("cluster", 2), ("gpu", 3), ("gl", 3), ("sys", 4)];

fn register(word: &str) -> Option<Register> {
    match word.strip_prefix('%').and_then(register::split) {
        Some((file, number, "")) if file.len() <= 2 => {
            Some(Register::new(format!("%{file}#"), file, number))
        }
        _ => Register::label(word),
    }
}

/// It may follow a predicate.
fn opcode(code: &str) -> &str {
    code.split([' ', ';']).find(|word| !word.starts_with('@')).unwrap_or_default()
}

fn read(_: &[u8], shape: &Shape) -> Instruction {
    if shape.text.starts_with(".reg ") {
        return Instruction::new(Class::Comment, "");
    }
    assembly::read_frame(shape).unwrap_or_else(|| instruction(opcode(&shape.text)))
}

fn instruction(opcode: &str) -> Instruction {
    let parts: Vec<&str> = opcode.split('.').collect();
    let has = |part: &str| parts.contains(&part);
    // With the semantics and the scope that hold where none is written.
    let (class, defaults) = match parts[0] {
        "ld" | "ldu" => (Class::Load, None),
        "st" => (Class::Store, None),
        "atom" | "red" => (Class::Atomic, Some(("relaxed", "gpu"))),
        "fence" => (Class::Barrier, Some(("acq_rel", "gpu"))),
        "membar" => (Class::Barrier, Some(("sc", "gpu"))),
        "bar" | "barrier" => return Instruction::new(Class::Barrier, opcode),
        "multimem" if has("st") => (Class::Store, None),
        "multimem" if has("red") => (Class::Atomic, Some(("relaxed", "sys"))),
        "multimem" => (Class::Load, None),
        "mbarrier" if has("arrive") || has("arrive_drop") => {
            (Class::Atomic, Some(("release", "cta")))
        }
        "mbarrier" if has("test_wait") || has("try_wait") => {
            (Class::Atomic, Some(("acquire", "cta")))
        }
        "mbarrier" => (Class::Atomic, Some(("relaxed", "cta"))),
        "bra" | "brx" | "ret" | "exit" => return Instruction::new(Class::Branch, parts[0]),
        "call" => return Instruction::new(Class::Call, parts[0]),
        _ if opcode.contains("fence") => return Instruction::new(Class::Barrier, opcode),
        _ => return Instruction::new(Class::Other, opcode),
    };
    let order_of = |word: &str| ORDERS.iter().find(|it| it.0 == word);
    let scope_of = |word: &str| SCOPES.iter().find(|it| it.0 == word);
    let order = parts.iter().copied().chain(defaults.map(|it| it.0)).find_map(order_of);
    let scope = parts.iter().copied().chain(defaults.map(|it| it.1)).find_map(scope_of);

    let is_type = |part: &str| part.ends_with(|c: char| c.is_ascii_digit());
    let untyped: Vec<&str> = parts.iter().copied().filter(|part| !is_type(part)).collect();
    let is_modifier = |part: &str| {
        let others = ["volatile", "mmio", "weak", "global", "shared", "local"];
        order_of(part).is_some() || scope_of(part).is_some() || others.contains(&part)
    };
    let name = Vec::from_iter(untyped.iter().copied().filter(|it| !is_modifier(it))).join(".");
    let name = if matches!(&*name, "fence" | "membar") { Instruction::FENCE } else { &name };
    let marks = ["volatile", "mmio"].into_iter().filter(|it| has(it)).map(Mark::Guarantee);
    let mut instruction = Instruction {
        spelling: untyped.join("."),
        order: order.map_or(Grade::default(), |&(word, ordering)| {
            Grade::new(Grade::of_ordering(ordering).unwrap_or(0), word)
        }),
        scope: scope.map_or(Grade::default(), |&(word, level)| Grade::level(level, word)),
        marks: marks.collect(),
        ..Instruction::new(class, name)
    };
    if !instruction.is_ordered() && ["param", "local", "const"].into_iter().any(has) {
        instruction.class = Class::Private;
    }
    instruction
}
