//! Turns the virtual registers of a MIR body into variables named after the opcode that defines them.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use testfile::scan;

/// The flags that LLVM's script expects before an opcode. After any other, registers keep their numbers.
#[rustfmt::skip]
const INSTRUCTION_FLAGS: [&str; 21] = [
    "frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nuw", "nsw",
    "exact", "nofpexcept", "nomerge", "unpredictable", "noconvergent", "nneg", "disjoint", "nusw", "samesign",
    "inbounds",
];

const ABBREVIATIONS: [(&str, &str); 11] = [
    ("IMPLICIT_DEF", "DEF"),
    ("GLOBAL_VALUE", "GV"),
    ("CONSTANT", "C"),
    ("FCONSTANT", "C"),
    ("MERGE_VALUES", "MV"),
    ("UNMERGE_VALUES", "UV"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("SHUFFLE_VECTOR", "SHUF"),
];

/// The `nth` register, counted from 0, that is named after `stem`.
#[derive(Clone, Copy)]
struct Variable<'a> {
    stem: &'a [u8],
    nth: usize,
}

impl Variable<'_> {
    fn write(self, ending: &str, out: &mut Vec<u8>) {
        out.extend(b"[[");
        out.extend(self.stem);
        // Otherwise the second `ADD3` and the first `ADD31` would be alike.
        if self.stem.last().is_some_and(u8::is_ascii_digit) {
            out.push(b'_');
        }
        if self.nth > 0 {
            push_number(self.nth, out);
        }
        out.extend(ending.as_bytes());
    }
}

fn push_number(number: usize, out: &mut Vec<u8>) {
    if number >= 10 {
        push_number(number / 10, out);
    }
    out.push(b'0' + (number % 10) as u8);
}

/// `body` with a line feed after each line.
pub(super) fn generalize(body: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(body.len() * 2);
    let mut variables: FxHashMap<&[u8], Variable> = FxHashMap::default();
    let mut counts: FxHashMap<&[u8], usize> = FxHashMap::default();
    for line in scan::lines(body) {
        let (defined_up_to, stem) = definition(line).unwrap_or_default();
        let mut copied = 0;
        for at in memchr::memchr_iter(b'%', line) {
            let (number, after) = scan::split_digits(&line[at + 1..]);
            if number.is_empty() || after.first().is_some_and(|&byte| scan::is_identifier(byte)) {
                continue;
            }
            let (variable, ending) = if at < defined_up_to {
                let variable = variables.entry(number).or_insert_with(|| {
                    let count = counts.entry(stem).or_default();
                    *count += 1;
                    Variable { stem, nth: *count - 1 }
                });
                (*variable, ":%[0-9]+]]")
            } else if let Some(variable) = variables.get(number) {
                (*variable, "]]")
            } else {
                continue;
            };
            out.extend(&line[copied..at]);
            variable.write(ending, &mut out);
            copied = line.len() - after.len();
        }
        out.extend(&line[copied..]);
        out.push(b'\n');
    }
    out
}

/// If `line` defines virtual registers and nothing else: where they end, and the stem of their names.
fn definition(line: &[u8]) -> Option<(usize, &[u8])> {
    let mut rest = skip_register(line.trim_ascii_start())?;
    while let Some(next) = rest.strip_prefix(b", ") {
        rest = skip_register(next)?;
    }
    let mut words = rest.strip_prefix(b" = ")?.split(|&byte| byte == b' ');
    let word = words.find(|word| !INSTRUCTION_FLAGS.iter().any(|flag| flag.as_bytes() == *word))?;
    match scan::split_while(word, scan::is_identifier).0 {
        // Thumb's opcodes start with a `t`.
        opcode @ [b'A'..=b'Z' | b't', _, ..] => Some((line.len() - rest.len(), stem(opcode))),
        _ => None,
    }
}

/// What follows a definition such as `undef %1.sub0:vreg_64(<2 x s32>)`.
fn skip_register(mut text: &[u8]) -> Option<&[u8]> {
    while let Some(rest) = text.strip_prefix(b"dead ").or(text.strip_prefix(b"undef ")) {
        text = rest;
    }
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let (_, mut rest) = Some(scan::split_digits(text.strip_prefix(b"%")?))
        .filter(|(number, _)| !number.is_empty())?;
    for mark in [b".", b":"] {
        if let Some(name) = rest.strip_prefix(mark) {
            rest = scan::split_while(name, |byte| is_lower(byte) || byte == b'_').1;
        }
    }
    match rest.strip_prefix(b"(") {
        Some(kind) => scan::split_while(kind, |byte| is_lower(byte) || b"<> ".contains(&byte))
            .1
            .strip_prefix(b")"),
        None => Some(rest),
    }
}

fn stem(opcode: &[u8]) -> &[u8] {
    let mut stem = opcode.strip_prefix(b"G_").unwrap_or(opcode);
    // LLVM's script keeps as many letters as it means to cut, and tests have the names it gave.
    if opcode.ends_with_str("_PSEUDO") {
        stem = &stem[..stem.len().min("_PSEUDO".len())];
    }
    let short = ABBREVIATIONS.iter().find(|(long, _)| long.as_bytes() == stem);
    short.map_or(stem, |(_, short)| short.as_bytes())
}
