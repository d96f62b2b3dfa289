//! The accesses and ordering instructions of a block: what `diff` ranks first and a digest lists.

use std::iter;
use std::sync::LazyLock;

use bstr::ByteSlice;
use filecheck::Kind;
use regex::bytes::Regex;

use crate::amdgpu::instruction::{AccessKind, Class, Instruction, Unit};
use testfile::expected::{Check, Function};

/// A `-COUNT-n:` check stands for this many instructions at most.
const MAX_REPEATS: usize = 256;

/// The instructions that `check` expects, if they order memory or steer the flow of control.
///
/// Kernel-argument loads and spills are left out: they come and go with register allocation.
pub fn steps<'t>(check: &Check<'t>) -> impl Iterator<Item = Instruction<'t>> + use<'t> {
    let instruction = Instruction::parse(check.pattern);
    let is_private = instruction.access().is_some_and(|access| {
        let is_constant = access.unit == Unit::Scalar && access.kind == AccessKind::Load;
        is_constant && instruction.bits.is_empty() || instruction.is_spill()
    });
    let repeats = match check.kind {
        _ if is_private || instruction.class == Class::Other => 0,
        Kind::Label | Kind::Not | Kind::Same | Kind::Empty => 0,
        Kind::Count(count) => MAX_REPEATS.min(count as usize),
        Kind::Plain | Kind::Next | Kind::Dag => 1,
    };
    iter::repeat_n(instruction, repeats)
}

/// `buffer_inv sc1`: the mnemonic and the bits that steer caches.
pub fn spelling(instruction: &Instruction) -> String {
    let (mnemonic, bits) = (instruction.mnemonic.as_bstr(), instruction.cache_bits());
    if bits.is_empty() { mnemonic.to_string() } else { format!("{mnemonic} {bits}") }
}

/// The lines of a function's input that ask for ordering.
pub fn synchronising_lines<'t>(
    function: &Function<'t>,
) -> impl Iterator<Item = &'t [u8]> + use<'t> {
    static ASKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("atomic|cmpxchg |fence |volatile |barrier|!nontemporal").expect("a valid regex")
    });
    let body = function.code().skip(1).filter(|line| !line.ends_with(b":"));
    body.filter(|line| ASKS.is_match(line))
}
