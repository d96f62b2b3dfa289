//! Compares what one RUN line expects of one function, before and after.

use std::rc::Rc;

use filecheck::Kind;
use rustc_hash::FxHashMap;

use super::record::Difference;
use super::{instructions, ordering};
use crate::review::align::Alignment;
use crate::review::block::{Block, Line};
use crate::review::report::Row;
use crate::review::target::{Class, Purpose};

/// The indices of an old and a new line that stand side by side.
pub type Indices = (Option<usize>, Option<usize>);

/// Longer blocks seldom repeat.
const MAX_REMEMBERED: usize = 200;

/// Compares the blocks of one file. Many functions of a test compile to the same code, so it
/// remembers what it found.
#[derive(Default)]
pub struct Comparer {
    known: FxHashMap<[Essence; 2], Outcome>,
}

/// All of a block that a comparison depends on.
#[derive(PartialEq, Eq, Hash)]
struct Essence {
    /// Each line's directive, and the address of its form.
    lines: Vec<(Kind, usize)>,
    purposes: Vec<Purpose>,
    synchronises: bool,
}

type Outcome = (Rc<[Indices]>, Rc<[Difference]>);

impl Comparer {
    /// Lays two different blocks side by side, and finds at least one change. All blocks must have
    /// been read with one `Forms`, which outlives the comparer's use.
    pub fn compare<'c, 't>(
        &mut self,
        mut old: Block<'c, 't>,
        mut new: Block<'c, 't>,
    ) -> (Vec<Row<'t>>, Rc<[Difference]>) {
        let (indices, differences) = match Essence::of([&old, &new]) {
            Some(key) => {
                self.known.entry(key).or_insert_with(|| compare(&mut old, &mut new)).clone()
            }
            None => compare(&mut old, &mut new),
        };
        let rows = indices.iter().map(|&(o, n)| Row {
            old: o.map(|index| *old.lines[index].check),
            new: n.map(|index| *new.lines[index].check),
        });
        (rows.collect(), differences)
    }
}

impl Essence {
    fn of(blocks: [&Block; 2]) -> Option<[Self; 2]> {
        if blocks.iter().any(|block| block.lines.len() > MAX_REMEMBERED) {
            return None;
        }
        let [old, new] = [blocks[0].lines.first()?, blocks[1].lines.first()?];
        // The function's name makes no difference, as long as it stays.
        let is_mere_name = |line: &Line| {
            line.role() == Kind::Label
                && line.instruction().class == Class::Label
                && line.form.shape.names.is_empty()
        };
        let skipped =
            usize::from(is_mere_name(old) && is_mere_name(new) && Rc::ptr_eq(&old.form, &new.form));
        let extent = blocks[0].extent().min(blocks[1].extent());
        Some(blocks.map(|block| {
            Self {
                lines: block
                    .lines
                    .iter()
                    .enumerate()
                    .map(|(at, it)| {
                        (it.check.kind, if at < skipped { 0 } else { Rc::as_ptr(&it.form).addr() })
                    })
                    .collect(),
                purposes: block.waits(extent).iter().map(|wait| wait.purpose).collect(),
                synchronises: block.synchronises(),
            }
        }))
    }
}

fn compare<'c, 't>(old: &mut Block<'c, 't>, new: &mut Block<'c, 't>) -> Outcome {
    let indices = align(&old.lines, &new.lines);
    for (row, &(o, n)) in indices.iter().enumerate() {
        o.into_iter().for_each(|index| old.lines[index].row = row);
        n.into_iter().for_each(|index| new.lines[index].row = row);
    }
    let mut differences = ordering::compare(old, new);
    instructions::compare(old, new, &indices, &mut differences);
    (indices.into(), differences.into())
}

