//! Whether a tool's output may depend on where in the test the code stands.
//!
//! In most languages the checks go above the code, so new checks move it. An output that holds
//! line numbers is then out of date as soon as it has been used.

use bstr::ByteSlice;

use crate::plan::Plan;
use crate::plan::script::Script;

/// In a C or MLIR test or its RUN lines: what asks for a position, brings in a header that may, or
/// starts a string that checks could land in.
const IN_SOURCE: [&str; 11] = [
    "-verify",
    "R\"",
    "__LINE__",
    "__builtin_LINE",
    "source_location",
    "include \"",
    "import \"",
    " -include ",
    " -I",
    " -isystem",
    "-fcoverage",
];
/// In an output, besides the name of the test.
const IN_OUTPUT: [&str; 4] = ["!DI", "!srcloc", "__omp_offloading", "<stdin>:"];

impl Plan<'_> {
    /// Whether the feeds may print something other than `outputs` once the checks have changed.
    /// If so, the new text can be verified only by running it.
    pub fn depends_on_positions(&self, outputs: &[&[u8]]) -> bool {
        let in_source = || {
            let mut lines = self.source.lines.iter();
            lines.any(|line| {
                (line.check().is_none_or(|(prefix, _)| {
                    prefix.ends_with("RUN") || prefix.ends_with("DEFINE")
                })) && (IN_SOURCE.iter().any(|it| line.text.contains_str(it))
                    || line.is_code() && line.text.ends_with(b"\\"))
            })
        };
        let in_output = |(feed, output): (usize, &&[u8])| {
            let name = self.feeds[feed].options.check_file.file_name().unwrap_or_default();
            let is_heading = |at: usize| {
                let line = &output[testfile::scan::line_start(output, at)..];
                line.starts_with(b"; ModuleID") || line.starts_with(b"source_filename")
            };
            IN_OUTPUT.iter().any(|it| output.contains_str(it))
                || !output.find_iter(name.as_encoded_bytes()).all(is_heading)
        };
        match self.parts[0].script {
            script if script.is_for_ir() => false,
            Script::Mc => true,
            Script::Cc | Script::Mlir if in_source() => true,
            _ => self.needed().into_iter().zip(outputs).any(in_output),
        }
    }
}
