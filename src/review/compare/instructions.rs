//! The changes to a block that its ordering does not explain.

use filecheck::Kind;
use rustc_hash::FxHashSet;

use super::block::Indices;
use super::data_flow::{self, Rewiring};
use super::record::Difference;
use super::wording::{self, directive};
use crate::review::align::Unpaired;
use crate::review::block::{Block, Line};
use crate::review::change::{Change, Rank};
use crate::review::target::Class;

struct Comparison<'a, 'c, 't> {
    old: &'a [Line<'c, 't>],
    new: &'a [Line<'c, 't>],
    rows: &'a [Indices],
    found: &'a mut Vec<Difference>,
    /// The old and the new lines that are one instruction, whether it moved or changed.
    pairs: Vec<(usize, usize)>,
}

/// Adds to the changes to ordering that are in `found`, so that there is at least one change.
pub fn compare<'c, 't>(
    old: &Block<'c, 't>,
    new: &Block<'c, 't>,
    rows: &[Indices],
    found: &mut Vec<Difference>,
) {
    let mut comparison =
        Comparison { old: &old.lines, new: &new.lines, rows, found, pairs: Vec::new() };
    comparison.compare_shapes();
    comparison.compare_names();
    comparison.compare_directives();
    if comparison.found.is_empty() {
        comparison.note_respelling();
    }
}

