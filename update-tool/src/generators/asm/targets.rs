//! The targets, as a table: how each one's assembly marks out a function, and how it is scrubbed.
//!
//! The rows say what LLVM's script accepts, not all that the targets print, because its limits
//! decide which lines existing tests check. `testfile::assembly` finds the functions that they miss.

use super::marks::*;
use super::scrub::Scrubber::{self, Arm, Plain, PowerPc, X86};
use Heading::{Announced, Commented, Label, Unquoted};
use Preamble::{Before, Optional, OptionalWithIndent, Repeated, Required};

pub(super) type LineTest = fn(&[u8]) -> bool;

/// How a function starts.
#[derive(Clone, Copy)]
pub(super) enum Heading {
    /// `name: # @name` or `_name: # @name`, with this comment character.
    Commented(u8),
    /// The same with `#`, but only if the name needs no quotes.
    Unquoted,
    /// `name:` if the symbol passes the test, with or without such a comment.
    Label(u8, LineTest),
    /// `_name:`, with or without such a comment.
    Underscored(u8),
    /// `.type name,@function`, then the label.
    Typed,
    /// `-- Begin function name` on a line that passes the test, and the label some lines on.
    Announced(LineTest),
    /// `.func name(` and the parameters.
    Ptx,
    /// `OpName %1 "name"`, and `%1 = OpFunction` further down.
    SpirV,
    /// The title of a selection DAG.
    Dag,
}

/// A rule for the lines between the heading and the body, which are not checked.
#[derive(Clone, Copy)]
pub(super) enum Preamble {
    Optional(LineTest),
    /// The next line loses its indentation as well.
    OptionalWithIndent(LineTest),
    Required(LineTest),
    Repeated(LineTest),
    /// The body has to start with such a line.
    Before(LineTest),
}

/// Which empty lines at the end of a body are checked.
#[derive(Clone, Copy)]
pub(super) enum Blanks {
    All,
    AllButOne,
    None,
}

pub(super) struct Target {
    /// The longest one that a triple starts with wins.
    triples: &'static [&'static str],
    pub heading: Heading,
    pub preamble: &'static [Preamble],
    /// Whether the body is over, given the rest of the output from a line's first word on.
    pub end: LineTest,
    /// Lines right before the end that are not checked.
    pub epilogue: LineTest,
    pub blanks: Blanks,
    pub scrubber: Scrubber,
}

/// What most targets have in common.
const USUAL: Target = Target {
    triples: &[],
    heading: Commented(b'#'),
    preamble: &[],
    end: is_function_end,
    epilogue: |_| false,
    blanks: Blanks::None,
    scrubber: Plain,
};

const APPLE_ARM: Target = Target {
    heading: Heading::Underscored(b'@'),
    end: is_end_comment,
    blanks: Blanks::All,
    scrubber: Arm,
    ..USUAL
};

