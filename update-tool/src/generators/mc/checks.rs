//! The checks of one instruction: which prefixes get one, and what it says.

use std::cmp::Reverse;

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::{Line, scan};

use super::batch::Pipeline;
use super::diagnostic;
use crate::Release;
use crate::generators::asm::Numbers;
use crate::generators::{Context, Summary};
use crate::remarks::{Checked, Conflict, Objection, Remarks};
use crate::write::writer::{Tag, Writer, escape};

const LINE_VARIABLE: &str = ":[[@LINE-";

pub(super) struct Check<'a> {
    prefix: &'a str,
    text: Text<'a>,
}

enum Text<'a> {
    /// With what goes between the prefix and the pattern.
    Output(&'static str, Vec<u8>),
    /// From its column on. The number of the line goes before it.
    Diagnostic(Vec<u8>),
    Unchanged(Line<'a>),
}

impl<'a> Check<'a> {
    /// An old check, which may come to stand at another distance from its instruction.
    fn carried_over(line: &Line<'a>) -> Option<Self> {
        let (prefix, kind) = line.check()?;
        let located =
            line.pattern().strip_prefix(LINE_VARIABLE.as_bytes()).filter(|_| kind == Kind::Plain);
        let text = match located.and_then(|it| it.split_once_str("]]")) {
            Some((_, diagnostic)) => Text::Diagnostic(diagnostic.to_vec()),
            None => Text::Unchanged(*line),
        };
        Some(Self { prefix, text })
    }

    /// It stands `distance` lines below its instruction.
    pub fn write(&self, distance: usize, out: &mut Writer) {
        let tag = Tag { indent: 0, prefix: self.prefix };
        match &self.text {
            Text::Output(suffix, pattern) => out.check(tag, suffix, pattern),
            Text::Diagnostic(rest) => {
                out.check(tag, &format!(": {LINE_VARIABLE}{distance}]]"), rest)
            }
            Text::Unchanged(line) => out.copy(line, None),
        }
    }
}

/// What a run says of an instruction.
#[derive(PartialEq, Eq)]
enum Said<'a> {
    /// The first error or warning. Whatever else is printed is not checked.
    Diagnostic(&'a [u8]),
    Lines(Vec<&'a [u8]>),
}

impl<'a> Said<'a> {
    fn of(output: &'a [u8], context: Context) -> Self {
        // LLVM's script means to skip `.text`, with a regex whose dot is not escaped.
        let is_section = |line: &[u8]| {
            line[1..].contains_str("text")
                && (context.is_forced() || line.trim_ascii_start().starts_with(b"."))
        };
        let is_checked = |line: &&[u8]| !line.trim_ascii().is_empty() && !is_section(line);
        match output.lines().find_map(diagnostic) {
            Some(first) => Self::Diagnostic(first),
            None => Self::Lines(
                output.lines().filter(is_checked).map(<[u8]>::trim_ascii_start).collect(),
            ),
        }
    }

    fn is_nothing(&self) -> bool {
        matches!(self, Self::Lines(lines) if lines.is_empty())
    }
}

pub(super) struct Checker<'a> {
    context: Context<'a>,
    /// For each run, its output for each instruction.
    outputs: Vec<Option<&'a FxHashMap<Vec<u8>, Vec<u8>>>>,
    /// Each prefix with the runs that read it, those with the most runs first.
    readers: Vec<(&'a str, Vec<usize>)>,
    used: FxHashSet<&'a str>,
    numbers: Numbers<'a>,
    remarks: Remarks,
}

impl<'a> Checker<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let output_of = |&feed: &usize| {
            context.extra.by_instruction.get(&Pipeline::of(context.plan, feed).key())
        };
        let mut readers: Vec<(&str, Vec<usize>)> = Vec::new();
        for (index, run) in context.runs.iter().enumerate() {
            for &prefix in &run.prefixes {
                match readers.iter_mut().find(|(it, _)| *it == prefix) {
                    Some((_, runs)) => runs.push(index),
                    None => readers.push((prefix, vec![index])),
                }
            }
        }
        readers.sort_by_key(|(_, runs)| Reverse(runs.len()));
        let (used, numbers, remarks) = Default::default();
        Self {
            context,
            outputs: context.part.feeds.iter().map(output_of).collect(),
            readers,
            used,
            numbers,
            remarks,
        }
    }

    fn said(&self, instruction: &[u8]) -> Vec<Said<'a>> {
        let output = |it: &Option<&'a FxHashMap<Vec<u8>, Vec<u8>>>| {
            it.and_then(|it| it.get(instruction)).map_or(&[][..], Vec::as_slice)
        };
        self.outputs.iter().map(|it| Said::of(output(it), self.context)).collect()
    }

    /// The prefixes whose runs all say the same, in order of preference.
    fn agreed(&self, said: &[Said]) -> impl Iterator<Item = &(&'a str, Vec<usize>)> {
        self.readers
            .iter()
            .filter(move |(_, runs)| runs.iter().all(|&run| said[run] == said[runs[0]]))
    }

    /// The least of the disassemblies that are checked for some bytes, by which they are sorted.
    pub fn least_disassembly(&self, instruction: &[u8]) -> Option<Vec<u8>> {
        let said = self.said(instruction);
        let texts = self.agreed(&said).filter_map(|(_, runs)| match &said[runs[0]] {
            Said::Lines(lines) => Some(bstr::join(
                if self.context.release() < Release::Llvm23 { "" } else { "\n" },
                lines,
            )),
            Said::Diagnostic(_) => None,
        });
        texts.filter(|text| text.contains_str("encoding:")).min()
    }

    /// The checks for the `instruction` at `index`, which had the `old` ones.
    pub fn checks(
        &mut self,
        instruction: &[u8],
        index: usize,
        old: &[&Line<'a>],
    ) -> Vec<Check<'a>> {
        let said = self.said(instruction);
        // As in LLVM's script, a prefix that overlaps a better one claims its runs all the same.
        let (mut claimed, mut checked) = (vec![false; said.len()], vec![false; said.len()]);
        let mut chosen = Vec::new();
        for (prefix, runs) in self.agreed(&said) {
            if runs.iter().all(|&run| !claimed[run]) {
                chosen.push((*prefix, runs[0]));
                runs.iter().for_each(|&run| checked[run] = true);
            }
            runs.iter().for_each(|&run| claimed[run] = true);
        }
        chosen.sort_unstable();
        let mut checks = Vec::new();
        for (prefix, run) in chosen {
            // LLVM's script counts a prefix as used even if it has nothing to check, and FileCheck does not.
            if self.context.is_forced() || !said[run].is_nothing() {
                self.used.insert(prefix);
            }
            self.spell(prefix, &said[run], &mut checks);
        }
        let held = old.iter().filter(|line| self.context.is_held(line));
        checks.extend(held.filter_map(|line| Check::carried_over(line)));
        checks.sort_by_key(|check| check.prefix);

        let unchecked = (0..said.len()).filter(|&run| !checked[run] && !said[run].is_nothing());
        let runs: Vec<_> = unchecked.map(|run| self.context.conflicting_run(run)).collect();
        let (text, line) = (|| scan::lossy(instruction.trim_ascii()), index + 1);
        if !runs.is_empty() {
            let conflict = Conflict {
                checked: Checked::Instruction,
                function: text(),
                line: Some(line),
                runs,
            };
            self.remarks
                .add_conflict(conflict, &Vec::from_iter(old.iter().filter_map(|it| it.prefix())));
        } else if let Some(run) = self.silenced_run(&said, old, &checks) {
            let cause = said.iter().find_map(|it| match it {
                Said::Diagnostic(message) => Some(format!("{line}{}", message.as_bstr())),
                Said::Lines(_) => None,
            });
            self.remarks.objections.push(Objection::NothingPrinted {
                text: text(),
                line,
                run,
                cause,
            });
        }
        checks
    }

    /// The line of a RUN line that checked the instruction and now prints nothing for it. An error
    /// that has gone is no loss, as long as the instruction has some check.
    fn silenced_run(&self, said: &[Said], old: &[&Line], new: &[Check]) -> Option<usize> {
        let matters = |line: &&&Line| {
            line.kind() != Some(Kind::Not)
                && (new.is_empty() || diagnostic(line.pattern()).is_none())
        };
        let mut silent = self.context.runs.iter().zip(said).filter(|(_, said)| said.is_nothing());
        let (run, _) = silent.find(|(run, _)| {
            old.iter()
                .filter(matters)
                .filter_map(|it| it.prefix())
                .any(|it| run.prefixes.contains(&it))
        })?;
        Some(run.feed.line)
    }

    fn spell(&mut self, prefix: &'a str, said: &Said, checks: &mut Vec<Check<'a>>) {
        let repairs = self.context.repairs;
        let check = |suffix, pattern| Check { prefix, text: Text::Output(suffix, pattern) };
        let lines = match said {
            Said::Diagnostic(text) => {
                let pattern = escape(text, repairs).into_owned();
                return checks.push(Check { prefix, text: Text::Diagnostic(pattern) });
            }
            Said::Lines(lines) => lines,
        };
        // Before LLVM 23 the script joined several lines into one check, which cannot match.
        let is_joined = lines.len() > 1 && self.context.release() < Release::Llvm23;
        repairs.note_if(is_joined);
        if is_joined && !repairs.wanted() {
            return checks.push(check(": ", lines.concat()));
        }
        self.numbers.forget_definitions();
        for (index, line) in lines.iter().enumerate() {
            let mut pattern =
                self.numbers.generalize(&escape(line, repairs), prefix, &[prefix]).into_owned();
            // Otherwise the name of another opcode could begin with this one's.
            if line.starts_with(b"# <MCInst ") {
                pattern.extend(b"{{$}}");
            }
            checks.push(check(if index == 0 { ": " } else { "-NEXT: " }, pattern));
        }
    }

    pub fn finish(self, remarks: &mut Remarks) -> Summary<'a> {
        remarks.warnings.extend(self.remarks.warnings);
        remarks.objections.extend(self.remarks.objections);
        let has_checks = |prefix: &&str| self.used.contains(prefix);
        let runs = self.context.runs.iter().zip(&self.context.part.feeds);
        Summary {
            unused: self
                .readers
                .iter()
                .map(|(prefix, _)| *prefix)
                .filter(|it| !has_checks(it))
                .collect(),
            idle: runs
                .filter(|(run, _)| !run.prefixes.iter().any(has_checks))
                .map(|(_, &feed)| feed)
                .collect(),
        }
    }
}
