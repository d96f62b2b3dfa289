//! Schedules RUN lines, and runs them for a verdict or for what their FileCheck calls would read.
//!
//! `run` and `update` both go through here, so they cannot disagree about what a test means.

mod bash;
mod check;
mod execute;
mod failed;
mod outcome;
mod prepared;
mod schedule;
mod starts;
mod unknown_target;

pub use check::FileCheckChoice;
pub use execute::{CaptureError, Runner};
pub use failed::LastFailures;
pub use outcome::{Captured, Code, Outcome, Problem};
pub use schedule::map_tests;
pub use unknown_target::UnknownTarget;
