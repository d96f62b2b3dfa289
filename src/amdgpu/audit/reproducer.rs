//! Writes a violation as a test of its own, to hand to the compiler's maintainers.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use filecheck::Piece;
use rustc_hash::FxHashMap;
use testfile::ir::{self, syntax};
use testfile::{Command, Source};

use super::compilation::Compilation;
use super::violation::Violation;
use crate::amdgpu::instruction::{Class, Flow, Instruction};
use crate::shell::quote;
use crate::style::printable;

/// A name with its sigil: `@f`, `%struct.s`, `#0`, `!1` or `$comdat`.
type Name<'s> = (u8, &'s [u8]);

pub fn write(
    source: &Source<'_>,
    compilation: &Compilation<'_>,
    violation: &Violation,
    test: &Path,
) -> Option<Vec<u8>> {
    let function =
        source.definitions.iter().find(|it| it.start + 1 == violation.pair.function_line)?;
    let stages = compilation.stages_to_reproduce().map(|stage| spell(stage, test));
    let mut stages: Vec<String> = stages.collect();
    *stages.first_mut()? += " < %s";
    let (heading, complaint) = violation.complaint();
    let prose = [
        format!("RUN: {} | FileCheck %s", stages.join(" | ")),
        String::new(),
        format!("Rule {}: {}", violation.rule, violation.rule.statement()),
        format!("({}).", violation.citation()),
        format!("FIXME: {heading} {complaint}."),
        format!("In the IR: {}", violation.operation),
        "The checks show the wrong output.".to_owned(),
    ];
    let comment = |line: &String| {
        if line.is_empty() { "\n".into() } else { format!("; {}\n", printable(line)) }
    };
    let mut text = prose.iter().map(comment).collect::<String>().into_bytes();
    for lines in needed_by(source, function.start..function.end) {
        text.push(b'\n');
        if lines.start == function.start {
            text.extend(checks(violation).bytes());
        }
        for line in source.lines[lines].iter().filter(|line| line.is_code()) {
            text.extend([line.text, b"\n"].concat());
        }
    }
    Some(text)
}

/// `command` as a filter from stdin to stdout.
fn spell(command: &Command, test: &Path) -> String {
    let mut words = vec![command.tool.map_or(command.name(), |tool| tool.name).to_owned()];
    let mut arguments = command.arguments().iter();
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "-o" => drop(arguments.next()),
            _ if argument == "-" || argument.starts_with("-o=") || Path::new(argument) == test => {}
            _ => words.push(quote(argument).replace('%', "%%")),
        }
    }
    words.join(" ")
}

/// The lines that the violation quotes, without what depends on the rest of the file.
fn checks(violation: &Violation) -> String {
    let name = &violation.pair.function;
    let is_bare = name.bytes().all(ir::is_name_byte);
    let name = if is_bare { name.clone() } else { format!("{{{{\"?}}}}{name}{{{{\"?}}}}") };
    let mut text = match violation.is_about_ir() {
        true => format!("; CHECK-LABEL: define {{{{.*}}}}@{name}(\n"),
        false => format!("; CHECK-LABEL: {name}:\n"),
    };
    let mut previous = None;
    for quoted in &violation.assembly {
        let code = ir::code(quoted.text.as_bytes());
        let names_label = matches!(
            Instruction::parse(code).class,
            Class::Flow(Flow::Label | Flow::Jump | Flow::Branch)
        );
        if code.is_empty() || names_label && !violation.is_about_ir() {
            continue;
        }
        // Metadata is numbered by the whole module.
        let code = code.split_once_str(", !").map_or(code, |(instruction, _)| instruction);
        let pattern = filecheck::pieces(code).map(|piece| match piece {
            Piece::Text(text) => text.to_str_lossy(),
            _ => "{{.*}}".into(),
        });
        let suffix =
            if previous.replace(quoted.line) == Some(quoted.line - 1) { "-NEXT" } else { "" };
        text += &format!("; CHECK{suffix}: {}\n", pattern.collect::<String>());
    }
    text
}

/// The lines of `function`, of all that it names directly or not, and of the module's settings.
fn needed_by(source: &Source<'_>, function: Range<usize>) -> Vec<Range<usize>> {
    let items = items(source);
    let named = items
        .iter()
        .enumerate()
        .filter_map(|(index, lines)| Some((defined_by(source.text_of(lines.clone()))?, index)));
    let by_name: FxHashMap<Name<'_>, usize> = named.collect();
    let is_root = |lines: &Range<usize>| {
        let text = source.lines[lines.start].trimmed();
        *lines == function
            || text.starts_with(b"target ")
            || text.starts_with(b"!llvm.module.flags")
    };
    let mut pending: Vec<usize> =
        (0..items.len()).filter(|&index| is_root(&items[index])).collect();
    let mut needed = BTreeSet::new();
    while let Some(index) = pending.pop() {
        if needed.insert(index) {
            let code = ir::code_lines(source.text_of(items[index].clone()));
            pending.extend(code.flat_map(names_in).filter_map(|name| by_name.get(&name)));
            // A compile unit is valid only if this list has it.
            let has_unit = source.text_of(items[index].clone()).contains_str("!DICompileUnit");
            pending.extend(by_name.get(&(b'!', &b"llvm.dbg.cu"[..])).filter(|_| has_unit));
        }
    }
    needed.into_iter().map(|index| items[index].clone()).collect()
}

/// The lines of each top-level item of the module, in order.
fn items(source: &Source<'_>) -> Vec<Range<usize>> {
    let mut items: Vec<Range<usize>> = Vec::new();
    let mut functions = source.definitions.iter().peekable();
    for (index, line) in source.lines.iter().enumerate().filter(|(_, line)| line.is_code()) {
        let text = line.trimmed();
        let starts_item = defined_by(text).is_some()
            || text.starts_with(b"target ")
            || text.starts_with(b"source_filename")
            || text.starts_with(b"module ");
        match (functions.next_if(|it| it.start == index), items.last_mut()) {
            (Some(function), _) => items.push(function.start..function.end),
            (None, Some(last)) if index < last.end => {}
            (None, Some(last)) if !starts_item => last.end = index + 1,
            _ => items.push(index..index + 1),
        }
    }
    items
}

fn defined_by(item: &[u8]) -> Option<Name<'_>> {
    let item = item.trim_ascii_start();
    match syntax::name(item) {
        b"define" | b"declare" => Some((b'@', ir::global_name(item)?.0)),
        b"attributes" => names_in(item).next(),
        _ => {
            let (&sigil, rest) = item.split_first().filter(|(sigil, _)| b"@%!$".contains(sigil))?;
            let (name, rest) = ir::split_name(rest);
            rest.trim_ascii_start().starts_with(b"=").then_some((sigil, name))
        }
    }
}

fn names_in(code: &[u8]) -> impl Iterator<Item = Name<'_>> {
    let sigils = syntax::unquoted(code).filter(|(_, byte, _)| b"@%#!$".contains(byte));
    let names = sigils.map(|(at, sigil, _)| (sigil, syntax::name(&code[at + 1..])));
    // A bare `comdat` means the one that has the function's own name.
    let own = ir::global_name(code)
        .filter(|_| code.contains_str(" comdat"))
        .map(|(name, _)| (b'$', name));
    names.chain(own)
}
