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
    /// Whether this pass repairs hazards in the new checks.
    pub fn wanted(&self) -> bool {
        self.up_to >= Some(Hazard::Recurring)
    }

    /// Whether this pass repairs hazards in the old text.
    pub fn wanted_in_old_text(&self) -> bool {
        self.up_to >= Some(Hazard::Inherited)
    }

    /// Records a hazard in the new checks, so that there may be another pass.
    pub fn note(&self) {
        self.record(Hazard::Recurring);
    }

    pub fn note_if(&self, is_hazard: bool) {
        if is_hazard {
            self.note();
        }
    }

    pub fn note_in_old_text(&self) {
        self.record(Hazard::Inherited);
    }

    fn record(&self, hazard: Hazard) {
        if Some(hazard) > self.up_to {
            self.left.update(|left| Some(left.map_or(hazard, |it| it.min(hazard))));
        }
    }

    /// The repairs for another pass, if this one left any hazard.
    pub fn further(&self) -> Option<Self> {
        Some(Self { up_to: Some(self.left.get()?), ..Self::default() })
    }
}
