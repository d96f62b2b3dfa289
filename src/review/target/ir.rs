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

/// A line without the name of its result.
fn operation(code: &str) -> &str {
    code.split_once(" = ").filter(|(result, _)| !result.contains(' ')).map_or(code, |it| it.1)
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
    for word in code.split([' ', ',']).map(|word| word.trim_start_matches('(')) {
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
            return plain(Class::Other);
        }
        let arguments = code.rsplit_once(')').map_or("", |it| it.0).rsplit(", ");
        let numbers = arguments.map_while(|it| it.strip_prefix("i32 ")?.parse::<usize>().ok());
        let how_many = if has(&["compare_exchange"]) { 2 } else { usize::from(has(&["atomic"])) };
        let mut words: Vec<_> = numbers.take(how_many).flat_map(|it| C_ORDERINGS.get(it)).collect();
        words.reverse();
        qualify(&mut instruction, &words.iter().fold(String::new(), |all, it| all + " " + it));
        return instruction;
    };
    if let Some(mnemonic) = intrinsic.strip_prefix("aarch64.").filter(|it| !it.contains('.'))
        && let exclusive = aarch64::instruction(mnemonic)
        && exclusive.is_ordered()
    {
        return Instruction { results: 0..0, ..exclusive };
    }
    if has(&["atomic", "cmpxchg"]) {
        plain(Class::Atomic)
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
