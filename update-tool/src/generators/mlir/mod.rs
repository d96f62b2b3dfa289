//! Checks for MLIR, as `generate-test-checks.py --source TEST` writes them.
//!
//! `segments` turns an output into a run of checks for each top-level operation, and `names` names
//! their variables. `filter` is the script's own way of working, on a text that it is given.

pub(crate) mod filter;
mod names;
mod segments;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::{Line, Source, ir, scan};

use self::segments::{Segment, segments};
use crate::Release;
use crate::generators::{Context, Fate, Generator, Summary};
use crate::read::authorship::{has_blanks, is_plain};
use crate::read::flags::Flags;
use crate::remarks::{Checked, Conflict, Objection, Remarks};
use crate::write::writer::{Tag, Writer};

/// What the script writes below its note. It knows its header by these very bytes.
const ADVICE: [&str; 7] = [
    "",
    "// This script is intended to make adding checks to a test case quick and easy.",
    "// It is *not* authoritative about what constitutes a good test. After using the",
    "// script, be sure to review and refine the generated checks. For example,",
    "// CHECK lines should be minimized and named to reflect the test\u{2019}s intent.",
    "// For comprehensive guidelines, see:",
    "//   * https://mlir.llvm.org/getting_started/TestingGuide/",
];

/// For each line, whether it has the form of this generator's checks.
pub(crate) fn generated_lines(lines: &[Line]) -> Vec<bool> {
    let fits = |line: &Line| {
        line.text.starts_with(b"// ")
            && is_plain(line)
            && match line.kind() {
                Some(Kind::Label | Kind::Same) => has_blanks(line, b"  "),
                Some(Kind::Plain) => {
                    has_blanks(line, b"       ") || line.pattern().starts_with(b"#[[$")
                }
                _ => false,
            }
    };
    // The label of an outermost operation is not indented, and has a body.
    let opens_block = |index: usize| {
        let body = lines.get(index + 1).filter(|next| next.kind() != Some(Kind::Label));
        lines[index].kind() == Some(Kind::Label) && body.is_some_and(fits)
    };
    (0..lines.len()).map(|index| fits(&lines[index]) || opens_block(index)).collect()
}

/// Whether checks go above a line of the source.
fn is_delimiter(flags: &Flags, text: &[u8]) -> bool {
    flags
        .source_delim_regex
        .as_ref()
        .map_or_else(|| text.contains_str("func @"), |it| it.is_match(text))
}

fn is_mentioned(symbol: &[u8], output: &[u8]) -> bool {
    let name_at = |at: usize| ir::global_name(&output[at..]).map(|(name, _)| name);
    output.find_iter("@").any(|at| name_at(at) == Some(symbol))
}

/// The index of the line after the header's advice, if the test has that.
fn end_of_advice(source: &Source) -> Option<usize> {
    let lines = source.lines.get(1..=ADVICE.len())?;
    lines.iter().map(|line| line.text).eq(ADVICE.map(str::as_bytes)).then_some(ADVICE.len() + 1)
}

pub(crate) struct Mlir<'a> {
    context: Context<'a>,
    end_of_advice: Option<usize>,
    /// For the index of an old line, the checks that go above it.
    above: FxHashMap<usize, Vec<(&'a str, Segment)>>,
    /// The runs that share all their prefixes with one that prints something else.
    conflicting: Vec<usize>,
    /// The prefixes that get checks.
    used: Vec<&'a str>,
    idle: Vec<usize>,
    remarks: Remarks,
}

