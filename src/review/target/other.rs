//! The assembly of a target that has no table of its own, or that no triple names.

use super::instruction::{Class, Instruction};
use super::register::{self, Register};
use super::{Table, aarch64, amdgpu, assembly, ptx, riscv, x86};
use crate::review::shape::Shape;

const COMMENTS: &[&str] = &["//", "#", ";", "@", "!"];

pub const TABLE: Table = Table { comments: COMMENTS, register, opcode: assembly::mnemonic, read };

/// Whatever any target takes for ordering is taken for it.
pub const UNKNOWN: Table = Table {
    register: |word| (amdgpu::TABLE.register)(word).or_else(|| register(word)),
    read: |pattern, shape| {
        let tables = [&amdgpu::TABLE, &ptx::TABLE, &x86::TABLE, &aarch64::TABLE, &riscv::TABLE];
        let mut readings = tables.iter().map(|table| (table.read)(pattern, shape));
        let ordered = readings.find(|it| it.is_ordered() || it.class == Class::Wait);
        ordered.unwrap_or_else(|| read(pattern, shape))
    },
    ..TABLE
};

const FENCES: [&str; 11] = [
    "fence", "sync", "lwsync", "hwsync", "isync", "msync", "dbar", "membar", "memw", "isb", "eieio",
];

fn register(word: &str) -> Option<Register> {
    let numbered = register::split(word).filter(|(file, ..)| {
        let letters = file.trim_start_matches(['%', '$']);
        let is_word = letters.bytes().all(|byte| byte.is_ascii_lowercase());
        is_word && (1..=2).contains(&letters.len()) && !matches!(letters, "i" | "u")
    });
    let numbered =
        numbered.map(|(file, at, rest)| Register::new(format!("{file}#{rest}"), file, at));
    numbered.or_else(|| (x86::TABLE.register)(word))
}

fn read(_: &[u8], shape: &Shape) -> Instruction {
    if let Some(frame) = assembly::read_frame(shape) {
        return frame;
    }
    let (code, mnemonic) = (shape.text.as_str(), assembly::mnemonic(&shape.text));
    let has_address = code.contains(" [") || code.contains('(');
    let class = match mnemonic {
        // 32-bit ARM has the same barriers.
        "dmb" | "dsb" => return aarch64::instruction(code),
        // Nothing tells which of two forms is the stronger, so one is lost and the other gained.
        _ if FENCES.contains(&mnemonic) || mnemonic.ends_with("fence") => {
            return Instruction::new(Class::Barrier, code);
        }
        _ if has_address && mnemonic.starts_with('s') => Class::Store,
        _ if has_address && !mnemonic.starts_with("lea") => Class::Load,
        _ => Class::Other,
    };
    Instruction::new(class, mnemonic)
}
