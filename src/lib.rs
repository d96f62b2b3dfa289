//! Runs, regenerates, reviews and audits LLVM's FileCheck tests.
//!
//! This library serves the `atomcheck` executable and its tests; it is not a stable API.
//! `docs/architecture.md` shows how the modules fit together.

pub mod amdgpu;
mod clearance;
pub mod cli;
pub mod engine;
mod files;
mod lint;
mod report;
mod review;
mod runner;
pub mod shell;
pub mod skipped;
mod style;
pub mod suite;
mod sync;
mod update;
mod verdict;
mod words;
