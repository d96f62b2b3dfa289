//! Which functions and which old checks a generator takes on beyond those that LLVM's script would.

use std::ops::Range;

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::FxHashSet;

use super::ByFunction;
use crate::generate::by_function::FunctionGenerator;
use crate::generate::verify;
use crate::generators::Run;
use crate::plan::Origin;
use crate::plan::script::Script;
use crate::read::authorship::seems_generated;
use crate::read::layout::{Layout, Site};
use crate::read::strays::{self, Stray};
use testfile::Line;
use testfile::scan;

impl<'a, G: FunctionGenerator<'a>> ByFunction<'a, G> {
    /// In a generated test, people check by hand the functions that LLVM's script does not see.
    pub(super) fn leave_hand_written(&mut self) {
        let sees_none = self.part.layout == Layout::Mir && self.part.script != Script::Mir;
        let mut skipped_by_llvm: Vec<usize> = (0..self.outline.sites.len()).collect();
        skipped_by_llvm.retain(|&site| sees_none || self.outline.sites[site].skipped_by_llvm);
        if skipped_by_llvm.is_empty() || self.plan.is_converting() {
            return;
        }
        let source = self.plan.source;
        let strays =
            strays::find(source, &self.outline, Origin::HandWritten, |line| self.is_own(line));
        let checked_outside: FxHashSet<usize> =
            strays.iter().filter(|it| it.labelled).map(|it| it.site).collect();
        for site in skipped_by_llvm {
            let Site { start, end, .. } = self.outline.sites[site];
            // Converting a test keeps a label above the function if it still matches.
            let is_label = |line: &Line| line.kind() == Some(Kind::Label) && self.is_own(line);
            if checked_outside.contains(&site) && !source.lines[start..end].iter().any(is_label)
                || !seems_generated(
                    source,
                    start..end,
                    self.part.output,
                    self.plan.comment(),
                    |line| self.is_own(line),
                )
            {
                self.outline.leave(site);
            }
        }
    }

    /// Whether to check a function that LLVM's script skips. In a test that such a script keeps
    /// up, the gap is reported instead, unless it is only the quotes around a name that cause it.
    pub(super) fn takes_up(&mut self, site: usize) -> bool {
        let Site { ref name, start, end, is_labelled, .. } = self.outline.sites[site];
        let lines = &self.plan.source.lines[start..end];
        let is_quoted = !name.iter().all(|&byte| scan::is_identifier(byte) || byte == b'.')
            || lines[0].text.contains_str("@\"");
        let is_due = self.plan.request.mode.script().is_none()
            && (self.plan.is_converting() || is_quoted && self.part.script.is_for_ir());
        let taken = is_due || is_labelled || lines.iter().any(|line| self.is_own(line));
        if !taken && self.plan.request.mode.script().is_none() {
            self.skipped_by_llvm.insert(site);
        }
        taken
    }

    pub(super) fn find_strays(&mut self) {
        if !self.at_end {
            let mut strays =
                strays::find(self.plan.source, &self.outline, self.plan.origin, |line| {
                    self.is_own(line)
                });
            strays.retain(|stray| self.belongs_to_its_function(stray));
            if !strays.is_empty() {
                self.context.repairs.note_in_old_text();
                self.drop_strays = self.context.repairs.wanted_in_old_text();
            }
            self.strays = strays.iter().map(|stray| (stray.line, stray.site)).collect();
        }
    }

    /// A check above a function may as well be for its constants, which no block would replace.
    fn belongs_to_its_function(&self, stray: &Stray) -> bool {
        let Some(row) = self.table.row_named(&self.outline.sites[stray.site].name) else {
            return false;
        };
        let line = &self.plan.source.lines[stray.line];
        let matches_in = |(run, span): (&Run, &Option<Range<usize>>)| {
            let is_read = line.prefix().is_some_and(|prefix| run.prefixes.contains(&prefix));
            is_read
                && span
                    .clone()
                    .is_some_and(|span| verify::occurs(run.feed, line.pattern(), &run.output[span]))
        };
        let mut outputs = self.context.runs.iter().zip(&self.table.rows[row].spans);
        stray.labelled || line.kind() != Some(Kind::Not) && outputs.any(matches_in)
    }
}
