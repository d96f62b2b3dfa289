//! Checks for LLVM IR, as `update_test_checks.py` writes them.
//!
//! `function` finds the functions in the output and `text` tidies them. `value` finds the values in
//! a line, and `variables` puts a FileCheck variable for each, which `names` and `stable` name.
//! `globals` checks what stands outside the functions.

mod definition;
mod function;
mod globals;
mod names;
mod old_checks;
mod scope;
mod stable;
mod tbaa;
mod text;
mod value;
mod variables;

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::findings::Warning;
use crate::flags::{CheckGlobals, Flags};
use crate::generator::{Block, Context, Fate, Function, Generator, Merge, Run};
use crate::layout::{Place, unquote};
use crate::scan;
use crate::source::Line;
use crate::writer::{Tag, Writer, escape};
use function::Printed;
pub(crate) use function::differ_only_in_comments;
use globals::Section;
use old_checks::OldChecks;
use scope::Scopes;
pub(crate) use text::{checked_part, scrub};
use value::Dialect;
use variables::{Lines, Style};

pub(crate) struct Ir<'a> {
    context: Context<'a>,
    old_checks: OldChecks<'a>,
    scopes: Scopes<'a>,
    /// The last old line was dropped, so a check on the next one may be its continuation.
    dropping: bool,
    warnings: Vec<Warning>,
}

pub(crate) struct Body<'a> {
    /// Without the parts that are not to be checked.
    printed: Printed<'a>,
    /// It stands for several printings. LLVM's script then checks all of it, word for word.
    widened: bool,
}

impl<'a> Ir<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let old_checks = match context.flags.reset_variable_names {
            true => OldChecks::default(),
            false => OldChecks::read(&context.source.lines),
        };
        let scopes = Scopes::new(context.runs, context.flags.version());
        Self {
            context,
            old_checks,
            scopes,
            dropping: false,
            warnings: Vec::new(),
        }
    }

    fn style(&self, flags: &Flags) -> Style<'a> {
        let header = self.context.flags;
        let dialect = if header.version() >= 5 {
            Dialect::CodeWithBlocks
        } else {
            Dialect::Code
        };
        let preserve_names = flags.preserve_names && !header.include_generated_funcs;
        Style {
            dialect: (!preserve_names).then_some(dialect),
            guard: header
                .prefix_filecheck_ir_name
                .as_deref()
                .unwrap_or_default(),
            repairs: self.context.repairs,
        }
    }

    fn scrubbed(&self, printed: &Printed) -> Vec<u8> {
        let flags = self.context.flags;
        scrub(&flags.filters.apply(printed.body), flags.scrub_attributes)
    }

    /// What is checked of a body's `scrubbed` text.
    fn checked<'t>(&self, body: &Body, scrubbed: &'t [u8]) -> Cow<'t, [u8]> {
        if body.widened {
            return escape(scrubbed, self.context.repairs);
        }
        let part = escape(
            checked_part(body.printed.symbol, scrubbed),
            self.context.repairs,
        );
        text::replace_values(part, &self.context.flags.replace_value_regex, false)
    }

    fn signature(&self, printed: &Printed) -> Vec<u8> {
        let scrubbed = scrub(printed.signature, false);
        let signature = escape(
            text::without_comment(scrubbed.trim_ascii_end()),
            self.context.repairs,
        );
        match self.context.flags.check_globals() {
            CheckGlobals::None => function::without_attachments(&signature).into_owned(),
            _ => signature.into_owned(),
        }
    }

    fn symbol(&self, printed: &Printed<'a>) -> Cow<'a, [u8]> {
        let symbol = escape(printed.symbol, self.context.repairs);
        text::replace_values(symbol, &self.context.flags.replace_value_regex, true)
    }

    /// Writes the checks up to the function's brace, given the pattern of its `signature`.
    fn write_label(&self, block: &Block<'_, 'a, Body<'a>>, signature: &[u8], out: &mut Writer) {
        let (tag, printed) = (
            Tag {
                indent: 0,
                prefix: block.prefix,
            },
            &block.body.printed,
        );
        let version = self.context.flags.version();
        if !printed.attributes.is_empty() {
            out.check(tag, ": Function Attrs: ", printed.attributes);
        }
        let (define, returns): (&[u8], Cow<[u8]>) = match block.flags.function_signature() {
            true if version >= 2 => (b"define ", escape(printed.returns, self.context.repairs)),
            true => (b"define ", b"{{[^@]+}}".into()),
            false if block.anchored => (b"define ", b"{{.*}}".into()),
            false => (b"", b"".into()),
        };
        // A label cannot define variables, so arguments go on a line of their own.
        let in_label = match signature.contains_str("[[") {
            true => usize::from(version >= 3 || block.anchored),
            false => signature.len(),
        };
        let (in_label, arguments) = signature.split_at(in_label);
        out.check(
            tag,
            "-LABEL: ",
            &[define, &returns, b"@", &self.symbol(printed), in_label].concat(),
        );
        if !arguments.is_empty() {
            out.check(tag, "-SAME: ", arguments);
        }
    }

    fn write_globals(
        &mut self,
        categories: [definition::Category; 2],
        flags: &Flags,
        out: &mut Writer,
    ) {
        let section = Section::new(
            self.context.runs,
            flags,
            self.style(flags),
            &mut self.scopes,
        );
        self.warnings.extend(section.write(categories, out));
    }

    /// Between functions, checks are taken for generated if they are about a global.
    fn is_generated(&self, line: &Line, place: Place, own: bool) -> bool {
        match place {
            Place::Unselected => false,
            Place::Inside => own || line.is_separator(),
            _ if own => self.dropping || line.text.contains(&b'@') || line.text.contains_str("[["),
            _ => line.trimmed() == b";.",
        }
    }
}

