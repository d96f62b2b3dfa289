//! What `diff` and `matrix` share: reading tests as they stand, and checking the filters.

use std::collections::BTreeSet;

use anyhow::bail;
use glob::Pattern;
use rayon::prelude::*;

use super::common::Selection;
use super::terminal;
use crate::review::{Filter, Text, Version};
use crate::skipped::Skipped;
use crate::{suite, words};

pub fn current_texts(selection: &Selection) -> anyhow::Result<(Vec<Text>, Skipped)> {
    let suite::Discovery { tests, skipped, .. } = selection.tests()?;
    let texts = tests.into_par_iter().map(|test| Ok(Text { checks: test.read_checks()?, test }));
    Ok((texts.collect::<anyhow::Result<_>>()?, skipped))
}

pub fn warn_of_faults<'v>(versions: impl Iterator<Item = &'v Version<'v>>) {
    for version in versions {
        if let Some(fault) = version.fault() {
            terminal::warn(format_args!(
                "{}: {fault}; its blocks are compared prefix by prefix",
                version.path
            ));
        }
    }
}

/// The names that `--prefix` and `--function` could match.
#[derive(Default)]
pub struct Known {
    prefixes: BTreeSet<String>,
    functions: BTreeSet<String>,
}

impl Known {
    pub fn add(&mut self, filter: &Filter, versions: Vec<&Version>) {
        self.prefixes.extend(versions.iter().flat_map(|it| it.prefixes()).map(str::to_owned));
        if !filter.functions.is_empty() {
            let functions = versions.par_iter().flat_map_iter(|it| it.expectations().functions);
            self.functions.par_extend(functions.map(|function| function.name.into_owned()));
        }
    }

    /// Every glob must match something: a typo must not look like "no change".
    pub fn require_matches(&self, filter: &Filter) -> anyhow::Result<()> {
        let unmatched = |globs: &[Pattern], known: &BTreeSet<String>| {
            let glob = globs.iter().find(|glob| !known.iter().any(|name| glob.matches(name)))?;
            Some(format!("{glob}; {}", offer(glob.as_str(), known)))
        };
        if let Some(complaint) = unmatched(&filter.prefixes.0, &self.prefixes) {
            bail!("no RUN line has a prefix that matches {complaint}");
        }
        match unmatched(&filter.functions, &self.functions) {
            Some(complaint) => bail!("no function matches {complaint}"),
            None => Ok(()),
        }
    }
}

/// What exists, the names most like `wanted` first.
pub fn offer(wanted: &str, known: &BTreeSet<String>) -> String {
    let mut names: Vec<&str> = known.iter().map(String::as_str).collect();
    names.sort_by_cached_key(|name| {
        strsim::levenshtein(&name.to_lowercase(), &wanted.to_lowercase())
    });
    match names[..] {
        [] => "the tests have none".to_owned(),
        _ => format!("the tests have {}", words::list(names, 16)),
    }
}
