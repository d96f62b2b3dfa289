//! The verdict of `atomcheck run` on one test: lit's, and then what its suite asks for besides.

use filecheck::CheckFile;

use crate::review::golden;
use crate::runner::{Code, Outcome, Problem, Runner};
use crate::suite::{PrefixFilter, Test};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// `None` if `prefixes` selects none of the test's RUN lines.
pub fn judge(runner: &Runner, test: &Test, prefixes: &PrefixFilter) -> Option<Outcome> {
    let checks = match test.read() {
        Ok(text) => CheckFile::new(text),
        Err(error) => return Some(Outcome::not_run(Code::Unresolved, None, error)),
    };
    let mut outcome = runner.run(test, &checks, prefixes, false)?;
    let a_tool_failed = outcome
        .problems
        .iter()
        .any(|problem| matches!(problem, Problem::Command { .. }));
    if a_tool_failed && checks.text().starts_with(BYTE_ORDER_MARK) {
        let message = "the file begins with a byte order mark, which LLVM's tools reject; save it without one";
        outcome.problems.push(Problem::Other {
            line: Some(1),
            message: message.into(),
        });
    }
    if matches!(outcome.code, Code::Pass | Code::FlakyPass | Code::XFail)
        && let Err(problem) = golden::check(test, checks.text())
    {
        outcome.code = Code::Fail;
        outcome.problems.push(Problem::Other {
            line: None,
            message: problem.to_string(),
        });
    }
    Some(outcome)
}
