//! What is known of a pattern wherever it occurs. Lines repeat, so each is read only once.

use std::hash::BuildHasher;
use std::rc::Rc;

use filecheck::Kind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::shape::Shape;
use super::target::{Class, Dialect, Instruction, without_overloads};

/// A `-COUNT-n:` check stands for this many instructions at most.
const MAX_REPEATS: usize = 256;

pub struct Form {
    pub dialect: Dialect,
    pub shape: Shape,
    /// Without an intrinsic's overloads.
    pub opcode: String,
    pub instruction: Instruction,
    /// Equal for equal shapes.
    pub id: usize,
    /// Equal where the shape is, and the names are as far as they tell anything.
    pub likeness: u64,
}

#[derive(Default)]
pub struct Forms<'t> {
    forms: FxHashMap<(Dialect, &'t [u8]), Rc<Form>>,
    ids: FxHashMap<String, usize>,
}

impl<'t> Forms<'t> {
    pub fn of(&mut self, pattern: &'t [u8], dialect: Dialect) -> Rc<Form> {
        let form = self.forms.entry((dialect, pattern)).or_insert_with(|| {
            let shape = Shape::of(pattern, dialect);
            let (table, unused) = (dialect.table(), self.ids.len());
            let instruction = (table.read)(pattern, &shape);
            let text = match instruction.class {
                Class::Comment => "a comment",
                _ if shape.text.is_empty() => &shape.comment,
                _ => &shape.text,
            };
            let opcode = if shape.text.is_empty() {
                text.split(':').next().unwrap_or(text)
            } else {
                (table.opcode)(text)
            };
            let id = match self.ids.get(text) {
                Some(&id) => id,
                None => *self.ids.entry(text.to_owned()).or_insert(unused),
            };
            let names = if dialect.is_ssa() {
                FxBuildHasher.hash_one(&shape.title)
            } else {
                shape.spelling
            };
            let (opcode, likeness) =
                (without_overloads(opcode).to_owned(), FxBuildHasher.hash_one((id, names)));
            Rc::new(Form { dialect, shape, opcode, instruction, id, likeness })
        });
        Rc::clone(form)
    }
}

/// How many instructions a check of this kind expects.
pub fn repeats(kind: Kind) -> usize {
    match kind {
        Kind::Label | Kind::Not | Kind::Same | Kind::Empty => 0,
        Kind::Count(count) => MAX_REPEATS.min(count as usize),
        Kind::Plain | Kind::Next | Kind::Dag => 1,
    }
}
