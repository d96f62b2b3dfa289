//! Expands the templates from which a test's instructions may be generated:
//!
//! ```text
//! //  INSTS=
//! //      v_mov_b32 v0, <SRC>
//! //
//! //  <SRC>=
//! //      v1
//! //      s1
//! ```

use bstr::ByteSlice;
use testfile::Line;

use super::Instruction;
use crate::generate::extra::InputError;
use crate::plan::Plan;
use crate::read::file_type::FileType;

/// The columns at which a name and a value start.
const NAME_COLUMN: usize = 4;
const VALUE_COLUMN: usize = 8;
/// How many bytes all steps of the expansion may come to. A name that contains itself ends here.
const LIMIT: usize = 256 << 20;

struct Token<'a> {
    name: &'a [u8],
    values: Vec<&'a [u8]>,
}

fn without_remark<'a>(line: &Line<'a>) -> &'a [u8] {
    line.text.split_once_str("#").map_or(line.text, |(text, _)| text).trim_ascii_end()
}

pub(super) fn is_start(line: &Line) -> bool {
    line.text.starts_with(b"//  ") && without_remark(line) == b"//  INSTS="
}

/// The instructions of the test's template, if it has one.
pub(super) fn expand(plan: &Plan) -> Result<Option<Vec<Instruction<'static>>>, InputError> {
    let lines = &plan.source.lines;
    let Some(start) =
        lines.iter().position(is_start).filter(|_| plan.file_type == FileType::Assembly)
    else {
        return Ok(None);
    };
    let tokens = tokens(lines, start)?;
    let (mut instructions, mut pending, mut size) = (Vec::new(), vec![b"INSTS".to_vec()], 0);
    while let Some(text) = pending.pop() {
        size += text.len() + size_of::<Instruction>();
        if size > LIMIT {
            let message = "this template expands without end; does a name contain itself?".into();
            return Err(InputError { line: start + 1, message });
        }
        match tokens.iter().find(|token| text.contains_str(token.name)) {
            Some(Token { name, values }) => {
                pending.extend(values.iter().rev().map(|it| text.replacen(name, it, 1)))
            }
            None => instructions.push(Instruction { text: text.into(), index: start }),
        }
    }
    Ok(Some(instructions))
}

fn tokens<'a>(lines: &[Line<'a>], start: usize) -> Result<Vec<Token<'a>>, InputError> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut is_open = false;
    for (index, line) in lines.iter().enumerate().skip(start) {
        let whole = without_remark(line);
        let Some(text) = whole.strip_prefix(b"//").map(<[u8]>::trim_ascii_start) else {
            break;
        };
        let column = whole.len() - text.len();
        let error = |message: &str| Err(InputError { line: index + 1, message: message.into() });
        match (
            tokens.last_mut().filter(|_| is_open),
            text.strip_suffix(b"=").map(<[u8]>::trim_ascii),
        ) {
            _ if text.is_empty() => is_open = false,
            (Some(token), _) if column == VALUE_COLUMN => token.values.push(text),
            (Some(_), _) => return error("a value of a template needs six blanks after the `//`"),
            (None, Some(name @ [_, ..])) if column == NAME_COLUMN => {
                if tokens.iter().any(|token| token.name == name) {
                    return error("the template has defined this name before");
                }
                tokens.push(Token { name, values: Vec::new() });
                is_open = true;
            }
            (None, _) => return error("the template needs a name here, as in `//  <NAME>=`"),
        }
    }
    Ok(tokens)
}
