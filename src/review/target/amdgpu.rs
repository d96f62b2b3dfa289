//! AMDGPU assembly: the one file through which review uses `crate::amdgpu`.

use bstr::ByteSlice;

use super::instruction::{Class, Count, Counter, Grade, Instruction, Mark};
use crate::amdgpu::audit::Subject;
use crate::amdgpu::instruction::{self as isa, AccessKind, Bit, Bits, Flow, Unit};
use crate::suite::Parsed;

pub use crate::amdgpu::audit::Violation;

pub fn read(pattern: &[u8]) -> Instruction {
    let line = isa::Instruction::parse(pattern);
    let class = class(&line);
    if class == Class::Other {
        return Instruction::default();
    }
    let (name, bits) = (line.mnemonic.to_str_lossy().into_owned(), line.cache_bits());
    let others = bits.without(Bits::SCOPE);
    let mark = |bit: Bit| match bit {
        Bit::Glc | Bit::Dlc | Bit::Scc => Mark::Guarantee(bit.name()),
        _ => Mark::Hint(bit.name()),
    };
    Instruction {
        class,
        spelling: if bits.is_empty() { name.clone() } else { format!("{name} {bits}") },
        name,
        scope: Grade::level(line.reach() as u32, bits.without(others).to_string()),
        marks: others.iter().map(mark).collect(),
        counts: match line.class {
            isa::Class::Wait(wait) => wait.counts().map(count).collect(),
            _ => Vec::new(),
        },
    }
}

fn class(line: &isa::Instruction) -> Class {
    match line.class {
        isa::Class::Access(access) => match access.kind {
            _ if line.is_spill() => Class::Private,
            AccessKind::Load if access.unit == Unit::Scalar && line.bits.is_empty() => {
                Class::Private
            }
            AccessKind::Load => Class::Load,
            AccessKind::Store => Class::Store,
            AccessKind::Atomic => Class::Atomic,
        },
        isa::Class::Wait(_) => Class::Wait,
        isa::Class::Invalidate => Class::Invalidate,
        isa::Class::WriteBack => Class::WriteBack,
        isa::Class::Barrier => Class::Barrier,
        isa::Class::Flow(Flow::Label) => Class::Label,
        isa::Class::Flow(_) => Class::Flow,
        isa::Class::Other => Class::Other,
    }
}

fn count((counter, count): (isa::Counter, u8)) -> Count {
    use isa::Counter::*;
    let name = counter.name();
    Count {
        counter: Counter { index: counter as u8, name, may_order: !matches!(counter, Exp | Km) },
        count,
        spelling: match counter {
            Vm | Exp | Lgkm => format!("s_waitcnt {name}({count})"),
            Vs => format!("s_waitcnt_vscnt {count:#x}"),
            _ => format!("s_wait_{name} {count:#x}"),
        },
    }
}

/// What the memory model finds wrong in the `wanted` functions, and whose rules it applied.
pub fn audit(parsed: &Parsed, wanted: impl Fn(&str) -> bool) -> (u32, Vec<Violation>) {
    let mut subject = Subject::new(parsed, parsed.feeds().unwrap_or_default(), None);
    subject.retain(wanted);
    (subject.llvm() as u32, subject.audit_checks().violations)
}
