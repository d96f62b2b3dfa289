//! The functions of a test in LLVM IR.

use bstr::ByteSlice;
use testfile::{Language, Line, ir};

use super::{Nesting, Outline, Place};

pub(super) fn read<'a: 'l, 'l>(
    outline: &mut Outline<'a>,
    lines: impl Iterator<Item = (usize, &'l Line<'a>)>,
    is_generated: &dyn Fn(&Line) -> bool,
) {
    let mut opening = false;
    for (index, line) in lines {
        if opening
            && (line.text.is_empty() || line.trimmed().starts_with(b";") && !is_generated(line))
        {
            outline.extend(index, Place::Opening);
            continue;
        }
        if opening {
            outline.put_checks_before(index, Nesting::Ir);
        }
        opening = step(outline, index, line);
    }
}

/// Follows a line of IR, and says whether it starts a function.
pub(super) fn step<'a>(outline: &mut Outline<'a>, index: usize, line: &Line<'a>) -> bool {
    // A `define` also ends a function whose brace has no line of its own.
    if let Some(function) = outline.source.named_at(index).filter(|it| it.language != Language::Mir)
    {
        let is_unusual = !function.symbol.iter().all(|&byte| ir::is_name_byte(byte))
            || function.name.starts_with_str("\\01")
            || function.start != index;
        outline.begin(function.symbol.clone(), index).skipped_by_llvm = is_unusual;
        return true;
    }
    outline.extend(index, Place::Inside);
    outline.open &= line.trimmed() != b"}";
    false
}
