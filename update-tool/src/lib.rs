#![doc = include_str!("../README.md")]

mod generate;
mod generators;
mod plan;
mod read;
mod remarks;
mod write;

pub use filecheck::Release;
pub use generate::Generated;
pub use generate::extra::{Ended, ExtraCommand, ExtraOutput, InputError, Printed};
pub use generate::verify::occurs;
pub use generators::mlir::filter::mlir_checks;
pub use plan::Plan;
pub use plan::request::{Mode, PlanError, Request};
pub use plan::script::Script;
pub use plan::words::{Feed, OwnedPlan, generate, plan};
pub use read::flags::{CommandLine, Flag, FlagError, Takes, generation_flags, usage};
pub use read::header::{DeclaredCompiler, script_in_header};
pub use remarks::{Cause, Checked, Conflict, ConflictingRun, Objection, RemovedLine, Warning};
