//! How a job of the embedded engine says that it has no result.
//!
//! Only a success is known to equal the real tool's. Any other end becomes [`Status::Refused`], which
//! is no exit status, so that nothing in a test can turn it into a pass.

use bstr::ByteSlice;

use super::job::{Job, Output, Status};

/// The job writes this to stderr, followed by what it cannot honour.
pub const REFUSAL_MARK: &str = "atomcheck refuses ";

/// `output` itself, unless the job is the embedded engine's and has failed.
pub(super) fn recognise(job: &Job<'_>, output: Output) -> Output {
    let has_failed = matches!(output.status, Status::Exited(1..) | Status::Signalled(_));
    if job.program.library.is_none() || !has_failed {
        return output;
    }
    let printed = if job.merge_stderr { &output.stdout } else { &output.stderr };
    let what = match printed.rsplit_once_str(REFUSAL_MARK) {
        Some((_, what)) => what.trim().to_str_lossy().into_owned(),
        // LLVM has ended the process itself.
        None => {
            let error = printed.lines().find(|line| line.to_lowercase().contains_str("error"));
            let error = error.map(|line| format!(" ({})", line.as_bstr())).unwrap_or_default();
            format!("a command in which LLVM {}{error}", output.status)
        }
    };
    Status::Refused(what.into()).into()
}
