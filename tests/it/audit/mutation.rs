//! Breaks the assembly of the project's suites in every place, and expects each break to be caught.
//!
//! Blocks are judged apart from each other, so one audit tries a mutant of every block at once.

#[path = "../../../xtask/src/accuracy/mutations.rs"]
mod mutations;

use std::collections::HashSet;
use std::fs;

use atomcheck::amdgpu::instruction::Instruction;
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

/// Applies a mutation at every line of every block, and returns how many mutants were caught.
fn all_are_caught(mutation: &str, tests: &[&str]) -> usize {
    let (_, mutate) = mutations::MUTATIONS.iter().find(|(name, _)| *name == mutation).unwrap();
    let mut caught = 0;
    for name in tests {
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
    let config = fs::read_to_string(repository("suites/atomcheck.toml")).unwrap();
    let llvm = config.lines().find_map(|line| line.strip_prefix("llvm = ")).unwrap();
    let command = format!("audit --llvm {llvm} --format json t.ll");
    let report = Project::new().write("t.ll", text).atomcheck(&command).json();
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
    assert!(all_are_caught("Invalidate or write-back deleted", TESTS) > 3000);
}

#[test]
fn narrowed_invalidates_and_write_backs() {
    assert!(all_are_caught("Invalidate or write-back narrowed", TESTS) > 1000);
}

#[test]
fn waits_swapped_with_their_invalidate() {
    assert!(all_are_caught("Wait swapped with its invalidate", TESTS) > 2000);
}

#[test]
fn deleted_waits_between_a_cache_operation_and_its_access() {
    assert!(
        all_are_caught("Waits between an access and its cache operation deleted", TESTS) > 2000
    );
}

#[test]
fn accesses_without_one_of_their_cache_bits() {
    assert!(all_are_caught("Cache bit of an access dropped", TESTS) > 500);
}

#[test]
fn deleted_waits_in_optimised_code() {
    assert!(all_are_caught("Wait deleted", &["atomic-fadd/local.ll"]) > 100);
}

#[test]
fn weakened_atomics_in_ir() {
    let tests = &["atomic-expand/flat-fadd-f32.ll", "idempotent-rmw/or.ll"];
    assert!(all_are_caught("IR: ordering weakened", tests) > 50);
    assert!(all_are_caught("IR: scope narrowed", tests) > 50);
}