fn align(old: &[Line], new: &[Line]) -> Vec<Indices> {
    // Fences and atomics are aligned first, so that it is the waits that seem to move.
    let is_landmark = |line: &Line| line.instruction().is_ordered();
    let is_code = |line: &Line| line.role() == Kind::Plain && line.instruction().class.is_code();
    let is_replaceable = |line: &Line| is_code(line) && line.instruction().class != Class::Wait;
    Alignment::from_ends(old, new, |line| (line.role(), line.check.pattern))
        .by_some(|line| is_landmark(line).then(|| (line.role(), &line.instruction().spelling)))
        .by_some(|line| is_landmark(line).then(|| (line.role(), &line.instruction().name)))
        .by(|line| (line.role(), line.form.likeness))
        .by(Line::shape_key)
        .by(Line::opcode_key)
        .by_some(|line| line.operands().filter(|_| is_replaceable(line)))
        .alone(|old, new| {
            is_replaceable(old)
                && is_replaceable(new)
                && old.instruction().class == new.instruction().class
        })
        .rows()
}

impl<'t> Line<'_, 't> {
    /// The kinds that ask for one line are alike: a block's first line has no `-NEXT`.
    pub(super) fn role(&self) -> Kind {
        match self.check.kind {
            Kind::Next | Kind::Dag => Kind::Plain,
            kind => kind,
        }
    }

    pub(super) fn shape_key(&self) -> (Kind, usize) {
        (self.role(), self.form.id)
    }

    pub(super) fn opcode_key(&self) -> (Kind, &str) {
        match self.role() {
            role @ Kind::Label => (role, "the label"),
            role @ Kind::Same => (role, "a CHECK-SAME line"),
            role => (role, &self.form.opcode),
        }
    }

    /// The shape after the opcode, if it names anything.
    fn operands(&self) -> Option<&str> {
        let (_, operands) = self.form.shape.text.split_once(&self.form.opcode)?;
        Some(operands).filter(|_| !self.form.shape.names.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::sample::{Index, select};
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};
    use testfile::expected::{Check, Function};

    use super::*;
    use crate::review::change::Section;
    use crate::review::form::Forms;
    use crate::review::target::{Input, Origin};

    /// The first eight order memory. Without a triple, every target's lines are read.
    const LINES: [&str; 17] = [
        "buffer_inv sc1",
        "buffer_wbl2 sc0 sc1",
        "flat_atomic_add v0, v1 sc0",
        "flat_load_dword v0, v1 sc1",
        "dmb ish",
        "ldar w0, [x1]",
        "lock incl (%rdi)",
        "fence.sc.sys;",
        "s_waitcnt vmcnt(0) lgkmcnt(0)",
        "flat_load_dword v2, v1",
        "flat_store_dword v1, v0",
        "s_load_dword s0, s[4:5], 0x8",
        "s_cbranch_execz .LBB0_1",
        ".LBB0_1:",
        "; kill: def $vgpr0",
        "v_mov_b32 v0, s1",
        "v_mov_b32  v0, s1",
    ];

    fn sections(old: &[&str], new: &[&str]) -> Vec<Section> {
        let [old, new] = [old, new].map(|lines| -> Vec<Check> {
            let check = |line: &'_ &'_ str| (line.as_bytes().to_vec().leak() as &[u8], Kind::Next);
            let lines = ["s_nop 0"].iter().chain(lines).map(check);
            lines.map(|(pattern, kind)| Check { line: 1, prefix: "A", kind, pattern }).collect()
        });
        let (name, symbol, source, checks) = Default::default();
        let input = Input::of(&Function { name, symbol, line: 1, source, checks });
        let (origin, mut forms) = (Origin::default(), Forms::default());
        let [old, new] = [&old, &new]
            .map(|checks| Block::new(&Vec::from_iter(checks), &origin, &input, &mut forms));
        Comparer::default()
            .compare(old, new)
            .1
            .iter()
            .map(|difference| difference.change.section())
            .collect()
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
            lost in select(&LINES[..8]),
            at in proptest::prelude::any::<Index>(),
        ) {
            let mut old = new.clone();
            old.insert(at.index(new.len() + 1), lost);
            let found = sections(&old, &new);
            proptest::prop_assert!(found.contains(&Section::Weaker) && !found.contains(&Section::Stronger), "{found:?}");
        }
    }
}
