//! One check of a block, with the keys by which it is aligned.

use std::rc::Rc;

use bstr::ByteSlice;
use filecheck::Kind;

use crate::review::change::{Change, Rank};
use crate::review::form::Form;
use crate::review::target::{Class, Dialect};
use testfile::expected::Check;

/// A check with what is known of it.
pub struct Line<'c, 't> {
    pub check: &'c Check<'t>,
    pub row: usize,
    pub form: Rc<Form>,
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

    /// Accesses and cache operations are aligned first, so that it is the waits that seem to move.
    pub fn is_landmark(&self) -> bool {
        let class = self.form.instruction.class;
        class.is_access() || class.is_fence()
    }

    pub fn is_comment(&self) -> bool {
        self.form.instruction.class == Class::Comment
    }

    /// Whether the comparison of ordering has said all there is to say of this line.
    pub fn is_counted_wait(&self) -> bool {
        self.role() == Kind::Plain && !self.form.instruction.counts.is_empty()
    }

    /// The words of the shape, without the cache bits, which are a matter of ordering.
    pub fn words(&self) -> Vec<&str> {
        let instruction = &self.form.instruction;
        let marks = instruction.marks.iter().map(|mark| mark.name());
        let bits =
            marks.chain(instruction.scope.word.split(' ')).filter(|_| self.role() == Kind::Plain);
        let separators: &[char] =
            if self.form.dialect == Dialect::Ir { &[' ', ',', '(', ')'] } else { &[' ', ','] };
        let words = self.form.shape.text.split(separators).filter(|word| !word.is_empty());
        words.filter(|&word| bits.clone().all(|bit| bit != word)).collect()
    }

    /// The change when this line is `verb`: lost or gained.
    pub fn came_or_went(&self, verb: &'static str) -> Change {
        let Form { shape, opcode, .. } = &*self.form;
        match self.role() {
            Kind::Not => {
                let rank = if verb == "lost" { Rank::CoverageLost } else { Rank::CoverageGained };
                Change::new(rank, verb, format!("CHECK-NOT: {}", self.check.pattern.as_bstr()))
            }
            _ if self.is_comment() => Change::new(Rank::Cosmetic, "changed", "compiler comments"),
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
