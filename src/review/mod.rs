//! Shows what a change to CHECK lines means.
//!
//! [`compare`] turns two [`Version`]s of each test into a [`Report`]: every distinct change once,
//! with the places where it occurs. [`view`] prints it. [`golden`] keeps a digest of each test, so
//! that a plain git diff is readable too.

mod align;
mod block;
mod change;
mod compare;
mod form;
mod gather;
mod git;
pub mod golden;
mod load;
pub mod matrix;
mod report;
mod shape;
mod target;
mod version;
pub mod view;

pub use compare::{Filter, PrefixPair, between, compare};
pub use git::Revisions;
pub use load::touched;
pub use report::Report;
pub use version::{Text, Version, Versions};
