//! When to depart from the bytes of LLVM's scripts.
//!
//! Many of their slips are harmless most of the time: a label that could match too early usually
//! does not, and teams that mix both tools want no diff for it. So a test is first written as LLVM
//! would write it, noting each hazard on the way. Only if there was one, and FileCheck rejects that
//! text, is it written again with every hazard repaired.

use std::cell::Cell;

#[derive(Default)]
pub(crate) struct Repairs {
    enabled: bool,
    hazard_met: Cell<bool>,
}

impl Repairs {
    pub fn enabled() -> Self {
        Self {
            enabled: true,
            ..Self::default()
        }
    }

    /// Notes a hazard, and says whether to repair it in this pass.
    pub fn wanted(&self) -> bool {
        self.hazard_met.set(true);
        self.enabled
    }

    pub fn hazard_met(&self) -> bool {
        self.hazard_met.get()
    }
}
