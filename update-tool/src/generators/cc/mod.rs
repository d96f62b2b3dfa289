//! Checks for the IR that clang prints, as `update_cc_test_checks.py` writes them.
//!
//! The blocks are those of the IR generator. Only their place differs: above the line on which the
//! source names the function. `locate` finds those lines, and `layout` the old checks around them.

mod ast;
mod layout;
mod locate;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

pub(crate) use self::locate::{Placed, locate};
use crate::generate::by_function::{Block, Function, FunctionGenerator, Merge, OldLine};
use crate::generate::extra::{Ended, Execute, ExtraCommand, InputError};
use crate::generators::ir::{Body, Ir};
use crate::generators::{Context, Fate, Run};
use crate::plan::Plan;
use crate::read::flags::Flags;
use crate::read::layout::{Outline, Place, Site};
use crate::remarks::Warning;
use crate::write::writer::Writer;

pub(crate) struct Cc<'a> {
    ir: Ir<'a>,
    /// The line of the last function that was due for checks.
    last_line: Option<usize>,
}

impl<'a> Cc<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { ir: Ir::new(context), last_line: None }
    }
}

impl<'a> FunctionGenerator<'a> for Cc<'a> {
    type Body = Body<'a>;

    const ENDS_BLOCKS_WITH_SEPARATOR: bool = true;

    fn outline(&self, context: Context<'a>) -> Outline<'a> {
        layout::outline(context)
    }

    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, Body<'a>>>> {
        self.ir.functions(run)
    }

    fn merge(&self, shared: &Body<'a>, new: &Body<'a>) -> Merge<Body<'a>> {
        self.ir.merge(shared, new)
    }

    fn label_occurs_in(&self, name: &[u8], body: &Body<'a>, earlier: &[u8]) -> bool {
        self.ir.label_occurs_in(name, body, earlier)
    }

    fn leaves_much_out(&self, body: &Body<'a>) -> bool {
        self.ir.leaves_much_out(body)
    }

    /// One line has several functions if it is compiled both as C and as C++, for one.
    fn before_blocks(&mut self, site: &Site, out: &mut Writer) {
        if self.last_line.replace(site.start) == Some(site.start) {
            out.end_with_separator();
        }
    }

    fn write(&mut self, block: &Block<'_, 'a, Body<'a>>, out: &mut Writer) {
        self.ir.write(block, out);
    }

    fn fate(&mut self, old: OldLine) -> Fate {
        self.ir.look_at(old);
        if old.place == Place::Inside { Fate::Dropped } else { Fate::Kept }
    }

    fn before_functions(&mut self, flags: &Flags, out: &mut Writer) {
        self.ir.before_functions(flags, out);
    }

    fn at_end(&mut self, flags: &Flags, out: &mut Writer, warnings: &mut Vec<Warning>) {
        self.ir.at_end(flags, out, warnings);
    }
}

/// The feed's call of clang, with `--clang-args`. It may read the test from stdin.
fn clang_command<'a>(plan: &Plan<'a>, feed: usize) -> ExtraCommand<'a> {
    let mut command = ExtraCommand::like(feed, &plan.feeds[feed].producers[0], plan.source.text);
    command.argv.extend(plan.parts[0].flags.header.clang_args.iter().cloned());
    command
}

/// What a `command` prints that has to succeed.
fn stdout_of<E: From<InputError>>(
    plan: &Plan,
    command: &ExtraCommand,
    execute: Execute<E>,
) -> Result<Vec<u8>, E> {
    let printed = execute(command)?;
    if printed.ended == Ended::Success {
        return Ok(printed.stdout);
    }
    let message = format!(
        "a command that is derived from this RUN line fails\n{}\n{}",
        command.argv.join(" "),
        printed.stderr.as_bstr()
    );
    Err(InputError { line: plan.feeds[command.feed].line, message }.into())
}

/// What each feed prints with `--clang-args`, if there are any.
pub(crate) fn with_clang_args<E: From<InputError>>(
    plan: &Plan,
    execute: Execute<E>,
) -> Result<FxHashMap<usize, Vec<u8>>, E> {
    let output = |feed: usize| {
        let mut output = stdout_of(plan, &clang_command(plan, feed), execute)?;
        for stage in &plan.feeds[feed].producers[1..] {
            output = stdout_of(plan, &ExtraCommand::like(feed, stage, &output), execute)?;
        }
        Ok((feed, output))
    };
    let has_args = !plan.parts[0].flags.header.clang_args.is_empty();
    plan.needed().into_iter().filter(|_| has_args).map(output).collect()
}
