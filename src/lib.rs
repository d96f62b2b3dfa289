//! Runs, regenerates, reviews and audits LLVM's FileCheck tests.
//!
//! This library serves the `atomcheck` executable and its tests; it is not a stable API.
//! `docs/architecture.md` shows how the modules fit together.

pub mod amdgpu;
pub mod cli;
pub mod engine;
pub mod expected;
pub mod files;
pub mod lint;
pub mod report;
pub mod review;
pub mod runner;
pub mod shell;
pub mod style;
pub mod suite;
pub mod update;
pub mod verdict;
pub mod words;