impl<'a> Generator<'a> for Ir<'a> {
    type Body = Body<'a>;

    const ENDS_BLOCKS_WITH_SEPARATOR: bool = true;

    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, Body<'a>>>> {
        let flags = self.context.flags;
        let found = function::functions(run.output).map(|(start, mut printed)| {
            if !flags.check_attributes {
                printed.attributes = b"";
            }
            if !flags.function_signature() {
                (printed.returns, printed.signature) = (b"", b"(");
            }
            // A generated function whose name varies is known by the regex that matches it.
            let symbol =
                text::replace_values(printed.symbol.into(), &flags.replace_value_regex, true);
            let (name, overlooked) = match symbol {
                Cow::Owned(_) if flags.include_generated_funcs => (symbol, false),
                _ => (
                    unquote(printed.symbol),
                    *symbol != *printed.symbol || symbol.starts_with(b"\""),
                ),
            };
            Function {
                name,
                start,
                overlooked,
                body: Body {
                    printed,
                    widened: false,
                },
            }
        });
        Some(found.collect())
    }

    fn merge(&self, shared: &Body<'a>, new: &Body<'a>) -> Merge<Body<'a>> {
        let (left, right) = (&shared.printed, &new.printed);
        if left == right {
            return Merge::Same;
        }
        if (left.attributes, left.returns) != (right.attributes, right.returns) {
            return Merge::Conflict;
        }
        let (left_body, right_body) = (self.scrubbed(left), self.scrubbed(right));
        if left.signature == right.signature
            && self.checked(shared, &left_body) == self.checked(new, &right_body)
        {
            Merge::Same
        } else if function::differ_only_in_argument_names(
            (left.signature, &left_body),
            (right.signature, &right_body),
        ) {
            Merge::Widened(Body {
                printed: *right,
                widened: true,
            })
        } else {
            Merge::Conflict
        }
    }

    fn label_occurs_in(&self, _name: &[u8], body: &Body<'a>, earlier: &[u8]) -> bool {
        let flags = self.context.flags;
        if flags.version() >= 3 {
            return false;
        }
        // Without a signature a call would match. With one, a function with a longer name would.
        let symbol = body.printed.symbol;
        memchr::memchr_iter(b'@', earlier).any(|at| match earlier[at + 1..].strip_prefix(symbol) {
            Some(_) if flags.function_signature() => {
                earlier[scan::line_start(earlier, at)..].starts_with(b"define ")
            }
            Some(after) => after.starts_with(b"("),
            None => false,
        })
    }

    fn write(&mut self, block: &Block<'_, 'a, Body<'a>>, out: &mut Writer) {
        let scrubbed = self.scrubbed(&block.body.printed);
        let body = self.checked(block.body, &scrubbed);
        let signature = self.signature(&block.body.printed);
        let uncomment = if block.flags.check_inst_comments {
            text::without_predecessors
        } else {
            text::without_comment
        };
        let printed_lines: Vec<&[u8]> = scan::lines(&body).collect();
        let text: Vec<&[u8]> = [&signature[..]]
            .into_iter()
            .chain(printed_lines.iter().map(|line| uncomment(line)))
            .collect();
        let old = self.old_checks.patterns(block.name, block.prefix);

        let mut checks = BodyChecks::new(block.prefix, self.context.flags);
        let scope = self.scopes.scope(block.prefix, block.visible);
        let lines = Lines {
            text: &text,
            body_start: 1,
            old: &old,
        };
        let defined =
            variables::generalize(&lines, self.style(block.flags), &scope, |index, pattern| {
                match index {
                    0 => self.write_label(block, pattern, out),
                    _ => checks.write(printed_lines[index - 1], pattern, out),
                }
            });
        // If the filters left nothing, LLVM's script neither ends the block nor keeps its variables.
        if !printed_lines.is_empty() {
            out.line(0, ";");
            self.scopes.define(block.prefix, defined);
        }
    }

    fn fate(&mut self, line: &Line, place: Place, own: bool, flags: &Flags) -> Fate {
        self.dropping = self.is_generated(line, place, own);
        let code = line.trimmed();
        if self.dropping {
            Fate::Dropped
        } else if code.len() == line.text.len() {
            Fate::Kept
        } else if code.starts_with(b"#dbg_") || flags.version() >= 7 && is_switch_case(code) {
            Fate::Indented(4)
        } else {
            Fate::Indented(2)
        }
    }

    fn before_functions(&mut self, flags: &Flags, out: &mut Writer) {
        self.write_globals(globals::BEFORE_FUNCTIONS, flags, out);
    }

    fn at_end(&mut self, flags: &Flags, out: &mut Writer, warnings: &mut Vec<Warning>) {
        self.write_globals(globals::AFTER_FUNCTIONS, flags, out);
        warnings.append(&mut self.warnings);
    }
}