impl Comparison<'_, '_, '_> {
    fn report(&mut self, change: Change, (old, new): (usize, usize)) {
        self.found.push(Difference::between(change, self.old[old].row, self.new[new].row));
    }

    /// Finds the lines that moved, were edited, or came or went.
    fn compare_shapes(&mut self) {
        let (old, new) = (self.old, self.new);
        let is_wait =
            |line: &Line| line.role() == Kind::Plain && !line.instruction().counts.is_empty();
        let (mut old_settled, mut new_settled) = (FxHashSet::default(), FxHashSet::default());
        for index in 0..self.found.len() {
            let Difference { change, old: from, new: to } = &self.found[index];
            let (from, to) =
                (from.and_then(|row| self.rows[row].0), to.and_then(|row| self.rows[row].1));
            let may_say_more = change.verb != "replaced";
            let is_new = from.is_some_and(|it| old_settled.insert(it))
                & to.is_some_and(|it| new_settled.insert(it));
            if let Some((from, to)) =
                from.zip(to).filter(|&(from, _)| is_new && !is_wait(&old[from]))
            {
                self.pairs.push((from, to));
                let change = may_say_more.then(|| wording::beyond_ordering(&old[from], &new[to]));
                change.flatten().into_iter().for_each(|change| self.report(change, (from, to)));
            }
        }

        let mut rest = Unpaired::new([], []);
        for &(from, to) in self.rows {
            let from = from.filter(|it| !old_settled.contains(it) && !is_wait(&old[*it]));
            let to = to.filter(|it| !new_settled.contains(it) && !is_wait(&new[*it]));
            match from.zip(to).filter(|&(from, to)| old[from].shape_key() == new[to].shape_key()) {
                Some(pair) => self.pairs.push(pair),
                None => {
                    rest.old.extend(from);
                    rest.new.extend(to);
                }
            }
        }
        for pair in rest.take_with(|it| Some(old[it].shape_key()), |it| Some(new[it].shape_key())) {
            self.pairs.push(pair);
            self.report(Change::new(Rank::Cosmetic, "moved", "lines"), pair);
        }
        let is_editable =
            |line: &Line| line.role() != Kind::Not && line.instruction().class != Class::Comment;
        let row = |line: &Line| is_editable(line).then_some(line.row);
        let mut edited = rest.take_with(|it| row(&old[it]), |it| row(&new[it]));
        edited.extend(rest.take_with(
            |it| is_editable(&old[it]).then(|| old[it].opcode_key()),
            |it| is_editable(&new[it]).then(|| new[it].opcode_key()),
        ));
        for (from, to) in edited {
            self.pairs.push((from, to));
            wording::edited(&old[from], &new[to])
                .into_iter()
                .for_each(|it| self.report(it, (from, to)));
        }
        // A later version of LLVM's script checks the parameters too.
        if old.first().zip(new.first()).is_some_and(|(old, new)| wording::is_restyled(old, new)) {
            rest.old.retain(|&it| old[it].role() != Kind::Same);
            rest.new.retain(|&it| new[it].role() != Kind::Same);
        }
        for line in rest.old.into_iter().map(|index| &old[index]) {
            self.found.push(Difference::lost(wording::lost(line), line.row));
        }
        for line in rest.new.into_iter().map(|index| &new[index]) {
            self.found.push(Difference::gained(wording::gained(line), line.row));
        }
    }

    /// Tells a consistent renaming from other operands, and finds the comments that changed.
    fn compare_names(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut rewired = data_flow::rewired(old, new, &self.pairs);
        let mut renamed = Vec::new();
        for (from, to) in std::mem::take(&mut self.pairs) {
            let (before, after) = (&old[from].form, &new[to].form);
            if before.id != after.id || old[from].check.pattern == new[to].check.pattern {
                continue;
            }
            let is_renamed = before.shape.spelling != after.shape.spelling;
            let comments = [before, after].map(|form| &form.shape.comment);
            // A constant that the instruction loads shows only there.
            let has_values =
                comments.iter().all(|it| it.contains('[')) && !before.shape.text.is_empty();
            if is_renamed && before.instruction.class != Class::Comment {
                renamed.push((from, to));
            } else if has_values && comments[0] != comments[1] {
                self.report(wording::detail(&new[to], "other values in its comment"), (from, to));
            } else if comments[0] != comments[1] || before.instruction.class == Class::Comment {
                self.report(wording::comments(), (from, to));
            }
        }
        // A register that only one line renames is read by something unseen, such as the caller.
        if let ([only], [], []) = (&renamed[..], &rewired[..], &self.found[..])
            && !new[only.1].form.dialect.is_ssa()
            && new[only.1].instruction().class == Class::Other
        {
            rewired.push((*only, Rewiring::Other));
        }
        let reported: FxHashSet<usize> = rewired.iter().map(|&((from, _), _)| from).collect();
        let is_reshaped = self
            .found
            .iter()
            .any(|it| it.change.rank == Rank::Instruction && it.old.xor(it.new).is_some());
        for (pair, rewiring) in rewired {
            let mut change = wording::detail(&new[pair.1], "other operands");
            if is_reshaped && rewiring == Rewiring::Other {
                change = Change { rank: Rank::Consequence, family: None, ..change }
                    .or_generally("the operands around what came or went".to_owned());
            }
            self.report(change, pair);
        }
        for pair in renamed.into_iter().filter(|(from, _)| !reported.contains(from)) {
            self.report(Change::new(Rank::Cosmetic, "renamed", "registers"), pair);
        }
    }

    /// Finds the lines that kept their shape and place, but not their directive.
    fn compare_directives(&mut self) {
        for rows in self.rows.windows(2) {
            let [(Some(_), Some(_)), (Some(from), Some(to))] = *rows else {
                continue;
            };
            let (old, new) = (&self.old[from], &self.new[to]);
            if old.check.kind != new.check.kind && old.shape_key() == new.shape_key() {
                let (rank, verb) = match old.check.kind {
                    Kind::Next => (Rank::CoverageLost, "relaxed"),
                    _ => (Rank::CoverageAltered, "changed"),
                };
                let [was, is] = [old, new].map(|line| directive(line.check.kind).replace(':', ""));
                self.report(Change::new(rank, verb, format!("{was} → {is}")), (from, to));
            }
        }
    }

    /// Points to the first difference between blocks that say the same in other words.
    fn note_respelling(&mut self) {
        let text = |line: &Line<'_, '_>| (line.check.kind, line.check.pattern.to_vec());
        let sides = self
            .rows
            .iter()
            .map(|&(from, to)| (from.map(|it| &self.old[it]), to.map(|it| &self.new[it])));
        let Some((old, new)) = { sides }.find(|(old, new)| old.map(text) != new.map(text)) else {
            return;
        };
        let change = match new.or(old).is_some_and(|line| line.instruction().class == Class::Wait) {
            true => Change::new(Rank::Cosmetic, "rearranged", "waits"),
            false => Change::new(Rank::Cosmetic, "respelled", "lines"),
        };
        self.found.push(Difference {
            change,
            old: old.map(|it| it.row),
            new: new.map(|it| it.row),
        });
    }
}
