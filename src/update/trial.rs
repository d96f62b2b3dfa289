//! Runs a new text whose tools print line numbers, which the new checks themselves have changed.

use filecheck::CheckFile;
use update_tool::{ExtraOutput, Request};

use super::calls::{Calls, inputs};
use super::copy::TestCopy;
use super::problem::Problem;
use crate::runner::{Captured, Runner};
use crate::suite::Test;

/// The second round has the right numbers, and the third confirms them.
const MAX_ROUNDS: usize = 4;

/// What the FileCheck calls of a new text read.
pub struct Trial {
    pub copy: TestCopy,
    /// The calls that are regenerated.
    pub needed: Vec<usize>,
    pub captured: Vec<Captured>,
}

impl Trial {
    /// Runs a copy of `text`, and regenerates it until it stays as it is. LLVM's scripts do not, so
    /// with `--force` it is only run.
    pub fn of(
        runner: &Runner,
        test: &Test,
        request: &Request,
        extra: &ExtraOutput,
        text: &mut Vec<u8>,
    ) -> Result<Self, Problem> {
        let mut rounds_left = if request.mode.is_careful() { MAX_ROUNDS } else { 1 };
        loop {
            let (copy, checks) = (TestCopy::new(&test.path, text)?, CheckFile::new(&text[..]));
            let parsed = runner.parse_copy(test, &checks, &copy.path);
            let calls = Calls::of(&parsed)?;
            let plan = calls.plan(request)?;
            let needed = plan.needed();
            let captured = runner.capture(&parsed, &calls.ids(&needed))?;
            rounds_left -= 1;
            let next = (rounds_left > 0).then(|| plan.generate(&inputs(&captured), extra).text);
            match next.filter(|next| next != text) {
                Some(next) if copy.is_named_in(&next) => return Err(Problem::PathInChecks),
                Some(next) => *text = next,
                None => return Ok(Self { copy, needed, captured }),
            }
        }
    }
}
