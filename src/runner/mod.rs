//! Schedules RUN lines, and runs them for a verdict or for what their FileCheck calls would read.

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
pub use execute::Runner;
pub use failed::LastFailures;
pub use outcome::{Captured, Code, Outcome, Problem};
pub use schedule::map_tests;
pub use unknown_target::UnknownTarget;
