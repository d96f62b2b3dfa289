//! Where the functions of an IR or MIR file begin and end, and what they are called.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::source::Line;
use crate::{ir, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Ir,
    /// The IR in the first document of a MIR file.
    IrInMir,
    Mir,
}

/// One function's place in the text. Lines are known by their indices.
#[derive(Clone, Debug)]
pub struct Definition<'t> {
    /// As it is written, without quotes. Reports show this.
    pub name: &'t [u8],
    /// What the compiler's output calls it.
    pub symbol: Cow<'t, [u8]>,
    pub language: Language,
    /// The line of its `define` or `name:`.
    pub start: usize,
    /// The line that has its name, which may follow the `define`.
    pub named_at: usize,
    /// The line after its last.
    pub end: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Between,
    /// After a `define` whose name is on a later line.
    Unnamed {
        start: usize,
    },
    InFunction,
}

pub(crate) fn find<'t>(lines: &[Line<'t>]) -> Vec<Definition<'t>> {
    let mut found: Vec<Definition> = Vec::new();
    let mut state = State::Between;
    // The language of the YAML document that the line is in, or else `Ir`.
    let mut language = Language::Ir;
    for (index, line) in lines.iter().enumerate() {
        let text = line.trimmed();
        let is_in_body = language == Language::Mir && state == State::InFunction;
        if text.is_empty()
            || line.text[0] == b'#'
            || text[0] == b';' && !is_in_body
            || line.in_string
        {
            continue;
        }
        if line.is_document_marker() {
            language = match text {
                [b'.', ..] => Language::Ir,
                [.., b'|'] => Language::IrInMir,
                _ => Language::Mir,
            };
            state = State::Between;
            continue;
        }
        // YAML needs no `---` before a document that follows a `...`.
        let may_name = line.indent() == 0 && (state == State::Between || is_in_body)
            || state == State::Between && language != Language::Ir;
        if may_name && let Some(symbol) = ir::mir_symbol(text) {
            let name = text["name:".len()..].trim_ascii().trim_with(|c| c == '\'' || c == '"');
            (language, state) = (Language::Mir, State::InFunction);
            found.push(Definition {
                name,
                symbol,
                language,
                start: index,
                named_at: index,
                end: 0,
            });
        } else if !is_in_body && is_define(text) {
            state = State::Unnamed { start: index };
        }
        if let State::Unnamed { start } = state
            && let Some((name, _)) = ir::global_name(text)
        {
            let (name, symbol) = (ir::without_quotes(name), ir::symbol(name));
            language = if language == Language::Ir { language } else { Language::IrInMir };
            found.push(Definition { name, symbol, language, start, named_at: index, end: 0 });
            state = State::InFunction;
        }
        if let (State::InFunction, Some(last)) = (state, found.last_mut()) {
            last.end = index + 1;
            if language != Language::Mir && closes_body(text) {
                state = State::Between;
            }
        }
    }
    found
}

fn is_define(text: &[u8]) -> bool {
    text.strip_prefix(b"define")
        .is_some_and(|rest| rest.first().is_none_or(|&it| scan::is_blank(it)))
}

/// Whether the line ends with a `}` that is not the end of a struct or metadata literal.
fn closes_body(text: &[u8]) -> bool {
    if !text.contains(&b'}') {
        return false;
    }
    let code = ir::code(text);
    let count = |brace| code.iter().filter(|&&byte| byte == brace).count();
    code.ends_with(b"}") && (count(b'}') > count(b'{') || is_define(code))
}
