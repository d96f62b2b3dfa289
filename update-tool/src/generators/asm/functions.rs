//! Finds the functions in `llc`'s output by the rules of a target's row.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use super::marks::{BEGIN_COMMENT, is_directive};
use super::targets::{Blanks, Heading, Preamble, Target};
use testfile::assembly::{self, SymbolLine, find_end};
use testfile::ir;
use testfile::scan::{self, Cursor};

/// What the `-LABEL` check of a function says.
#[derive(Clone, Copy)]
pub(super) struct Title<'a> {
    pub symbol: &'a [u8],
    /// Follows the symbol.
    pub separator: &'static str,
    /// A pattern to put before the symbol, so that it matches only where the function starts.
    pub anchor: &'static str,
}

impl<'a> Title<'a> {
    pub const LINE_START: &'static str = "{{^}}";

    /// For a `label` that is `symbol`, perhaps after something such as `_` or `.L`.
    pub fn of(label: &SymbolLine<'a>, symbol: &'a [u8]) -> Self {
        let anchor = if label.symbol == symbol { Self::LINE_START } else { "{{^[._lL]*}}" };
        Self { symbol, separator: ":", anchor }
    }
}

pub(super) struct Found<'a> {
    pub name: Cow<'a, [u8]>,
    pub title: Title<'a>,
    /// Where the line with the title starts.
    pub start: usize,
    pub body: Range<usize>,
}

impl<'a> Found<'a> {
    /// The body is still empty, and starts at `next`.
    fn headed(name: &'a [u8], title: Title<'a>, start: usize, next: usize) -> Self {
        Self { name: ir::symbol(name), title, start, body: next..next }
    }

    fn labelled(label: &SymbolLine<'a>, symbol: &'a [u8], start: usize, next: usize) -> Self {
        Self::headed(label.ir_name().unwrap_or(symbol), Title::of(label, symbol), start, next)
    }
}

/// A function that a target's row misses.
impl<'a> From<assembly::Function<'a>> for Found<'a> {
    fn from(
        assembly::Function { symbol: name, label, start, body }: assembly::Function<'a>,
    ) -> Self {
        let is_decoration = |lead: &&[u8]| lead.iter().all(|byte| b"._lL".contains(byte));
        let decoration = label.symbol.strip_suffix(&*name).filter(is_decoration);
        let title = Title::of(&label, &label.symbol[decoration.map_or(0, <[u8]>::len)..]);
        Self { name, title, start, body }
    }
}

pub(super) fn find<'a>(output: &'a [u8], target: &Target) -> Vec<Found<'a>> {
    let clue = Finder::new(match target.heading {
        Heading::Commented(_)
        | Heading::Unquoted
        | Heading::Label(..)
        | Heading::Underscored(_) => ":",
        Heading::Typed => ",@function\n",
        Heading::Announced(_) => BEGIN_COMMENT,
        Heading::Ptx => "(",
        Heading::Dag => "Selected selection DAG: %bb.0 '",
        Heading::SpirV => return spirv_function(output).into_iter().collect(),
    });
    let mut functions = Vec::new();
    let mut from = 0;
    while let Some(distance) = clue.find(&output[from..]) {
        let mut cursor = Cursor::new(output, scan::line_start(output, from + distance));
        let found = heading(cursor, target.heading);
        cursor.next();
        from = cursor.offset;
        let Some(mut found) = found else { continue };
        let Some(start) = skip_preamble(Cursor::new(output, found.body.start), target.preamble)
        else {
            continue;
        };
        let Some(end) = find_end(Cursor::new(output, start), target.end) else {
            break;
        };
        found.body = start..start + without_epilogue(&output[start..end], target).len();
        functions.push(found);
        from = end;
    }
    functions
}

/// Reads the heading that starts at the cursor's line, if one does.
fn heading<'a>(mut cursor: Cursor<'a>, heading: Heading) -> Option<Found<'a>> {
    let mut start = cursor.offset;
    let line = cursor.next()?;
    let marked =
        |marker| SymbolLine::parse(line).filter(|label| label.marker.is_none_or(|it| it == marker));
    let (label, decorations): (SymbolLine, &[&str]) = match heading {
        Heading::Commented(marker) => {
            (marked(marker).filter(|it| it.marker.is_some())?, &["_", ""])
        }
        Heading::Unquoted => {
            let is_bare =
                |label: &SymbolLine| label.ir_name().is_some_and(|name| !name.starts_with(b"\""));
            (marked(b'#').filter(is_bare)?, &["_", ""])
        }
        Heading::Label(marker, accepts) => (marked(marker).filter(|it| accepts(it.symbol))?, &[""]),
        Heading::Underscored(marker) => (marked(marker)?, &["_"]),
        Heading::Typed => {
            cursor.skip_if(|line| is_directive(line, &[".amdgpu_hsa_kernel"]));
            start = cursor.offset;
            (
                SymbolLine::parse(cursor.next()?).filter(|_| is_directive(line, &[".type"]))?,
                &[".L", "", "_"],
            )
        }
        Heading::Announced(accepts) => {
            return announced(
                cursor,
                line.split_once_str(BEGIN_COMMENT).filter(|_| accepts(line))?.1,
            );
        }
        Heading::Ptx => return ptx_heading(cursor, line, start),
        Heading::Dag => {
            let symbol = line.split_once_str("'")?.1.split_once_str(":")?.0;
            let title = Title { symbol, separator: ":", anchor: "DAG: %bb.0 '" };
            return Some(Found::headed(symbol, title, start, cursor.offset));
        }
        Heading::SpirV => return None,
    };
    Some(Found::labelled(&label, label.undecorated(decorations)?, start, cursor.offset))
}

