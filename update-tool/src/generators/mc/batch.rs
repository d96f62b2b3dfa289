//! Gets what llvm-mc prints for each instruction on its own, with one start for all of them.
//!
//! Diagnostics tell their line. To split stdout, one of the test's instructions serves as a marker,
//! and is put between all the others. That works for any target, for the disassembler, and through
//! a pipeline. If anything is amiss, the instructions are run in smaller groups, at worst one by one.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use testfile::{Command, scan};

use super::{Instruction, diagnostic};
use crate::generate::extra::{Ended, Execute, ExtraCommand, InputError, Printed};
use crate::plan::Plan;

/// How many markers are tried before a group is halved.
const MARKERS_TRIED: usize = 3;
/// The most lines that may come before the first marker, and that a marker may print.
const MAX_LINES: usize = 24;

/// The commands of one RUN line, reading stdin in place of the test.
pub(super) struct Pipeline {
    feed: usize,
    /// Where the RUN line starts.
    line: usize,
    stages: Vec<Command>,
}

/// What came of running several instructions at once.
enum Split {
    /// The output of each, or `None` for one that has to run on its own.
    Done(Vec<Option<Vec<u8>>>),
    /// Stdout could not be split. These instructions had no diagnostic, and might do as markers.
    Failed(Vec<usize>),
}

impl Pipeline {
    pub fn of(plan: &Plan, index: usize) -> Self {
        let feed = &plan.feeds[index];
        let is_merged = plan.source.run_text(feed.line.saturating_sub(1)).contains("2>&1");
        let mut stages = feed.producers.clone();
        stages[0].argv.retain(|word| feed.options.check_file != std::path::Path::new(word));
        stages.iter_mut().for_each(|stage| stage.passes_stderr_on &= is_merged);
        Self { feed: index, line: feed.line, stages }
    }

    /// The same for pipelines that print the same.
    pub fn key(&self) -> String {
        self.stages.iter().map(|it| format!("{it} {} | ", it.passes_stderr_on)).collect()
    }

    pub fn run<E: From<InputError>>(
        &self,
        instructions: &[Instruction],
        execute: Execute<E>,
    ) -> Result<FxHashMap<Vec<u8>, Vec<u8>>, E> {
        let (together, apart): (Vec<&Instruction>, Vec<_>) =
            instructions.iter().partition(|it| self.can_batch(&it.text));
        let mut outputs = self.run_group(&together, execute)?;
        for instruction in &apart {
            outputs.push(self.run_alone(instruction, execute)?);
        }
        Ok(together.iter().chain(&apart).map(|it| it.text.to_vec()).zip(outputs).collect())
    }

    fn disassembles(&self) -> bool {
        self.stages[0].has_any(&["disassemble", "mdis", "cdis"])
    }

    /// Whether a line leaves the lines after it as they would be alone. A directive, a label or an
    /// assignment does not, nor does anything in an object file, which an error leaves unfinished.
    fn can_batch(&self, text: &[u8]) -> bool {
        let count = |byte: u8| text.iter().filter(|&&it| it == byte).count();
        if self.disassembles() {
            return count(b'[') == count(b']');
        }
        let (word, rest) = scan::split_while(text.trim_ascii_start(), testfile::ir::is_name_byte);
        self.stages[0].value("filetype") != Some("obj")
            && !word.starts_with(b".")
            && !matches!(rest.trim_ascii_start(), [b':' | b'=', ..])
            && count(b'"') % 2 == 0
            && !text.contains_str("/*")
    }

    /// What each stage prints.
    fn start<E>(&self, input: &[u8], execute: Execute<E>) -> Result<Vec<Printed>, E> {
        let mut results: Vec<Printed> = Vec::new();
        for (index, stage) in self.stages.iter().enumerate() {
            let piped = index.checked_sub(1).map(|before| self.passed_on(before, &results[before]));
            results.push(execute(&ExtraCommand::like(
                self.feed,
                stage,
                piped.as_deref().unwrap_or(input),
            ))?);
        }
        Ok(results)
    }

    fn passed_on(&self, stage: usize, printed: &Printed) -> Vec<u8> {
        let stderr: &[u8] = if self.stages[stage].passes_stderr_on { &printed.stderr } else { b"" };
        [stderr, &printed.stdout].concat()
    }

