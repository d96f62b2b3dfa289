//! Checks for what llvm-mc makes of each line of a test, as `update_mc_test_checks.py` writes them.
//!
//! `batch` gets the output of each line, `checks` shares it among prefixes, `template` expands
//! `INSTS=`, and `paragraphs` does `--unique` and `--sort`.

mod batch;
mod checks;
mod paragraphs;
mod template;

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::Kind;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::{Line, scan};

use self::batch::Pipeline;
use self::checks::{Check, Checker};
use crate::generate::extra::{Execute, InputError};
use crate::generators::{Context, Fate, Generator, Summary};
use crate::plan::Plan;
use crate::read::authorship::is_plain;
use crate::read::file_type::FileType;
use crate::remarks::Remarks;
use crate::write::writer::Writer;

/// For each pipeline, by its key, what it prints for each instruction.
pub(crate) type Outputs = FxHashMap<String, FxHashMap<Vec<u8>, Vec<u8>>>;

/// A line that is given to llvm-mc: an instruction, its bytes, or anything else but a comment.
struct Instruction<'a> {
    text: Cow<'a, [u8]>,
    /// That of its line, or of the template that it comes from.
    index: usize,
}

/// As in LLVM's script, a comment with another marker than the checks' counts, unless it has a colon.
fn is_instruction(line: &Line, comment: &str) -> bool {
    let text = line.trimmed();
    !(text.is_empty()
        || text.starts_with(comment.as_bytes())
        || line.is_comment() && text.contains(&b':'))
}

/// Runs each distinct instruction of the test through each distinct pipeline.
pub(crate) fn assemble<E: From<InputError> + Send>(
    plan: &Plan,
    execute: Execute<E>,
) -> Result<Outputs, E> {
    let flags = &plan.parts[0].flags;
    let mut instructions = template::expand(plan)?.unwrap_or_else(|| {
        let lines = plan.source.lines.iter().enumerate();
        lines
            .filter(|(index, line)| {
                is_instruction(line, plan.comment()) && !flags.at(*index).disabled
            })
            .map(|(index, line)| Instruction { text: line.text.into(), index })
            .collect()
    });
    let mut seen = FxHashSet::default();
    instructions.retain(|it| seen.insert(it.text.clone()));
    let mut keys = FxHashSet::default();
    let pipelines = plan.needed().into_iter().map(|feed| Pipeline::of(plan, feed));
    let pipelines: Vec<Pipeline> = pipelines.filter(|it| keys.insert(it.key())).collect();
    let run = |pipeline: &Pipeline| Ok((pipeline.key(), pipeline.run(&instructions, execute)?));
    // Of several errors, the first RUN line's is reported, whichever ends first.
    pipelines.par_iter().map(run).collect::<Vec<_>>().into_iter().collect()
}

/// For each line, whether it has the form that this generator gives it.
pub(crate) fn generated_lines(lines: &[Line], is_own: impl Fn(&str) -> bool) -> Vec<bool> {
    let mut generated = generated_checks(lines);
    if !lines.iter().any(template::is_start) {
        return generated;
    }
    // What a template no longer yields looks like any other bare instruction with its checks.
    for (index, line) in lines.iter().enumerate().rev() {
        let is_bare = || {
            line.is_code()
                && !line.trimmed().starts_with(b".")
                && !["//", "/*", ";"].iter().any(|comment| line.text.contains_str(comment))
        };
        generated[index] = match line.prefix() {
            Some(prefix) => generated[index] && is_own(prefix),
            None => {
                let is_check_below = lines.get(index + 1).is_some_and(|it| it.check().is_some());
                is_check_below && generated[index + 1] && is_bare()
            }
        };
    }
    generated
}

fn generated_checks(lines: &[Line]) -> Vec<bool> {
    let mut follows_instruction = false;
    let is_generated = |line: &Line| {
        if line.check().is_none() {
            follows_instruction = !line.text.is_empty() && !line.is_comment();
            return false;
        }
        let pattern = line.pattern();
        let pattern = pattern.strip_suffix(b"{{$}}").unwrap_or(pattern);
        // The only regexes that are generated escape a bracket.
        let has_regex = pattern
            .find_iter("{{")
            .any(|at| !matches!(pattern[at + 2..], [b'\\', b'[' | b'{', ..] | [b':', ..]));
        follows_instruction
            && is_plain(line)
            && matches!(line.kind(), Some(Kind::Plain | Kind::Next))
            && !has_regex
    };
    lines.iter().map(is_generated).collect()
}

/// A line of the new text.
enum Entry<'a> {
    /// By its index.
    Old(usize),
    New(Cow<'a, [u8]>),
    Check(Check<'a>),
}

pub(crate) struct Mc<'a> {
    context: Context<'a>,
    checker: Checker<'a>,
    /// All lines below the header. They may be reordered, so they are written at the end.
    entries: Vec<Entry<'a>>,
    /// For each old line, whether it is among them.
    stays: Vec<bool>,
}

