//! Compares versions of tests: file with file, RUN line with RUN line, function with function.

mod between;
mod block;
mod data_flow;
mod edit;
mod file;
mod functions;
mod guarantees;
mod header;
mod instructions;
mod matching;
mod model;
mod ordering;
mod record;
mod waits;
mod wording;

use glob::Pattern;
use rayon::prelude::*;

pub use between::PrefixPair;
pub(super) use wording::directive;

use super::report::Report;
use super::version::{Configuration, Version, Versions};
use crate::suite::PrefixFilter;

/// Narrows a comparison. An empty list lets everything through.
#[derive(Debug, Default)]
pub struct Filter {
    pub prefixes: PrefixFilter,
    pub functions: Vec<Pattern>,
}

/// What changed in what the RUN lines of these tests expect.
pub fn compare<'t>(tests: &'t [Versions<Version<'t>>], filter: &Filter) -> Report<'t> {
    let files = matching::files(tests).into_par_iter();
    Report::gather(files.map(|(old, new)| file::compare(old, new, filter)).collect())
}

/// How what is expected under the second of two prefixes differs from what is under the first.
pub fn between<'t>(tests: &'t [Version<'t>], pair: &PrefixPair, filter: &Filter) -> Report<'t> {
    Report::gather(tests.par_iter().filter_map(|test| file::between(test, pair, filter)).collect())
}

impl Filter {
    pub(super) fn selects(&self, run: &Configuration) -> bool {
        self.prefixes.selects(&Vec::from_iter(&run.prefixes))
    }

    pub(super) fn selects_function(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|glob| glob.matches(name))
    }
}
