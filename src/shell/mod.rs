//! Parses and executes a RUN line as lit's internal shell does.
//!
//! The stages of a pipeline run one after the other, through memory. That lets the engine cache
//! each of them and lets FileCheck run in process wherever it stands.

mod builtin;
mod effects;
mod execute;
mod failure;
mod glob;
mod input;
mod invocation;
mod parse;
mod paste;
mod redirect;
mod stage;
mod state;
mod syntax;
mod tools;
pub mod verbatim;

pub use effects::Effects;
pub use execute::{Checker, FileCheckCall, Heard, Reply, Shell};
pub use failure::{Cause, Failure};
pub use input::{Input, descriptor};
pub use invocation::Invocation;
pub use parse::{SyntaxError, parse};
pub use state::{Environment, State};
pub use syntax::{Command, List, quote, split_at_readfile};
pub use tools::{Tools, Utility};