impl<'a> Mc<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let stays = vec![false; context.source.lines.len()];
        let mut mc = Self { context, checker: Checker::new(context), entries: Vec::new(), stays };
        match template::expand(context.plan) {
            Ok(Some(instructions)) => mc.fill_from_template(instructions),
            _ => mc.fill_from_old_lines(),
        }
        let entries = std::mem::take(&mut mc.entries);
        mc.entries = paragraphs::arrange(entries, context, &mc.checker);
        for entry in &mc.entries {
            if let Entry::Old(index) = entry {
                mc.stays[*index] = true;
            }
        }
        mc
    }

    fn old_lines(&self) -> impl Iterator<Item = (usize, &'a Line<'a>)> + use<'a> {
        let context = self.context;
        context.source.lines.iter().enumerate().filter(move |(index, _)| !context.removed[*index])
    }

    fn fill_from_old_lines(&mut self) {
        let (context, comment) = (self.context, self.context.plan.comment());
        let is_replaced = |line: &Line<'a>| {
            // LLVM's script also drops FileCheck's comments from a test of the disassembler.
            let is_com =
                context.plan.file_type == FileType::Text && line.text.contains_str("# COM: ");
            context.own_prefix(line).is_some()
                || line.is_separator(comment)
                || is_com && context.is_forced()
        };
        let mut lines = self.old_lines().peekable();
        while let Some((index, line)) = lines.next() {
            if context.is_disabled(index) || !is_instruction(line, comment) {
                self.entries.extend(
                    (context.is_disabled(index) || !is_replaced(line)).then_some(Entry::Old(index)),
                );
                continue;
            }
            self.entries.push(Entry::Old(index));
            let is_its_check = |(at, it): &(usize, &Line<'a>)| {
                !context.is_disabled(*at) && (is_replaced(it) || context.is_held(it))
            };
            let old: Vec<&Line> =
                std::iter::from_fn(|| lines.next_if(is_its_check)).map(|(_, it)| it).collect();
            let checks = self.checker.checks(line.text, index, &old);
            // In place of no checks, LLVM's script adds an empty line each time that it runs.
            let has_blank = lines.peek().is_some_and(|(_, next)| next.text.is_empty());
            if checks.is_empty() && (context.is_forced() || !has_blank) {
                self.entries.push(Entry::New(b"".into()));
            }
            self.entries.extend(checks.into_iter().map(Entry::Check));
        }
    }

    /// Only the opening comments stay, and at the end what `--disable` protects.
    fn fill_from_template(&mut self, instructions: Vec<Instruction<'a>>) {
        let (context, lines) = (self.context, &self.context.source.lines);
        let is_protected = |index: usize| {
            let is_switch = || lines[index].text.contains_str("UTC_ARGS:");
            let mut around = index.saturating_sub(1)..lines.len().min(index + 2);
            context.is_disabled(index) || is_switch() && around.any(|it| context.is_disabled(it))
        };
        let opening = self.old_lines().take_while(|(index, it)| {
            (it.text.is_empty() || it.text.starts_with(b"//")) && !is_protected(*index)
        });
        let mut opening: Vec<usize> = opening.map(|(index, _)| index).collect();
        while opening.pop_if(|index| lines[*index].text.is_empty()).is_some() {}
        self.entries.extend(opening.into_iter().map(Entry::Old));
        let places: FxHashMap<&[u8], usize> =
            self.old_lines().map(|(index, it)| (it.text, index)).collect();
        for Instruction { text, index } in instructions {
            let place = places.get(&*text).copied();
            let below = place.map_or(&[][..], |at| &lines[at + 1..]);
            let old: Vec<&Line> = below.iter().take_while(|it| it.check().is_some()).collect();
            let checks = self.checker.checks(&text, place.unwrap_or(index), &old);
            self.entries.extend([Entry::New(b"".into()), Entry::New(text)]);
            self.entries.extend(checks.is_empty().then(|| Entry::New(b"".into())));
            self.entries.extend(checks.into_iter().map(Entry::Check));
        }
        let protected = self.old_lines().map(|(index, _)| index).filter(|it| is_protected(*it));
        for run in Vec::from_iter(protected).chunk_by(|above, below| above + 1 == *below) {
            self.entries.push(Entry::New(b"".into()));
            self.entries.extend(run.iter().copied().map(Entry::Old));
        }
    }
}

impl<'a> Generator<'a> for Mc<'a> {
    fn fate(&mut self, index: usize) -> Fate {
        let is_carried_over = self.context.is_held(&self.context.source.lines[index]);
        if self.stays[index] || is_carried_over { Fate::Moved } else { Fate::Dropped }
    }

    fn finish(self: Box<Self>, out: &mut Writer, remarks: &mut Remarks) -> Summary<'a> {
        let mut below_instruction = 0;
        for entry in &self.entries {
            below_instruction =
                if matches!(entry, Entry::Check(_)) { below_instruction + 1 } else { 0 };
            match entry {
                Entry::Old(index) => out.copy(&self.context.source.lines[*index], None),
                Entry::New(text) => out.line(0, text),
                Entry::Check(check) => check.write(below_instruction, out),
            }
        }
        self.checker.finish(remarks)
    }
}

/// The part of a diagnostic from its column on: `:7: error: invalid operand`.
fn diagnostic(line: &[u8]) -> Option<&[u8]> {
    line.find_iter(": ").find_map(|at| {
        let is_located =
            [": error: ", ": warning: "].iter().any(|it| line[at..].starts_with_str(it));
        let (before, column) = scan::rsplit_while(&line[..at], |byte| byte.is_ascii_digit());
        (is_located && !column.is_empty() && before.ends_with(b":"))
            .then(|| &line[before.len() - 1..])
    })
}
