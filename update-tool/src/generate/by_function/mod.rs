//! Drives a generator that writes a block for each function: which old lines go, and which blocks
//! come where.

mod at_end;
mod extent;
mod generator;
mod held;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::generator::{
    Block, Function, FunctionGenerator, Merge, OldLine, Turn, is_stress_test,
};
use crate::generate::coverage::Change;
use crate::generators::{Context, Fate, Generator, OutputKind, Summary};
use crate::read::layout::{Layout, Outline, Place, Site};
use crate::remarks::{Remarks, Warning};

use crate::generate::sharing::{Choice, Table};
use crate::plan::Plan;
use crate::plan::selection::Part;
use testfile::Line;
use testfile::scan;

use crate::write::writer::Writer;

struct ByFunction<'a, G: FunctionGenerator<'a>> {
    generator: G,
    context: Context<'a>,
    part: &'a Part,
    plan: &'a Plan<'a>,
    outline: Outline<'a>,
    table: Table<'a, G::Body>,
    /// All blocks go after the last line, in the order of the output.
    at_end: bool,
    own: FxHashSet<&'a str>,
    held: FxHashSet<&'a str>,
    strays: FxHashMap<usize, usize>,
    drop_strays: bool,
    idle: Vec<usize>,
    /// The sites that stay without checks only because LLVM's script gave them none.
    skipped_by_llvm: BTreeSet<usize>,
    /// The rows whose blocks leave much of the function out.
    partial: BTreeSet<usize>,
    next_site: usize,
    /// For each run, where the output goes on after the last label.
    matched_up_to: Vec<usize>,
    dropped: Vec<usize>,
    /// For each row that was due for checks, the prefixes that got a block.
    written: Vec<Option<Vec<usize>>>,
}

pub(crate) fn new<'a, G: FunctionGenerator<'a> + 'a>(
    generator: G,
    context: Context<'a>,
) -> Box<dyn Generator<'a> + 'a> {
    let Context { plan, part, .. } = context;
    let mut writing = ByFunction {
        outline: generator.outline(context),
        generator,
        context,
        part,
        plan,
        table: Table::new::<G>(context.runs, context.contested),
        at_end: context.flags.include_generated_funcs
            && matches!(part.output, OutputKind::Ir | OutputKind::Assembly),
        own: plan.prefixes(&part.feeds).collect(),
        held: plan.prefixes(&part.held).collect(),
        strays: FxHashMap::default(),
        drop_strays: false,
        idle: Vec::new(),
        skipped_by_llvm: BTreeSet::new(),
        partial: BTreeSet::new(),
        next_site: 0,
        matched_up_to: vec![0; context.runs.len()],
        dropped: Vec::new(),
        written: Vec::new(),
    };
    writing.leave_hand_written();
    writing.read_outputs();
    writing.find_strays();
    Box::new(writing)
}

impl<'a, G: FunctionGenerator<'a>> ByFunction<'a, G> {
    fn is_own(&self, line: &Line) -> bool {
        line.prefix().is_some_and(|prefix| self.own.contains(prefix))
    }

    fn read_outputs(&mut self) {
        // Few tests have a function that LLVM's script skips, and only those need this.
        let mut sites = None;
        for (index, run) in self.context.runs.iter().enumerate() {
            let mut functions = self.generator.functions(run);
            if let Some(functions) = &mut functions {
                functions.retain(|it| {
                    !it.skipped_by_llvm
                        || sites
                            .get_or_insert_with(|| self.outline.sites_by_name())
                            .get(&*it.name)
                            .is_some_and(|&site| self.takes_up(site))
                });
            }
            if functions.as_ref().is_none_or(Vec::is_empty) {
                self.idle.push(self.part.feeds[index]);
            }
            if let Some(functions) = functions {
                self.table.add(&self.generator, index, functions);
            }
        }
        self.written = vec![None; self.table.rows.len()];
    }

    fn write_site(&mut self, site: usize, out: &mut Writer) {
        let row = self.table.row_named(&self.outline.sites[site].name);
        let choices =
            row.map(|row| self.table.choose(row, self.context.repairs)).unwrap_or_default();
        let mut held = self.held_blocks(site).into_iter().peekable();
        let mut turn = Turn::First;
        for &choice in &choices {
            while let Some((_, lines)) =
                held.next_if(|(feed, _)| *feed < self.part.feeds[choice.run])
            {
                Self::write_held(&lines, turn.take(), out);
            }
            if let Some(row) = row {
                self.write_block(row, choice, Some(site), turn.take(), out);
            }
        }
        for (_, lines) in held {
            Self::write_held(&lines, turn.take(), out);
        }
    }

    fn write_block(
        &mut self,
        row: usize,
        choice: Choice,
        site: Option<usize>,
        turn: Turn,
        out: &mut Writer,
    ) {
        let prefix = self.table.prefix_of(choice);
        let matches_early = self.label_matches_early(row, prefix);
        self.context.repairs.note_if(matches_early);
        let anchored = matches_early && self.context.repairs.wanted();
        let Some(body) = self.table.body(row, prefix) else {
            return;
        };
        let site = site.map(|site| &self.outline.sites[site]);
        let first_visible = if site.is_some() { 0 } else { choice.position };
        let block = Block {
            name: &self.table.rows[row].name,
            body,
            prefix: self.table.prefixes[prefix].name,
            visible: &self.context.runs[choice.run].prefixes[first_visible..=choice.position],
            flags: self.part.flags.at(site.and_then(|site| site.checks_at).unwrap_or(usize::MAX)),
            turn,
            anchored,
            nesting: site.map(|site| site.nesting).unwrap_or_default(),
        };
        self.generator.write(&block, out);
        if self.generator.leaves_much_out(body) {
            self.partial.insert(row);
        }
        self.written[row].get_or_insert_default().push(prefix);
    }

    /// FileCheck looks for a label from where the one before it matched, and takes the first match.
    fn label_matches_early(&mut self, row: usize, prefix: usize) -> bool {
        let Some(body) = self.table.body(row, prefix) else {
            return false;
        };
        let row = &self.table.rows[row];
        let mut early = false;
        for &run in &self.table.prefixes[prefix].runs {
            let (Some(span), output) = (&row.spans[run], self.context.runs[run].output) else {
                continue;
            };
            let earlier = output.get(self.matched_up_to[run]..span.start).unwrap_or_default();
            early = early || self.generator.label_occurs_in(&row.name, body, earlier);
            self.matched_up_to[run] = scan::next_line_start(output, span.start);
        }
        early
    }

    /// Of functions that were skipped or cut short, and of runs in which none was found.
    fn warn_of_unchecked(&self, warnings: &mut Vec<Warning>) {
        let skipped_by_llvm = self.skipped_by_llvm.iter().map(|&site| &self.outline.sites[site]);
        let is_left_out = |site: &&Site| {
            self.part.layout == Layout::Own && site.skipped_by_llvm && site.checks_at.is_none()
        };
        let left_out = self.outline.sites.iter().filter(is_left_out);
        for site in skipped_by_llvm.filter(|site| site.checks_at.is_some()).chain(left_out) {
            let (function, line) = (scan::lossy(&site.name), site.start + 1);
            warnings.push(Warning::SkippedByLlvm { function, line });
        }
        let sites = LazyCell::new(|| self.outline.sites_by_name());
        warnings.extend(self.partial.iter().map(|&row| {
            let name = &self.table.rows[row].name;
            let line = sites.get(name).map(|&site| self.outline.sites[site].start + 1);
            Warning::PartlyChecked { function: scan::lossy(name), line }
        }));
        if !self.outline.sites.is_empty() {
            let lines = self.idle.iter().map(|&feed| self.plan.feeds[feed].line);
            warnings.extend(lines.map(|line| Warning::NoFunctions { line }));
        }
    }

    /// Each function that was due for checks, with the prefixes that got a block.
    fn outcomes(&self) -> Vec<(&[u8], Vec<usize>)> {
        let blocks =
            |row: Option<usize>| row.and_then(|row| self.written[row].clone()).unwrap_or_default();
        let due = self.outline.sites.iter().filter(|site| site.checks_at.is_some());
        let mut names: Vec<&[u8]> = due.map(|site| &*site.name).collect();
        if self.at_end {
            names.retain(|name| self.table.row_named(name).is_none());
            names.extend(self.table.rows.iter().map(|row| &*row.name));
        }
        names.into_iter().map(|name| (name, blocks(self.table.row_named(name)))).collect()
    }
}

