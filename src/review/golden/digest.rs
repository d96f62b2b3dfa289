//! What a digest says of each function. Any change here needs a new format version.

use std::sync::LazyLock;

use filecheck::Kind;
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::amdgpu::instruction::{Class, Counter, Instruction};
use crate::review::sequence::{spelling, steps};
use crate::review::shape::{Dialect, Shape};
use crate::review::version::Configuration;
use crate::suite::Parsed;
use testfile::expected::{Blocks, Check, Function};

/// For each function, a line for each set of RUN lines that expect the same sequence of it.
pub fn of(parsed: &Parsed) -> String {
    // A test whose RUN lines do not parse expects nothing, and fails for that.
    let all = Configuration::all(parsed.feeds().unwrap_or_default());
    let mut seen = FxHashSet::default();
    let configurations: Vec<_> = all.iter().filter(|run| seen.insert(&run.prefixes)).collect();
    let functions = &parsed.expectations().functions;
    functions.par_iter().map(|function| of_function(function, &configurations)).collect()
}

fn of_function(function: &Function, configurations: &[&Configuration]) -> String {
    let blocks = Blocks::of(&function.checks);
    let mut line_of: FxHashMap<String, usize> = FxHashMap::default();
    let mut lines: Vec<(Vec<&str>, String)> = Vec::new();
    for configuration in configurations {
        let checks = blocks.expected_by(&configuration.prefixes);
        if checks.is_empty() {
            continue;
        }
        let line = line_of.entry(sequence(&checks).join("; ")).or_insert_with_key(|sequence| {
            lines.push((Vec::new(), sequence.clone()));
            lines.len() - 1
        });
        lines[*line].0.push(&configuration.name);
    }
    let mut digest =
        if lines.is_empty() { String::new() } else { format!("\n@{}\n", function.name) };
    for (names, sequence) in lines {
        let names = if names.len() == configurations.len() && names.len() > 2 {
            "(all)".to_owned()
        } else {
            names.join(" ")
        };
        digest += &format!("  {names}: {}\n", if sequence.is_empty() { "-" } else { &sequence });
    }
    digest
}

fn sequence(checks: &[&Check]) -> Vec<String> {
    let dialect = Dialect::of(checks.iter().copied());
    let lines = checks.iter().filter(|check| !matches!(check.kind, Kind::Label | Kind::Not));
    let describe = match dialect {
        Dialect::Ir => ir_operation,
        Dialect::Mir => mir_operation,
        Dialect::Assembly
            if checks.iter().flat_map(|check| steps(check)).all(|step| !step.is_ordering()) =>
        {
            foreign_operation
        }
        Dialect::Amdgpu | Dialect::Assembly => return amdgpu_sequence(checks),
    };
    lines.filter_map(|check| describe(&Shape::of(check.pattern, dialect))).collect()
}

/// Waits in a row are one item, sorted by counter, whichever instructions they are written with.
fn amdgpu_sequence(checks: &[&Check]) -> Vec<String> {
    let instructions: Vec<Instruction> =
        checks.iter().flat_map(|check| steps(check)).filter(Instruction::is_ordering).collect();
    let is_wait = |instruction: &Instruction| matches!(instruction.class, Class::Wait(_));
    let runs = instructions.chunk_by(|a, b| is_wait(a) && is_wait(b));
    runs.map(|run| if is_wait(&run[0]) { waits(run) } else { spelling(&run[0]) }).collect()
}

/// `wait vm lgkm(1)`: a count of 0 goes without saying.
fn waits(run: &[Instruction]) -> String {
    let mut counts: Vec<(Counter, u8)> = Vec::new();
    for instruction in run {
        if let Class::Wait(wait) = instruction.class {
            counts.extend(wait.counts());
        }
    }
    counts.sort_unstable();
    counts.into_iter().fold("wait".to_owned(), |mut item, (counter, count)| {
        item.extend([" ", counter.name().trim_end_matches("cnt")]);
        if count > 0 { format!("{item}({count})") } else { item }
    })
}

/// `atomicrmw fadd addrspace(1) syncscope("agent") seq_cst`.
fn ir_operation(shape: &Shape) -> Option<String> {
    static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| {
        let orderings = "unordered|monotonic|acquire|release|acq_rel|seq_cst";
        Regex::new(&format!(r"(?-u:\b)(atomicrmw( volatile)? [a-z_]+|(atomic|volatile|weak|{orderings})(?-u:\b)|(addrspace|syncscope)\([^)]*\))")).expect("a valid regex")
    });
    let opcode = shape.opcode(Dialect::Ir);
    let words = QUALIFIER.find_iter(&shape.text).map(|word| word.as_str());
    match opcode {
        "atomicrmw" => Some(words.collect::<Vec<_>>().join(" ")),
        "load" | "store" | "cmpxchg" | "fence" => {
            Some([opcode].into_iter().chain(words).collect::<Vec<_>>().join(" "))
        }
        _ => (opcode.contains("atomic") && opcode.starts_with('@') || opcode.contains(".barrier"))
            .then(|| opcode.to_owned()),
    }
}

/// An instruction with a memory operand, or one that orders; with its immediates, which hold its bits.
fn mir_operation(shape: &Shape) -> Option<String> {
    let opcode = shape.opcode(Dialect::Mir);
    let (operands, memory) = shape
        .text
        .split_once(" :: ")
        .map_or((shape.text.as_str(), false), |(operands, _)| (operands, true));
    let lower = opcode.to_ascii_lowercase();
    let class = Instruction::parse(lower.as_bytes());
    let orders =
        memory || class.is_ordering() || lower.starts_with("s_waitcnt") || lower.contains("fence");
    let immediates = operands.split([' ', ',']).filter(|word| word.parse::<i64>().is_ok());
    orders.then(|| [opcode].into_iter().chain(immediates).collect::<Vec<_>>().join(" "))
}

/// Another target's instruction that has an address among its operands, or is a fence.
fn foreign_operation(shape: &Shape) -> Option<String> {
    const FENCES: [&str; 7] = ["fence", "sync", "dmb", "dsb", "isb", "dbar", "membar"];
    let code = shape.text.split(" # ").next()?;
    let opcode = shape.opcode(Dialect::Assembly);
    if !opcode.starts_with(char::is_alphabetic)
        || opcode.ends_with(':')
        || opcode.starts_with("lea")
    {
        None
    } else if FENCES.iter().any(|fence| opcode.contains(fence)) {
        Some(code.to_owned())
    } else {
        let length = if opcode == "lock" { 2 } else { 1 };
        let has_address = code.contains(" [") || code.contains('(');
        has_address.then(|| code.split(' ').take(length).collect::<Vec<_>>().join(" "))
    }
}
