//! Hands feeds to the generators whose tests are not IR. Such a test has one generator only.

use testfile::{Command, Feed, Output, Source};

use super::Origin;
use super::script::Script;
use super::selection::Part;
use crate::generators::OutputKind;
use crate::read::authorship::seems_generated;
use crate::read::file_type::FileType;
use crate::read::flags::Timeline;
use crate::read::layout::Layout;

/// The script for a test that has no header yet.
pub(super) fn script_for(source: &Source, feeds: &[Feed], file_type: FileType) -> Option<Script> {
    let candidates: &[Script] = match file_type {
        FileType::Ir | FileType::Mir => &[],
        FileType::Assembly => &[Script::Mc, Script::Mca],
        FileType::Text => &[Script::Mc],
        FileType::Mlir => &[Script::Mlir],
        FileType::Other => &[Script::Cc, Script::Mca],
    };
    let fits = |&script: &Script| {
        let is_commented = |feed: &&Feed| {
            let run_line = source.lines.get(feed.line.saturating_sub(1));
            script != Script::Cc || run_line.is_some_and(|it| it.trimmed().starts_with(b"//"))
        };
        feeds.iter().filter(is_commented).any(|feed| reads(script, None, source, feed))
    };
    candidates.iter().copied().find(fits)
}

/// The feeds that `script` generates checks for, if there are any.
pub(super) fn part(
    script: Script,
    flags: Timeline,
    source: &Source,
    feeds: &[Feed],
    origin: Origin,
    file_type: FileType,
) -> Option<Part> {
    let output = match script {
        Script::Cc => OutputKind::Ir,
        Script::Mc => OutputKind::Encodings,
        Script::Mca => OutputKind::Timings,
        _ => OutputKind::Mlir,
    };
    let tool = flags.header.tool.as_deref();
    let is_plain = |&index: &usize| is_plain(script, tool, &run_text(source, &feeds[index]));
    // As in an IR test, a RUN line that LLVM's script skips may have hand-written checks.
    let is_free = |feed: &Feed| {
        let is_read = |line: &testfile::Line| line.prefix().is_some_and(|it| feed.reads(it));
        let all = 0..source.lines.len();
        feed.options.implicit_check_not.is_empty()
            && (origin == Origin::HandWritten
                || seems_generated(source, all, output, script.comment(file_type), is_read))
    };
    let taken: Vec<usize> = (0..feeds.len())
        .filter(|&index| reads(script, tool, source, &feeds[index]))
        .filter(|index| is_plain(index) || is_free(&feeds[*index]))
        .collect();
    let skipped_by_llvm = taken.iter().copied().filter(|index| !is_plain(index)).collect();
    let (layout, held) = (Layout::Own, Vec::new());
    (!taken.is_empty()).then_some(Part {
        script,
        output,
        layout,
        flags,
        feeds: taken,
        skipped_by_llvm,
        held,
    })
}

fn run_text(source: &Source, feed: &Feed) -> String {
    source.run_text(feed.line.saturating_sub(1))
}

/// Whether FileCheck gets text that `script` understands. `tool` is another name for its tool.
fn reads(script: Script, tool: Option<&str>, source: &Source, feed: &Feed) -> bool {
    let [first, later @ ..] = &feed.producers[..] else {
        return false;
    };
    let is_tool = |it: &Command| {
        it.tool.is_some_and(|it| it.name == script.tool())
            || Some(it.name()) == tool
            // Projects that build on MLIR have an `mlir-opt` of their own.
            || script == Script::Mlir && it.name().ends_with("-opt")
    };
    let keeps_the_form = |it: &Command| {
        is_tool(it)
            || matches!(it.output(), Some(Output::Unchanged | Output::Edited))
            || script == Script::Cc && it.output() == Some(Output::Ir)
    };
    let is_understood = match script {
        Script::Cc => !first.is_negated && first.arguments().iter().any(|it| it == "-emit-llvm"),
        // Its commands are run again, on other input, and so cannot go through files.
        Script::Mc => !run_text(source, feed).contains("%t"),
        _ => !first.is_negated,
    };
    !feed.checker.is_negated && is_tool(first) && later.iter().all(keeps_the_form) && is_understood
}

/// Whether `run_text` has the form that LLVM's `script` reads.
fn is_plain(script: Script, tool: Option<&str>, run_text: &str) -> bool {
    let text = run_text.trim_start();
    let text = text.strip_prefix("not ").filter(|_| script == Script::Mc).unwrap_or(text);
    let programs: Vec<&str> =
        text.split('|').map(|stage| stage.split_whitespace().next().unwrap_or("")).collect();
    match (script, &programs[..]) {
        (Script::Cc, ["%clang" | "%clang_cc1" | "%clangxx", .., "FileCheck"]) => true,
        (Script::Mc, [first, .., "FileCheck"]) => *first == "llvm-mc" || Some(*first) == tool,
        (Script::Mca, ["llvm-mca", "FileCheck", ..]) => true,
        // That script reads no RUN line. It is given the output.
        (Script::Mlir, _) => true,
        _ => false,
    }
}
