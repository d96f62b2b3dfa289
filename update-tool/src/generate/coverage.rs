//! Compares what the new checks cover with what the old ones did.

use std::collections::BTreeMap;

use filecheck::{CheckFile, Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::generate::sharing::Table;
use crate::generate::verify;
use crate::generators::{Context, Run};
use crate::read::layout::Outline;
use crate::read::strays;
use crate::remarks::{Checked, Conflict, Objection, Remarks, Warning};
use testfile::Source;
use testfile::scan;

/// What one generator did to a test.
pub(crate) struct Change<'c, 'a, Body> {
    pub source: &'c Source<'a>,
    pub outline: &'c Outline<'a>,
    pub table: &'c Table<'a, Body>,
    pub context: Context<'a>,
    /// The indices of the old checks that are gone.
    pub dropped: &'c [usize],
    /// The site of each check outside a function, where it is known.
    pub strays: &'c FxHashMap<usize, usize>,
    /// Each function that was due for checks, with the prefixes that got a block.
    pub written: &'c [(&'c [u8], Vec<usize>)],
}

/// The indices of the dropped checks by function, `None` for those of no function.
type OldChecks<'c> = BTreeMap<Option<&'c [u8]>, Vec<usize>>;

impl<'c, Body> Change<'c, '_, Body> {
    pub fn review(&self, remarks: &mut Remarks) {
        let gaps: Vec<(&[u8], Vec<usize>)> = (self.written.iter())
            .map(|(name, prefixes)| (*name, self.runs_without(prefixes)))
            .filter(|(_, runs)| !runs.is_empty())
            .collect();
        let forbidden: Vec<_> =
            self.table.runs.iter().map(|run| &run.feed.options.implicit_check_not).collect();
        if gaps.is_empty()
            && forbidden.iter().all(|it| it.is_empty())
            && !self.dropped.iter().any(|&index| self.is_not(index))
        {
            return;
        }
        let old = self.old_checks();
        let sites = self.outline.sites.iter().rev();
        let lines: FxHashMap<&[u8], usize> =
            sites.map(|site| (&*site.name, site.start + 1)).collect();
        for (name, runs) in gaps {
            let checks = old.get(&Some(name)).map_or(&[][..], Vec::as_slice);
            self.report_gap(name, lines.get(name).copied(), &runs, checks, remarks);
        }
        for (function, checks) in &old {
            self.review_nots(*function, checks, remarks);
        }
        for (run, patterns) in forbidden.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            let Run { feed, output, .. } = self.table.runs[run];
            if verify::test_passes(feed, &CheckFile::new(self.source.text), output) {
                continue;
            }
            for (name, _) in self.written {
                let checks = old.get(&Some(name)).map_or(&[][..], Vec::as_slice);
                let violated = patterns.iter().filter(|it| self.has_more_of(it, name, checks, run));
                remarks.objections.extend(violated.map(|pattern| {
                    Objection::ViolatedImplicitCheckNot {
                        function: Some(scan::lossy(name)),
                        line: lines.get(name).copied(),
                        pattern: scan::lossy(pattern),
                        run: feed.line,
                    }
                }));
            }
        }
    }

    /// Whether more lines of a function's output hold `pattern` than its `old` checks did. FileCheck
    /// does not look for an implicit `-NOT` in the text that a check matches.
    fn has_more_of(&self, pattern: &[u8], name: &[u8], old: &[usize], run: usize) -> bool {
        let about = &self.table.runs[run];
        let span =
            self.table.row_named(name).and_then(|row| self.table.rows[row].spans[run].clone());
        let output = &about.output[span.unwrap_or_default()];
        let body = &output[scan::next_line_start(output, 0)..];
        let holds_it = |text: &&[u8]| !text.is_empty() && verify::occurs(about.feed, pattern, text);
        if !holds_it(&body) {
            return false;
        }
        let old = old.iter().filter(|&&index| self.is_read_by(index, about));
        let allowed = old.map(|&index| &self.source.lines[index]).filter(|line| {
            !matches!(line.kind(), Some(Kind::Label | Kind::Not)) && holds_it(&line.pattern())
        });
        scan::lines(body).filter(holds_it).count() > allowed.count()
    }

    fn runs_without(&self, prefixes: &[usize]) -> Vec<usize> {
        let lacks_block =
            |run: &usize| !self.table.prefixes_of[*run].iter().any(|it| prefixes.contains(it));
        (0..self.table.runs.len()).filter(lacks_block).collect()
    }

    fn is_not(&self, index: usize) -> bool {
        self.source.lines[index].kind() == Some(Kind::Not)
    }

    fn is_read_by(&self, index: usize, run: &Run) -> bool {
        self.source.lines[index].prefix().is_some_and(|prefix| run.prefixes.contains(&prefix))
    }

    fn old_checks(&self) -> OldChecks<'c> {
        let mut old = OldChecks::new();
        let (mut labelled, mut previous) = (None, 0);
        let table = self.table;
        let sites = self.outline.sites.iter().map(|site| &*site.name);
        let names: FxHashSet<&[u8]> =
            table.rows.iter().map(|row| &*row.name).chain(sites).collect();
        for &index in self.dropped {
            let known = |name: &[u8]| names.get(name).copied();
            let site = self
                .outline
                .site_at(index)
                .or_else(|| Some(&self.outline.sites[*self.strays.get(&index)?]));
            if site.is_none() {
                let same_block = labelled.filter(|_| index == previous + 1);
                labelled = strays::function_of(&self.source.lines[index], known).or(same_block);
                previous = index;
            }
            old.entry(site.map(|site| &*site.name).or(labelled)).or_default().push(index);
        }
        old
    }

    fn report_gap(
        &self,
        name: &[u8],
        line: Option<usize>,
        runs: &[usize],
        old: &[usize],
        remarks: &mut Remarks,
    ) {
        let row = self.table.row_named(name).map(|row| &self.table.rows[row]);
        let was_checked =
            |run: &usize| old.iter().any(|&index| self.is_read_by(index, &self.table.runs[*run]));
        let (conflicting, silent): (Vec<usize>, Vec<usize>) =
            runs.iter().partition(|&&run| row.is_some_and(|row| row.spans[run].is_some()));
        if !conflicting.is_empty() {
            let runs = conflicting.iter().map(|&run| self.context.conflicting_run(run)).collect();
            let conflict =
                Conflict { checked: Checked::Function, function: scan::lossy(name), line, runs };
            let old = old.iter().filter_map(|&index| self.source.lines[index].prefix());
            remarks.add_conflict(conflict, &Vec::from_iter(old));
        }
        let lost: Vec<usize> = silent
            .into_iter()
            .filter(was_checked)
            .map(|run| self.table.runs[run].feed.line)
            .collect();
        // A function that the compiler made up may come and go.
        if let Some(line) = line.filter(|_| !lost.is_empty()) {
            remarks.objections.push(Objection::NotInOutput {
                function: scan::lossy(name),
                line,
                runs: lost,
            });
        }
    }

    fn review_nots(&self, function: Option<&[u8]>, checks: &[usize], remarks: &mut Remarks) {
        let nots: Vec<usize> = checks.iter().copied().filter(|&index| self.is_not(index)).collect();
        let mut violated_in = FxHashMap::default();
        for (run, about) in self.table.runs.iter().enumerate() {
            let own: Vec<usize> =
                nots.iter().copied().filter(|&index| self.is_read_by(index, about)).collect();
            for index in self.violated(function, checks, own, run) {
                violated_in.entry(index).or_insert(about.feed.line);
            }
        }
        for index in nots {
            let old = &self.source.lines[index];
            let (line, pattern) = (index + 1, scan::lossy(old.pattern()));
            let prefix = old.prefix().unwrap_or_default().to_owned();
            match violated_in.get(&index) {
                Some(&run) => remarks.objections.push(Objection::ViolatedCheckNot {
                    line,
                    prefix,
                    pattern,
                    run,
                }),
                None => remarks.warnings.push(Warning::DroppedCheckNot { line, prefix, pattern }),
            }
        }
    }

    /// Those of `nots` that the output of `run` may violate.
    ///
    /// A `-NOT` holds only between its neighbours. If those no longer match, there is no telling
    /// where that is, so it has to hold for the whole function.
    fn violated(
        &self,
        function: Option<&[u8]>,
        checks: &[usize],
        mut nots: Vec<usize>,
        run: usize,
    ) -> Vec<usize> {
        if nots.is_empty() {
            return nots;
        }
        let Run { feed, output, .. } = self.table.runs[run];
        let text = |index: &usize| self.source.lines[*index].text;
        let (all_hold, scope) = match function {
            Some(name) => {
                let span = self
                    .table
                    .row_named(name)
                    .and_then(|row| self.table.rows[row].spans[run].clone());
                let output = &output[span.unwrap_or_default()];
                let after_label = &output[scan::next_line_start(output, 0)..];
                (verify::checks_hold(feed, checks.iter().map(text), output), after_label)
            }
            None => (verify::test_passes(feed, &CheckFile::new(self.source.text), output), output),
        };
        nots.retain(|index| {
            !all_hold && !verify::checks_hold(feed, [text(index)].into_iter(), scope)
        });
        nots
    }
}
