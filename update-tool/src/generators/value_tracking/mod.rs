//! Checks for the known bits that `print<gisel-value-tracking>` lists for each virtual register.

use bstr::ByteSlice;
use testfile::scan::{self, Cursor};

use crate::generate::by_function::{Block, Function, FunctionGenerator, Merge, Turn};
use crate::generators::{Context, Run};
use crate::write::writer::{Tag, Writer, escape};

const HEADING: &str = "name: @";
/// That of the printer's lines.
const INDENT: usize = 2;

pub(crate) struct KnownBits<'a> {
    context: Context<'a>,
}

impl<'a> KnownBits<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context }
    }
}

impl<'a> FunctionGenerator<'a> for KnownBits<'a> {
    /// A line for each register.
    type Body = &'a [u8];

    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, &'a [u8]>>> {
        let function = |start: usize| {
            let mut cursor = Cursor::new(run.output, start + HEADING.len());
            let name = cursor.next()?.trim_ascii_end();
            let first = cursor.offset;
            while cursor.skip_if(|line| {
                line.trim_ascii_start().starts_with(b"%") && line.contains_str("KnownBits:")
            }) {}
            let body = Some(&run.output[first..cursor.offset]).filter(|it| !it.is_empty())?;
            let skipped_by_llvm = !name.iter().all(|&byte| scan::is_prefix_byte(byte));
            Some(Function { name: testfile::ir::symbol(name), start, skipped_by_llvm, body })
        };
        Some(run.output.find_iter(HEADING).filter_map(function).collect())
    }

    fn merge(&self, shared: &&'a [u8], new: &&'a [u8]) -> Merge<&'a [u8]> {
        let filters = &self.context.flags.filters;
        if filters.apply(shared) == filters.apply(new) { Merge::Same } else { Merge::Conflict }
    }

    fn label_occurs_in(&self, name: &[u8], _body: &&'a [u8], earlier: &[u8]) -> bool {
        earlier.contains_str([HEADING.as_bytes(), name].concat())
    }

    fn write(&mut self, block: &Block<'_, 'a, &'a [u8]>, out: &mut Writer) {
        let Context { flags, repairs, .. } = self.context;
        let tag = Tag { indent: block.nesting.indent(INDENT), prefix: block.prefix };
        if block.turn == Turn::Later {
            out.separator(tag.indent);
        }
        let anchor: &[u8] = if block.anchored { b"{{$}}" } else { b"" };
        out.check(
            tag,
            "-LABEL: ",
            &[HEADING.as_bytes(), &escape(block.name, repairs), anchor].concat(),
        );
        let suffix = if flags.filters.leave_gaps() { ": " } else { "-NEXT: " };
        for line in scan::lines(&flags.filters.apply(block.body)) {
            out.check(tag, suffix, &escape(&bstr::join(" ", line.fields()), repairs));
        }
    }
}
