//! The lines of assembly by which the targets' rows recognise the parts of a function.

use bstr::ByteSlice;

pub(super) use testfile::assembly::{
    BEGIN_COMMENT, ends_cfi, is_directive, is_end_comment, is_function_end, starts_cfi,
};
use testfile::scan;

fn starts_with_any(text: &[u8], starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start.as_bytes()))
}

/// An indented line that is neither a directive nor a comment.
pub(super) fn is_instruction(line: &[u8]) -> bool {
    let (indent, text) = scan::split_while(line, scan::is_blank);
    !indent.is_empty() && text.first().is_some_and(u8::is_ascii_alphabetic)
}

pub(super) fn is_local_alias(line: &[u8]) -> bool {
    line.ends_with(b"$local:")
}

pub(super) fn is_local_alias_type(line: &[u8]) -> bool {
    is_directive(line, &[".type"]) && line.ends_with(b"$local,@function")
}

pub(super) fn is_function_begin(line: &[u8]) -> bool {
    starts_with_any(line, &[".Lfunc_begin", "Lfunc_begin"]) && line.ends_with(b":")
}

/// `# %bb.0:`
pub(super) fn is_block_comment(line: &[u8]) -> bool {
    matches!(line, [b'#', b' ' | b'\t', ..] | [b'#', b'#', b' ' | b'\t', ..])
}

pub(super) fn is_mips_prologue(line: &[u8]) -> bool {
    is_directive(line, &[".frame", ".mask", ".fmask", ".set"])
}

pub(super) fn is_x86_unwind_setup(line: &[u8]) -> bool {
    is_directive(
        line,
        &[".cfi_startproc", ".cfi_personality", ".cfi_lsda", ".seh_proc", ".seh_handler"],
    )
}

pub(super) fn is_aarch64_symbol(symbol: &[u8]) -> bool {
    symbol.strip_prefix(b"_").unwrap_or(symbol).first().is_some_and(u8::is_ascii_alphabetic)
}

pub(super) fn is_arm_symbol(symbol: &[u8]) -> bool {
    symbol.iter().all(|&byte| scan::is_identifier(byte) || byte == b'$')
}

pub(super) fn announces_name_without_dot(line: &[u8]) -> bool {
    line.split_once_str(BEGIN_COMMENT).is_some_and(|(_, name)| !name.contains(&b'.'))
}

pub(super) fn ends_x86_function(rest: &[u8]) -> bool {
    let labels_size = || {
        let mut lines = scan::lines(rest);
        lines.next().is_some_and(|line| line.ends_with(b":"))
            && is_directive(lines.rest(), &[".size"])
    };
    match rest.first() {
        Some(b'#') => is_end_comment(rest),
        Some(b'.' | b'L' | b'$') => {
            starts_with_any(rest, &[".cfi_endproc", ".globl", ".comm", ".section", ".subsection"])
                || labels_size()
        }
        _ => false,
    }
}

/// On AIX a function ends with the label of its traceback table.
pub(super) fn ends_powerpc_function(rest: &[u8]) -> bool {
    let starts_table = |line: &[u8]| line.ends_with(b"# Traceback table begin");
    is_function_end(rest)
        || rest.starts_with(b"L..") && scan::lines(rest).nth(1).is_some_and(starts_table)
}
