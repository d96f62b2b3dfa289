#![doc = include_str!("../README.md")]
//!
//! [`check`] works on texts in memory, and [`execute`] is the whole program. To read checks without
//! running them, use [`Directive::parse`], [`CheckFile::directives`] and [`pieces()`].
//!
//! Inside, data flows one way. A `check_file` is indexed once for all prefixes. The directives of one
//! call become a `script`. The `checker` runs that against the input, with a `matcher` on the `regex`
//! engine, and records events. A `report` and a `failure` are two views of those.

#![warn(missing_docs)]

mod bytes;
mod canonical;
mod check_file;
mod checker;
mod deadline;
mod diagnostic;
mod directive;
mod event;
mod expression;
mod failure;
mod fuzzy;
pub mod lexical;
mod matcher;
mod numeric;
mod options;
mod output;
mod paint;
mod pieces;
mod read;
mod regex;
mod report;
mod script;
mod source;
mod variables;
mod verdict;

pub use check_file::CheckFile;
pub use directive::{Directive, Kind};
pub use failure::{Failure, Row};
pub use options::{Options, Release, Terminals};
pub use output::Output;
pub use pieces::{Piece, pieces};
pub use verdict::{Verdict, check, execute};
