//! Checks for LLVM IR, as `update_test_checks.py` writes them.
//!
//! `function` finds the functions in the output and `text` tidies them. `value` finds the values in
//! a line, and `variables` puts a FileCheck variable for each, which `names` and `stable` name.
//! `block` lays out a function's checks, and `globals` checks what stands outside the functions.

mod block;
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

use crate::generate::by_function::{
    Block, Function, FunctionGenerator, Merge, OldLine, is_stress_test,
};
use crate::generators::{Context, Fate, Run};
use crate::plan::script::Script;
use crate::read::flags::Flags;
use crate::read::layout::Place;
use crate::remarks::Warning;
use crate::write::writer::{Writer, escape};
use block::FunctionChecks;
use function::Printed;
pub(crate) use function::{Body, differ_only_in_comments, functions};
use globals::GlobalChecks;
use old_checks::OldChecks;
use scope::Scopes;
use testfile::Line;
use testfile::ir::symbol as symbol_of;
use testfile::scan;
use text::Matches;
pub(crate) use text::{Attributes, checked_part, scrub};
use value::Dialect;
use variables::Style;

pub(crate) struct Ir<'a> {
    context: Context<'a>,
    old_checks: OldChecks<'a>,
    scopes: Scopes<'a>,
    /// The last old line was dropped, so a check on the next one may be its continuation.
    dropping: bool,
    /// A function that `--function` leaves out has checks that define a variable for metadata.
    keeps_metadata: bool,
    warnings: Vec<Warning>,
}

impl<'a> Ir<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let old_checks = match keeps_names(context) && !context.flags.reset_variable_names {
            true => OldChecks::read(&context.source.lines),
            false => OldChecks::default(),
        };
        let scopes = Scopes::new(context.runs, context.flags.version());
        Self {
            context,
            old_checks,
            scopes,
            dropping: false,
            keeps_metadata: false,
            warnings: Vec::new(),
        }
    }

    fn style(&self, flags: &Flags) -> Style<'a> {
        let header = self.context.flags;
        let dialect = if header.version() >= 5 { Dialect::CodeWithBlocks } else { Dialect::Code };
        let preserve_names = flags.preserve_names && !header.include_generated_funcs;
        Style {
            dialect: (!preserve_names).then_some(dialect),
            guard: header.prefix_filecheck_ir_name.as_deref().unwrap_or_default(),
            repairs: self.context.repairs,
        }
    }

    fn scrubbed(&self, printed: &Printed) -> Vec<u8> {
        let flags = self.context.flags;
        let attributes =
            if flags.scrub_attributes { Attributes::Scrubbed } else { Attributes::Kept };
        scrub(&flags.filters.apply(printed.body), attributes)
    }

    /// What is checked of a body's `scrubbed` text.
    fn checked<'t>(&self, body: &Body, scrubbed: &'t [u8]) -> Cow<'t, [u8]> {
        if body.widened {
            return escape(scrubbed, self.context.repairs);
        }
        let part = escape(checked_part(body.printed.symbol, scrubbed), self.context.repairs);
        text::replace_values(part, &self.context.flags.replace_value_regex, Matches::Anywhere)
    }

    fn write_globals(
        &mut self,
        categories: [definition::Category; 2],
        flags: &Flags,
        out: &mut Writer,
    ) {
        let checks =
            GlobalChecks::new(self.context.runs, flags, self.style(flags), &mut self.scopes);
        let checks = if self.keeps_metadata { checks.for_all_functions() } else { checks };
        self.warnings.extend(checks.write(categories, out));
    }

    /// Notes what the checks that stay need of the new ones.
    pub fn look_at(&mut self, old: OldLine) {
        self.keeps_metadata |= old.place == Place::Unselected
            && old.is_own
            && old.line.text.contains_str(":![0-9]+]]");
    }

    /// Between functions, checks are taken for generated if they are about a global.
    fn is_generated(&self, old: OldLine) -> bool {
        let OldLine { line, place, is_own: own, .. } = old;
        match place {
            Place::Unselected => false,
            Place::Inside => own || old.is_separator,
            _ if own && is_hand_written(line) => false,
            _ if own => self.dropping || line.text.contains(&b'@') || line.text.contains_str("[["),
            _ => line.is_fence(self.context.plan.comment()),
        }
    }
}

impl<'a> FunctionGenerator<'a> for Ir<'a> {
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
            let symbol = text::replace_values(
                printed.symbol.into(),
                &flags.replace_value_regex,
                Matches::AtStart,
            );
            let (name, skipped_by_llvm) = match symbol {
                Cow::Owned(_) if flags.include_generated_funcs => (symbol, false),
                _ => (
                    symbol_of(printed.symbol),
                    *symbol != *printed.symbol || symbol.starts_with(b"\""),
                ),
            };
            Function { name, start, skipped_by_llvm, body: Body { printed, widened: false } }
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
            Merge::Widened(Body { printed: *right, widened: true })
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

    fn leaves_much_out(&self, body: &Body<'a>) -> bool {
        let Printed { symbol, body: text, .. } = body.printed;
        !body.widened && is_stress_test(symbol) && scan::lines(text).nth(2).is_some()
    }

    fn write(&mut self, block: &Block<'_, 'a, Body<'a>>, out: &mut Writer) {
        let scrubbed = self.scrubbed(&block.body.printed);
        let body = self.checked(block.body, &scrubbed);
        let checks = FunctionChecks::new(self.context, block, &body);
        let old = self.old_checks.patterns(block.name, block.prefix);
        let scope = self.scopes.scope(block.visible);
        let patterns = checks.patterns(&old, self.style(block.flags), &scope);
        checks.write(&patterns, out);
        // If the filters left nothing, LLVM's script neither ends the block nor keeps its variables.
        if !body.is_empty() {
            out.separator(0);
            self.scopes.define(block.prefix, patterns.new_globals);
        }
    }

    fn fate(&mut self, old: OldLine) -> Fate {
        let OldLine { line, flags, .. } = old;
        self.dropping = self.is_generated(old);
        self.look_at(old);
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

/// Whether variables keep the names that they had. The cc script names them afresh each time.
fn keeps_names(context: Context) -> bool {
    context.part.script != Script::Cc
}

/// No script writes `-COUNT-2:` or `{LITERAL}:`, and LLVM's does not take them for checks.
fn is_hand_written(line: &Line) -> bool {
    let directive = line.text.split_once_str(":").map_or(line.text, |(directive, _)| directive);
    directive.ends_with(b"}") || matches!(line.kind(), Some(filecheck::Kind::Count(_)))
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
