//! Blocks that are carried over as they are, because only other feeds are being regenerated.

use rustc_hash::FxHashSet;

use super::{ByFunction, Turn};
use crate::generate::by_function::FunctionGenerator;
use crate::read::layout::{Place, Site};
use crate::write::writer::Writer;
use testfile::Line;

impl<'a, G: FunctionGenerator<'a>> ByFunction<'a, G> {
    /// The old blocks of a site whose feeds are left out, each with the first feed to read it.
    pub(super) fn held_blocks(&self, site: usize) -> Vec<(usize, Vec<&'a Line<'a>>)> {
        let Site { start, end, .. } = self.outline.sites[site];
        let mut seen = FxHashSet::default();
        let mut blocks = Vec::new();
        for &feed in &self.part.held {
            for prefix in
                self.plan.feeds[feed].prefixes().iter().filter(|prefix| seen.insert(*prefix))
            {
                let inside =
                    (start..end).filter(|&index| self.outline.places[index] == Place::Inside);
                let lines = inside.map(|index| &self.plan.source.lines[index]);
                blocks.push((
                    feed,
                    lines.filter(|line| line.prefix() == Some(prefix)).collect::<Vec<_>>(),
                ));
            }
        }
        blocks.retain(|(_, lines)| !lines.is_empty());
        blocks
    }

    pub(super) fn write_held(lines: &[&Line], turn: Turn, out: &mut Writer) {
        let indent = lines[0].indent();
        if turn == Turn::Later && !G::ENDS_BLOCKS_WITH_SEPARATOR {
            out.separator(indent);
        }
        lines.iter().for_each(|line| out.copy(line, None));
        if G::ENDS_BLOCKS_WITH_SEPARATOR {
            out.separator(indent);
        }
    }
}
