//! RISC-V assembly.

use super::instruction::{Class, Grade, Instruction, Mark};
use super::register::{self, Register};
use super::{Table, assembly};
use crate::review::shape::Shape;

pub const TABLE: Table = Table { comments: &["#"], register, opcode: assembly::mnemonic, read };

const ORDERED_FORMS: [(&str, u32); 3] =
    [(".aqrl", Grade::ACQUIRE | Grade::RELEASE), (".aq", Grade::ACQUIRE), (".rl", Grade::RELEASE)];

fn register(word: &str) -> Option<Register> {
    let numbered = register::split(word).and_then(|(file, number, mask)| match file {
        "v" => Some(Register::new(format!("v#{mask}"), file, number)),
        "a" | "s" | "t" | "x" | "f" | "fa" | "fs" | "ft" => {
            Some(Register::new("reg", file, number))
        }
        _ => None,
    });
    numbered.or_else(|| Register::label(word))
}

fn read(_: &[u8], shape: &Shape) -> Instruction {
    assembly::read_frame(shape).unwrap_or_else(|| instruction(&shape.text))
}

pub fn instruction(code: &str) -> Instruction {
    let (mnemonic, operands) = code.split_once(' ').unwrap_or((code, ""));
    let mnemonic = mnemonic.strip_prefix("c.").unwrap_or(mnemonic);
    let ordered = ORDERED_FORMS
        .iter()
        .find_map(|&(end, bits)| Some((mnemonic.strip_suffix(end)?, Grade::new(bits, end))));
    let (name, order) = ordered.unwrap_or((mnemonic, Grade::default()));
    let is_reserved = name.starts_with("lr.") || name.starts_with("sc.");
    let has_address = operands.ends_with(')') || operands.contains("), ");
    let class = match name {
        "fence" => return Instruction::fence(code, fence_bits(operands)),
        "fence.tso" => return Instruction::fence(name, Grade::FULL_FENCE & !Grade::STORE_LOAD),
        "fence.i" | "sfence.vma" => Class::Barrier,
        "call" | "tail" | "jal" | "jalr" => return assembly::read_call(code),
        "j" | "jr" | "ret" => Class::Branch,
        _ if ["beq", "bne", "blt", "ble", "bgt", "bge"].iter().any(|it| name.starts_with(it)) => {
            Class::Branch
        }
        _ if name.starts_with("amo") => Class::Atomic,
        _ if name == "lui" || !has_address && !is_reserved && order.bits == 0 => Class::Other,
        _ => match name.trim_start_matches(['f', 'v']).as_bytes() {
            [b'l', ..] => Class::Load,
            [b's', ..] => Class::Store,
            _ => Class::Other,
        },
    };
    let is_plain = class != Class::Atomic && !is_reserved && order.bits == 0;
    let is_stack = class.is_access() && is_plain && operands.contains("(sp)");
    Instruction {
        spelling: mnemonic.to_owned(),
        order,
        marks: Vec::from_iter(is_reserved.then_some(Mark::Guarantee("the reservation"))),
        results: 0..u8::from(is_reserved || !matches!(class, Class::Store | Class::Branch)),
        ..Instruction::new(if is_stack { Class::Private } else { class }, name)
    }
}

/// An opcode of MIR such as `AMOADD_W_AQRL`, which LLVM 21 spells `AMOADD_W_AQ_RL`.
pub fn read_mir(opcode: &str) -> Option<Instruction> {
    let may_order = ["AMO", "LR_", "SC_"].iter().any(|start| opcode.starts_with(start))
        || ["_AQ", "_RL", "_AQRL"].iter().any(|end| opcode.ends_with(end));
    may_order
        .then(|| instruction(&opcode.replace("AQ_RL", "AQRL").replace('_', ".").to_lowercase()))
}

/// What `fence r, rw` keeps in order. Without operands, it is everything.
fn fence_bits(operands: &str) -> u32 {
    let (before, after) = operands.split_once(',').unwrap_or(("iorw", "iorw"));
    let pairs = [
        ('r', 'r', Grade::LOAD_LOAD),
        ('r', 'w', Grade::LOAD_STORE),
        ('w', 'r', Grade::STORE_LOAD),
        ('w', 'w', Grade::STORE_STORE),
    ];
    let memory = pairs.map(|(a, b, bit)| u32::from(before.contains(a) && after.contains(b)) * bit);
    let devices = [(before, 'i'), (before, 'o'), (after, 'i'), (after, 'o')].into_iter().zip(0..);
    let devices = devices.map(|((set, kind), at)| u32::from(set.contains(kind)) << at);
    Grade::ATOMIC | memory.iter().sum::<u32>() | (devices.sum::<u32>() * Grade::SPECIAL)
}
