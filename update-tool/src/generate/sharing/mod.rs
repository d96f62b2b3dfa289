//! What the runs of each prefix agree on for each function, so that they can share a block.

mod choice;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::generate::by_function::{Function, FunctionGenerator, Merge};
use crate::generators::Run;
pub(crate) use choice::Choice;

/// What the runs of one prefix print for one function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Missing,
    /// The index of the body.
    Agreed(usize),
    Conflict,
}

pub(crate) struct Prefix<'a> {
    pub name: &'a str,
    /// The runs that read it.
    pub runs: Vec<usize>,
    /// The functions of its first run, in order.
    pub functions: Vec<usize>,
    /// Another generator's runs read it too.
    foreign: bool,
    /// Some run's functions have been added.
    started: bool,
}

pub(crate) struct Row<'a> {
    pub name: Cow<'a, [u8]>,
    /// For each run that prints the function, from its label up to the next function's.
    pub spans: Vec<Option<Range<usize>>>,
    /// One for each prefix.
    slots: Vec<Slot>,
}

/// Functions by prefixes. Runs, prefixes and functions are known by their indices.
pub(crate) struct Table<'a, Body> {
    pub runs: &'a [Run<'a>],
    /// The prefixes of each run.
    pub prefixes_of: Vec<Vec<usize>>,
    pub prefixes: Vec<Prefix<'a>>,
    pub rows: Vec<Row<'a>>,
    row_by_name: FxHashMap<Cow<'a, [u8]>, usize>,
    bodies: Vec<Body>,
    only_common_functions: bool,
}

impl<'a, Body> Table<'a, Body> {
    pub fn new<G: FunctionGenerator<'a, Body = Body>>(
        runs: &'a [Run<'a>],
        foreign: &[&str],
    ) -> Self {
        let mut prefixes: Vec<Prefix> = Vec::new();
        let mut prefixes_of = vec![Vec::new(); runs.len()];
        for (index, run) in runs.iter().enumerate() {
            for &name in &run.prefixes {
                let known = prefixes.iter().position(|prefix| prefix.name == name);
                let prefix = known.unwrap_or_else(|| {
                    let foreign = foreign.contains(&name);
                    prefixes.push(Prefix {
                        name,
                        runs: Vec::new(),
                        functions: Vec::new(),
                        foreign,
                        started: false,
                    });
                    prefixes.len() - 1
                });
                prefixes[prefix].runs.push(index);
                prefixes_of[index].push(prefix);
            }
        }
        Self {
            runs,
            prefixes_of,
            prefixes,
            rows: Vec::new(),
            row_by_name: FxHashMap::default(),
            bodies: Vec::new(),
            only_common_functions: G::SHARES_ONLY_COMMON_FUNCTIONS,
        }
    }

    pub fn row_named(&self, name: &[u8]) -> Option<usize> {
        self.row_by_name.get(name).copied()
    }

    /// Enters the `functions` that `run` prints.
    pub fn add(
        &mut self,
        generator: &impl FunctionGenerator<'a, Body = Body>,
        run: usize,
        functions: Vec<Function<'a, Body>>,
    ) {
        self.row_by_name.reserve(functions.len().saturating_sub(self.rows.len()));
        let mut functions = functions.into_iter().peekable();
        while let Some(Function { name, start, body, .. }) = functions.next() {
            let end =
                functions.peek().map_or(self.runs[run].output.len(), |next| next.start.max(start));
            let row = self.row_named(&name).unwrap_or_else(|| self.add_row(name));
            self.rows[row].spans[run].get_or_insert(start..end);
            self.add_body(generator, run, row, body);
        }
        for &prefix in &self.prefixes_of[run] {
            self.prefixes[prefix].started = true;
        }
    }

    fn add_row(&mut self, name: Cow<'a, [u8]>) -> usize {
        self.row_by_name.insert(name.clone(), self.rows.len());
        let (spans, slots) =
            (vec![None; self.runs.len()], vec![Slot::Missing; self.prefixes.len()]);
        self.rows.push(Row { name, spans, slots });
        self.rows.len() - 1
    }

    fn add_body(
        &mut self,
        generator: &impl FunctionGenerator<'a, Body = Body>,
        run: usize,
        row: usize,
        body: Body,
    ) {
        let new = self.bodies.len();
        self.bodies.push(body);
        let mut stored = false;
        for &index in &self.prefixes_of[run] {
            let (prefix, slot) = (&mut self.prefixes[index], &mut self.rows[row].slots[index]);
            *slot = match *slot {
                Slot::Missing if prefix.foreign || prefix.started && self.only_common_functions => {
                    Slot::Conflict
                }
                Slot::Missing => {
                    prefix.functions.push(row);
                    Slot::Agreed(new)
                }
                Slot::Agreed(shared) => {
                    match generator.merge(&self.bodies[shared], &self.bodies[new]) {
                        Merge::Same => *slot,
                        Merge::Widened(body) => {
                            self.bodies.push(body);
                            Slot::Agreed(self.bodies.len() - 1)
                        }
                        Merge::Conflict => Slot::Conflict,
                    }
                }
                Slot::Conflict => Slot::Conflict,
            };
            stored |= matches!(*slot, Slot::Agreed(body) if body >= new);
        }
        if !stored {
            self.bodies.truncate(new);
        }
    }

    /// What all runs of `prefix` agree on.
    pub fn body(&self, row: usize, prefix: usize) -> Option<&Body> {
        match self.rows[row].slots[prefix] {
            Slot::Agreed(body) => Some(&self.bodies[body]),
            _ => None,
        }
    }

    /// All rows, such that each run's come in the order of its output where the runs allow that.
    pub fn rows_in_output_order(&self) -> Vec<usize> {
        let mut order = Vec::new();
        for run in 0..self.runs.len() {
            let start = |row: usize| self.rows[row].spans[run].as_ref().map(|span| span.start);
            let is_new =
                |row: &usize| self.rows[*row].spans.iter().position(Option::is_some) == Some(run);
            let mut new = (0..self.rows.len()).filter(is_new).peekable();
            for known in std::mem::take(&mut order) {
                order.extend(std::iter::from_fn(|| new.next_if(|&row| start(row) < start(known))));
                order.push(known);
            }
            order.extend(new);
        }
        order
    }
}
