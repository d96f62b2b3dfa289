//! Machine IR, of any target. An access says how it is ordered in its memory operand, and
//! once it is selected, in its opcode or its cache policy as well.

use super::instruction::{Class, Grade, Instruction};
use super::register::{Naming, Register};
use super::{Table, aarch64, amdgpu, assembly, ir, riscv, x86};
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
        // The usual stand-in for `MFENCE`.
        "OR32mi8Locked" => Instruction::fence(opcode, Grade::FULL_FENCE),
        _ => match selected(opcode, operands) {
            Some(selected) => with_memory_operand(selected, opcode, memory),
            None if memory.is_empty() => fence(opcode, &numbers).unwrap_or_default(),
            None => {
                let mut access = access(opcode, memory);
                if let Some(policy) = amdgpu::cache_policy(opcode, &numbers) {
                    access.spelling.extend([" ", &policy.word]);
                    add(&mut access.scope, &policy);
                }
                access
            }
        },
    };
    Instruction { results: 0..0, ..instruction }
}

/// An access whose opcode orders it, as its target's assembly would have it.
fn selected(opcode: &str, operands: &str) -> Option<Instruction> {
    let results = operands.split_once(" = ").map_or("", |it| it.0);
    let own = x86::read_mir(opcode).or_else(|| riscv::read_mir(opcode));
    let own = own.or_else(|| aarch64::read_mir(opcode, results));
    own.filter(|it| it.class.is_access() && it.is_ordered())
}

/// An access that has the guarantees of both its opcode and its memory operand.
fn with_memory_operand(selected: Instruction, opcode: &str, memory: &str) -> Instruction {
    let mut access =
        Instruction { class: selected.class, name: selected.name, ..access(opcode, memory) };
    // The opcode tells the rest of what the assembly's spelling does.
    access.spelling.extend(selected.spelling.find(' ').map(|at| &selected.spelling[at..]));
    access.marks.extend(selected.marks);
    if !selected.order.word.is_empty() {
        add(&mut access.order, &Grade::new(selected.order.bits, selected.spelling));
    }
    access
}

/// Adds what the hardware is told to what the memory operand asks for. Losing either is weaker.
fn add(grade: &mut Grade, own: &Grade) {
    grade.bits |= own.bits * Grade::SPECIAL;
    grade.word.extend([if grade.word.is_empty() { "" } else { " with " }, &own.word]);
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
        "MFENCE" | "LFENCE" | "SFENCE" => x86::fence(&lower),
        "MEMBARRIER" => Instruction::fence(opcode, Grade::ATOMIC),
        _ if lower.contains("fence") && opcode != "ARITH_FENCE" => {
            Instruction::new(Class::Barrier, opcode)
        }
        _ => amdgpu::read_mir(opcode, numbers.last().copied().unwrap_or(0))?,
    };
    Some(Instruction { spelling, ..instruction })
}
