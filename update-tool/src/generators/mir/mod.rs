//! Checks for the machine IR that `llc` prints.

mod registers;

use bstr::ByteSlice;
use memchr::memmem;

use crate::Release;
use crate::generate::by_function::{Block, Function, FunctionGenerator, Merge, Turn};
use crate::generators::{Context, Run};
use crate::plan::script::Script;
use crate::read::flags::Filters;
use crate::read::layout::Nesting;
use crate::write::writer::{Tag, Writer, escape};
use testfile::scan::{self, Cursor};

pub(crate) struct Mir<'a> {
    context: Context<'a>,
    /// The MIR script indents checks like the lines that they match; the llc script does not.
    indented: bool,
    /// Of the block before, which its separator shares.
    last_indent: usize,
}

pub(crate) struct Body<'a> {
    /// As the output spells it.
    name: &'a [u8],
    fixed_stack: &'a [u8],
    patterns: Vec<u8>,
}

impl<'a> Mir<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, indented: context.part.script == Script::Mir, last_indent: 0 }
    }

    /// `document` starts with its `name:` line, at `start` in the output, and has no `...`.
    fn function(&self, document: &'a [u8], start: usize) -> Option<Function<'a, Body<'a>>> {
        let name_line = scan::lines(document).next()?;
        let name = name_line.strip_prefix(b"name:")?.trim_ascii();
        let (properties, body) = document.split_once_str("\nbody:")?;
        let body = body.trim_ascii_start().strip_prefix(b"|\n")?;
        let patterns = self.patterns(&escape(body, self.context.repairs));
        Some(Function {
            name: testfile::ir::mir_symbol(name_line)?,
            start,
            skipped_by_llvm: !name.iter().all(|&byte| scan::is_prefix_byte(byte) || byte == b'.'),
            body: Body { name, fixed_stack: fixed_stack(properties).unwrap_or_default(), patterns },
        })
    }

    /// Before LLVM 23 the script took the `--filter` flags, and ignored them.
    fn filters(&self) -> Option<&'a Filters> {
        let filters = &self.context.flags.filters;
        let applies = self.indented && self.context.release() >= Release::Llvm23;
        (applies && !filters.is_empty()).then_some(filters)
    }

    fn patterns(&self, body: &[u8]) -> Vec<u8> {
        let Some(filters) = self.filters() else {
            return registers::generalize(body);
        };
        // LLVM's script filters last, and so may use a variable whose definition it left out.
        self.context.repairs.note();
        match self.context.repairs.wanted() {
            true => registers::generalize(&filters.apply(body)),
            false => filters.apply(&registers::generalize(body)).into_owned(),
        }
    }

    fn write_fixed_stack(&self, body: &Body, tag: Tag, out: &mut Writer) {
        out.check(tag, ": ", b"fixedStack:");
        for line in scan::lines(&escape(body.fixed_stack, self.context.repairs)) {
            out.check_untrimmed(tag, "-NEXT: ", line);
        }
    }
}

/// The entries under `fixedStack:`.
fn fixed_stack(properties: &[u8]) -> Option<&[u8]> {
    let start = scan::next_line_start(properties, properties.find("\nfixedStack:")? + 1);
    let mut cursor = Cursor::new(properties, start);
    while cursor.skip_if(|line| line.starts_with(b" ")) {}
    Some(&properties[start..cursor.offset])
}

impl<'a> FunctionGenerator<'a> for Mir<'a> {
    type Body = Body<'a>;

    const SHARES_ONLY_COMMON_FUNCTIONS: bool = false;

    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, Body<'a>>>> {
        let document_end = memmem::Finder::new("\n...\n");
        let starts = memmem::find_iter(run.output, "---\nname:").map(|at| at + "---\n".len());
        let documents = starts
            .map_while(|start| Some((start, start + document_end.find(&run.output[start..])?)));
        Some(
            documents
                .filter_map(|(start, end)| self.function(&run.output[start..end], start))
                .collect(),
        )
    }

    fn merge(&self, shared: &Body<'a>, new: &Body<'a>) -> Merge<Body<'a>> {
        match shared.patterns == new.patterns && shared.fixed_stack == new.fixed_stack {
            true => Merge::Same,
            false => Merge::Conflict,
        }
    }

    fn label_occurs_in(&self, _name: &[u8], body: &Body<'a>, earlier: &[u8]) -> bool {
        memmem::find_iter(earlier, body.name)
            .any(|at| earlier[..at].trim_ascii_end().ends_with(b"name:"))
    }

    fn write(&mut self, block: &Block<'_, 'a, Body<'a>>, out: &mut Writer) {
        let mut lines = scan::lines(&block.body.patterns);
        let has_gaps = self.filters().is_some() && self.context.repairs.wanted();
        if matches!(block.nesting, Nesting::BasicBlock { .. }) {
            lines.skip_if(|line| !has_gaps || line.trim_ascii_start().starts_with(b"bb."));
        }
        let Some(first) = lines.peek() else { return };
        if block.turn == Turn::Later {
            out.separator(self.last_indent);
        }
        let margin = scan::split_while(first, |byte| byte == b' ').0.len();
        let tag = Tag {
            indent: block.nesting.indent(if self.indented { margin } else { 0 }),
            prefix: block.prefix,
        };
        self.last_indent = tag.indent;
        let name = escape(block.body.name, self.context.repairs);
        let (before, after) = if block.anchored { ("{{^}}", "{{$}}") } else { ("", "") };
        out.check(
            tag,
            "-LABEL: ",
            &[before.as_bytes(), b"name: ", &name, after.as_bytes()].concat(),
        );
        if self.indented && block.flags.print_fixed_stack {
            self.write_fixed_stack(block.body, tag, out);
        }
        let mut suffix = ": ";
        for line in lines {
            if has_gaps {
                if !line.trim_ascii().is_empty() {
                    out.check(tag, ": ", line.trim_ascii());
                }
            } else if line.trim_ascii_start().is_empty() {
                // The printer indents empty lines, which rules out `-EMPTY`.
                out.check(tag, "-NEXT: ", &[b"{{", line, b"$}}"].concat());
            } else {
                out.check(tag, suffix, line.get(margin..).unwrap_or_default());
                suffix = "-NEXT: ";
            }
        }
    }
}
