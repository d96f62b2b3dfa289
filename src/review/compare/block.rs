//! Compares what one RUN line expects of one function, before and after.

use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::line::{Line, directive, instruction_change};
use super::record::Difference;
use super::{edit, ordering};
use crate::review::align::{Alignment, Unpaired};
use crate::review::change::{Change, Rank};
use crate::review::form::Forms;
use crate::review::input::Demand;
use crate::review::report::Row;
use crate::review::target::Dialect;
use testfile::expected::Check;

/// Compares the blocks of one file.
#[derive(Default)]
pub struct Comparer<'t> {
    forms: Forms<'t>,
}

impl<'t> Comparer<'t> {
    /// Lays two different blocks side by side, and finds at least one change.
    pub fn compare(
        &mut self,
        old: &[&Check<'t>],
        new: &[&Check<'t>],
        dialect: Dialect,
        demand: Demand,
    ) -> (Vec<Row<'t>>, Vec<Difference>) {
        let [mut old, mut new] = [old, new].map(|checks| -> Vec<Line> {
            checks
                .iter()
                .map(|check| Line { check, row: 0, form: self.forms.of(check.pattern, dialect) })
                .collect()
        });
        let indices = Alignment::from_ends(&old, &new, |line| (line.role(), line.check.pattern))
            .by_some(|line| line.is_landmark().then(|| line.opcode_key()))
            .by(Line::shape_key)
            .by(Line::opcode_key)
            .rows();
        for (row, &(o, n)) in indices.iter().enumerate() {
            o.into_iter().for_each(|index| old[index].row = row);
            n.into_iter().for_each(|index| new[index].row = row);
        }
        let rows: Vec<_> =
            indices.iter().map(|&(o, n)| (o.map(|o| &old[o]), n.map(|n| &new[n]))).collect();

        let mut differences = ordering::compare(&old, &new, demand);
        compare_instructions(&rows, &mut differences);
        compare_in_place(&rows, dialect, &mut differences);
        if differences.is_empty() {
            differences.extend(respelling(&rows));
        }
        let checks = rows.iter().map(|(old, new)| Row {
            old: old.map(|line| *line.check),
            new: new.map(|line| *line.check),
        });
        (checks.collect(), differences)
    }
}

type LineRow<'l, 'c, 't> = (Option<&'l Line<'c, 't>>, Option<&'l Line<'c, 't>>);

/// The first difference between blocks that say the same in other words.
fn respelling(rows: &[LineRow]) -> Option<Difference> {
    let (old, new) =
        rows.iter().find(|(old, new)| old.map(Line::text_key) != new.map(Line::text_key))?;
    let change = match new.or(*old)?.is_counted_wait() {
        true => Change::new(Rank::Cosmetic, "rearranged", "waits"),
        false => Change::new(Rank::Cosmetic, "respelled", "lines"),
    };
    Some(Difference { change, old: old.map(|line| line.row), new: new.map(|line| line.row) })
}

/// Finds the lines that moved, were edited, or came or went, beyond those already in `differences`.
fn compare_instructions(rows: &[LineRow], differences: &mut Vec<Difference>) {
    let settled: FxHashSet<usize> = differences
        .iter()
        .filter(|difference| {
            difference.old.is_none()
                || difference.new.is_none()
                || difference.change.verb == "replaced"
        })
        .flat_map(|difference| [difference.old, difference.new])
        .flatten()
        .collect();
    let is_reordered = differences.iter().any(|difference| difference.change.verb == "moved");
    let open = |line: &&Line| !settled.contains(&line.row) && !line.is_counted_wait();
    let differing =
        rows.iter().filter(|(old, new)| old.map(Line::shape_key) != new.map(Line::shape_key));
    let mut rest = Unpaired::new(
        differing.clone().filter_map(|row| row.0).filter(open),
        differing.filter_map(|row| row.1).filter(open),
    );
    let mut report = |change, old: Option<&Line>, new: Option<&Line>| {
        differences.push(Difference {
            change,
            old: old.map(|line| line.row),
            new: new.map(|line| line.row),
        });
    };

    for (old, new) in rest.take(Line::shape_key) {
        if !(is_reordered && new.is_landmark()) {
            report(Change::new(Rank::Cosmetic, "moved", "lines"), Some(old), Some(new));
        }
    }
    let mut edited = rest.take(|line| line.row);
    edited.extend(rest.take(Line::opcode_key));
    for (old, new) in edited {
        if old.role() == Kind::Not || old.is_comment() || new.is_comment() {
            report(old.came_or_went("lost"), Some(old), None);
            report(new.came_or_went("gained"), None, Some(new));
        } else if let Some(edit) = edit::describe(&old.words(), &new.words()) {
            let opcode = new.opcode_key().1;
            report(
                instruction_change(
                    "changed",
                    format!("{}: {edit}", opcode.trim_end_matches(':')),
                    opcode,
                ),
                Some(old),
                Some(new),
            );
        }
    }
    for old in rest.old {
        report(old.came_or_went("lost"), Some(old), None);
    }
    for new in rest.new {
        report(new.came_or_went("gained"), None, Some(new));
    }
}

/// Finds the lines that kept their shape and place, but not their names or their directive.
fn compare_in_place(rows: &[LineRow], dialect: Dialect, differences: &mut Vec<Difference>) {
    let kept = || {
        rows.iter()
            .filter_map(|&(old, new)| old.zip(new))
            .filter(|(old, new)| old.shape_key() == new.shape_key())
    };
    let is_renamed = |(old, new): &(&Line, &Line)| old.form.shape.names != new.form.shape.names;
    // In a block that changed in other ways too, lines of one shape may have been paired amiss.
    let rewired = match kept().count() == rows.len() {
        true if dialect.is_ssa() => inconsistent_rows(kept()),
        // A true renaming shows where a register is written and again where it is read.
        true if kept().filter(is_renamed).count() == 1 => kept().map(|(old, _)| old.row).collect(),
        _ => FxHashSet::default(),
    };
    for (old, new) in kept() {
        let mut report = |change| {
            differences.push(Difference { change, old: Some(old.row), new: Some(new.row) })
        };
        if is_renamed(&(old, new)) {
            report(if rewired.contains(&old.row) && !new.is_comment() {
                instruction_change(
                    "changed",
                    format!("{}: other operands", new.form.opcode),
                    &new.form.opcode,
                )
            } else {
                Change::new(Rank::Cosmetic, "renamed", "registers")
            });
        }
        let follows_the_same =
            old.row.checked_sub(1).is_some_and(|above| rows[above].0.zip(rows[above].1).is_some());
        if old.check.kind != new.check.kind && follows_the_same {
            let (rank, verb) = match old.check.kind {
                Kind::Next => (Rank::CoverageLost, "relaxed"),
                _ => (Rank::CoverageAltered, "changed"),
            };
            let [from, to] = [old, new].map(|line| directive(line.check.kind).replace(':', ""));
            report(Change::new(rank, verb, format!("{from} → {to}")));
        }
    }
}

/// The rows on which the old names cannot be mapped one to one onto the new.
fn inconsistent_rows<'l, 'c: 'l, 't: 'c>(
    pairs: impl Iterator<Item = (&'l Line<'c, 't>, &'l Line<'c, 't>)>,
) -> FxHashSet<usize> {
    let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
    let mut rows = FxHashSet::default();
    for (old, new) in pairs {
        let names = old.form.shape.names.iter().zip(&new.form.shape.names);
        // Physical registers are reused, so they may be renamed differently from line to line.
        for (from, to) in names.filter(|(name, _)| !name.starts_with('$')) {
            if *forward.entry(from).or_insert(to) != to
                || *backward.entry(to).or_insert(from) != from
            {
                rows.insert(old.row);
            }
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::sample::{Index, select};
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};

    use super::*;
    use crate::review::change::Section;

    /// The first four order memory.
    const LINES: [&str; 12] = [
        "buffer_inv sc1",
        "buffer_wbl2 sc0 sc1",
        "s_waitcnt vmcnt(0) lgkmcnt(0)",
        "flat_atomic_add v0, v1 sc0",
        "flat_load_dword v0, v1 sc1",
        "flat_load_dword v2, v1",
        "flat_store_dword v1, v0",
        "s_load_dword s0, s[4:5], 0x8",
        "s_cbranch_execz .LBB0_1",
        ".LBB0_1:",
        "v_mov_b32 v0, s1",
        "v_mov_b32  v0, s1",
    ];

    fn sections(old: &[&str], new: &[&str]) -> Vec<Section> {
        let [old, new] = [old, new].map(|lines| -> Vec<Check> {
            let lines = ["s_nop 0"].iter().chain(lines);
            lines
                .map(|line| Check {
                    line: 1,
                    prefix: "A",
                    kind: Kind::Next,
                    pattern: line.as_bytes(),
                })
                .collect()
        });
        let [old, new] = [&old, &new].map(|checks| checks.iter().collect::<Vec<_>>());
        let (_, differences) =
            Comparer::default().compare(&old, &new, Dialect::Amdgpu, Demand::Ordering);
        differences.iter().map(|difference| difference.change.section()).collect()
    }

    proptest::proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_difference_goes_unreported(old in vec(select(&LINES[..]), 0..10), new in vec(select(&LINES[..]), 0..10)) {
            proptest::prop_assert_eq!(sections(&old, &new).is_empty(), old == new);
        }

        #[test]
        fn losing_an_ordering_instruction_is_weaker_and_never_stronger(
            new in vec(select(&LINES[..]), 0..12),
            lost in select(&LINES[..4]),
            at in proptest::prelude::any::<Index>(),
        ) {
            let mut old = new.clone();
            old.insert(at.index(new.len() + 1), lost);
            let found = sections(&old, &new);
            proptest::prop_assert!(found.contains(&Section::Weaker) && !found.contains(&Section::Stronger), "{found:?}");
        }
    }
}
