//! Checks that do not reach the code that they were meant for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bstr::ByteSlice;
use filecheck::Kind;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::{Flaw, Rule, Subject};
use testfile::expected::{Blocks, Check, Function};

pub fn find(subject: &Subject) -> Vec<Flaw> {
    let mut findings = Vec::new();
    if subject.generated && !subject.has_script_flag(|flag| flag.starts_with(b"--filter")) {
        let read: FxHashSet<&str> = subject.prefixes.iter().flatten().map(String::as_str).collect();
        let functions = subject.expectations.functions.iter();
        findings.extend(functions.filter_map(|function| cut_function(function, &read)));
    }
    if subject.text.contains_str("-NOT:") {
        findings.extend(out_of_range(subject));
    }
    findings
}

/// The update scripts end a function at the first directive that could start something else, such
/// as the `.section` of a basic block or of inline assembly.
fn cut_function(function: &Function, read: &FxHashSet<&str>) -> Option<Flaw> {
    let blocks = function.checks.chunk_by(|a, b| a.prefix == b.prefix);
    let mut generated = blocks.filter(|block| is_assembly(block) && read.contains(block[0].prefix));
    let (last, evidence) =
        generated.find_map(|block| Some((block.last()?, sign_of_more(function, block)?)))?;
    let message = format!("the checks of `{}` stop before its end: {evidence}", function.name);
    let help = "the update script stops at a change of section; check the rest by hand, under another prefix";
    let finding = Flaw::new(Rule::CutFunction, last.line, message, help);
    Some(finding.under(last.prefix).in_function(&function.name))
}

/// Whether `block` has the form that `update_llc_test_checks.py` gives it.
fn is_assembly(block: &[Check]) -> bool {
    let [label, _, rest @ ..] = block else {
        return false;
    };
    label.kind == Kind::Label
        && label.pattern.ends_with(b":")
        && rest.iter().all(|check| matches!(check.kind, Kind::Next | Kind::Empty))
}

/// What shows that the function goes on after `block`.
fn sign_of_more(function: &Function, block: &[Check]) -> Option<String> {
    static JUMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)[\s,](\.?LBB\d+_\d+|[\w.$]+\.(?:__part\.\d+|cold))$")
            .expect("a valid regex")
    });
    let patterns = || block.iter().map(|check| check.pattern);
    if patterns().next_back()?.starts_with(b".LBB_END") {
        return Some("its other basic blocks are in sections of their own".into());
    }
    let assembly = patterns().rfind(|line| line.ends_with(b"APP") || line.starts_with(b";;#ASM"));
    if matches!(assembly, Some(b"#APP" | b"//APP" | b"@APP" | b";APP" | b";;#ASMSTART")) {
        return Some("they end inside inline assembly".into());
    }
    let may_jump = |line: &&[u8]| matches!(line.last(), Some(b'0'..=b'9' | b'd'));
    let targets = patterns().filter(may_jump).filter(|line| JUMP.is_match(line));
    let is_own = |target: &&[u8]| {
        target.strip_suffix(b".cold").is_none_or(|name| name == function.name.as_bytes())
    };
    let mut targets = targets
        .filter_map(|line| Some(JUMP.captures(line)?.get(1)?.as_bytes()))
        .filter(is_own)
        .peekable();
    targets.peek()?;
    let labels: FxHashSet<&[u8]> =
        patterns().filter_map(|line| Some(line.split_once_str(":")?.0)).collect();
    let unseen = targets.find(|target| !labels.contains(target))?;
    Some(format!("they jump to `{}`, and never get there", unseen.as_bstr()))
}

/// A `-NOT` looks only after the matches before it. If one of those is the instruction that ends
/// the function, no instruction is left to forbid.
fn out_of_range(subject: &Subject) -> Vec<Flaw> {
    let functions = subject.defined();
    let calls: BTreeSet<_> = subject.prefixes.iter().collect();
    // For each `-NOT`, by its line: whether it is out of range for every call that reads it.
    let mut verdicts: BTreeMap<usize, (&Function, &Check, bool)> = BTreeMap::new();
    for (index, (function, blocks)) in functions.iter().enumerate() {
        if !function.checks.iter().any(forbids_instruction) || !has_one_exit(function) {
            continue;
        }
        for prefixes in &calls {
            let checks = blocks.expected_by(prefixes);
            let is_labelled = |(_, blocks): &(_, Blocks)| {
                blocks.expected_by(prefixes).first().is_some_and(|it| it.kind == Kind::Label)
            };
            // Without labels around it, a check may match in another function.
            let is_confined = (functions.len() == 1 || is_labelled(&functions[index]))
                && functions.get(index + 1).is_none_or(is_labelled);
            let trailing = checks.iter().rposition(|check| check.kind != Kind::Not);
            let (before, _) = checks.split_at(trailing.map_or(0, |last| last + 1));
            // The last check, or all of the last `-DAG` group, whose matches come in any order.
            let dags = before.iter().rev().take_while(|check| check.kind == Kind::Dag).count();
            let has_ended =
                is_confined && before.iter().rev().take(dags.max(1)).copied().any(ends_function);
            for (at, check) in checks.iter().enumerate().filter(|(_, it)| forbids_instruction(it)) {
                let verdict = verdicts.entry(check.line).or_insert((function, check, true));
                verdict.2 &= has_ended && at >= before.len();
            }
        }
    }
    let findings = verdicts.into_values().filter(|&(.., is_out)| is_out).map(|(function, check, _)| {
        let message = format!(
            "`{}` is forbidden only after the function's last instruction",
            check.pattern.as_bstr()
        );
        let help = "a -NOT looks only between the matches around it; move it up, or use --implicit-check-not";
        Flaw::new(Rule::NotOutOfRange, check.line, message, help)
            .under(check.prefix)
            .in_function(&function.name)
    });
    findings.collect()
}

fn forbids_instruction(check: &Check) -> bool {
    const FAMILIES: [&str; 8] =
        ["s_", "v_", "ds_", "buffer_", "flat_", "global_", "image_", "scratch_"];
    check.kind == Kind::Not && FAMILIES.iter().any(|start| check.pattern.starts_with_str(start))
}

fn ends_function(check: &Check) -> bool {
    check.pattern == b"s_endpgm"
}

/// Whether the assembly ends where it first says so. A branch, a trap or a kill may put code later.
fn has_one_exit(function: &Function) -> bool {
    let may_branch = |line: &[u8]| {
        ["br ", "switch ", "kill", "demote", "trap", "endpgm"]
            .iter()
            .any(|word| line.contains_str(word))
    };
    function.source.is_some_and(|source| source.trim_ascii_start().starts_with(b"define"))
        && !function.code().skip(1).any(may_branch)
}
