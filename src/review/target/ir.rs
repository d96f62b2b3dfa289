//! LLVM IR.

use bstr::ByteSlice;

use super::instruction::{Class, Grade, Instruction, Mark};
use super::register::{Naming, Register};
use super::{Table, aarch64, assembly};
use crate::review::shape::Shape;

pub const TABLE: Table = Table { comments: &[";"], register, opcode, read };

/// From the narrowest, with the names that AMDGPU, NVPTX and SPIR-V give them.
const SCOPES: [&[&str]; 6] = [
    &["singlethread"],
    &["wavefront", "subgroup"],
    &["workgroup", "block"],
    &["cluster"],
    &["agent", "device"],
    &[""],
];

/// The orderings that the runtime's functions take, by their number in C.
const C_ORDERINGS: [&str; 6] = ["monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst"];

/// LLVM's orderings, by their number in an intrinsic's argument or a fence of MIR.
pub const ORDERINGS: [&str; 8] =
    ["", "unordered", "monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst"];

/// The exclusive accesses of 32-bit ARM, and their equals in AArch64.
const ARM_EXCLUSIVES: [(&str, &str); 4] =
    [("ldaex", "ldaxr"), ("ldrex", "ldxr"), ("stlex", "stlxr"), ("strex", "stxr")];

/// Whether a pattern can only be IR.
pub fn is_recognisable(pattern: &[u8]) -> bool {
    let starts = ["define ", "store ", "load ", "atomicrmw ", "cmpxchg "];
    let fenced = pattern.strip_prefix(b"fence ").and_then(|rest| rest.to_str().ok());
    matches!(pattern, [b'[' | b'%' | b'@', ..]) && pattern.contains_str(" = ")
        || starts.iter().any(|start| pattern.starts_with(start.as_bytes()))
        || fenced.is_some_and(|rest| rest.split(' ').any(|it| Grade::of_ordering(it).is_some()))
}

fn register(word: &str) -> Option<Register> {
    match word.as_bytes() {
        [b'%', _, ..] => Some(Register::value(word)),
        [b'!' | b'#', b'0'..=b'9', ..] => Some(Register::numbered(word, Naming::Arbitrary)),
        _ => None,
    }
}

/// A line without the name of its result, or a wildcard in its place.
fn operation(code: &str) -> &str {
    let assigned = code.split_once(" = ").filter(|(result, _)| !result.contains(' '));
    assigned.map_or(code, |it| it.1).trim_start_matches("{{.*}}").trim_start()
}

/// That of a call is the callee.
fn opcode(code: &str) -> &str {
    let (operation, first) = (operation(code), assembly::mnemonic(operation(code)));
    match first {
        "call" | "tail" | "musttail" | "notail" | "invoke" => {
            operation.split([' ', '(']).find(|word| word.starts_with('@')).unwrap_or("call")
        }
        _ if code.starts_with('@') && operation != code => "a global",
        _ if code.starts_with(['@', '(']) || first == "define" => "a signature",
        _ if first.starts_with('!') || first == "distinct" => "metadata",
        _ if code == "%v:" => "block",
        _ => first,
    }
}

fn read(_: &[u8], shape: &Shape) -> Instruction {
    let (code, opcode) = (operation(&shape.text), opcode(&shape.text));
    let class = match opcode {
        "load" => Class::Load,
        "store" => Class::Store,
        "atomicrmw" | "cmpxchg" => Class::Atomic,
        "fence" => Class::Barrier,
        "block" => Class::Label,
        "br" | "ret" | "switch" | "unreachable" => Class::Branch,
        "" | "}" | "]" | "a global" | "a signature" | "metadata" | "attributes" | "declare" => {
            Class::Directive
        }
        _ if opcode.starts_with('@') => return call(without_overloads(opcode), code),
        _ => Class::Other,
    };
    let mut instruction = Instruction { results: 0..0, ..Instruction::new(class, opcode) };
    if class.is_ordering() {
        if opcode == "atomicrmw" {
            let operation = code.split(' ').skip(1).find(|&word| word != "volatile");
            instruction.name = format!("atomicrmw {}", operation.unwrap_or_default());
        }
        qualify(&mut instruction, code);
        if class == Class::Barrier {
            instruction.name = Instruction::FENCE.to_owned();
        }
    }
    instruction
}

/// Adds what `code` says of ordering, in the words that IR and MIR share.
pub fn qualify(instruction: &mut Instruction, code: &str) {
    let mut spelling = vec![instruction.name.as_str()];
    let (mut orderings, mut scope) = (Vec::new(), "");
    // A regex may touch a word, as in `seq_cst{{.*}}`. One in quotes is part of a scope's name.
    let words = code.split([' ', ',']);
    let words =
        words.flat_map(|word| word.split(|c| matches!(c, '{' | '}') && !word.contains('"')));
    for word in words.map(|word| word.trim_start_matches('(')) {
        match word {
            "volatile" => instruction.marks.push(Mark::Guarantee("volatile")),
            "weak" => instruction.marks.push(Mark::Hint("weak")),
            "!nontemporal" | "non-temporal" => instruction.marks.push(Mark::Hint("nontemporal")),
            _ if word.starts_with("syncscope(") => scope = word,
            _ if Grade::of_ordering(word).is_some() => orderings.push(word),
            "atomic" => {}
            _ if word.starts_with("addrspace(") && !spelling.contains(&word) => {}
            _ => continue,
        }
        spelling.push(word);
    }
    instruction.spelling = spelling.join(" ");
    let bits = |word: Option<&&str>| word.and_then(|it| Grade::of_ordering(it)).unwrap_or(0);
    // The second ordering of a `cmpxchg` is that on failure. Other atomics read as if they had one.
    let on_failure =
        bits(orderings.last().filter(|_| instruction.class != Class::Barrier)) & !Grade::RELEASE;
    instruction.order = Grade::new(bits(orderings.first()) | on_failure << 8, orderings.join(" "));
    if !orderings.is_empty() {
        instruction.scope = self::scope(scope.split('"').nth(1).unwrap_or_default());
    } else if code.contains(" atomic ") {
        instruction.order = Grade::new(Grade::ATOMIC, "atomic");
    }
}

