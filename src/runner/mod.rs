//! Schedules RUN lines, and runs them for a verdict or for what their FileCheck calls would read.

mod bash;
mod check;
mod derived;
mod execute;
mod failed;
mod googletest;
mod intercept;
mod outcome;
mod prepared;
mod schedule;
mod starts;
mod transcript;
mod unknown_target;
mod workspace;

pub use check::FileCheckChoice;
pub use execute::{Runner, Settings};
pub use failed::LastFailures;
pub use googletest::Work;
pub use intercept::Intercepted;
pub use outcome::{Captured, Code, Outcome, Problem};
pub use schedule::{map_in_order, map_tests};
pub use transcript::{LineRecord, Recording, Step};
pub use unknown_target::UnknownTarget;
