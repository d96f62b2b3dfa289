//! The verdicts of `atomcheck run` against lit's.

use anyhow::Result;

use super::Row;
use crate::tools::{self, Tools};

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let tests = tools.tests();
    let mut selection = tools::shuffled_tests(&tests, &["Analysis", "CodeGen", "Transforms"]);
    selection.truncate(sample);
    let expected = tools::verdicts(&mut tools.lit(&tests, &selection))?;
    let cache = tempfile::tempdir()?;
    let row = |name| {
        let ours = tools::verdicts(
            tools.atomcheck("run", cache.path()).current_dir(&tests).args(&selection),
        )?;
        let differing = expected.iter().filter(|&(test, code)| ours.get(test) != Some(code));
        let differences = differing
            .map(|(test, code)| format!("{test}: {:?}, and lit says {code}", ours.get(test)))
            .collect();
        Ok(Row { name, tolerated: 0, total: expected.len(), differences })
    };
    [
        "CodeGen, Transforms, Analysis: lit's verdict, cold",
        "CodeGen, Transforms, Analysis: lit's verdict, cached",
    ]
    .map(row)
    .into_iter()
    .collect()
}
