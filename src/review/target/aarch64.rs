//! AArch64 assembly.

use super::instruction::{Class, Grade, Instruction, Mark};
use super::register::{self, Register};
use super::{Table, assembly};
use crate::review::shape::Shape;

pub const TABLE: Table =
    Table { comments: &["//", ";"], register, opcode: assembly::mnemonic, read };

/// `ldar` and `stlr` also keep their order with each other. `ldapr` does not.
const ACQUIRE: (u32, &str) = (Grade::ACQUIRE | Grade::SEQUENTIAL, "acquire");
const RCPC: (u32, &str) = (Grade::ACQUIRE, "RCpc acquire");
const RELEASE: (u32, &str) = (Grade::RELEASE, "release");
const BOTH: (u32, &str) = (ACQUIRE.0 | RELEASE.0, "acquire and release");
const RELAXED: (u32, &str) = (0, "");

/// How an ordered load or store starts, and how its plain form does.
const ORDERED_FORMS: [(&str, &str, (u32, &str)); 15] = [
    ("ldar", "ldr", ACQUIRE),
    ("ldapr", "ldr", RCPC),
    ("ldapur", "ldur", RCPC),
    ("ldapp", "ldp", RCPC),
    ("ldiapp", "ldp", RCPC),
    ("ldap1", "ld1", RCPC),
    ("ldax", "ldx", ACQUIRE),
    ("ldatx", "ldtx", ACQUIRE),
    ("stlr", "str", RELEASE),
    ("stlur", "stur", RELEASE),
    ("stlp", "stp", RELEASE),
    ("stilp", "stp", RELEASE),
    ("stl1", "st1", RELEASE),
    ("stlx", "stx", RELEASE),
    ("stltx", "sttx", RELEASE),
];

/// What follows `ld` or `st` in a read-modify-write, the longer of two like ones first.
const OPERATIONS: [&str; 13] = [
    "add", "clr", "eor", "set", "smax", "smin", "umax", "umin", "fadd", "fmaxnm", "fminnm", "fmax",
    "fmin",
];

fn register(word: &str) -> Option<Register> {
    let numbered = register::split(word).and_then(|(name, number, lanes)| {
        let file = match name {
            "w" | "x" => 'x',
            "b" | "h" | "s" | "d" | "q" | "v" | "z" => 'v',
            "p" | "pn" => 'p',
            _ => return None,
        };
        Some(Register::new(format!("{name}#{lanes}"), file, number))
    });
    numbered.or_else(|| Register::label(word))
}

fn read(_: &[u8], shape: &Shape) -> Instruction {
    assembly::read_frame(shape).unwrap_or_else(|| instruction(&shape.text))
}

pub fn instruction(code: &str) -> Instruction {
    let (mnemonic, operands) = code.split_once(' ').unwrap_or((code, ""));
    match mnemonic {
        "dmb" | "dsb" => barrier(mnemonic, operands),
        "isb" => Instruction::new(Class::Barrier, mnemonic),
        "bl" | "b" if operands.contains("__aarch64_") => {
            outlined(operands.trim_matches(['"', '#']))
        }
        "bl" | "blr" => assembly::read_call(code),
        "b" => assembly::read_jump(code),
        "br" | "ret" | "cbz" | "cbnz" | "tbz" | "tbnz" => Instruction::new(Class::Branch, mnemonic),
        _ if mnemonic.starts_with("b.") => Instruction::new(Class::Branch, "b.cond"),
        "cmp" | "cmn" | "tst" | "ccmp" | "ccmn" | "fcmp" | "fcmpe" | "fccmp" | "ptest" => {
            Instruction::default()
        }
        _ => read_modify_write(mnemonic, operands)
            .or_else(|| load_or_store(mnemonic, operands))
            .unwrap_or_else(|| Instruction::new(Class::Other, mnemonic)),
    }
}

/// An opcode of MIR such as `LDADDALW`, which writes `results`.
pub fn read_mir(opcode: &str, results: &str) -> Option<Instruction> {
    // It is the mnemonic, the width of the register, and the addressing mode in lower case.
    let stem = opcode.trim_end_matches(char::is_lowercase);
    let mnemonic = stem.strip_suffix(['W', 'X']).unwrap_or(stem).to_ascii_lowercase();
    let is_discarded = results.ends_with("$wzr") || results.ends_with("$xzr");
    let operands = if is_discarded { "wzr, wzr" } else { "" };
    read_modify_write(&mnemonic, operands).or_else(|| load_or_store(&mnemonic, operands))
}

/// A `dmb` or `dsb` whose option is given by its encoding, which 32-bit ARM shares.
pub fn numbered_barrier(mnemonic: &str, option: usize) -> Instruction {
    let domain = ["osh", "nsh", "ish", ""][option >> 2 & 3];
    let accesses = ["", "ld", "st", ""][option & 3];
    barrier(mnemonic, &[domain, accesses].concat())
}