pub fn scope(name: &str) -> Grade {
    let level = name.trim_end_matches("one-as").trim_end_matches('-');
    let reach = match SCOPES.iter().position(|names| names.contains(&level)) {
        Some(index) if level.is_empty() => Grade::level(index as u32 + 1, "").bits | 1 << 9,
        Some(index) => Grade::level(index as u32 + 1, "").bits,
        // A target's own scope lies somewhere between one thread and the system.
        None => 1 | 1 << 9,
    };
    let every_address_space = u32::from(level == name) << 8;
    Grade::new(reach | every_address_space, if name.is_empty() { "system" } else { name })
}

fn call(callee: &str, code: &str) -> Instruction {
    let has = |words: &[&str]| words.iter().any(|word| callee.contains(word));
    let plain = |class| Instruction { results: 0..0, ..Instruction::new(class, callee) };
    let Some(intrinsic) = callee.strip_prefix("@llvm.") else {
        let mut instruction = assembly::read_call(callee);
        if instruction.class != Class::Atomic {
            return plain(Class::Call);
        }
        let how_many = if has(&["compare_exchange"]) { 2 } else { usize::from(has(&["atomic"])) };
        let numbers = last_constants(code).take(how_many);
        let mut words: Vec<_> = numbers.flat_map(|it| C_ORDERINGS.get(it)).copied().collect();
        words.reverse();
        qualify(&mut instruction, &words.join(" "));
        return instruction;
    };
    if let Some(ordered) = arm_intrinsic(intrinsic, code).filter(Instruction::is_ordered) {
        return Instruction { results: 0..0, ..ordered };
    }
    if has(&["atomic", "cmpxchg"]) {
        let mut atomic = plain(Class::Atomic);
        // RISC-V and LoongArch pass the ordering of a narrow atomic last.
        if has(&[".masked."])
            && let Some(ordering) = last_constants(code).next().and_then(|it| ORDERINGS.get(it))
        {
            qualify(&mut atomic, ordering);
        }
        atomic
    } else if has(&["barrier", "membar", "fence", ".dmb", "sync"])
        && !has(&["sched", "arithmetic", "async", "nvvm.shfl", "nvvm.wmma", "nvvm.vote"])
    {
        plain(Class::Barrier)
    } else if intrinsic.starts_with("mem") {
        let is_volatile = code.contains("i1 true)");
        let mut copy = plain(Class::Store);
        qualify(&mut copy, if is_volatile { "volatile" } else { "" });
        copy
    } else {
        plain(Class::Other)
    }
}

/// The integer constants that a call's arguments end with, the last one first.
fn last_constants(code: &str) -> impl Iterator<Item = usize> {
    let arguments = code.rsplit_once(')').map_or("", |it| it.0).rsplit(", ");
    arguments.map_while(|argument| argument.rsplit(' ').next()?.parse().ok())
}

/// The instruction that an intrinsic of AArch64 or 32-bit ARM is named after.
fn arm_intrinsic(intrinsic: &str, code: &str) -> Option<Instruction> {
    let (target, mnemonic) = intrinsic.split_once('.').filter(|it| !it.1.contains('.'))?;
    match (target, mnemonic, last_constants(code).next()) {
        ("aarch64" | "arm", "dmb" | "dsb", Some(option)) => {
            Some(aarch64::numbered_barrier(mnemonic, option))
        }
        ("aarch64", ..) => Some(aarch64::instruction(mnemonic)),
        ("arm", ..) => {
            let (_, equal) = ARM_EXCLUSIVES.iter().find(|it| mnemonic.starts_with(it.0))?;
            Some(Instruction { spelling: mnemonic.to_owned(), ..aarch64::instruction(equal) })
        }
        _ => None,
    }
}

/// `@llvm.umax` for `@llvm.umax.v4i32`.
pub fn without_overloads(mut callee: &str) -> &str {
    let is_mangled = |part: &str| {
        let element = part.trim_start_matches("nx");
        let is_numbered = element.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        element.starts_with(['i', 'f', 'v', 'p', 'a']) && is_numbered
            || ["bf16", "ppcf128", "sl_", "triscv"].iter().any(|start| part.starts_with(start))
    };
    while let Some((rest, last)) = callee.rsplit_once('.')
        && callee.starts_with("@llvm.")
        && is_mangled(last)
    {
        callee = rest;
    }
    callee
}

/// Whether a word is a scalar or a vector type.
pub fn is_type(word: &str) -> bool {
    word.starts_with('<') && word.contains(" x ")
        || word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
        || matches!(word, "half" | "bfloat" | "float" | "double" | "fp128" | "ptr")
}
