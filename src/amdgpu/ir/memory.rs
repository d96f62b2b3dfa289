//! What a function's text says about the memory that it can reach, where assembly leaves that open.

use bstr::ByteSlice;
use testfile::ir::syntax;

/// Which loads straight into LDS a function has. Before gfx1250 both forms are one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LdsLoads {
    #[default]
    Absent,
    /// The compiler must wait for them.
    Synchronous,
    /// The program waits for them.
    Asynchronous,
    Mixed,
}

impl LdsLoads {
    pub(super) fn of_intrinsic(name: &[u8]) -> Self {
        let mentions = |parts: [&str; 2]| parts.iter().any(|part| name.contains_str(part));
        if mentions(["load.lds", "load.to.lds"]) && !name.contains_str("tensor") {
            Self::Synchronous
        } else if mentions(["load.async.lds", "load.async.to.lds"]) {
            Self::Asynchronous
        } else {
            Self::Absent
        }
    }

    pub(super) fn of<'a>(code: impl Iterator<Item = &'a [u8]>) -> Self {
        let intrinsics = code.flat_map(|line| syntax::names_after(line, "@llvm.amdgcn."));
        intrinsics.map(Self::of_intrinsic).fold(Self::Absent, |known, new| match (known, new) {
            (Self::Absent, only) | (only, Self::Absent) => only,
            _ if known == new => known,
            _ => Self::Mixed,
        })
    }
}

/// Whether a line names a pointer without an address space.
pub(super) fn has_generic_pointer(line: &[u8]) -> bool {
    line.find_iter("ptr").any(|at| {
        let is_word = !line[..at]
            .last()
            .is_some_and(|&it| testfile::ir::is_name_byte(it) || b"%@".contains(&it));
        let (word, rest) = testfile::ir::split_name(&line[at..]);
        let space = rest.trim_ascii_start().strip_prefix(b"addrspace(");
        is_word && word == b"ptr" && space.is_none_or(|space| space.starts_with(b"0)"))
    })
}

/// Whether a line may lead to an access that is known to be global.
pub(super) fn may_access_global(line: &[u8]) -> bool {
    let is_global = |space: &[u8]| !matches!(space, b"0" | b"2" | b"3" | b"5");
    syntax::names_after(line, "addrspace(").any(is_global) || line.contains_str("addrspacecast")
}

/// Whether a line may tell the compiler that two LDS accesses do not alias. It needs metadata on
/// them, which it makes itself for `noalias` arguments and for separate variables.
pub(super) fn may_separate_lds(line: &[u8]) -> bool {
    let is_variable = |name: &[u8]| !name.starts_with(b"llvm.");
    ["noalias", "!alias.scope", "!tbaa"].iter().any(|mark| line.contains_str(mark))
        || line.contains_str("addrspace(3)")
            && !line.starts_with(b"define")
            && syntax::names_after(line, "@").any(is_variable)
}