    /// The first stage that fails although it should not. After `not`, only a crash counts.
    fn failure<'p>(&self, results: &'p [Printed]) -> Option<(&Command, &'p Printed)> {
        let worst = if self.stages.iter().any(|it| it.is_negated) {
            Ended::Failure
        } else {
            Ended::Success
        };
        // `grep` fails on a line that it filters out.
        let matters = |stage: &Command| stage.output() != Some(testfile::Output::Edited);
        self.stages.iter().zip(results).find(|(stage, it)| it.ended > worst && matters(stage))
    }

    fn run_alone<E: From<InputError>>(
        &self,
        instruction: &Instruction,
        execute: Execute<E>,
    ) -> Result<Vec<u8>, E> {
        let results = self.start(&[&instruction.text[..], b"\n"].concat(), execute)?;
        if let Some((stage, printed)) = self.failure(&results) {
            let verb = if printed.ended == Ended::Crash { "crashes on" } else { "rejects" };
            let message = format!(
                "{} {verb} this line, given alone under the RUN line {}\n{}",
                stage.name(),
                self.line,
                printed
                    .stderr
                    .replace("<stdin>:1:", format!("{}:", instruction.index + 1))
                    .as_bstr()
            );
            return Err(InputError { line: instruction.index + 1, message }.into());
        }
        Ok(self.passed_on(results.len() - 1, &results[results.len() - 1]))
    }

    fn run_group<E: From<InputError>>(
        &self,
        group: &[&Instruction],
        execute: Execute<E>,
    ) -> Result<Vec<Vec<u8>>, E> {
        if group.len() < 2 {
            return group.iter().map(|it| self.run_alone(it, execute)).collect();
        }
        let mut tried = Vec::new();
        let mut marker = Some(0);
        while let Some(current) = marker.filter(|_| tried.len() < MARKERS_TRIED) {
            tried.push(current);
            match self.run_with_marker(group, current, execute)? {
                Split::Done(outputs) => {
                    let or_alone = |(output, it): (Option<_>, &&Instruction)| {
                        output.map_or_else(|| self.run_alone(it, execute), Ok)
                    };
                    return outputs.into_iter().zip(group).map(or_alone).collect();
                }
                // Neighbours often print the same, so look far from the last marker.
                Split::Failed(mut clean) => {
                    clean.retain(|it| !tried.contains(it));
                    marker = clean.get(clean.len() * tried.len() / MARKERS_TRIED).copied();
                }
            }
        }
        let (first, second) = group.split_at(group.len() / 2);
        Ok([self.run_group(first, execute)?, self.run_group(second, execute)?].concat())
    }

    /// The input is the marker twice, and then each other instruction with the marker after it.
    fn run_with_marker<E>(
        &self,
        group: &[&Instruction],
        marker: usize,
        execute: Execute<E>,
    ) -> Result<Split, E> {
        let others = (0..group.len()).filter(|&index| index != marker);
        let order: Vec<usize> = match self.stages[0].value("filetype") == Some("null") {
            true => (0..group.len()).collect(),
            false => {
                [marker, marker].into_iter().chain(others.flat_map(|it| [it, marker])).collect()
            }
        };
        // Brackets end the disassembler's stream of bytes. After an error, the assembler may skip a line.
        let spacer: &[u8] = if self.disassembles() { b"\n[]\n" } else { b"\n\n" };
        let results = self.start(
            &bstr::concat(order.iter().flat_map(|&it| [&group[it].text[..], spacer])),
            execute,
        )?;
        let (first, last) = (&results[0], &results[results.len() - 1]);
        let shows_stderr = self.stages.iter().any(|it| it.passes_stderr_on);
        let is_opaque = results.iter().any(|it| it.ended == Ended::Crash)
            || results.len() > 1
                && (shows_stderr
                    || self.failure(&results).is_some() && first.ended == Ended::Success);
        let Some(diagnostics) =
            Diagnostics::read(&first.stderr, &order, group.len()).filter(|_| !is_opaque)
        else {
            return Ok(Split::Failed(Vec::new()));
        };
        let has_failed = self.failure(&results).is_some();
        let is_clean = |&index: &usize| diagnostics.first[index].is_none();
        if has_failed && (0..group.len()).all(|index| is_clean(&index)) {
            return Ok(Split::Failed(Vec::new()));
        }
        let lines: Vec<&[u8]> =
            scan::lines(&last.stdout).filter(|line| !line.trim_ascii().is_empty()).collect();
        let is_silent = lines.iter().all(|line| line.trim_ascii() == b".text");
        let parts = match is_silent {
            true => Some(Parts { before: &[], after: &[], each: vec![&[]; group.len()] }),
            false => {
                Parts::between_markers(&lines, marker, group.len()).filter(|_| is_clean(&marker))
            }
        };
        let Some(parts) = parts else {
            return Ok(Split::Failed((0..group.len()).filter(is_clean).collect()));
        };
        let output = |index: usize| {
            let said = diagnostics.first[index];
            if diagnostics.is_misplaced[index] || has_failed && said.is_some() {
                return None;
            }
            let stderr = [diagnostics.opening, said.unwrap_or_default(), b"\n"].concat();
            Some([if shows_stderr { stderr } else { Vec::new() }, parts.alone(index)?].concat())
        };
        Ok(Split::Done((0..group.len()).map(output).collect()))
    }
}

