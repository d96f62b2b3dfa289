//! Breaks the assembly of the project's suites in every place, and expects each break to be caught.
//!
//! Blocks are judged apart from each other, so one audit tries a mutant of every block at once.

use std::collections::HashSet;
use std::fs;

use atomcheck::amdgpu::instruction::{Class, Counter, Instruction};
use testfile::Source;
use testfile::expected::Expectations;

use super::column;
use crate::support::{Project, repository};

/// Fences and every kind of access at -O0 on every target, and optimised rmws and cmpxchg loops.
const TESTS: &[&str] = &[
    "memory-legalizer/fence.ll",
    "memory-legalizer/fence-global.ll",
    "memory-legalizer/flat-system.ll",
    "memory-legalizer/global-agent.ll",
    "memory-legalizer/global-workgroup.ll",
    "memory-legalizer/global-volatile.ll",
    "global-atomics/i32-system.ll",
    "atomic-fadd/flat.ll",
];

/// The lines to replace, by their index in the block.
type Mutant = Vec<(usize, String)>;

/// A block's lines, classified.
type Block<'a> = [(&'a str, Instruction<'a>)];

fn is_cache_operation(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.class, Class::Invalidate | Class::WriteBack)
}

fn waits_for_memory(instruction: &Instruction<'_>) -> bool {
    let counters = [Counter::Vm, Counter::Vs, Counter::Load, Counter::Store];
    matches!(instruction.class, Class::Wait(wait) if counters.iter().any(|&counter| wait.count(counter).is_some()))
}

fn narrowed(line: &str) -> Option<String> {
    let steps = [
        ("SCOPE_SYS", "SCOPE_DEV"),
        ("SCOPE_DEV", "SCOPE_SE"),
        (" scope:SCOPE_SE", ""),
        ("sc0 sc1", "sc1"),
        (" sc1", " sc0"),
        (" sc0", ""),
    ];
    steps
        .iter()
        .find(|(wide, _)| line.contains(wide))
        .map(|(wide, narrow)| line.replace(wide, narrow))
}

/// Applies `mutate` at every line of every block, and returns how many mutants were caught.
fn all_are_caught(mutate: impl Fn(&Block<'_>, usize) -> Option<Mutant>) -> usize {
    let mut caught = 0;
    for name in TESTS {
        let text = fs::read_to_string(repository("suites").join(name)).unwrap();
        let expectations = Expectations::of(&Source::new(text.as_bytes(), []));
        let mut blocks = Vec::new();
        for function in &expectations.functions {
            for block in function.checks.chunk_by(|a, b| a.prefix == b.prefix) {
                let patterns = block.iter().map(|check| check.pattern);
                let lines: Vec<_> = patterns
                    .map(|line| (str::from_utf8(line).unwrap(), Instruction::parse(line)))
                    .collect();
                let mutants: Vec<_> =
                    (0..lines.len()).filter_map(|at| mutate(&lines, at)).collect();
                blocks.push((function.name.to_string(), block, mutants));
            }
        }
        let known = findings(&text);
        for round in 0..blocks.iter().map(|(.., mutants)| mutants.len()).max().unwrap() {
            let mut lines: Vec<String> = text.lines().map(String::from).collect();
            let mutated: Vec<_> =
                blocks.iter().filter(|(.., mutants)| round < mutants.len()).collect();
            for (_, block, mutants) in &mutated {
                for (at, line) in &mutants[round] {
                    lines[block[*at].line - 1] = format!("; {}-NEXT: {line}", block[0].prefix);
                }
            }
            let found = findings(&lines.join("\n"));
            let flagged: HashSet<_> = found
                .difference(&known)
                .map(|[function, prefix, _]| (function, prefix.as_str()))
                .collect();
            for (function, block, mutants) in mutated {
                let prefix = block[0].prefix;
                assert!(
                    flagged.contains(&(function, prefix)),
                    "{name}: @{function} under {prefix} survives {:?}",
                    mutants[round]
                );
                caught += 1;
            }
        }
    }
    caught
}

/// The function, prefix and rule of each violation in `text`.
fn findings(text: &str) -> HashSet<[String; 3]> {
    let report = Project::new().write("t.ll", text).atomcheck("audit --format json t.ll").json();
    let [functions, prefixes, rules] =
        ["function", "prefix", "rule"].map(|field| column(&report, "violations", field));
    functions
        .into_iter()
        .zip(prefixes)
        .zip(rules)
        .map(|((function, prefix), rule)| [function, prefix, rule])
        .collect()
}

#[test]
fn deleted_invalidates_and_write_backs() {
    let delete = |block: &Block<'_>, at: usize| {
        is_cache_operation(&block[at].1).then(|| vec![(at, "s_nop 0".into())])
    };
    assert!(all_are_caught(delete) > 3000);
}

#[test]
fn narrowed_invalidates_and_write_backs() {
    let narrow = |block: &Block<'_>, at: usize| {
        is_cache_operation(&block[at].1).then(|| Some(vec![(at, narrowed(block[at].0)?)]))?
    };
    assert!(all_are_caught(narrow) > 1000);
}

#[test]
fn waits_swapped_with_their_invalidate() {
    let swap = |block: &Block<'_>, at: usize| match block[at..] {
        [(wait, first), (invalidate, second), ..]
            if matches!((first.class, second.class), (Class::Wait(_), Class::Invalidate)) =>
        {
            Some(vec![(at, invalidate.into()), (at + 1, wait.into())])
        }
        _ => None,
    };
    assert!(all_are_caught(swap) > 2000);
}

#[test]
fn deleted_waits_between_a_cache_operation_and_its_access() {
    let delete = |block: &Block<'_>, at: usize| {
        let is_wait = |&index: &usize| matches!(block[index].1.class, Class::Wait(_));
        let waits: Vec<usize> = match block[at].1.class {
            Class::Invalidate => (0..at).rev().take_while(is_wait).collect(),
            Class::WriteBack => (at + 1..block.len()).take_while(is_wait).collect(),
            _ => return None,
        };
        let matters = waits.iter().any(|&index| waits_for_memory(&block[index].1));
        matters.then(|| waits.iter().map(|&index| (index, "s_nop 0".into())).collect())
    };
    assert!(all_are_caught(delete) > 2000);
}

#[test]
fn accesses_without_one_of_their_cache_bits() {
    let drop_bit = |block: &Block<'_>, at: usize| {
        let (line, instruction) = block[at];
        let bit = instruction.access().and(instruction.cache_bits().iter().last())?;
        Some(vec![(at, line.replace(&format!(" {}", bit.name()), ""))])
    };
    assert!(all_are_caught(drop_bit) > 500);
}
