//! A time at which to give up, cheap enough to ask about in the matcher's inner loop.

use std::time::Instant;

/// The clock is read once in so many questions.
const STRIDE: u32 = 256;

#[derive(Clone, Copy, Debug, Default)]
pub struct Deadline {
    at: Option<Instant>,
    until_next_look: u32,
    has_passed: bool,
}

impl Deadline {
    pub fn new(at: Option<Instant>) -> Self {
        Self { at, until_next_look: STRIDE, has_passed: false }
    }

    /// Counts a step of work, and says whether it is too late for it.
    #[inline]
    pub fn forbids_step(&mut self) -> bool {
        if self.until_next_look > 0 {
            self.until_next_look -= 1;
            return false;
        }
        self.look()
    }

    /// Whether any step was forbidden.
    pub fn has_passed(&self) -> bool {
        self.has_passed
    }

    #[cold]
    fn look(&mut self) -> bool {
        self.has_passed = self.has_passed || self.at.is_some_and(|at| Instant::now() >= at);
        self.until_next_look = if self.has_passed { 0 } else { STRIDE };
        self.has_passed
    }
}
