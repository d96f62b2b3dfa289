//! Checks for the assembly and the selection DAGs that `llc` prints.

mod functions;
mod marks;
mod numbers;
mod scrub;
mod targets;
mod x86;

use std::borrow::Cow;

use bstr::ByteSlice;
use functions::{Found, Title};
pub(crate) use numbers::Numbers;
use scrub::Scrubber;
use targets::Target;

use crate::generate::by_function::{
    Block, Function, FunctionGenerator, Merge, Turn, is_stress_test,
};
use crate::generators::{Context, Run};
use crate::read::file_type::FileType;
use crate::write::writer::{Tag, Writer, escape};
use testfile::assembly;
use testfile::scan::{self, Cursor};

pub(crate) struct Assembly<'a> {
    context: Context<'a>,
    /// In a MIR test the IR, and so its checks, are indented.
    indent: usize,
    numbers: Numbers<'a>,
}

pub(crate) struct Body<'a> {
    title: Title<'a>,
    /// A line for each check.
    patterns: Vec<u8>,
    scrubber: Scrubber,
    /// See [`is_stress_test`].
    last_line_only: bool,
    /// The output from where the checks stop, up to the next function.
    rest: &'a [u8],
}

impl Body<'_> {
    fn checked(&self) -> &[u8] {
        match self.patterns.len().checked_sub(1) {
            Some(end) if self.last_line_only => {
                &self.patterns[scan::line_start(&self.patterns, end)..]
            }
            _ => &self.patterns,
        }
    }

    fn widened(&self) -> Cow<'_, [u8]> {
        match self.scrubber {
            Scrubber::X86 => x86::with_any_return(&self.patterns).into(),
            _ => self.patterns.as_slice().into(),
        }
    }
}

impl<'a> Assembly<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let indent = if context.plan.file_type == FileType::Mir { 2 } else { 0 };
        Self { context, indent, numbers: Numbers::default() }
    }

    fn target(&self, run: &Run) -> Option<&'static Target> {
        if run.feed.compiler().and_then(|it| it.value("debug-only")) == Some("isel") {
            return Some(&targets::SELECTION_DAG);
        }
        let testfile::Target { triple, march, .. } = &run.feed.target;
        match (&**triple, &**march) {
            ("", "") => {
                targets::for_architecture(self.context.flags.default_march.as_deref().unwrap_or(""))
            }
            ("", march) => targets::for_architecture(march),
            (triple, _) => targets::for_triple(triple),
        }
    }

    fn function(
        &self,
        output: &'a [u8],
        found: Found<'a>,
        scrubber: Scrubber,
    ) -> Function<'a, Body<'a>> {
        let Context { flags, repairs, .. } = self.context;
        let kept = flags.filters.apply(&output[found.body.clone()]);
        let body = Body {
            title: found.title,
            patterns: scrub::scrub(&escape(&kept, repairs), scrubber, flags, repairs),
            scrubber,
            last_line_only: is_stress_test(found.title.symbol),
            rest: b"",
        };
        Function { name: found.name, start: found.start, skipped_by_llvm: false, body }
    }
}