fn announced<'a>(mut cursor: Cursor<'a>, name: &'a [u8]) -> Option<Found<'a>> {
    loop {
        let start = cursor.offset;
        let line = cursor.next().filter(|line| !line.contains_str(BEGIN_COMMENT))?;
        let Some(label) = SymbolLine::parse(line) else {
            continue;
        };
        if label
            .symbol
            .strip_suffix(name)
            .is_some_and(|decoration| matches!(decoration, b"" | b"_" | b"."))
        {
            return Some(Found::labelled(&label, name, start, cursor.offset));
        }
    }
}

/// `.visible .func (.param .b32 result) name(`, the parameters, and `)` with nothing but a comment.
fn ptx_heading<'a>(mut cursor: Cursor<'a>, line: &'a [u8], start: usize) -> Option<Found<'a>> {
    const QUALIFIERS: [&str; 6] =
        [".func ", ".visible ", ".weak ", ".entry ", ".noreturn ", ".extern "];
    let mut rest = line;
    while let Some(after) = QUALIFIERS.iter().find_map(|it| rest.strip_prefix(it.as_bytes())) {
        rest = after.trim_ascii_start();
    }
    if rest.len() == line.len() {
        return None;
    }
    if rest.starts_with(b"(") {
        rest = rest.split_once_str(")")?.1.trim_ascii_start();
    }
    let (symbol, parameters) = rest.split_once_str("(")?;
    let closing = if parameters.contains(&b')') {
        parameters
    } else {
        cursor.find(|line| line.contains(&b')'))?
    };
    let is_comment = |text: &[u8]| text.trim_ascii_start().starts_with(b"//");
    match closing.split_once_str(")")?.1 {
        b"" => _ = cursor.skip_if(is_comment),
        after if is_comment(after) => {}
        _ => return None,
    }
    Some(Found::headed(
        symbol,
        Title { symbol, separator: "(", anchor: "{{ }}" },
        start,
        cursor.offset,
    ))
}

/// All names come before the first body, so the labels of two functions could not both match.
fn spirv_function(output: &[u8]) -> Option<Found<'_>> {
    const DEFINITION: &str = " = OpFunction ";
    let definitions = scan::lines(output).filter(|line| line.contains_str(DEFINITION));
    let ids: FxHashSet<&[u8]> = definitions.filter_map(|line| line.fields().next()).collect();
    output.find_iter("OpName ").find_map(|at| {
        let (id, name) = Cursor::new(output, at + "OpName ".len()).peek()?.split_once_str(" \"")?;
        let symbol = name.split_once_str("\"").filter(|_| ids.contains(id))?.0;
        let start = output.rfind([id, DEFINITION.as_bytes()].concat())?;
        let end = start + output[start..].find("OpFunctionEnd")? + "OpFunctionEnd".len();
        let title = Title { symbol, separator: "", anchor: "\"" };
        Some(Found {
            name: symbol.into(),
            title,
            start: scan::line_start(output, at),
            body: start..end,
        })
    })
}

/// Where the body starts, or `None` if the lines break a rule.
fn skip_preamble(mut cursor: Cursor, rules: &[Preamble]) -> Option<usize> {
    for rule in rules {
        match *rule {
            Preamble::Optional(test) => _ = cursor.skip_if(test),
            Preamble::OptionalWithIndent(test) => {
                if cursor.skip_if(test) {
                    cursor.offset +=
                        scan::split_while(cursor.rest(), |byte| byte.is_ascii_whitespace()).0.len();
                }
            }
            Preamble::Required(test) => cursor.skip_if(test).then_some(())?,
            Preamble::Repeated(test) => while cursor.skip_if(test) {},
            Preamble::Before(test) => _ = cursor.peek().filter(|line| test(line))?,
        }
    }
    Some(cursor.offset)
}

fn without_epilogue<'a>(mut body: &'a [u8], target: &Target) -> &'a [u8] {
    while let Some(last) = body.len().checked_sub(1).map(|end| scan::line_start(body, end))
        && (target.epilogue)(&body[last..])
    {
        body = &body[..last];
    }
    match target.blanks {
        Blanks::All => body,
        Blanks::AllButOne => body.strip_suffix(b"\n").unwrap_or(body),
        Blanks::None => body.trim_ascii_end(),
    }
}
