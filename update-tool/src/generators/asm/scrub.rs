//! Turns a function's assembly into patterns: tidy white space, and what a target leaves open.

use bstr::ByteSlice;

use super::x86;
use crate::generate::repairs::Repairs;
use crate::read::flags::Flags;
use testfile::scan;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrubber {
    Plain,
    /// Drops a `# kill:` comment that comes first.
    Arm,
    /// Drops loop comments.
    PowerPc,
    /// As `Arm`, and leaves addresses and shuffle operands open.
    X86,
}

/// One pattern for each line of `body`, each ended by a line feed.
pub(super) fn scrub(body: &[u8], scrubber: Scrubber, flags: &Flags, repairs: &Repairs) -> Vec<u8> {
    let mut patterns = Vec::with_capacity(body.len() + body.len() / 8);
    let mut lines = scan::lines(body);
    if matches!(scrubber, Scrubber::Arm | Scrubber::X86) && body.contains(&b'\n') {
        lines.skip_if(is_kill_comment);
    }
    for line in lines {
        let start = patterns.len();
        push_tidied(line, &mut patterns);
        // `-EMPTY` does not match a line of blanks.
        let is_blank = patterns.len() == start && !line.is_empty();
        repairs.note_if(is_blank);
        if is_blank && repairs.wanted() {
            patterns.extend(b"{{^ $}}");
        }
        match scrubber {
            Scrubber::X86 => x86::scrub_line(&mut patterns, start, flags),
            Scrubber::PowerPc => {
                patterns.truncate(start + without_loop_comment(&patterns[start..]).len())
            }
            Scrubber::Plain | Scrubber::Arm => {}
        }
        patterns.push(b'\n');
    }
    patterns
}

/// Makes each run of blanks one space, and drops the last. The first column is left as it is,
/// with a tab there counting as two spaces.
fn push_tidied(line: &[u8], out: &mut Vec<u8>) {
    let [first, rest @ ..] = scan::rsplit_while(line, scan::is_blank).0 else {
        return;
    };
    match first {
        b'\t' => out.extend(b"  "),
        _ => out.push(*first),
    }
    let mut length = out.len();
    out.resize(length + rest.len(), 0);
    let mut after_blank = false;
    for &byte in rest {
        let blank = scan::is_blank(byte);
        out[length] = if blank { b' ' } else { byte };
        length += usize::from(!(blank && after_blank));
        after_blank = blank;
    }
    out.truncate(length);
}

fn is_kill_comment(line: &[u8]) -> bool {
    let (marker, comment) = scan::split_while(line.trim_ascii_start(), |byte| byte == b'#');
    !marker.is_empty() && comment.starts_with(b" kill:")
}

/// Of a loop comment only the `#` stays, and only if nothing else is on the line.
fn without_loop_comment(line: &[u8]) -> &[u8] {
    let is_loop = |at: &usize| {
        ["# =>This Inner Loop Header:", "# in Loop:"]
            .iter()
            .any(|it| line[*at..].starts_with_str(it))
    };
    let line = memchr::memchr_iter(b'#', line).find(is_loop).map_or(line, |at| &line[..=at]);
    match line.strip_suffix(b"#").map(<[u8]>::trim_ascii_end) {
        Some(code) if !code.is_empty() => code,
        _ => line,
    }
}