const LOCAL_ALIAS: [Preamble; 2] = [Optional(is_local_alias), Optional(is_local_alias_type)];
const CFI: &[Preamble] = &[Optional(starts_cfi)];
const APPLE_CFI: &[Preamble] = &[OptionalWithIndent(starts_cfi)];
const TO_FIRST_BLOCK: &[Preamble] = &[
    LOCAL_ALIAS[0],
    LOCAL_ALIAS[1],
    Optional(is_function_begin),
    Repeated(|line| !line.contains(&b':') && !is_block_comment(line)),
    Before(is_block_comment),
];
const TO_MIPS_PROLOGUE: Preamble =
    Repeated(|line| !line.contains(&b':') && !is_mips_prologue(line));

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    Target {
        triples: &["aarch64", "arm64", "arm64ec"],
        heading: Label(b'/', is_aarch64_symbol), preamble: CFI,
        end: |rest| is_function_end(rest) || is_end_comment(rest), scrubber: Arm, ..USUAL
    },
    Target {
        triples: &["aarch64-apple-darwin", "aarch64-apple-ios", "aarch64-apple-macosx", "arm64_32", "arm64e",
                   "arm64-apple-darwin", "arm64-apple-ios", "arm64-apple-macosx"],
        heading: Commented(b';'), preamble: APPLE_CFI, epilogue: ends_cfi, ..APPLE_ARM
    },
    Target {
        triples: &["amdgcn", "amdgpu", "r600"],
        heading: Heading::Typed, end: |rest| is_function_end(rest) || rest.starts_with(b".section"), ..USUAL
    },
    Target {
        triples: &["arm", "thumb"],
        heading: Label(b'@', is_arm_symbol),
        preamble: &[LOCAL_ALIAS[0], LOCAL_ALIAS[1], Required(|line| is_directive(line, &[".fnstart"]))],
        blanks: Blanks::All, scrubber: Arm, ..USUAL
    },
    Target { triples: &["armv7-apple-ios", "thumbv7-apple-ios"], ..APPLE_ARM },
    Target {
        triples: &["armv7-apple-darwin", "armv7k-apple-watchos", "thumbv7k-apple-watchos"],
        heading: Announced(|line| is_directive(line, &[".globl"])), ..APPLE_ARM
    },
    Target { triples: &["thumbv7-apple-darwin"], blanks: Blanks::AllButOne, ..APPLE_ARM },
    Target {
        triples: &["thumbv7s-apple-darwin"],
        end: |rest| rest.starts_with(b".data_region\n"), blanks: Blanks::AllButOne, ..APPLE_ARM
    },
    Target {
        triples: &["thumb-macho", "thumbv5-macho"],
        preamble: APPLE_CFI, end: ends_cfi, blanks: Blanks::AllButOne, ..APPLE_ARM
    },
    Target { triples: &["avr", "msp430"], heading: Commented(b';'), blanks: Blanks::AllButOne, ..USUAL },
    Target { triples: &["bpf"], preamble: CFI, ..USUAL },
    Target { triples: &["csky"], heading: Unquoted, preamble: TO_FIRST_BLOCK, scrubber: Arm, ..USUAL },
    Target { triples: &["hexagon"], heading: Commented(b'/'), blanks: Blanks::AllButOne, ..USUAL },
    Target { triples: &["lanai"], heading: Commented(b'!'), preamble: CFI, ..USUAL },
    Target { triples: &["loongarch32", "loongarch64", "riscv32", "riscv64"], preamble: TO_FIRST_BLOCK, ..USUAL },
    Target { triples: &["m68k"], heading: Commented(b';'), preamble: &LOCAL_ALIAS, ..USUAL },
    Target {
        triples: &["mips"],
        preamble: &[TO_MIPS_PROLOGUE, Optional(|line| line.starts_with(b".Ltmp")), TO_MIPS_PROLOGUE,
                    Required(is_mips_prologue), Repeated(is_mips_prologue)],
        end: |rest| rest.starts_with(b".end"), epilogue: |line| is_directive(line, &[".set"]),
        blanks: Blanks::AllButOne, ..USUAL
    },
    Target { triples: &["nvptx"], heading: Heading::Ptx, end: is_end_comment, ..USUAL },
    Target {
        triples: &["powerpc", "ppc32", "ppc64"],
        heading: Announced(announces_name_without_dot), preamble: &[Repeated(|line| !line.contains(&b'#'))],
        end: ends_powerpc_function, epilogue: |line| is_directive(line, &[".long", ".quad", ".byte", ".vbyte"]),
        blanks: Blanks::AllButOne, scrubber: PowerPc,
    },
    Target {
        triples: &["riscv32-apple-none-macho"],
        heading: Commented(b';'), preamble: CFI, end: is_end_comment, epilogue: ends_cfi, ..USUAL
    },
    Target { triples: &["s390x"], preamble: CFI, blanks: Blanks::AllButOne, ..USUAL },
    Target { triples: &["sparc"], heading: Commented(b'!'), ..USUAL },
    Target { triples: &["spirv"], heading: Heading::SpirV, ..USUAL },
    Target { triples: &["ve"], heading: Unquoted, preamble: TO_FIRST_BLOCK, ..USUAL },
    Target {
        triples: &["wasm32", "wasm64"],
        end: |rest| is_function_end(rest) || rest.starts_with(b"end_function"), ..USUAL
    },
    Target {
        triples: &["x86", "i386", "i486", "i586", "i686", "amd64"],
        preamble: &[Optional(is_function_begin), LOCAL_ALIAS[0], LOCAL_ALIAS[1], Repeated(is_x86_unwind_setup),
                    Before(is_block_comment)],
        end: ends_x86_function, scrubber: X86, ..USUAL
    },
    Target { triples: &["xtensa"], heading: Unquoted, blanks: Blanks::AllButOne, ..USUAL },
];

/// What `-debug-only=isel` prints, on any target.
pub(super) const SELECTION_DAG: Target = Target {
    heading: Heading::Dag,
    end: |rest| rest.starts_with(b"Total amount of phi nodes to update:"),
    blanks: Blanks::AllButOne,
    ..USUAL
};

/// LLVM's script reads the output for any other `-march` as x86's.
const KNOWN_ARCHITECTURES: [&str; 8] =
    ["amdgcn", "amdgpu", "r600", "mips", "nvptx64", "sparc", "hexagon", "ve"];

pub(super) fn for_triple(triple: &str) -> Option<&'static Target> {
    let starts =
        TARGETS.iter().flat_map(|target| target.triples.iter().map(move |start| (start, target)));
    let fitting = starts.filter(|(start, _)| triple.starts_with(**start));
    fitting.max_by_key(|(start, _)| start.len()).map(|(_, target)| target)
}

pub(super) fn for_architecture(march: &str) -> Option<&'static Target> {
    for_triple(
        KNOWN_ARCHITECTURES.into_iter().find(|known| march.starts_with(known)).unwrap_or("x86"),
    )
}
