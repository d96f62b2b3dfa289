//! What is known of a pattern wherever it occurs. Lines repeat, so each is read only once.

use std::rc::Rc;

use filecheck::Kind;
use rustc_hash::FxHashMap;

use super::shape::Shape;
use super::target::{Dialect, Instruction};

/// A `-COUNT-n:` check stands for this many instructions at most.
const MAX_REPEATS: usize = 256;

pub struct Form {
    pub dialect: Dialect,
    pub shape: Shape,
    pub opcode: String,
    pub instruction: Instruction,
    /// Equal for equal shapes.
    pub id: usize,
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
            let unused = self.ids.len();
            Rc::new(Form {
                dialect,
                opcode: shape.opcode(dialect).to_owned(),
                instruction: dialect.read(pattern, &shape),
                id: *self.ids.entry(shape.text.clone()).or_insert(unused),
                shape,
            })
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
