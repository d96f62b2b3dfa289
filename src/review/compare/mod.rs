//! Compares versions of tests: file with file, RUN line with RUN line, function with function.

mod block;
mod edit;
mod file;
mod header;
mod line;
mod matching;
mod model;
mod ordering;
mod record;

use glob::Pattern;
use rayon::prelude::*;

pub(super) use line::directive;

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

/// How what is expected under the prefix `new` differs from what is expected under `old`.
pub fn between<'t>(tests: &'t [Version<'t>], old: &str, new: &str, filter: &Filter) -> Report<'t> {
    Report::gather(
        tests.par_iter().filter_map(|test| file::between(test, old, new, filter)).collect(),
    )
}

impl Filter {
    fn selects(&self, run: &Configuration) -> bool {
        self.prefixes.selects(&Vec::from_iter(&run.prefixes))
    }

    fn selects_function(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|glob| glob.matches(name))
    }
}
