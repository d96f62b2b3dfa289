//! Tells generated checks from hand-written ones where no header settles the matter.

use std::ops::Range;

use bstr::ByteSlice;
use filecheck::Kind;

use crate::generator::OutputKind;
use crate::layout::defined_name;
use crate::source::Line;

/// Whether the checks within `range` that `is_meant` picks, if there are any, have the shape that
/// the generator for `output` gives them.
pub(crate) fn seems_generated(
    lines: &[Line],
    range: Range<usize>,
    output: OutputKind,
    is_meant: impl Fn(&Line) -> bool,
) -> bool {
    let mut in_globals = false;
    range.filter(|&index| index > 0 && is_meant(&lines[index])).all(|index| {
        let (before, line) = (&lines[index - 1], &lines[index]);
        let in_block = before.prefix() == line.prefix();
        in_globals = before.trimmed() == b";." || in_globals && in_block;
        match line.kind() {
            Some(Kind::Label) => !is_above_function(&lines[index..]),
            Some(Kind::Next | Kind::Same | Kind::Empty) => in_block,
            Some(Kind::Plain) if in_globals || line.pattern() == b"{{.*}}" => true,
            Some(Kind::Plain) if output == OutputKind::Mir => {
                in_block && (before.kind() == Some(Kind::Label) || ends_fixed_stack(before))
            }
            Some(Kind::Plain) => {
                in_block && line.text.contains_str(":  ")
                    || line.pattern().starts_with(b"Function Attrs")
            }
            _ => false,
        }
    })
}

fn is_above_function(lines: &[Line]) -> bool {
    let after_block =
        lines.iter().skip(1).find(|line| matches!(line.kind(), None | Some(Kind::Label)));
    after_block.is_some_and(|line| defined_name(line.text).is_some())
}

fn ends_fixed_stack(line: &Line) -> bool {
    line.text.ends_with(b"fixedStack:") || line.text.ends_with(b"' }")
}