impl<'a, G: FunctionGenerator<'a>> Generator<'a> for ByFunction<'a, G> {
    fn sites(&self) -> &[Site<'a>] {
        &self.outline.sites
    }

    fn write_before(&mut self, index: usize, out: &mut Writer) {
        if self.at_end {
            return;
        }
        if self.outline.globals_at == Some(index) {
            self.generator.before_functions(self.part.flags.at(index), out);
        }
        while let Some(site) = self.outline.sites.get(self.next_site)
            && site.checks_at.is_none_or(|at| at <= index)
        {
            if site.checks_at.is_some() {
                self.generator.before_blocks(site, out);
                self.write_site(self.next_site, out);
            }
            self.next_site += 1;
        }
    }

    fn fate(&mut self, index: usize) -> Fate {
        let line = &self.plan.source.lines[index];
        let own = self.is_own(line);
        let comment = self.plan.comment();
        let is_separator = line.is_separator(comment);
        let is_held = || line.prefix().is_some_and(|prefix| self.held.contains(prefix));
        let dropped_if = |condition| if condition { Fate::Dropped } else { Fate::Kept };
        let fate = match self.outline.places[index] {
            Place::Disabled => Fate::Kept,
            _ if self.at_end => {
                dropped_if(is_separator || own && line.trimmed().starts_with(comment.as_bytes()))
            }
            Place::Opening => dropped_if(line.text.is_empty()),
            Place::Inside if !own && is_held() && self.outline.site_at(index).is_some() => {
                Fate::Dropped
            }
            Place::Outside if self.drop_strays && self.strays.contains_key(&index) => Fate::Dropped,
            place => self.generator.fate(OldLine {
                line,
                place,
                is_own: own,
                is_separator,
                flags: self.part.flags.at(index),
            }),
        };
        if own && fate == Fate::Dropped {
            self.dropped.push(index);
        }
        fate
    }

    fn finish(mut self: Box<Self>, out: &mut Writer, remarks: &mut Remarks) -> Summary<'a> {
        let flags = self.part.flags.at_end();
        if self.at_end {
            self.generator.before_functions(flags, out);
            self.write_all_at_end(out);
        }
        self.generator.at_end(flags, out, &mut remarks.warnings);
        let change = Change {
            source: self.plan.source,
            outline: &self.outline,
            table: &self.table,
            context: self.context,
            dropped: &self.dropped,
            strays: &self.strays,
            written: &self.outcomes(),
        };
        change.review(remarks);
        self.warn_of_unchecked(&mut remarks.warnings);
        let used: FxHashSet<usize> = self.written.iter().flatten().flatten().copied().collect();
        let unused =
            self.table.prefixes.iter().enumerate().filter(|(index, _)| !used.contains(index));
        Summary { unused: unused.map(|(_, prefix)| prefix.name).collect(), idle: self.idle }
    }
}
