//! `generate-test-checks.py` as it is called: on the output of a tool, and not on a test.

use bstr::ByteSlice;
use testfile::HEADER_NOTE;

use super::segments::{Segment, segments};
use super::{ADVICE, is_delimiter};
use crate::Release;
use crate::generate::extra::InputError;
use crate::plan::script::Script;
use crate::read::flags::{CommandLine, Flags};

/// What the script prints for the MLIR `input`. `source` is the text that `--source` names.
pub fn mlir_checks(
    line: &CommandLine,
    input: &[u8],
    source: Option<&[u8]>,
    release: Release,
) -> Result<Vec<u8>, InputError> {
    let mut flags = Flags::default();
    flags
        .apply(Script::Mlir, &line.flags)
        .map_err(|error| InputError { line: 1, message: error.to_string() })?;
    let prefix = line.check_prefix.as_deref().unwrap_or("CHECK");
    let header = format!("// {HEADER_NOTE}utils/{}\n{}\n", Script::Mlir, ADVICE.join("\n"));
    let mut out = format!("{header}\n").into_bytes();
    let write = |segment: &Segment, out: &mut Vec<u8>| {
        for (suffix, pattern) in &segment.checks {
            out.extend([format!("// {prefix}{suffix}").as_bytes(), pattern, b"\n"].concat());
        }
    };
    let segments = segments(input, &flags, release);
    let Some(source) = source else {
        for segment in &segments {
            out.push(b'\n');
            write(segment, &mut out);
        }
        out.push(b'\n');
        return Ok(out);
    };

    let source = source.replace("\r\n", "\n").replace(&header, "");
    // The script also drops a RUN line, or code, that mentions the prefix.
    let is_check = |line: &[u8]| {
        line.contains_str(prefix)
            && line.trim_ascii_start().starts_with(b"//")
            && !line.contains_str("RUN:")
    };
    let lines: Vec<&[u8]> =
        source.lines().map(<[u8]>::trim_ascii_end).filter(|it| !is_check(it)).collect();
    let places = lines.iter().filter(|line| is_delimiter(&flags, line)).count();
    if places + 1 != segments.len() {
        let message = format!(
            "{places} lines match --source_delim_regex, but the input has {} top-level operations; \
             give a regex that matches the first line of each",
            segments.len() - 1
        );
        return Err(InputError { line: 1, message });
    }
    write(&segments[0], &mut out);
    let mut later = segments[1..].iter();
    for line in lines {
        if is_delimiter(&flags, line) {
            later.next().into_iter().for_each(|segment| write(segment, &mut out));
        }
        out.extend([line, b"\n"].concat());
    }
    Ok(out)
}
