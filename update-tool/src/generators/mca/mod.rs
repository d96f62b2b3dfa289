//! Checks for the reports of llvm-mca, as `update_mca_test_checks.py` writes them: at the end of
//! the test, a paragraph at a time.

mod paragraphs;

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::FxHashMap;
use testfile::{Line, scan};

use self::paragraphs::{Row, Variant};
use crate::generators::{Context, Fate, Generator, Summary};
use crate::read::authorship::{has_blanks, is_plain};
use crate::remarks::{Checked, Conflict, Remarks, Warning};
use crate::write::writer::{Tag, Writer, escape};

/// As wide as `-NEXT:`, so that the columns line up.
const FIRST_SUFFIX: &str = ":     ";

/// Whether a line has the form of this generator's checks.
pub(crate) fn is_generated(line: &Line) -> bool {
    let is_aligned = || has_blanks(line, &[b' '; FIRST_SUFFIX.len()]);
    line.text.starts_with(b"# ")
        && is_plain(line)
        && (line.kind() == Some(Kind::Next) || line.kind() == Some(Kind::Plain) && is_aligned())
}

pub(crate) struct Mca<'a> {
    context: Context<'a>,
    /// The prefixes that have a `-NOT`, and so get no new checks, each with the index of the first.
    hand_written: FxHashMap<&'a str, usize>,
    /// The first in the alphabet of the prefixes that every run reads.
    common: Option<&'a str>,
    /// The length of the longest prefix.
    width: usize,
    after_blank: bool,
}

impl<'a> Mca<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let prefixes = context.runs.iter().flat_map(|run| run.prefixes.iter().copied());
        let is_common =
            |prefix: &&str| context.runs.iter().all(|run| run.prefixes.contains(prefix));
        let nots = context.source.lines.iter().enumerate().rev().filter(|(index, line)| {
            line.kind() == Some(Kind::Not)
                && line.text.starts_with(b"#")
                && !context.is_disabled(*index)
        });
        Self {
            context,
            hand_written: nots
                .filter_map(|(index, line)| Some((context.own_prefix(line)?, index)))
                .collect(),
            common: prefixes.clone().filter(is_common).min(),
            width: prefixes.map(str::len).max().unwrap_or(0),
            after_blank: false,
        }
    }

    fn is_replaced(&self, index: usize) -> bool {
        let prefix = self.context.own_prefix(&self.context.source.lines[index]);
        // LLVM's script drops the checks above a prefix's first `-NOT`, and writes no new ones.
        let is_lost = |&first_not: &usize| self.context.is_forced() && index < first_not;
        prefix.is_some_and(|prefix| self.hand_written.get(prefix).is_none_or(is_lost))
    }

    /// Writes checks that follow each other in the output. An empty line sets off each prefix,
    /// except where uncommon prefixes take turns after a line or two.
    fn write_checks(&mut self, checks: &[(&'a str, &[u8])], out: &mut Writer) {
        let checks: Vec<_> =
            checks.iter().filter(|(it, _)| !self.hand_written.contains_key(it)).collect();
        let mut suffix = FIRST_SUFFIX;
        let mut before: Option<&[&(&str, &[u8])]> = None;
        for group in checks.chunk_by(|left, right| left.0 == right.0) {
            let prefix = group[0].0;
            let is_set_off = before.is_none_or(|before| {
                before.len() > 1 || [prefix, before[0].0].iter().any(|it| Some(*it) == self.common)
            });
            if is_set_off && !self.after_blank {
                out.line(0, "");
            }
            for (_, text) in group {
                let padded = format!("{suffix}{:1$}", "", self.width - prefix.len() + 1);
                out.check(Tag { indent: 0, prefix }, &padded, &escape(text, self.context.repairs));
                suffix = "-NEXT:";
            }
            (before, self.after_blank) = (Some(group), false);
        }
    }

    fn write_row(&mut self, row: &Row<'a>, out: &mut Writer) {
        if let Some(checks) = self.common.and_then(|common| row.line_by_line(common)) {
            return self.write_checks(&checks, out);
        }
        let variants = row.variants.iter().filter(|it| !it.lines.is_empty());
        let mut blocks: Vec<(&str, &Variant)> =
            variants.flat_map(|it| it.prefixes.iter().map(move |&prefix| (prefix, it))).collect();
        blocks.sort_by_key(|(prefix, _)| *prefix);
        for (prefix, variant) in blocks {
            self.write_checks(
                &Vec::from_iter(variant.lines.iter().map(|&line| (prefix, line))),
                out,
            );
        }
    }

    fn report_unchecked(&self, variant: &Variant, remarks: &mut Remarks) {
        let (Some(heading), [_, ..]) = (variant.lines.first(), &variant.unchecked_runs[..]) else {
            return;
        };
        let heading = heading.trim_ascii();
        let old = self
            .context
            .source
            .lines
            .iter()
            .enumerate()
            .filter(|(_, it)| it.pattern().fields().eq(heading.fields()));
        let (lines, old_prefixes): (Vec<usize>, Vec<&str>) =
            old.filter_map(|(index, line)| Some((index + 1, line.prefix()?))).unzip();
        let runs =
            variant.unchecked_runs.iter().map(|&run| self.context.conflicting_run(run)).collect();
        let (function, line) = (scan::lossy(heading), lines.first().copied());
        remarks.add_conflict(
            Conflict { checked: Checked::Paragraph, function, line, runs },
            &old_prefixes,
        );
    }
}

impl<'a> Generator<'a> for Mca<'a> {
    fn fate(&mut self, index: usize) -> Fate {
        let line = &self.context.source.lines[index];
        let is_blank = line.text.is_empty();
        let fate = if self.context.is_disabled(index) {
            Fate::Kept
        } else if self.is_replaced(index) || line.is_separator(";") || is_blank && self.after_blank
        {
            return Fate::Dropped;
        } else if line.indent() > 0 {
            Fate::Indented(2)
        } else {
            Fate::Kept
        };
        self.after_blank = is_blank;
        fate
    }

    fn finish(mut self: Box<Self>, out: &mut Writer, remarks: &mut Remarks) -> Summary<'a> {
        let Context { runs, part, .. } = self.context;
        for row in paragraphs::rows(runs) {
            self.write_row(&row, out);
            row.variants.iter().for_each(|variant| self.report_unchecked(variant, remarks));
        }
        remarks.warnings.extend(self.hand_written.iter().map(|(prefix, index)| {
            Warning::PrefixWithNot { line: index + 1, prefix: prefix.to_string() }
        }));
        let silent =
            runs.iter().zip(&part.feeds).filter(|(run, _)| run.output.trim_ascii().is_empty());
        Summary { unused: Vec::new(), idle: silent.map(|(_, &feed)| feed).collect() }
    }
}
