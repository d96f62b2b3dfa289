//! Finds the instructions that read other values than before, whatever those are now called.
//!
//! Each operand is traced to the line that wrote it. Two lines agree if their operands come from
//! lines that correspond. An operand from a line that came or went is part of that change, and
//! proves nothing here.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use filecheck::Kind;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::review::block::Line;
use crate::review::shape::Name;
use crate::review::target::{Class, Naming};

/// Where an operand's value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Source {
    /// A line, and which of its results.
    Line(usize, usize),
    /// A register that is live on entry.
    Register(u64),
    /// An argument that no line of the block declares.
    Argument(u64),
    Unknown,
}

/// The sources of each line of a block.
struct Flow {
    sources: Vec<Source>,
    lines: Vec<Range<usize>>,
}

/// How the operands of a line changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rewiring {
    /// It reads the same values in another order.
    Swapped,
    Other,
}

/// Those of the `pairs` of an old and a new line whose operands differ by more than a renaming.
pub fn rewired(
    old: &[Line],
    new: &[Line],
    pairs: &[(usize, usize)],
) -> Vec<((usize, usize), Rewiring)> {
    let mut matching = Matching::new(old, new);
    let mut partners = vec![None; old.len()];
    pairs.iter().for_each(|&(from, to)| partners[from] = Some(to));
    matching.pair(&partners);
    let pairs = matching.images.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?)));
    pairs.filter_map(|(from, to)| Some(((from, to), matching.rewiring(from, to)?))).collect()
}

struct Matching<'a, 'c, 't> {
    old: &'a [Line<'c, 't>],
    new: &'a [Line<'c, 't>],
    old_flow: Flow,
    new_flow: Flow,
    /// The arguments that both versions know by one name.
    arguments: FxHashSet<Source>,
    /// For each new line, the first that computes the same value.
    values: Vec<usize>,
    /// For each old line, the new one that it became.
    images: Vec<Option<usize>>,
    is_image: Vec<bool>,
}

impl<'a, 'c, 't> Matching<'a, 'c, 't> {
    fn new(old: &'a [Line<'c, 't>], new: &'a [Line<'c, 't>]) -> Self {
        let (old_flow, new_flow) = (Flow::of(old), Flow::of(new));
        let [before, after] = [&old_flow, &new_flow].map(|flow| -> FxHashSet<Source> {
            flow.sources.iter().copied().filter(|it| matches!(it, Source::Argument(_))).collect()
        });
        let (images, is_image) = (vec![None; old.len()], vec![false; new.len()]);
        Self {
            old,
            new,
            old_flow,
            new_flow,
            arguments: &before & &after,
            values: Vec::new(),
            images,
            is_image,
        }
    }

    /// The alignment may have confused lines of one shape. So an old line goes to a new one that
    /// computes the same, and to its partner in the alignment only if there is none.
    fn pair(&mut self, partners: &[Option<usize>]) {
        let mut keys = Vec::with_capacity(self.new.len());
        let mut waiting: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (index, line) in self.new.iter().enumerate() {
            let key = key(
                line,
                self.new_flow.of_line(index).iter().map(|&source| match source {
                    Source::Line(line, _) if line >= index => Source::Unknown,
                    Source::Line(line, result) => Source::Line(self.values[line], result),
                    other => other,
                }),
            );
            let alike = waiting.entry(key).or_default();
            // Two loads of one address may differ, and so may two phis.
            let is_pure = line.instruction().class == Class::Other
                && self
                    .new_flow
                    .of_line(index)
                    .iter()
                    .all(|it| !matches!(it, Source::Line(at, _) if *at >= index))
                && !line.form.opcode.starts_with('@')
                && !matches!(&*line.form.opcode, "call" | "alloca");
            self.values.push(alike.first().copied().filter(|_| is_pure).unwrap_or(index));
            alike.push(index);
            keys.push(key);
        }
        waiting.values_mut().for_each(|alike| alike.reverse());
        for (index, line) in self.old.iter().enumerate() {
            let sources = self.old_flow.of_line(index);
            let key = key(line, sources.iter().map(|&source| self.translated(source)));
            let partner = partners[index].filter(|&it| !self.is_image[it]);
            let is_traced = |source: &Source| {
                matches!(source, Source::Line(at, _) if *at >= index)
                    || self.translated(*source) != Source::Unknown
            };
            let equal = partner.filter(|&it| keys[it] == key).or_else(|| {
                let alike = waiting.get_mut(&key).filter(|_| sources.iter().all(is_traced))?;
                std::iter::from_fn(|| alike.pop()).find(|&it| !self.is_image[it])
            });
            self.images[index] = equal.or(partner);
            equal.or(partner).into_iter().for_each(|image| self.is_image[image] = true);
        }
    }

    /// An old source, as the new version would give it.
    fn translated(&self, source: Source) -> Source {
        match source {
            Source::Line(line, result) => self.images[line]
                .map_or(Source::Unknown, |it| Source::Line(self.values[it], result)),
            Source::Argument(_) if !self.arguments.contains(&source) => Source::Unknown,
            other => other,
        }
    }

