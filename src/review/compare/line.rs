//! One check of a block, with the keys by which it is aligned.

use std::rc::Rc;

use bstr::ByteSlice;
use filecheck::Kind;

use crate::amdgpu::instruction::{Class, Instruction, Unit};
use crate::review::change::{Change, Rank};
use crate::review::shape::{Dialect, Shape};
use testfile::expected::Check;

/// A check with what is known of it.
pub struct Line<'c, 't> {
    pub check: &'c Check<'t>,
    pub row: usize,
    pub form: Rc<Form>,
}

/// What is the same wherever a pattern occurs.
pub struct Form {
    pub shape: Shape,
    pub opcode: String,
    /// Equal for equal shapes.
    id: usize,
    dialect: Dialect,
    /// Accesses and cache operations are aligned first, so that it is the waits that seem to move.
    pub is_landmark: bool,
}

impl Form {
    pub fn new(pattern: &[u8], dialect: Dialect, shape: Shape, id: usize) -> Self {
        let is_landmark = match Instruction::parse(pattern).class {
            Class::Access(access) => access.unit != Unit::Scalar,
            class => matches!(class, Class::Invalidate | Class::WriteBack | Class::Barrier),
        };
        Self { dialect, is_landmark, opcode: shape.opcode(dialect).to_owned(), shape, id }
    }
}

impl<'t> Line<'_, 't> {
    /// The kinds that ask for one line are alike: a block's first line has no `-NEXT`.
    pub fn role(&self) -> Kind {
        match self.check.kind {
            Kind::Next | Kind::Dag => Kind::Plain,
            kind => kind,
        }
    }

    pub fn text_key(&self) -> (Kind, &'t [u8]) {
        (self.check.kind, self.check.pattern)
    }

    pub fn shape_key(&self) -> (Kind, usize) {
        (self.role(), self.form.id)
    }

    pub fn opcode_key(&self) -> (Kind, &str) {
        (self.role(), if self.role() == Kind::Label { "label" } else { &self.form.opcode })
    }

    /// Whether the comparison of ordering has said all there is to say of this line.
    pub fn is_counted_wait(&self) -> bool {
        let counts = |class| matches!(class, Class::Wait(wait) if wait.counts().next().is_some());
        self.role() == Kind::Plain
            && self.form.opcode.starts_with("s_wait")
            && counts(Instruction::parse(self.check.pattern).class)
    }

    /// The words of the shape, without the cache bits, which are a matter of ordering.
    pub fn words(&self) -> Vec<&str> {
        let bits = Instruction::parse(self.check.pattern).cache_bits();
        let bits = if self.role() == Kind::Plain { bits } else { Default::default() };
        let separators: &[char] =
            if self.form.dialect == Dialect::Ir { &[' ', ',', '(', ')'] } else { &[' ', ','] };
        let words = self.form.shape.text.split(separators).filter(|word| !word.is_empty());
        words.filter(|&word| bits.iter().all(|bit| bit.name() != word)).collect()
    }

    /// The change when this line is `verb`: lost or gained.
    pub fn came_or_went(&self, verb: &'static str) -> Change {
        let Form { shape, opcode, .. } = &*self.form;
        match self.role() {
            Kind::Not => {
                let rank = if verb == "lost" { Rank::CoverageLost } else { Rank::CoverageGained };
                Change::new(rank, verb, format!("CHECK-NOT: {}", self.check.pattern.as_bstr()))
            }
            _ if shape.is_remark() => Change::new(Rank::Cosmetic, "changed", "compiler comments"),
            Kind::Plain => instruction_change(verb, shape.operation().to_owned(), opcode),
            kind => instruction_change(
                verb,
                format!("{} {}", directive(kind), shape.text).trim_end().to_owned(),
                opcode,
            ),
        }
    }
}

/// `CHECK-NEXT:`.
pub fn directive(kind: Kind) -> String {
    format!("CHECK{kind}:")
}

pub fn instruction_change(verb: &'static str, subject: String, opcode: &str) -> Change {
    Change { family: Some(opcode.to_owned()), ..Change::new(Rank::Instruction, verb, subject) }
}
