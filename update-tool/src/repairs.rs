//! When to depart from the bytes of LLVM's scripts.
//!
//! Many of their slips are harmless most of the time: a label that could match too early usually
//! does not, and teams that mix both tools want no diff for it. So a test is first written as LLVM
//! would write it, noting each hazard on the way. Only if there was one, and FileCheck rejects that
//! text, is it written again with the hazards repaired.

use std::cell::Cell;

/// Hazards are repaired in this order. If both kinds were repaired at once, the next update might
/// find that the second kind alone is harmless, and undo that repair.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hazard {
    /// Something in the old text, which is gone for good once it is repaired.
    Inherited,
    /// Something in the new checks, which every update meets again.
    Recurring,
}

/// The repairs of one pass over a test. The first pass makes none.
#[derive(Default)]
pub(crate) struct Repairs {
    up_to: Option<Hazard>,
    /// The first kind that this pass met and left.
    left: Cell<Option<Hazard>>,
}

impl Repairs {
    /// Notes a hazard in the new checks, and says whether to repair it in this pass.
    pub fn wanted(&self) -> bool {
        self.note(Hazard::Recurring)
    }

    /// The same for a hazard in the old text.
    pub fn wanted_in_old_text(&self) -> bool {
        self.note(Hazard::Inherited)
    }

    fn note(&self, hazard: Hazard) -> bool {
        let repaired = Some(hazard) <= self.up_to;
        if !repaired {
            self.left.update(|left| Some(left.map_or(hazard, |it| it.min(hazard))));
        }
        repaired
    }

    /// The repairs for another pass, if this one left any hazard.
    pub fn further(&self) -> Option<Self> {
        Some(Self { up_to: Some(self.left.get()?), ..Self::default() })
    }
}
