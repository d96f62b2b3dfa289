//! Machine IR, of any target. An access says how it is ordered in its memory operand.

use super::instruction::{Class, Grade, Instruction};
use super::register::{Naming, Register};
use super::{Table, aarch64, amdgpu, assembly, ir, riscv};
use crate::review::shape::Shape;

pub const TABLE: Table = Table { comments: &[";"], register, opcode, read };

fn register(word: &str) -> Option<Register> {
    let is_numbered = word.contains(|c: char| c.is_ascii_digit());
    match word.as_bytes() {
        [b'%', b'0'..=b'9', ..] => Some(Register::value(word)),
        _ if !is_numbered => None,
        [b'$', ..] => {
            // `$vgpr0_vgpr1` is two registers.
            let first = word.split('_').next()?;
            let digits = first.trim_start_matches(|c: char| !c.is_ascii_digit());
            let placeholder = Register::numbered(word, Naming::Register).placeholder;
            let file = &first[..first.len() - digits.len()];
            let width = placeholder.matches('#').count().min(64) as u8;
            Some(Register {
                width,
                ..Register::new(placeholder, file, digits.parse().unwrap_or(0))
            })
        }
        _ if word.starts_with("%bb.") || word.starts_with("bb.") => {
            Some(Register::new("bb.#", "bb", word.split('.').nth(1)?.parse().ok()?))
                .map(|block| Register { naming: Naming::Label, ..block })
        }
        [b'!', b'0'..=b'9', ..] => Some(Register::numbered(word, Naming::Arbitrary)),
        _ => (word.contains("stack.") || word.starts_with("%ir."))
            .then(|| Register::numbered(word, Naming::Arbitrary)),
    }
}

fn opcode(code: &str) -> &str {
    let operation = code.split_once(" = ").map_or(code, |it| it.1);
    let named = operation.split(' ').find(|word| word.starts_with(char::is_uppercase));
    named.unwrap_or(assembly::mnemonic(operation))
}

fn read(_: &[u8], shape: &Shape) -> Instruction {
    let (code, opcode) = (shape.text.as_str(), opcode(&shape.text));
    let (operands, memory) = code.split_once(" :: ").unwrap_or((code, ""));
    let numbers: Vec<i64> = operands.split([' ', ',']).filter_map(|it| it.parse().ok()).collect();
    let instruction = match opcode {
        _ if code.starts_with("bb.") => Instruction::new(Class::Label, opcode),
        "liveins:" | "successors:" => Instruction::new(Class::Comment, opcode),
        _ if !opcode.contains(char::is_uppercase) => Instruction::new(Class::Directive, opcode),
        _ if memory.is_empty() => fence(opcode, &numbers).unwrap_or_default(),
        _ => access(opcode, memory),
    };
    Instruction { results: 0..0, ..instruction }
}

fn access(opcode: &str, memory: &str) -> Instruction {
    let has = |word| memory.split([' ', '(']).any(|own| own == word);
    let mut access =
        Instruction::new(if has("store") { Class::Store } else { Class::Load }, opcode);
    ir::qualify(&mut access, memory);
    if memory.contains("load store") && (access.order.bits != 0 || opcode.contains("ATOMIC")) {
        access.class = Class::Atomic;
    } else if !access.is_ordered()
        && ["stack", "constant-pool", "invariant"].iter().any(|it| memory.contains(it))
    {
        access.class = Class::Private;
    }
    access
}

/// An instruction without a memory operand that orders, with its immediates.
fn fence(opcode: &str, numbers: &[i64]) -> Option<Instruction> {
    let number = |index: usize| numbers.get(index).map_or(0, |&number| number as usize);
    let spelling = numbers.iter().fold(opcode.to_owned(), |all, it| format!("{all} {it}"));
    let lower = opcode.to_ascii_lowercase();
    let instruction = match opcode {
        "G_FENCE" | "ATOMIC_FENCE" => {
            let ordering = ir::ORDERINGS.get(number(0))?;
            Instruction {
                order: Grade::new(Grade::of_ordering(ordering)?, *ordering),
                scope: match number(1) {
                    0 => ir::scope("singlethread"),
                    1 => ir::scope(""),
                    other => ir::scope(&format!("scope {other}")),
                },
                ..Instruction::new(Class::Barrier, Instruction::FENCE)
            }
        }
        "DMB" | "DSB" => aarch64::numbered_barrier(&lower, number(0)),
        "FENCE" => {
            let set = |mask: usize| -> String {
                let letters = "iorw".chars().zip([8, 4, 2, 1]);
                letters.filter(|(_, bit)| mask & bit != 0).map(|it| it.0).collect()
            };
            riscv::instruction(&format!("fence {}, {}", set(number(0)), set(number(1))))
        }
        "MEMBARRIER" => Instruction::fence(opcode, Grade::ATOMIC),
        _ if lower.contains("fence") && opcode != "ARITH_FENCE" => {
            Instruction::new(Class::Barrier, opcode)
        }
        _ => amdgpu::read_mir(opcode, numbers.last().copied().unwrap_or(0))?,
    };
    Some(Instruction { spelling, ..instruction })
}