fn barrier(mnemonic: &str, option: &str) -> Instruction {
    let domain = option.trim_end_matches("ld").trim_end_matches("st");
    let accesses = match &option[domain.len()..] {
        "ld" => Grade::ATOMIC | Grade::LOAD_LOAD | Grade::LOAD_STORE,
        "st" => Grade::ATOMIC | Grade::STORE_STORE,
        _ => Grade::FULL_FENCE,
    };
    let domains = match domain {
        "nsh" => 0,
        "ish" => 0b10,
        "osh" => 0b110,
        _ => 0b1110,
    };
    let special = domains | u32::from(mnemonic == "dsb");
    let spelling = format!("{mnemonic} {option}");
    Instruction::fence(spelling.trim_end(), accesses | (special * Grade::SPECIAL))
}

/// A call of `__aarch64_cas4_acq_rel` or its kin.
fn outlined(callee: &str) -> Instruction {
    let endings = [("_acq_rel", BOTH), ("_acq", ACQUIRE), ("_rel", RELEASE), ("_relax", RELAXED)];
    let split = endings.iter().find_map(|&(end, order)| Some((callee.strip_suffix(end)?, order)));
    let Some((name, (bits, word))) = split else {
        return Instruction::new(Class::Call, "bl");
    };
    Instruction {
        spelling: callee.to_owned(),
        order: Grade::new(bits, word),
        results: 0..0,
        ..Instruction::new(Class::Atomic, name)
    }
}

fn read_modify_write(mnemonic: &str, operands: &str) -> Option<Instruction> {
    let plain = mnemonic.strip_prefix("rcws").filter(|it| !it.starts_with(['e', 'w']));
    let plain = plain.or(mnemonic.strip_prefix("rcw")).unwrap_or(mnemonic);
    let (suffix, results) = if let Some(suffix) = plain.strip_prefix("cas") {
        (suffix, 0..1)
    } else if let Some(suffix) = plain.strip_prefix("swp") {
        (suffix, 1..2)
    } else {
        let (operation, results) = match plain.split_at_checked(2)? {
            ("ld", operation) => (operation, 1..2),
            ("st", operation) => (operation, 0..0),
            _ if plain != mnemonic => (plain, 1..2),
            _ => return None,
        };
        // `b` is for bfloat, and `t` for an unprivileged access.
        let operation = operation.strip_prefix(['b', 't']).unwrap_or(operation);
        (OPERATIONS.iter().find_map(|name| operation.strip_prefix(name))?, results)
    };
    let suffix = suffix.strip_prefix(['p', 't']).unwrap_or(suffix);
    let letters = suffix.trim_end_matches(['b', 'h', 't']);
    let (bits, word) = match letters {
        "" => RELAXED,
        "a" => ACQUIRE,
        "l" => RELEASE,
        "al" => BOTH,
        _ => return None,
    };
    let name = [&mnemonic[..mnemonic.len() - suffix.len()], &suffix[letters.len()..]].concat();
    let mut atomic = Instruction {
        spelling: mnemonic.to_owned(),
        order: Grade::new(bits, word),
        ..Instruction::new(Class::Atomic, &name)
    };
    // The architecture counts no read where the result is thrown away, so nothing is acquired.
    let result = operands.split(", ").nth(results.start.into());
    if bits & Grade::ACQUIRE != 0 && matches!(result, Some("wzr" | "xzr")) {
        atomic.spelling += " into the zero register";
        atomic.order = Grade::new(bits & !ACQUIRE.0, format!("{word} into the zero register"));
    }
    Some(Instruction { results, ..atomic })
}

fn load_or_store(mnemonic: &str, operands: &str) -> Option<Instruction> {
    let class = match mnemonic.get(..2)? {
        "ld" => Class::Load,
        "st" => Class::Store,
        _ => return None,
    };
    let ordered = ORDERED_FORMS.iter().find_map(|&(start, plain, order)| {
        Some(([plain, mnemonic.strip_prefix(start)?].concat(), order))
    });
    let (name, (bits, word)) = ordered.unwrap_or((mnemonic.to_owned(), RELAXED));
    let is_exclusive = ["xr", "xp", "txr"].iter().any(|form| name[2..].starts_with(form));
    let is_stack = ["[sp", ":lo12:.L"].iter().any(|address| operands.contains(address));
    let results = match class {
        Class::Load if name.ends_with('p') || name == "ldpsw" => 0..2,
        Class::Load => 0..1,
        _ => 0..u8::from(is_exclusive),
    };
    let class = if is_stack && bits == 0 && !is_exclusive { Class::Private } else { class };
    Some(Instruction {
        spelling: mnemonic.to_owned(),
        order: Grade::new(bits, word),
        marks: Vec::from_iter(is_exclusive.then_some(Mark::Guarantee("the exclusive monitor"))),
        results,
        ..Instruction::new(class, &name)
    })
}