impl<'a> Mlir<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (above, conflicting, used, idle, remarks) = Default::default();
        let mut mlir = Self {
            context,
            end_of_advice: end_of_advice(context.source),
            above,
            conflicting,
            used,
            idle,
            remarks,
        };
        for (index, run) in context.runs.iter().enumerate() {
            let is_agreed = |prefix: &&&str| {
                context
                    .runs
                    .iter()
                    .all(|it| !it.prefixes.contains(prefix) || it.output == run.output)
            };
            match run.prefixes.iter().find(is_agreed) {
                _ if run.prefixes.iter().any(|prefix| mlir.used.contains(prefix)) => {}
                Some(prefix) => {
                    mlir.used.push(prefix);
                    mlir.add(index, prefix);
                }
                None => mlir.conflicting.push(index),
            }
        }
        mlir
    }

    fn is_dropped(&self, index: usize) -> bool {
        let line = &self.context.source.lines[index];
        // The script drops any line that mentions the prefix, even a RUN line.
        let mentions_prefix = || {
            let mut prefixes = self.context.runs.iter().flat_map(|run| &run.prefixes);
            prefixes.any(|it| line.text.contains_str(it))
                && line.is_comment()
                && !line.text.contains_str("RUN:")
        };
        !self.context.is_disabled(index)
            && self.end_of_advice.is_none_or(|end| index >= end)
            && (self.context.own_prefix(line).is_some()
                || self.context.is_forced() && mentions_prefix())
    }

    fn add(&mut self, run: usize, prefix: &'a str) {
        let Context { source, flags, repairs, runs, part, .. } = self.context;
        let of = |release| segments(runs[run].output, flags, release);
        let mut segments = of(self.context.release());
        // Before LLVM 23, a label could get a variable, which FileCheck rejects.
        let has_variable =
            |it: &Segment| it.label().is_some_and(|label| label.contains_str("#[[$"));
        if segments.iter().any(has_variable) {
            repairs.note();
            if repairs.wanted() {
                segments = of(Release::Llvm23);
            }
        }
        if segments.iter().all(|it| it.checks.is_empty()) {
            self.idle.push(part.feeds[run]);
        }
        self.report_lost(run, &segments);
        let kept =
            (0..source.lines.len()).filter(|&it| !self.context.removed[it] && !self.is_dropped(it));
        let top = self.end_of_advice.map_or(0, |end| end + usize::from(self.has_blank_at(end)));
        let delimiters = kept.filter(|&it| is_delimiter(flags, source.lines[it].text));
        let mut places: Vec<usize> = [top].into_iter().chain(delimiters).collect();
        // The script counts, and so may put checks above another function than theirs.
        let is_misplaced = |(&place, segment): (&usize, &Segment)| {
            let defined = source.lines.get(place).and_then(|line| ir::global_name(line.text));
            defined.zip(segment.symbol()).is_some_and(|((name, _), symbol)| name != symbol)
        };
        let has_slipped =
            !self.context.is_forced() && places.iter().zip(&segments).skip(1).any(is_misplaced);
        if places.len() != segments.len() || has_slipped {
            places = self.places_by_name(&segments, top);
        }
        for (place, segment) in
            places.into_iter().zip(segments).filter(|(it, _)| !self.context.is_disabled(*it))
        {
            self.above.entry(place).or_default().push((prefix, segment));
        }
    }

    fn has_blank_at(&self, index: usize) -> bool {
        !self.context.is_forced()
            && self.context.source.lines.get(index).is_some_and(|it| it.text.is_empty())
    }

    /// For each symbol, the lines that may define it: those that name it first and open a region.
    fn definitions(&self) -> FxHashMap<&'a [u8], Vec<usize>> {
        let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, line) in
            self.context.source.lines.iter().enumerate().filter(|(_, it)| it.is_code())
        {
            let is_definition = line.text.contains_str("func") || line.text.ends_with(b"{");
            if let Some((name, _)) = ir::global_name(line.text)
                .filter(|_| is_definition && !line.text.contains_str("call"))
            {
                found.entry(name).or_default().push(index);
            }
        }
        found
    }

    /// Where the script gives up because the test and the output have other operations: above the
    /// next definition of each label's symbol, or else with the checks before.
    fn places_by_name(&self, segments: &[Segment], top: usize) -> Vec<usize> {
        let definitions = self.definitions();
        let first_code = self.context.source.lines.iter().position(Line::is_code);
        let (mut place, mut searched_up_to) = (first_code.unwrap_or(top), 0);
        let place_of = |segment: &Segment| {
            let lines = segment.symbol().and_then(|name| definitions.get(name));
            if let Some(&line) =
                lines.and_then(|it| it.get(it.partition_point(|&line| line < searched_up_to)))
            {
                (place, searched_up_to) = (line, line + 1);
            }
            place
        };
        segments.iter().map(place_of).collect()
    }

    /// Objects if a function that has checks, and is still in the test, is not in the output.
    fn report_lost(&mut self, run: usize, segments: &[Segment]) {
        let run = &self.context.runs[run];
        let printed: FxHashSet<&[u8]> = segments.iter().filter_map(Segment::symbol).collect();
        let definitions = self.definitions();
        let labels = self.context.source.lines.iter().filter(|line| {
            line.check()
                .is_some_and(|(prefix, kind)| kind == Kind::Label && run.prefixes.contains(&prefix))
        });
        for (name, _) in labels.filter_map(|label| ir::global_name(label.pattern())) {
            let is_printed = printed.contains(name) || is_mentioned(name, run.output);
            if let Some(lines) = definitions.get(name).filter(|_| !is_printed) {
                let (function, line) = (scan::lossy(name), lines[0] + 1);
                self.remarks.objections.push(Objection::NotInOutput {
                    function,
                    line,
                    runs: vec![run.feed.line],
                });
            }
        }
    }

    /// The script writes its advice and an empty line, and takes back only the advice. It does not
    /// know an older header for its own. Only `--force` repeats those slips.
    fn write_header_before(&self, index: usize, out: &mut Writer) {
        let context = self.context;
        match self.end_of_advice {
            Some(end) if index == end && context.is_forced() => out.line(0, ""),
            None if index == 0 && (context.plan.is_converting() || context.is_forced()) => {
                ADVICE.iter().chain(&[""]).for_each(|line| out.line(0, line));
            }
            _ => {}
        }
    }
}

