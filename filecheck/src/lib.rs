//! LLVM 22's FileCheck as a library: the same verdicts and the same diagnostics, and failures as data.
//!
//! ```
//! use filecheck::{CheckFile, Options, Row, check};
//!
//! let file = CheckFile::new("; CHECK-LABEL: f:\n; CHECK-NEXT: load\n; CHECK-NEXT: ret\n");
//! let options = Options::default();
//! assert!(check(&options, &file, b"f:\n\tload\n\tret\n").passed());
//!
//! let failure = check(&options, &file, b"f:\n\tstore\n\tret\n").failures().remove(0);
//! assert_eq!((failure.line, failure.label.as_deref()), (Some(2), Some("f")));
//! assert_eq!(failure.rows[1..3], [Row::Expected("load".into()), Row::Actual("store".into())]);
//! ```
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
mod diagnostic;
mod directive;
mod event;
mod expression;
mod failure;
mod fuzzy;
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

pub use canonical::canonicalize;
pub use check_file::CheckFile;
pub use directive::{Directive, Kind};
pub use failure::{Failure, Row};
pub use options::Options;
pub use output::Output;
pub use pieces::{Piece, pieces};
pub use verdict::{Verdict, check, execute};