/// The errors and warnings of one start, by instruction.
struct Diagnostics<'a> {
    /// What llvm-mc says before it reads anything.
    opening: &'a [u8],
    first: Vec<Option<&'a [u8]>>,
    /// The instruction has one on the line after it.
    is_misplaced: Vec<bool>,
}

impl<'a> Diagnostics<'a> {
    /// `order` lists the instructions of the input, which take two lines each. `None` if a
    /// diagnostic is about none of them.
    fn read(stderr: &'a [u8], order: &[usize], count: usize) -> Option<Self> {
        const INPUT: &str = "<stdin>:";
        let opening = &stderr[..stderr.find(INPUT).unwrap_or(stderr.len())];
        let mut read = Self { opening, first: vec![None; count], is_misplaced: vec![false; count] };
        for line in scan::lines(stderr).filter(|line| diagnostic(line).is_some()) {
            let number = scan::split_digits(line.strip_prefix(INPUT.as_bytes())?).0;
            let index = number.to_str().ok()?.parse::<usize>().ok()?.checked_sub(1)?;
            let instruction = *order.get(index / 2)?;
            read.first[instruction].get_or_insert(line);
            read.is_misplaced[instruction] |= index % 2 == 1;
        }
        Some(read)
    }
}

type Lines<'a> = &'a [&'a [u8]];

/// The stdout of one start, by instruction.
struct Parts<'a> {
    /// What is printed once, however many instructions there are.
    before: Lines<'a>,
    after: Lines<'a>,
    each: Vec<Lines<'a>>,
}

impl<'a> Parts<'a> {
    /// The marker's output is what `lines` repeat near their start. It must then occur exactly as
    /// often as the marker did, or else an instruction prints the same, or has changed it.
    fn between_markers(lines: Lines<'a>, marker: usize, count: usize) -> Option<Self> {
        let mut guesses =
            (0..MAX_LINES).flat_map(|start| (1..MAX_LINES).map(move |length| (start, length)));
        let (start, length) = guesses.find(|&(start, length)| {
            lines
                .get(start..start + 2 * length)
                .is_some_and(|both| both[..length] == both[length..])
        })?;
        let printed = &lines[start..start + length];
        let mut rest = &lines[start + 2 * length..];
        let mut each = Vec::with_capacity(count);
        while let Some(at) = rest.windows(length).position(|it| it == printed) {
            each.push(&rest[..at]);
            rest = &rest[at + length..];
        }
        (each.len() == count - 1).then(|| {
            each.insert(marker, printed);
            Self { before: &lines[..start], after: rest, each }
        })
    }

    /// What an instruction prints on its own, if that can be told.
    fn alone(&self, index: usize) -> Option<Vec<u8>> {
        let own = self.each[index];
        // Temporary labels are numbered through the whole input.
        let has_label = own.iter().any(|line| line.ends_with(b":") || line.contains_str("Ltmp"));
        // It may be the first instruction that prints the lines around it.
        let is_framed =
            [self.before, self.after].concat().iter().any(|line| line.trim_ascii() != b".text");
        let is_doubtful = has_label || own.is_empty() && is_framed;
        (!is_doubtful).then(|| bstr::join("\n", [self.before, own, self.after].concat()))
    }
}
