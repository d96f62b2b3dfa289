//! A function's assembly, out of its CHECK lines or out of the compiler's output.

use bstr::ByteSlice;
use filecheck::{Kind, Piece};
use rustc_hash::FxHashMap;

use super::reason::Reason;
use crate::amdgpu::instruction::{Class, Flow, Instruction};
use crate::amdgpu::program::Line;
use crate::expected::Check;

/// The lines of a block that spells out its whole function. An instruction that a block with gaps
/// does not mention may be there all the same, so such a block proves nothing.
pub fn from_checks<'t>(checks: &[&Check<'t>], is_generated: bool) -> Result<Vec<Line<'t>>, Reason> {
    let [label, first, rest @ ..] = checks else {
        return Err(if checks.is_empty() { Reason::NoChecks } else { Reason::PartialChecks });
    };
    let has_no_gaps = label.kind == Kind::Label
        && matches!(first.kind, Kind::Plain | Kind::Next)
        && rest.iter().all(|check| matches!(check.kind, Kind::Next | Kind::Empty));
    let has_start = first.kind == Kind::Next || first.pattern.contains_str("%bb.0");
    let has_end = checks.last().is_some_and(|last| is_last_line(last.pattern));
    // A generated block is whole unless `--filter` picked its lines, and then it has neither end.
    let is_whole = if is_generated { has_start || has_end } else { has_start && has_end };
    if !has_no_gaps || !is_whole {
        return Err(Reason::PartialChecks);
    }
    Ok(checks[1..].iter().map(|check| Line { number: check.line, text: check.pattern }).collect())
}

fn is_last_line(pattern: &[u8]) -> bool {
    matches!(
        Instruction::parse(pattern).class,
        Class::Flow(Flow::End | Flow::Indirect | Flow::Jump)
    ) || pattern.contains_str("return to shader part")
}

/// Whether a pattern in `lines` could stand for an instruction, a count or a bit that seems absent.
pub fn has_wildcards(lines: &[Line<'_>]) -> bool {
    let is_wildcard = |piece: Piece<'_>| match piece {
        Piece::Regex(regex) | Piece::Define { regex, .. } => {
            regex.contains_str(".*") || regex.contains_str(".+") || regex.contains(&b'|')
        }
        _ => false,
    };
    lines.iter().any(|line| {
        let instruction = Instruction::parse(line.text);
        match instruction.class {
            Class::Wait(_) => {
                line.text.contains_str("({{") || filecheck::pieces(line.text).any(is_wildcard)
            }
            Class::Other | Class::Flow(_) => {
                filecheck::pieces(instruction.mnemonic).any(is_wildcard)
            }
            _ => filecheck::pieces(line.text).any(is_wildcard),
        }
    })
}

/// The functions in llc's output, by name.
pub fn from_output(output: &[u8]) -> FxHashMap<&[u8], Vec<Line<'_>>> {
    let mut functions = FxHashMap::default();
    let mut declared = None;
    let mut open: Option<(&[u8], Vec<Line<'_>>)> = None;
    for (number, text) in (1..).zip(output.lines().map(<[u8]>::trim_ascii)) {
        if text.starts_with(b".Lfunc_end") {
            functions.extend(open.take());
        } else if let Some((_, lines)) = &mut open {
            lines.push(Line { number, text });
        } else if let Some(symbol) = function_symbol(text) {
            declared = Some(symbol);
        } else if let Some(symbol) = declared
            && text.strip_prefix(symbol).is_some_and(|rest| rest.starts_with(b":"))
        {
            let name = symbol.trim_with(|c| c == '"');
            open = Some((name.strip_prefix(b".L").unwrap_or(name), Vec::new()));
        }
    }
    functions
}

/// The symbol of `.type name,@function`.
fn function_symbol(line: &[u8]) -> Option<&[u8]> {
    Some(line.strip_prefix(b".type")?.split_once_str(",@function")?.0.trim_ascii())
}