impl<'a> Generator<'a> for Mlir<'a> {
    fn write_before(&mut self, index: usize, out: &mut Writer) {
        self.write_header_before(index, out);
        for (prefix, segment) in self.above.remove(&index).unwrap_or_default() {
            for (suffix, pattern) in &segment.checks {
                out.check_untrimmed(Tag { indent: 0, prefix }, suffix, pattern);
            }
        }
        let has_older_header = self.end_of_advice.is_none() && !self.context.plan.is_converting();
        if index == 0 && has_older_header && self.context.is_forced() {
            out.copy(&self.context.source.lines[0], None);
        }
    }

    fn fate(&mut self, index: usize) -> Fate {
        if self.is_dropped(index) { Fate::Dropped } else { Fate::Kept }
    }

    fn finish(self: Box<Self>, _out: &mut Writer, remarks: &mut Remarks) -> Summary<'a> {
        let context = self.context;
        remarks.objections.extend(self.remarks.objections);
        if let Some(&first) = self.conflicting.first() {
            let opening = scan::lines(context.runs[first].output).next().unwrap_or_default();
            let runs = self.conflicting.iter().map(|&run| context.conflicting_run(run)).collect();
            let conflict = Conflict {
                checked: Checked::Module,
                function: scan::lossy(opening),
                line: None,
                runs,
            };
            remarks.add_conflict(
                conflict,
                &Vec::from_iter(context.source.lines.iter().filter_map(Line::prefix)),
            );
        }
        // The script knows only one prefix, and so has no footer for the others.
        let prefixes = context.runs.iter().flat_map(|run| run.prefixes.iter().copied());
        let unused = prefixes.filter(|it| !self.used.contains(it) && !context.is_forced());
        Summary { unused: Vec::from_iter(BTreeSet::from_iter(unused)), idle: self.idle }
    }
}
