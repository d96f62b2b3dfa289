//! What a FileCheck process leaves behind.

/// The checks passed.
pub const PASSED: u8 = 0;
/// A check failed. LLVM's option parser exits with this status too.
pub const FAILED: u8 = 1;
/// The checks could not be run.
pub const UNUSABLE: u8 = 2;

/// The exit status and the text of a whole FileCheck call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// 0 passed, 1 failed, 2 could not check.
    pub status: u8,
    /// Help and version text.
    pub stdout: Vec<u8>,
    /// Diagnostics.
    pub stderr: Vec<u8>,
}

impl Output {
    pub(crate) fn answer(stdout: impl Into<Vec<u8>>) -> Self {
        Self { status: PASSED, stdout: stdout.into(), stderr: Vec::new() }
    }

    pub(crate) fn diagnosis(status: u8, stderr: impl Into<Vec<u8>>) -> Self {
        Self { status, stdout: Vec::new(), stderr: stderr.into() }
    }
}

/// The C library's description of an error, without the number that Rust appends.
pub fn reason(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
