//! x86 assembly, in AT&T's syntax or Intel's.

use super::instruction::{Class, Grade, Instruction, Mark};
use super::register::{self, Register};
use super::{Table, assembly};
use crate::review::shape::Shape;

pub const TABLE: Table = Table { comments: &["#"], register, opcode, read };

fn register(word: &str) -> Option<Register> {
    let name = word.strip_prefix('%').unwrap_or(word);
    let short = name.strip_prefix(['r', 'e']).unwrap_or(name);
    let named = match short.as_bytes() {
        [letter @ b'a'..=b'd', b'x' | b'l' | b'h'] => Some(u32::from(letter - b'a')),
        b"si" | b"sil" => Some(4),
        b"di" | b"dil" => Some(5),
        b"bp" | b"bpl" => Some(6),
        _ => None,
    };
    if let Some(number) = named {
        return Some(Register::new("reg", "r", number));
    }
    match register::split(name.trim_end_matches(['b', 'w', 'd'])) {
        Some(("r", number, "")) => Some(Register::new("reg", "r", number)),
        Some((file @ ("xmm" | "ymm" | "zmm" | "mm" | "tmm" | "k"), number, "")) => {
            let placeholder = format!("{}{file}#", &word[..word.len() - name.len()]);
            Some(Register::new(placeholder, file.trim_start_matches(['x', 'y', 'z']), number))
        }
        _ => Register::label(word),
    }
}

/// A line without the prefixes of lock elision.
fn without_hints(code: &str) -> &str {
    code.trim_start_matches("xacquire ").trim_start_matches("xrelease ")
}

fn opcode(code: &str) -> &str {
    let code = without_hints(code);
    assembly::mnemonic(without_hints(code.strip_prefix("lock ").unwrap_or(code)))
}

fn read(pattern: &[u8], shape: &Shape) -> Instruction {
    if let Some(frame) = assembly::read_frame(shape) {
        return frame;
    }
    let (code, mnemonic) = (without_hints(&shape.text), opcode(&shape.text));
    let is_locked = code.starts_with("lock");
    let operands = code.split_once(mnemonic).map_or("", |(_, rest)| rest.trim_start());
    let starts = |starts: &[&str]| starts.iter().any(|start| mnemonic.starts_with(start));
    let is_stack = ["(%rsp", "(%esp", "[rsp", "[esp"].iter().any(|it| operands.contains(it));
    match mnemonic {
        "mfence" | "lfence" | "sfence" => return fence(mnemonic),
        // The usual stand-in for `mfence`.
        "orl" | "or" if is_locked && is_stack && operands.starts_with("$0,") => {
            return Instruction::fence("lock orl $0 on the stack", Grade::FULL_FENCE);
        }
        _ if starts(&["call"]) => return assembly::read_call(code),
        _ if starts(&["j", "ret"]) => return assembly::read_jump(code),
        _ => {}
    }

    // The commas of an address have no space after them.
    let operands: Vec<&str> = operands.split(", ").filter(|it| !it.is_empty()).collect();
    let is_att = pattern.contains(&b'%') || pattern.contains(&b'$');
    let written = if is_att { operands.len().saturating_sub(1) } else { 0 };
    let only_reads =
        starts(&["cmp", "test", "push", "ucomi", "vucomi", "ptest", "vptest", "kortest"])
            && !starts(&["cmpxchg"])
            || matches!(mnemonic, "btl" | "btq" | "btw" | "mull" | "mulq" | "divl" | "divq");
    // In Intel's syntax a bare number is an immediate.
    let is_absolute = |operand: &str| is_att && operand.parse::<i64>().is_ok();
    let memory = operands.iter().position(|operand| is_memory(operand) || is_absolute(operand));
    let class = match memory.filter(|_| !starts(&["lea", "nop"])) {
        _ if is_locked => Class::Atomic,
        None if starts(&["push", "pop"]) && !starts(&["popcnt"]) => Class::Private,
        None => Class::Other,
        Some(_) if starts(&["xchg"]) => Class::Atomic,
        Some(_) if is_stack || code.contains("CPI") => Class::Private,
        Some(at) if at == written && !only_reads && !starts(&["fld", "fild"]) => Class::Store,
        Some(_) => Class::Load,
    };
    let written = written.min(254) as u8;
    let plain = Instruction::new(class, mnemonic);
    let results = written..written + u8::from(!only_reads);
    if !is_locked {
        return Instruction { results, ..plain };
    }
    // A hand-written test may check the prefix on a line of its own.
    let spelling = if mnemonic == "lock" { code.to_owned() } else { format!("lock {mnemonic}") };
    Instruction { spelling, marks: vec![Mark::Guarantee("lock")], results, ..plain }
}

pub fn fence(mnemonic: &str) -> Instruction {
    let bits = match mnemonic {
        "lfence" => Grade::ATOMIC | Grade::LOAD_LOAD,
        "sfence" => Grade::ATOMIC | Grade::STORE_STORE,
        _ => Grade::FULL_FENCE,
    };
    Instruction::fence(mnemonic, bits)
}

/// An access of MIR whose opcode makes it atomic.
pub fn read_mir(opcode: &str) -> Option<Instruction> {
    let atomic = Instruction::new(Class::Atomic, opcode.trim_start_matches("LOCK_"));
    if ["LOCK_", "LXADD", "LCMPXCHG"].iter().any(|start| opcode.starts_with(start)) {
        return Some(Instruction { marks: vec![Mark::Guarantee("lock")], ..atomic });
    }
    (opcode.starts_with("XCHG") && opcode.ends_with("rm")).then_some(atomic)
}

fn is_memory(operand: &str) -> bool {
    let is_symbol = operand.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && operand.split([' ', '{', ';']).next() != Some("reg")
        && !operand.contains('#');
    let has_segment = operand.starts_with('%') && operand.get(2..4) == Some("s:");
    // LLVM's script leaves only the comment of a shuffle or of a constant's load.
    !operand.contains(" = ")
        && !operand.starts_with("%st")
        && (operand.contains('(') || operand.contains("ptr [") || is_symbol || has_segment)
}

/// `add*` for `addl`, and `vpadd*` for `vpaddw`.
pub fn without_types(opcode: &str) -> String {
    let endings = ["ps", "pd", "ph", "ss", "sd", "sh", "b", "w", "l", "d", "q"];
    let stem = endings.iter().find_map(|ending| opcode.strip_suffix(ending));
    stem.filter(|stem| stem.len() > 1).map_or(opcode.to_owned(), |stem| format!("{stem}*"))
}
