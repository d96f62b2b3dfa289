//! The verdicts of `atomcheck run` against those of a build tree's lit, for every kind of tool.

use anyhow::Result;

use super::Row;
use super::run::compare;
use crate::projects::{self, CLANG, LLD, MLIR, REST_OF_LLVM};
use crate::tools::{self, Tools};

const LARGEST_SAMPLE: usize = 1000;

pub fn rows(tools: &Tools, sample: usize) -> Result<Vec<Row>> {
    let Some(build) = &tools.llvm_build else {
        eprintln!("note: the rows for Clang, MLIR and lld are left out; they need LLVM_BUILD");
        return Ok(Vec::new());
    };
    let mut rows = Vec::new();
    for project in [CLANG, MLIR, LLD, REST_OF_LLVM] {
        let tests = project.sample(tools, sample.min(LARGEST_SAMPLE));
        let expected = tools::verdicts(&mut projects::lit(tools, build, &tests))?;
        let ours = |cache: &_| projects::atomcheck(tools, build, cache, &tests);
        rows.extend(compare(project.name, &expected, ours)?);
    }
    Ok(rows)
}