impl<'a> FunctionGenerator<'a> for Assembly<'a> {
    type Body = Body<'a>;

    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, Body<'a>>>> {
        let (output, target) = (run.output, self.target(run));
        let scrubber = target.map_or(Scrubber::Plain, |target| target.scrubber);
        let mut listed =
            target.map(|target| functions::find(output, target)).unwrap_or_default().into_iter();
        if listed.len() == 0 && !output.contains_str(marks::BEGIN_COMMENT) {
            let found = assembly::functions(output).into_iter().map(Found::from);
            return Some(
                found
                    .map(|it| Function {
                        skipped_by_llvm: true,
                        ..self.function(output, it, scrubber)
                    })
                    .collect(),
            );
        }
        let mut functions = Vec::new();
        let mut from = 0;
        loop {
            let next = listed.next();
            let gap = from..next.as_ref().map_or(output.len(), |next| next.start.max(from));
            functions.extend(assembly::commented_functions(output, gap).map(Found::from).map(
                |it| Function {
                    skipped_by_llvm: target.is_some(),
                    ..self.function(output, it, scrubber)
                },
            ));
            let Some(next) = next else {
                return Some(functions);
            };
            from = next.body.end;
            let mut function = self.function(output, next, scrubber);
            let end = listed.as_slice().first().map_or(output.len(), |after| after.start.max(from));
            function.body.rest = &output[from..end];
            functions.push(function);
        }
    }

    fn merge(&self, shared: &Body<'a>, new: &Body<'a>) -> Merge<Body<'a>> {
        // An anchor that allows for `_` or `.L` suits a bare symbol too.
        let anchor = if shared.title.anchor == Title::LINE_START {
            new.title.anchor
        } else {
            shared.title.anchor
        };
        let title = Title { anchor, ..shared.title };
        if shared.checked() == new.checked() {
            return match anchor == shared.title.anchor {
                true => Merge::Same,
                false => {
                    Merge::Widened(Body { title, patterns: shared.patterns.clone(), ..*shared })
                }
            };
        }
        if shared.patterns.len() != new.patterns.len() && !shared.patterns.contains_str("ret{{") {
            return Merge::Conflict;
        }
        match new.widened() {
            widened if widened == shared.widened() => Merge::Widened(Body {
                title,
                patterns: widened.into_owned(),
                last_line_only: false,
                ..*shared
            }),
            _ => Merge::Conflict,
        }
    }

    fn label_occurs_in(&self, _name: &[u8], body: &Body<'a>, earlier: &[u8]) -> bool {
        earlier.contains_str([body.title.symbol, body.title.separator.as_bytes()].concat())
    }

    /// LLVM's script stops at the first change of section, which may be in the middle of the code.
    fn leaves_much_out(&self, body: &Body<'a>) -> bool {
        let is_end = |rest: &[u8]| marks::is_function_end(rest) || marks::is_end_comment(rest);
        let end = assembly::find_end(Cursor::new(body.rest, 0), is_end).unwrap_or(0);
        let instructions = |text| scan::lines(text).filter(|it| marks::is_instruction(it)).count();
        let unchecked = &body.patterns[..body.patterns.len() - body.checked().len()];
        let left_out = instructions(&body.rest[..end]) + instructions(unchecked);
        left_out > 1 && left_out * 2 > instructions(body.checked())
    }

    fn write(&mut self, block: &Block<'_, 'a, Body<'a>>, out: &mut Writer) {
        let Context { flags, repairs, .. } = self.context;
        let tag = Tag { indent: block.nesting.indent(self.indent), prefix: block.prefix };
        if block.turn == Turn::Later {
            out.separator(tag.indent);
        }
        let Title { symbol, separator, anchor } = block.body.title;
        let anchor = if block.anchored { anchor } else { "" };
        out.check(
            tag,
            "-LABEL: ",
            &[anchor.as_bytes(), &escape(symbol, repairs), separator.as_bytes()].concat(),
        );

        let mut lines = scan::lines(block.body.checked());
        let gaps = flags.filters.leave_gaps();
        if !gaps && let Some(first) = lines.next() {
            repairs.note_if(first.is_empty());
            out.check(
                tag,
                ":       ",
                if first.is_empty() && repairs.wanted() { b"{{^$}}" } else { first },
            );
        }
        let suffix = if gaps { ":  " } else { "-NEXT:  " };
        let has_numbers = Numbers::occur_in(lines.rest());
        for line in lines {
            repairs.note_if(gaps && line.is_empty());
            match line {
                [] if gaps && repairs.wanted() => {}
                [] => out.check(tag, "-EMPTY:", b""),
                _ if has_numbers => out.check(
                    tag,
                    suffix,
                    &self.numbers.generalize(line, block.prefix, block.visible),
                ),
                _ => out.check(tag, suffix, line),
            }
        }
    }
}