/// Chooses the directive for each line of a body.
struct BodyChecks<'a> {
    tag: Tag<'a>,
    next: &'static str,
    checks_empty_lines: bool,
    after_gap: bool,
}

impl<'a> BodyChecks<'a> {
    fn new(prefix: &'a str, flags: &Flags) -> Self {
        let next = if flags.filters.leave_gaps() {
            ":  "
        } else {
            "-NEXT:  "
        };
        Self {
            tag: Tag { indent: 0, prefix },
            next,
            checks_empty_lines: flags.version() >= 7,
            after_gap: false,
        }
    }

    fn write(&mut self, printed: &[u8], pattern: &[u8], out: &mut Writer) {
        if printed.is_empty() && self.checks_empty_lines {
            out.check(self.tag, "-EMPTY:", b"");
        } else if pattern.is_empty() {
            self.after_gap = true;
        } else {
            out.check(
                self.tag,
                if std::mem::take(&mut self.after_gap) {
                    ":       "
                } else {
                    self.next
                },
                pattern,
            );
        }
    }
}

/// Whether `code` starts like `i32 7, label %`.
fn is_switch_case(code: &[u8]) -> bool {
    fn number_after<'t>(text: &'t [u8], opening: &[u8]) -> Option<&'t [u8]> {
        let (digits, rest) = scan::split_digits(text.strip_prefix(opening)?);
        (!digits.is_empty()).then_some(rest)
    }
    let rest = number_after(code, b"i").and_then(|rest| number_after(rest, b" "));
    rest.is_some_and(|rest| rest.starts_with(b", label %"))
}
