//! AMDGPU assembly: review's only use of `crate::amdgpu`.

mod waits;

use bstr::ByteSlice;
use testfile::Feed;

use super::instruction::{Class, Count, Counter, Grade, Instruction, Mark};
use super::register::{self, Register};
use super::{Table, assembly};
use crate::amdgpu::audit::Subject;
use crate::amdgpu::instruction::{self as isa, AccessKind, Bit, Bits, Flow, Unit};
use crate::review::shape::Shape;
use crate::suite::Parsed;

pub use crate::amdgpu::audit::Violation;
pub use crate::amdgpu::ir::Function;
pub use waits::Compilation;

pub const TABLE: Table = Table { comments: &[";"], register, opcode: assembly::mnemonic, read };

/// The bits that decide which threads see an access. The others are hints.
const COHERENCE: Bits = Bits::of(&[
    Bit::Glc,
    Bit::Dlc,
    Bit::Scc,
    Bit::Sc0,
    Bit::Sc1,
    Bit::ScopeSe,
    Bit::ScopeDev,
    Bit::ScopeSys,
]);

fn register(word: &str) -> Option<Register> {
    let is_file = |file: &str| matches!(file, "v" | "s" | "a" | "ttmp");
    if let Some((file, range)) = word.split_once('[').filter(|(file, _)| is_file(file)) {
        let (first, last) = range.strip_suffix(']')?.split_once(':')?;
        let first = first.parse().ok()?;
        let more = last.parse::<u8>().ok()?.checked_sub(first)?;
        let placeholder =
            if more == 1 { format!("{file}[#:#]") } else { format!("{file}[#:#+{more}]") };
        let width = more.saturating_add(1);
        return Some(Register { width, ..Register::new(placeholder, file, first.into()) });
    }
    match register::split(word) {
        Some((file, at, half)) if is_file(file) => {
            Some(Register::new(format!("{file}#{half}"), file, at))
        }
        _ => Register::label(word),
    }
}

fn read(pattern: &[u8], shape: &Shape) -> Instruction {
    let line = isa::Instruction::parse(pattern);
    let class = class(&line);
    let has = |parts: &[&str]| parts.iter().any(|part| line.mnemonic.contains_str(part));
    let results = match class {
        Class::Other if has(&["_co_", "_mad_u64", "_mad_i64", "_div_scale"]) => 0..2,
        Class::Other => 0..u8::from(!has(&["s_cmp", "s_bitcmp", "v_cmpx"])),
        Class::Atomic => 0..u8::from(line.returns()),
        _ => 0..u8::from(line.access().is_some_and(|it| it.kind == AccessKind::Load)),
    };
    if class == Class::Other {
        return assembly::read_frame(shape)
            .unwrap_or(Instruction { results, ..Default::default() });
    }
    let (name, bits) = (line.mnemonic.to_str_lossy().into_owned(), line.cache_bits());
    let others = bits.without(Bits::SCOPE);
    let mark = |bit: Bit| match COHERENCE.contains(bit) {
        true => Mark::Guarantee(bit.name()),
        false => Mark::Hint(bit.name()),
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
        order: Grade::default(),
        results,
    }
}

/// A cache operation, barrier or wait of MIR, whose last operand is `immediate`.
pub fn read_mir(opcode: &str, immediate: i64) -> Option<Instruction> {
    let name = opcode.trim_end_matches("_soft");
    let class = class(&isa::Instruction::parse(name.to_ascii_lowercase().as_bytes()));
    let mut instruction = Instruction::new(class, name);
    match class {
        // The counts are packed in bits, and a count of 0 waits for the most.
        Class::Wait => {
            instruction.order = Grade::new(!immediate as u32 & 0xffff, immediate.to_string())
        }
        Class::Invalidate | Class::WriteBack => {
            instruction.scope = Grade::level(policy_level(immediate), immediate.to_string());
        }
        Class::Barrier => {}
        _ => return None,
    }
    Some(instruction)
}

/// The cache policy among the `immediates` of a vector access in MIR, unless it is the default.
pub fn cache_policy(opcode: &str, immediates: &[i64]) -> Option<Grade> {
    let is_atomic = opcode.contains("_ATOMIC_");
    let from_end = match opcode.split('_').next()? {
        "FLAT" | "GLOBAL" | "SCRATCH" => 0,
        // A load or a store has its swizzle bit last.
        "BUFFER" | "TBUFFER" => usize::from(!is_atomic),
        _ => return None,
    };
    // On an atomic, 1 only asks for the old value.
    let policy = immediates.iter().nth_back(from_end)? & !i64::from(is_atomic);
    let dlc = u32::from(policy & 4 != 0) << 3;
    let bits = Grade::level(policy_level(policy), "").bits | dlc;
    (policy != 0).then(|| Grade::new(bits, format!("cache policy {policy}")))
}

/// `glc` and `sc0` are 1, and `sc1` is 16. From gfx12, 8 and 16 hold the scope.
fn policy_level(policy: i64) -> u32 {
    u32::from(policy & 9 != 0) + 2 * u32::from(policy & 16 != 0)
}

fn class(line: &isa::Instruction) -> Class {
    match line.class {
        isa::Class::Access(access) => match access.kind {
            _ if line.is_spill() => Class::Private,
            AccessKind::Load if access.unit == Unit::Scalar && !line.bits.intersects(COHERENCE) => {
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
        isa::Class::Flow(Flow::Call) => Class::Call,
        isa::Class::Flow(_) => Class::Branch,
        isa::Class::Other => Class::Other,
    }
}

/// No rule of the memory model speaks of exports or of scalar loads.
fn may_order(counter: isa::Counter) -> bool {
    !matches!(counter, isa::Counter::Exp | isa::Counter::Km)
}

fn count((counter, count): (isa::Counter, u8)) -> Count {
    use isa::Counter::*;
    let name = counter.name();
    Count {
        counter: Counter { index: counter as u8, name, may_order: may_order(counter) },
        count,
        spelling: match counter {
            Vm | Exp | Lgkm => format!("s_waitcnt {name}({count})"),
            Vs => format!("s_waitcnt_vscnt {count:#x}"),
            _ => format!("s_wait_{name} {count:#x}"),
        },
    }
}

/// What the memory model finds wrong in the `wanted` functions under `feeds`, and whose rules it applied.
pub fn audit(
    parsed: &Parsed,
    feeds: Vec<&Feed>,
    wanted: impl Fn(&str) -> bool,
) -> (u32, Vec<Violation>) {
    let mut subject = Subject::new(parsed, feeds, None);
    subject.retain(wanted);
    (subject.llvm() as u32, subject.audit_checks().violations)
}
