//! The verdicts of `atomcheck run` against lit's.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Row;
use crate::tools::{self, Tools, Verdicts};

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let tests = tools.tests();
    let mut selection = tools::shuffled_tests(&tests, &["Analysis", "CodeGen", "Transforms"]);
    selection.truncate(sample);
    let expected = tools::verdicts(&mut tools.lit(&tests, &selection))?;
    compare("CodeGen, Transforms, Analysis", &expected, |cache| {
        let mut atomcheck = tools.atomcheck("run", cache);
        atomcheck.current_dir(&tests).args(&selection);
        atomcheck
    })
}

/// Runs `ours` twice with one cache.
pub fn compare(
    subject: &str,
    expected: &Verdicts,
    ours: impl Fn(&Path) -> Command,
) -> Result<Vec<Row>> {
    let cache = tempfile::tempdir()?;
    let row = |state| {
        let name = format!("{subject}: lit's verdict, {state}").leak();
        let ours = tools::verdicts(&mut ours(cache.path()))?;
        let differing = expected.iter().filter(|&(test, code)| ours.get(test) != Some(code));
        let differences = differing
            .map(|(test, code)| {
                format!("{test}, {state}: {:?}, and lit says {code}", ours.get(test))
            })
            .collect();
        Ok(Row { name, tolerated: 0, total: expected.len(), differences })
    };
    ["cold", "cached"].map(row).into_iter().collect()
}
