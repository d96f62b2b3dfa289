#![doc = include_str!("../README.md")]
//!
//! The library starts no process and writes no file. [`plan`] reads a test and says which of its
//! [`Feed`](testfile::Feed)s it needs the output of; [`generate`] turns those outputs into the new text, with
//! whatever speaks against writing it.
//!
//! Each kind of output (assembly, MIR, IR, analyses) is a `Generator`, which knows how to find a
//! function and how to spell its checks. The rest is common to all of them: `sharing` decides which
//! prefixes get a block, `layout` where it goes, `rewrite` writes the file, and `coverage` compares
//! it with the old one.
//!
//! Where the result of LLVM's scripts is right, ours has the same bytes. `repairs` explains how the
//! other cases are told apart.

mod addresses;
mod analysis;
mod asm;
mod authorship;
mod coverage;
mod file_type;
mod findings;
mod flags;
mod footer;
mod generate;
mod generator;
mod header;
mod ir;
mod layout;
mod mir;
mod plan;
mod removal;
mod repairs;
mod request;
mod rewrite;
mod script;
mod section;
mod selection;
mod sharing;
mod split;
mod stale;
mod strays;
mod verify;
mod writer;

pub use findings::{Cause, Conflict, ConflictingRun, Objection, RemovedLine, Warning};
pub use flags::{CommandLine, Flag, FlagError, Takes, generation_flags, usage};
pub use generate::{Generated, generate};
pub use header::DeclaredCompiler;
pub use plan::{Plan, plan};
pub use request::{Mode, PlanError, Request};
pub use script::Script;
