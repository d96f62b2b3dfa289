//! The ways to break one block of checks in one place. The audit's own tests use them too.

use atomcheck::amdgpu::instruction::{Class, Counter, Instruction};

/// A block's lines, classified as assembly.
pub type Block<'a> = [(&'a str, Instruction<'a>)];

/// The lines to replace, by their index in the block.
pub type Mutant = Vec<(usize, String)>;

/// Breaks the block at a line, if the line is of the right kind.
pub type Mutate = fn(&Block<'_>, usize) -> Option<Mutant>;

pub const MUTATIONS: &[(&str, Mutate)] = &[
    ("Wait deleted", |block, at| is_wait(block, at).then(|| deleted([at]))),
    ("Wait's count raised by one", raised_count),
    ("Invalidate or write-back deleted", |block, at| {
        is_cache_operation(block, at).then(|| deleted([at]))
    }),
    ("Invalidate or write-back narrowed", |block, at| {
        replaced(block, at, NARROWER_BITS).filter(|_| is_cache_operation(block, at))
    }),
    ("Wait swapped with its invalidate", swapped_wait),
    ("Waits between an access and its cache operation deleted", deleted_inner_waits),
    ("Wait after an invalidate deleted", deleted_last_wait),
    ("Cache bit of an access dropped", dropped_bit),
    ("IR: ordering weakened", |block, at| replaced_in_atomic(block, at, WEAKER_ORDERINGS)),
    ("IR: failure ordering weakened", weakened_failure),
    ("IR: scope narrowed", |block, at| replaced_in_atomic(block, at, NARROWER_SCOPES)),
];

const NARROWER_BITS: &[(&str, &str)] = &[
    ("SCOPE_SYS", "SCOPE_DEV"),
    ("SCOPE_DEV", "SCOPE_SE"),
    (" scope:SCOPE_SE", ""),
    ("sc0 sc1", "sc1"),
    (" sc1", " sc0"),
    (" sc0", ""),
];

const WEAKER_ORDERINGS: &[(&str, &str)] = &[
    (" seq_cst", " acquire"),
    (" acq_rel", " release"),
    (" release", " monotonic"),
    (" acquire", " monotonic"),
    (" monotonic", " unordered"),
];

const NARROWER_SCOPES: &[(&str, &str)] = &[
    ("(\"one-as", "(\"agent-one-as"),
    ("(\"agent", "(\"workgroup"),
    ("(\"workgroup", "(\"wavefront"),
    ("(\"wavefront", "(\"singlethread"),
];

fn is_wait(block: &Block<'_>, at: usize) -> bool {
    matches!(block[at].1.class, Class::Wait(_))
}

/// The write-back with which LLVM 23 starts every gfx1250 kernel has no scope, and orders nothing.
fn is_cache_operation(block: &Block<'_>, at: usize) -> bool {
    let (line, instruction) = block[at];
    matches!(instruction.class, Class::Invalidate | Class::WriteBack) && line != "global_wb"
}

fn deleted(lines: impl IntoIterator<Item = usize>) -> Mutant {
    lines.into_iter().map(|at| (at, "s_nop 0".into())).collect()
}

/// Makes the first of the `steps` that applies.
fn replaced(block: &Block<'_>, at: usize, steps: &[(&str, &str)]) -> Option<Mutant> {
    let line = block[at].0;
    let (old, new) = steps.iter().find(|(old, _)| line.contains(old))?;
    Some(vec![(at, line.replacen(old, new, 1))])
}

fn replaced_in_atomic(block: &Block<'_>, at: usize, steps: &[(&str, &str)]) -> Option<Mutant> {
    let words = ["atomicrmw ", "cmpxchg ", "load atomic ", "store atomic ", "fence "];
    replaced(block, at, steps).filter(|_| words.iter().any(|word| block[at].0.contains(word)))
}

fn weakened_failure(block: &Block<'_>, at: usize) -> Option<Mutant> {
    let steps = [(" seq_cst,", " acquire,"), (" acquire,", " monotonic,")];
    replaced(block, at, &steps).filter(|_| block[at].0.contains("cmpxchg "))
}

/// Of the last count in the line.
fn raised_count(block: &Block<'_>, at: usize) -> Option<Mutant> {
    let line = block[at].0.split(';').next().filter(|_| is_wait(block, at))?.trim_end();
    let raised = match line.rsplit_once("0x") {
        Some((head, count)) => format!("{head}{:#x}", u32::from_str_radix(count, 16).ok()? + 1),
        None => {
            let (head, count) = line.strip_suffix(')')?.rsplit_once('(')?;
            format!("{head}({})", count.parse::<u32>().ok()? + 1)
        }
    };
    Some(vec![(at, raised)])
}

fn swapped_wait(block: &Block<'_>, at: usize) -> Option<Mutant> {
    let (invalidate, next) = block.get(at + 1)?;
    (is_wait(block, at) && next.class == Class::Invalidate)
        .then(|| vec![(at, invalidate.to_string()), (at + 1, block[at].0.into())])
}

fn deleted_inner_waits(block: &Block<'_>, at: usize) -> Option<Mutant> {
    let waits: Vec<usize> = match block[at].1.class {
        Class::Invalidate => (0..at).rev().take_while(|&it| is_wait(block, it)).collect(),
        Class::WriteBack => (at + 1..block.len()).take_while(|&it| is_wait(block, it)).collect(),
        _ => return None,
    };
    let counters = [Counter::Vm, Counter::Vs, Counter::Load, Counter::Store];
    let is_for_memory = |&at: &usize| {
        block[at].1.wait().is_some_and(|wait| counters.iter().any(|&it| wait.count(it).is_some()))
    };
    waits.iter().any(is_for_memory).then(|| deleted(waits))
}

fn deleted_last_wait(block: &Block<'_>, at: usize) -> Option<Mutant> {
    let follows_invalidate = block[at.checked_sub(1)?].1.mnemonic == b"global_inv";
    (follows_invalidate && block[at].1.wait()?.count(Counter::Load).is_some())
        .then(|| deleted([at]))
}

fn dropped_bit(block: &Block<'_>, at: usize) -> Option<Mutant> {
    let (line, instruction) = block[at];
    let bit = instruction
        .access()
        .and(instruction.cache_bits().iter().filter(|it| it.name() != "nv").last())?;
    Some(vec![(at, line.replace(&format!(" {}", bit.name()), ""))])
}
