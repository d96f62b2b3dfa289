//! A function's assembly, out of its CHECK lines or out of the compiler's output.

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::{Kind, Piece};
use rustc_hash::FxHashMap;
use testfile::assembly;
use testfile::expected::Check;

use super::reason::Reason;
use crate::amdgpu::instruction::{Class, Flow, Instruction};
use crate::amdgpu::program::AsmLine;

/// Who wrote a test's checks.
#[derive(Clone, Copy)]
pub enum Author {
    Script,
    Person,
}

/// The lines of a block that spells out its whole function. An instruction that a block with gaps
/// does not mention may be there all the same, so such a block proves nothing.
pub fn from_checks<'t>(checks: &[&Check<'t>], author: Author) -> Result<Vec<AsmLine<'t>>, Reason> {
    let [label, first, rest @ ..] = checks else {
        return Err(if checks.is_empty() { Reason::NoChecks } else { Reason::PartialChecks });
    };
    let has_no_gaps = label.kind == Kind::Label
        && matches!(first.kind, Kind::Plain | Kind::Next)
        && rest.iter().all(|check| matches!(check.kind, Kind::Next | Kind::Empty));
    let has_start = first.kind == Kind::Next || first.pattern.contains_str("%bb.0");
    let has_end = checks.last().is_some_and(|last| is_last_line(last.pattern));
    // A generated block is whole unless `--filter` picked its lines, and then it has neither end.
    let is_whole = match author {
        Author::Script => has_start || has_end,
        Author::Person => has_start && has_end,
    };
    if !has_no_gaps || !is_whole {
        return Err(Reason::PartialChecks);
    }
    Ok(checks[1..]
        .iter()
        .map(|check| AsmLine { number: check.line, text: check.pattern })
        .collect())
}

fn is_last_line(pattern: &[u8]) -> bool {
    matches!(
        Instruction::parse(pattern).class,
        Class::Flow(Flow::End | Flow::Indirect | Flow::Jump)
    ) || pattern.contains_str("return to shader part")
}

/// Whether a pattern in `lines` could stand for an instruction, a count or a bit that seems absent.
pub fn has_wildcards(lines: &[AsmLine<'_>]) -> bool {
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

/// The functions in llc's output, by symbol.
pub fn from_output(output: &[u8]) -> FxHashMap<Cow<'_, [u8]>, Vec<AsmLine<'_>>> {
    let (mut counted, mut number) = (0, 1);
    let mut listings = FxHashMap::default();
    for assembly::Function { symbol, body, .. } in assembly::functions(output) {
        number += memchr::memchr_iter(b'\n', &output[counted..body.start]).count();
        counted = body.start;
        let lines = output[body].lines().map(<[u8]>::trim_ascii).zip(number..);
        listings.insert(symbol, lines.map(|(text, number)| AsmLine { number, text }).collect());
    }
    listings
}
