//! Where the functions of a test are, and where their checks go.

mod ir;
mod mir;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::read::flags::Timeline;

use testfile::{Line, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// After `UTC_ARGS: --disable`, or within a string.
    Disabled,
    /// Between functions, or the line that starts one.
    Outside,
    /// In a function that `--function` does not name.
    Unselected,
    /// A comment or an empty line between `define` and the checks.
    Opening,
    Inside,
}

/// A function that the test defines.
pub(crate) struct Site<'a> {
    pub name: Cow<'a, [u8]>,
    /// The index of its first line.
    pub start: usize,
    /// The index of the line after its last.
    pub end: usize,
    /// The index of the line that its checks go before. `None` if it is not to be updated.
    pub checks_at: Option<usize>,
    pub nesting: Nesting,
    /// LLVM's script takes it for no function, and leaves whatever checks it has.
    pub skipped_by_llvm: bool,
    /// An old label outside its lines names it.
    pub is_labelled: bool,
}

/// What surrounds the checks of a function.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Nesting {
    #[default]
    Ir,
    /// They start a MIR body, whose key and first line are indented so far.
    Body { key: usize, first: usize },
    /// They are inside its only basic block.
    BasicBlock { first: usize },
}

impl Nesting {
    /// The indentation closest to `wanted` at which YAML takes the checks as part of the body.
    pub fn indent(self, wanted: usize) -> usize {
        match self {
            Self::Ir => wanted,
            Self::Body { key, first } => wanted.min(first).max(key + 1),
            Self::BasicBlock { first } => wanted.max(first),
        }
    }
}

/// How a script reads a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Checks go where a function's old ones were, or else before its first instruction.
    Ir,
    /// Checks go into MIR bodies, and before the first instruction of IR outside any document.
    Mir,
    /// The test is in another language, and its generator finds the places.
    Own,
}

pub(crate) struct Outline<'a> {
    /// One for each line.
    pub places: Vec<Place>,
    pub sites: Vec<Site<'a>>,
    /// The index of the line that the checks of global variables go before.
    pub globals_at: Option<usize>,
    source: &'a Source<'a>,
    flags: &'a Timeline,
    /// Whether the last site goes on.
    open: bool,
}

impl<'a> Outline<'a> {
    /// Passes over `removed` lines. `is_generated` tells the checks that are being replaced.
    pub fn new(
        layout: Layout,
        source: &'a Source<'a>,
        flags: &'a Timeline,
        removed: &[bool],
        is_generated: &dyn Fn(&Line) -> bool,
    ) -> Self {
        let places = vec![Place::Disabled; source.lines.len()];
        let mut outline =
            Self { places, sites: Vec::new(), globals_at: None, source, flags, open: false };
        let lines = source.lines.iter().enumerate();
        let lines = lines.filter(|&(index, line)| {
            !removed[index] && !line.in_string && !flags.at(index).disabled
        });
        match layout {
            Layout::Ir => ir::read(&mut outline, lines, is_generated),
            Layout::Mir => mir::read(&mut outline, lines),
            Layout::Own => lines.for_each(|(index, _)| outline.places[index] = Place::Outside),
        }
        outline.globals_at = outline.sites.first().map(|site| site.start);
        outline
    }

    /// The function that the line at `index` belongs to.
    pub fn site_at(&self, index: usize) -> Option<&Site<'a>> {
        let started = self.sites.partition_point(|site| site.start <= index);
        self.sites[..started].last().filter(|site| index < site.end)
    }

    /// The index of each name's last site.
    pub fn sites_by_name(&self) -> FxHashMap<Cow<'a, [u8]>, usize> {
        self.sites.iter().enumerate().map(|(index, site)| (site.name.clone(), index)).collect()
    }

    /// Keeps a function as it is.
    pub fn leave(&mut self, site: usize) {
        let site = &mut self.sites[site];
        site.checks_at = None;
        for place in &mut self.places[site.start + 1..site.end] {
            if *place != Place::Disabled {
                *place = Place::Unselected;
            }
        }
    }

    fn begin(&mut self, name: Cow<'a, [u8]>, index: usize) -> &mut Site<'a> {
        self.places[index] = Place::Outside;
        self.sites.push(Site {
            name,
            start: index,
            end: index + 1,
            checks_at: None,
            nesting: Nesting::Ir,
            skipped_by_llvm: false,
            is_labelled: false,
        });
        self.open = true;
        self.sites.last_mut().expect("just pushed")
    }

    /// Adds the line at `index` to the function that goes on, if there is one.
    fn extend(&mut self, index: usize, place: Place) {
        self.places[index] = match self.sites.last_mut().filter(|_| self.open) {
            Some(site) => {
                site.end = index + 1;
                if self.flags.at(site.start).selects(&site.name) {
                    place
                } else {
                    Place::Unselected
                }
            }
            None => Place::Outside,
        };
    }

    fn put_checks_before(&mut self, index: usize, nesting: Nesting) {
        if let Some(site) = self.sites.last_mut()
            && self.flags.at(site.start).selects(&site.name)
        {
            site.checks_at = Some(index);
            site.nesting = nesting;
        }
    }
}
