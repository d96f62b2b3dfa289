//! Chooses the prefixes that get a block for a function, among those whose runs agree on it.

use super::{Slot, Table};
use crate::generate::repairs::Repairs;

/// How many choices the search for one block per run may try, for one function.
const SEARCH_LIMIT: usize = 10_000;

/// A run, and the position among its prefixes of the one that gets a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub run: usize,
    pub position: usize,
}

impl<Body> Table<'_, Body> {
    pub fn prefix_of(&self, choice: Choice) -> usize {
        self.prefixes_of[choice.run][choice.position]
    }

    /// The blocks of a function, in order.
    pub fn choose(&self, row: usize, repairs: &Repairs) -> Vec<Choice> {
        let choices = self.first_fit(row);
        let prefixes: Vec<usize> = choices.iter().map(|&choice| self.prefix_of(choice)).collect();
        let is_sound = self.is_sound(row, &prefixes);
        repairs.note_if(!is_sound);
        match is_sound || !repairs.wanted() {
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
