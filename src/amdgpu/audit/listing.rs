//! A function's assembly or IR, out of its CHECK lines or out of the compiler's output.

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::{Kind, Piece};
use rustc_hash::FxHashMap;
use testfile::expected::Check;
use testfile::ir::{self, syntax};
use testfile::{Source, assembly};

use super::compilation::Product;
use super::reason::Reason;
use crate::amdgpu::instruction::{Class, Flow, Instruction};
use crate::amdgpu::program::AsmLine;

/// The functions of one output of the compiler, by symbol.
pub type Listings<'a> = FxHashMap<Cow<'a, [u8]>, Vec<AsmLine<'a>>>;

/// Who wrote a test's checks.
#[derive(Clone, Copy)]
pub enum Author {
    Script,
    Person,
}

/// The lines of a block that spells out its whole function. An instruction that a block with gaps
/// does not mention may be there all the same, so such a block proves nothing.
pub fn from_checks<'t>(
    checks: &[&Check<'t>],
    author: Author,
    product: Product,
) -> Result<Vec<AsmLine<'t>>, Reason> {
    let [label, body @ ..] = checks else {
        return Err(Reason::NoChecks);
    };
    let is_whole = match product {
        Product::Assembly => is_whole_assembly(body, author),
        Product::Ir(_) => is_whole_ir(body),
    };
    if label.kind != Kind::Label || !is_whole {
        return Err(Reason::PartialChecks);
    }
    Ok(body.iter().map(|check| AsmLine { number: check.line, text: check.pattern }).collect())
}

fn is_whole_assembly(body: &[&Check<'_>], author: Author) -> bool {
    let ([first, rest @ ..], Some(last)) = (body, body.last()) else {
        return false;
    };
    let has_no_gaps = matches!(first.kind, Kind::Plain | Kind::Next)
        && rest.iter().all(|check| matches!(check.kind, Kind::Next | Kind::Empty));
    let has_start = first.kind == Kind::Next || first.pattern.contains_str("%bb.0");
    let has_end = is_last_line(last.pattern);
    // A generated block is whole unless `--filter` picked its lines, and then it has neither end.
    has_no_gaps
        && match author {
            Author::Script => has_start || has_end,
            Author::Person => has_start && has_end,
        }
}

/// Generated checks of IR skip the blank line between a terminator and the next label.
fn is_whole_ir(body: &[&Check<'_>]) -> bool {
    const TERMINATORS: [&str; 8] =
        ["ret", "br", "unreachable", "resume", "]", "to", "indirectbr", "}"];
    let ends_block = |check: &Check<'_>| {
        let first = syntax::words(check.pattern).next().unwrap_or_default();
        TERMINATORS.iter().any(|word| word.as_bytes() == first)
    };
    let follows = |pair: &[&Check<'_>]| match pair[1].kind {
        Kind::Plain => ends_block(pair[0]) && ir::code(pair[1].pattern).ends_with(b":"),
        kind => matches!(kind, Kind::Next | Kind::Same | Kind::Empty),
    };
    body.first().is_some_and(|first| matches!(first.kind, Kind::Next | Kind::Same))
        && body.windows(2).all(follows)
        && body.last().is_some_and(|last| ends_block(last))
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

/// Whether a pattern in `lines` stands where a register could.
pub fn hides_registers(lines: &[AsmLine<'_>]) -> bool {
    let is_open = |piece: Piece<'_>| !matches!(piece, Piece::Text(_) | Piece::Regex(b"$" | b"^"));
    let has_pattern = |text: &[u8]| {
        memchr::memchr2_iter(b'{', b'[', text).any(|at| text.get(at + 1) == Some(&text[at]))
    };
    lines.iter().filter(|line| has_pattern(line.text)).any(|line| {
        let is_instruction = !matches!(
            Instruction::parse(line.text).class,
            Class::Flow(Flow::Label | Flow::Jump | Flow::Branch)
        );
        is_instruction && filecheck::pieces(ir::code(line.text)).any(is_open)
    })
}

pub fn from_output(output: &[u8], product: Product) -> Listings<'_> {
    let numbered = |text, first: usize| {
        let lines = testfile::scan::lines(text).map(<[u8]>::trim_ascii).zip(first..);
        lines.map(|(text, number)| AsmLine { number, text }).collect()
    };
    if product != Product::Assembly {
        let source = Source::new(output, []);
        let body = |it: &testfile::Definition<'_>| {
            numbered(source.text_of(it.start..it.end), it.start + 1)
        };
        return source.definitions.iter().map(|it| (it.symbol.clone(), body(it))).collect();
    }
    let (mut counted, mut number) = (0, 1);
    let mut listings = FxHashMap::default();
    for assembly::Function { symbol, body, .. } in assembly::functions(output) {
        number += memchr::memchr_iter(b'\n', &output[counted..body.start]).count();
        counted = body.start;
        listings.insert(symbol, numbered(&output[body], number));
    }
    listings
}
