//! Which prefixes get a block for a function, so that runs that agree share one.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::generator::{Function, Generator, Merge, Run};
use crate::repairs::Repairs;

/// How many choices the search for one block per run may try, for one function.
const SEARCH_LIMIT: usize = 10_000;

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

/// A run, and the position among its prefixes of the one that gets a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub run: usize,
    pub position: usize,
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
    pub fn new<G: Generator<'a, Body = Body>>(runs: &'a [Run<'a>], foreign: &[&str]) -> Self {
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
        generator: &impl Generator<'a, Body = Body>,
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
        generator: &impl Generator<'a, Body = Body>,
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

    pub fn prefix_of(&self, choice: Choice) -> usize {
        self.prefixes_of[choice.run][choice.position]
    }

    /// The blocks of a function, in order.
    pub fn choose(&self, row: usize, repairs: &Repairs) -> Vec<Choice> {
        let choices = self.first_fit(row);
        let prefixes: Vec<usize> = choices.iter().map(|&choice| self.prefix_of(choice)).collect();
        match self.is_sound(row, &prefixes) || !repairs.wanted() {
            true => choices,
            false => self.one_block_per_run(row),
        }
    }

    /// Whether, given blocks under `prefixes`, no run reads two, or one that it cannot match.
    pub fn is_sound(&self, row: usize, prefixes: &[usize]) -> bool {
        let mut free: Vec<bool> = self.rows[row].spans.iter().map(Option::is_some).collect();
        let mut readers = prefixes.iter().flat_map(|&prefix| &self.prefixes[prefix].runs);
        readers.all(|&run| std::mem::take(&mut free[run]))
    }

    /// LLVM's rule: each run takes its first prefix that has a block or can have one.
    fn first_fit(&self, row: usize) -> Vec<Choice> {
        let slots = &self.rows[row].slots;
        let mut usable: Vec<bool> =
            slots.iter().map(|slot| matches!(slot, Slot::Agreed(_))).collect();
        for prefixes in self.prefixes_of.iter().filter(|_| self.only_common_functions) {
            if prefixes.iter().any(|&prefix| slots[prefix] == Slot::Missing) {
                prefixes.iter().for_each(|&prefix| usable[prefix] = false);
            }
        }
        let mut taken = vec![false; slots.len()];
        let choices = self.prefixes_of.iter().enumerate().filter_map(|(run, prefixes)| {
            let position = prefixes.iter().position(|&prefix| usable[prefix])?;
            (!std::mem::replace(&mut taken[prefixes[position]], true))
                .then_some(Choice { run, position })
        });
        choices.collect()
    }

    /// Blocks such that no run reads two, and as few as can be read none.
    pub fn one_block_per_run(&self, row: usize) -> Vec<Choice> {
        let free: Vec<bool> = self.rows[row].spans.iter().map(Option::is_some).collect();
        let mut search = Search { table: self, row, free, path: Vec::new(), best: None, steps: 0 };
        search.descend(0, 0);
        search.best.map(|(_, choices)| choices).unwrap_or_default()
    }
}

/// A depth-first search for an exact cover of runs by prefixes, in their order of preference.
struct Search<'t, 'a, Body> {
    table: &'t Table<'a, Body>,
    row: usize,
    /// The runs that print the function and have no block yet.
    free: Vec<bool>,
    path: Vec<Choice>,
    /// With the number of runs that it leaves out.
    best: Option<(usize, Vec<Choice>)>,
    steps: usize,
}

impl<Body> Search<'_, '_, Body> {
    fn descend(&mut self, from: usize, left_out: usize) {
        self.steps += 1;
        if self
            .best
            .as_ref()
            .is_some_and(|(best, _)| *best <= left_out || self.steps > SEARCH_LIMIT)
        {
            return;
        }
        let Some(run) = (from..self.free.len()).find(|&run| self.free[run]) else {
            self.best = Some((left_out, self.path.clone()));
            return;
        };
        let table = self.table;
        for (position, &prefix) in table.prefixes_of[run].iter().enumerate() {
            let readers = &table.prefixes[prefix].runs;
            if table.body(self.row, prefix).is_some() && readers.iter().all(|&it| self.free[it]) {
                readers.iter().for_each(|&it| self.free[it] = false);
                self.path.push(Choice { run, position });
                self.descend(run + 1, left_out);
                self.path.pop();
                readers.iter().for_each(|&it| self.free[it] = true);
            }
        }
        self.descend(run + 1, left_out + 1);
    }
}