    /// A new source, if the old version has it too.
    fn shared(&self, source: Source) -> Source {
        match source {
            Source::Line(line, result) if self.is_image[line] => {
                Source::Line(self.values[line], result)
            }
            Source::Line(..) => Source::Unknown,
            Source::Argument(_) if !self.arguments.contains(&source) => Source::Unknown,
            other => other,
        }
    }

    fn rewiring(&self, from: usize, to: usize) -> Option<Rewiring> {
        let (old, new) = (&self.old[from].form, &self.new[to].form);
        let before = self.old_flow.of_line(from).iter().map(|&it| self.translated(it));
        let after = self.new_flow.of_line(to).iter().map(|&it| self.shared(it));
        let is_comparable = old.id == new.id || old.dialect.is_ssa() && old.opcode == new.opcode;
        if !is_comparable || before.len() != after.len() {
            return None;
        }
        let differing = before.zip(after).filter(|(before, after)| before != after);
        let (mut before, mut after): (Vec<_>, Vec<_>) = differing.unzip();
        // A value that turns up in another place has moved, whatever took its own.
        let has_moved =
            before.iter().take(16).any(|it| *it != Source::Unknown && after.contains(it));
        if !has_moved
            && before
                .iter()
                .zip(&after)
                .all(|it| *it.0 == Source::Unknown || *it.1 == Source::Unknown)
        {
            return None;
        }
        before.sort_unstable();
        after.sort_unstable();
        Some(if before == after { Rewiring::Swapped } else { Rewiring::Other })
    }
}

fn key(line: &Line, sources: impl Iterator<Item = Source>) -> u64 {
    let mut hasher = FxHasher::default();
    line.shape_key().hash(&mut hasher);
    sources.for_each(|source| source.hash(&mut hasher));
    hasher.finish()
}

impl Flow {
    fn of(lines: &[Line]) -> Self {
        let mut written: FxHashMap<u64, Source> = FxHashMap::default();
        // A value or a label may be used before its definition.
        for (index, line) in lines.iter().enumerate().rev() {
            let results = results(line).enumerate().filter(|it| it.1.naming != Naming::Register);
            written.extend(results.map(|(result, name)| (name.id, Source::Line(index, result))));
        }
        let mut registers: FxHashMap<u64, Source> = FxHashMap::default();
        let mut has_called = false;
        let mut flow = Self { sources: Vec::new(), lines: Vec::with_capacity(lines.len()) };
        for (index, line) in lines.iter().enumerate() {
            let (start, names) = (flow.sources.len(), &line.form.shape.names);
            // Saving a register does not depend on its value, and neither does `xor r, r`.
            let reads_nothing = !line.form.dialect.is_ssa()
                && (line.instruction().class == Class::Private
                    && line.instruction().results.is_empty()
                    || line.form.opcode.contains("xor")
                        && names.len() > 1
                        && names.iter().all(|it| it.id == names[0].id));
            let operands = names.iter().filter(|name| !is_result(line, name));
            flow.sources.extend(operands.map(|name| match name.naming {
                _ if reads_nothing => Source::Unknown,
                Naming::Register if has_called => {
                    *registers.get(&name.id).unwrap_or(&Source::Unknown)
                }
                Naming::Register => *registers.get(&name.id).unwrap_or(&Source::Register(name.id)),
                Naming::Value => *written.get(&name.id).unwrap_or(&Source::Argument(name.id)),
                Naming::Label => *written.get(&name.id).unwrap_or(&Source::Unknown),
                Naming::Arbitrary => Source::Unknown,
            }));
            flow.lines.push(start..flow.sources.len());
            if line.instruction().class == Class::Call {
                (registers, has_called) = (FxHashMap::default(), true);
            }
            for (result, name) in results(line).enumerate() {
                let parts = (0..name.width).map(|part| {
                    (
                        name.id.wrapping_add(part.into()),
                        Source::Line(index, result << 8 | usize::from(part)),
                    )
                });
                match name.naming {
                    Naming::Register => registers.extend(parts),
                    _ => drop(written.insert(name.id, Source::Line(index, result))),
                }
            }
        }
        flow
    }

    fn of_line(&self, line: usize) -> &[Source] {
        &self.sources[self.lines[line].clone()]
    }
}

fn results<'l>(line: &'l Line) -> impl Iterator<Item = &'l Name> {
    line.form.shape.names.iter().filter(|name| is_result(line, name))
}

fn is_result(line: &Line, name: &Name) -> bool {
    let instruction = line.instruction();
    match line.form.shape.assignment {
        // A signature declares the arguments.
        _ if matches!(line.check.kind, Kind::Label | Kind::Same) => true,
        _ if instruction.class == Class::Label => name.offset == 0,
        Some(at) => name.offset < at,
        None => name.operand.is_some_and(|it| instruction.results.contains(&it)),
    }
}
