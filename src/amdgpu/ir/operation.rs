//! One IR instruction that touches or orders memory.

use bstr::ByteSlice;
use testfile::ir::syntax;

use super::{Atomicity, LdsLoads, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// An `atomicrmw`, a `cmpxchg` or an atomic intrinsic.
    Rmw,
    Fence,
    Barrier,
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Region,
    Local,
    Constant,
    Private,
    /// A buffer fat pointer.
    Buffer,
    /// An intrinsic's, which is not worked out.
    Any,
}

#[derive(Clone, Debug)]
pub struct Operation<'a> {
    pub line: usize,
    pub text: &'a [u8],
    /// The index of its basic block.
    pub block: usize,
    /// Every call of the function executes it.
    pub is_unconditional: bool,
    pub kind: Kind,
    pub space: Space,
    pub atomic: Option<Atomicity>,
    pub volatile: bool,
    pub nontemporal: bool,
    pub last_use: bool,
    /// A load or store that is wide or misaligned, and so may become several instructions.
    pub may_split: bool,
    /// How many bytes a load or store moves, if its type says so plainly.
    pub size: Option<u32>,
    pub is_cmpxchg: bool,
    /// An rmw that does floating-point arithmetic.
    pub is_float: bool,
    /// An rmw that writes back what it read, such as `or 0`.
    pub is_idempotent: bool,
    /// The result reaches a `ret` or a `store`.
    pub is_used: bool,
    tags: Vec<(&'a [u8], &'a [u8])>,
}

/// Intrinsics that LLVM's parser turns into an `atomicrmw`.
const RETIRED_RMWS: [&str; 2] = ["atomic.inc.", "atomic.dec."];

impl Space {
    /// The address space of a pointer operand.
    fn parse(operand: &[u8]) -> Self {
        let from_type = match syntax::words(operand).position(|word| word == b"ptr") {
            Some(at) => syntax::words(operand).nth(at + 1),
            None => syntax::words(operand).rfind(|word| word.ends_with(b"*")),
        };
        match from_type.and_then(|word| word.strip_prefix(b"addrspace(")).map(syntax::name) {
            None | Some(b"0") => Self::Generic,
            Some(b"2") => Self::Region,
            Some(b"3") => Self::Local,
            Some(b"4" | b"6") => Self::Constant,
            Some(b"5") => Self::Private,
            Some(b"7" | b"9") => Self::Buffer,
            Some(_) => Self::Global,
        }
    }
}

impl<'a> Operation<'a> {
    /// Reads `instruction`, which is `text` without the name of its result.
    pub(super) fn parse(
        text: &'a [u8],
        instruction: &'a [u8],
        module: &Module<'a>,
    ) -> Option<Self> {
        let opcode = syntax::name(instruction);
        // Which operand is the pointer, and which ends in the ordering.
        let (kind, pointer, ordering) = match opcode {
            b"load" => (Kind::Load, 1, 1),
            b"store" => (Kind::Store, 1, 1),
            b"atomicrmw" => (Kind::Rmw, 0, 1),
            b"cmpxchg" => (Kind::Rmw, 0, 2),
            b"fence" => (Kind::Fence, 0, 0),
            b"call" | b"tail" | b"musttail" | b"notail" => return Self::call(text, instruction),
            _ => return None,
        };
        let operands = syntax::operands(instruction);
        let operand = |index| operands.get(index).copied().unwrap_or_default();
        let has_keyword = |keyword: &[u8]| syntax::words(operand(0)).any(|word| word == keyword);
        let attachment =
            |name: &[u8]| operands.iter().find_map(|operand| operand.strip_prefix(name));
        let type_or_arithmetic =
            syntax::words(operand(0)).skip(1).find(|&word| word != b"volatile");
        let arithmetic = type_or_arithmetic.filter(|_| opcode == b"atomicrmw").unwrap_or_default();
        let is_atomic = matches!(kind, Kind::Rmw | Kind::Fence) || has_keyword(b"atomic");
        Some(Self {
            space: Space::parse(operand(pointer)),
            atomic: is_atomic.then(|| Atomicity::parse(operand(ordering))),
            volatile: has_keyword(b"volatile"),
            nontemporal: attachment(b"!nontemporal").is_some(),
            last_use: kind == Kind::Load && attachment(b"!amdgpu.last.use").is_some(),
            may_split: !is_atomic && may_split(type_or_arithmetic, attachment(b"align ")),
            size: size_of_value(operand(0)),
            is_cmpxchg: opcode == b"cmpxchg",
            is_float: arithmetic.starts_with(b"f"),
            is_idempotent: is_idempotent(arithmetic, operand(1)),
            tags: attachment(b"!mmra").map(|node| module.tags(node)).unwrap_or_default(),
            ..Self::plain(text, kind)
        })
    }

    /// Reads a line of opt's output, or the pattern that checks it.
    pub fn printed(line: usize, text: &'a [u8]) -> Option<Self> {
        let text = text.trim_ascii();
        let instruction = match text.first()? {
            b'%' | b'[' | b'{' => text.split_once_str(" = ")?.1,
            _ => text,
        };
        Some(Self { line, ..Self::parse(text, instruction, &Module::default())? })
    }

    /// Whether it is an atomic or a fence, other than an intrinsic that stays one.
    pub fn is_atomic_instruction(&self) -> bool {
        self.atomic.is_some() && self.space != Space::Any
    }

    /// Whether the memory model has anything to say about it.
    pub fn is_audited(&self) -> bool {
        let is_marked = self.volatile || self.nontemporal || self.last_use;
        self.atomic.is_some() || is_marked && self.space != Space::Constant
    }

    pub fn has_tag(&self, prefix: &str, suffix: &str) -> bool {
        self.tags.contains(&(prefix.as_bytes(), suffix.as_bytes()))
    }

    fn plain(text: &'a [u8], kind: Kind) -> Self {
        Self {
            line: 0,
            text,
            block: 0,
            is_unconditional: false,
            kind,
            space: Space::Any,
            atomic: None,
            volatile: false,
            nontemporal: false,
            last_use: false,
            may_split: false,
            size: None,
            is_cmpxchg: false,
            is_float: false,
            is_idempotent: false,
            is_used: false,
            tags: Vec::new(),
        }
    }

    /// Calls are kept so that their instructions are not taken for an atomic's.
    fn call(text: &'a [u8], instruction: &'a [u8]) -> Option<Self> {
        if syntax::words(instruction).any(|word| word == b"asm") {
            return None;
        }
        let callee = syntax::names_after(instruction, "@").next().unwrap_or_default();
        if !callee.starts_with(b"llvm.") {
            return Some(Self::plain(text, Kind::Call));
        }
        let name = callee.strip_prefix(b"llvm.amdgcn.")?;
        let mentions = |parts: &[&str]| parts.iter().any(|part| name.contains_str(part));
        let kind = if name.starts_with(b"s.barrier") {
            Kind::Barrier
        } else if mentions(&["load", "sample", "gather4", "intersect", "ds.read"]) {
            Kind::Load
        } else if mentions(&["store"]) {
            Kind::Store
        } else if mentions(&["atomic", "ds.append", "ds.consume", "gs.reg"]) {
            Kind::Rmw
        } else {
            return None;
        };
        let mut operation = Self::plain(text, kind);
        if name.starts_with(b"cooperative.atomic") {
            operation.atomic = Some(Atomicity::UNKNOWN);
        } else if RETIRED_RMWS.iter().any(|start| name.starts_with(start.as_bytes())) {
            let (_, arguments) = instruction.split_once_str(name)?.1.split_once_str("(")?;
            let arguments = syntax::operands(arguments);
            operation.space = Space::parse(arguments[0]);
            operation.atomic = Some(Atomicity::of_retired_intrinsic(arguments.get(2).copied()));
        } else if LdsLoads::of_intrinsic(name) == LdsLoads::Synchronous {
            // An LDS DMA is a global load. Bit 31 of its last argument makes it volatile.
            let arguments = instruction.rsplit_once_str(")").map_or(instruction, |(head, _)| head);
            let policy = syntax::words(arguments).next_back()?.to_str().ok()?.parse::<i64>();
            operation.volatile = policy.is_ok_and(|policy| policy & 1 << 31 != 0);
            operation.nontemporal = instruction.contains_str("!nontemporal");
        }
        Some(operation)
    }
}

fn may_split(value_type: Option<&[u8]>, alignment: Option<&[u8]>) -> bool {
    match value_type {
        Some(b"i1" | b"i8") => false,
        Some(b"i16" | b"half" | b"bfloat") => matches!(alignment, Some(b"1")),
        Some(b"i32" | b"float") => matches!(alignment, Some(b"1" | b"2")),
        _ => true,
    }
}

/// The size of the type in `load volatile <4 x i32>` or `store i64 %v`. Aggregates have none.
fn size_of_value(operand: &[u8]) -> Option<u32> {
    let number = |digits: &[u8]| digits.to_str().ok()?.parse::<u32>().ok();
    let mut words = syntax::words(operand).skip(1).skip_while(|&word| word == b"volatile");
    let first = words.next()?;
    let (count, element) = match first.strip_prefix(b"<") {
        Some(count) => (number(count)?, words.nth(1)?),
        None => (1, first),
    };
    let bits = match syntax::name(element) {
        b"half" | b"bfloat" => 16,
        b"float" => 32,
        b"double" => 64,
        b"ptr" => match words.next().and_then(|word| syntax::between(word, "addrspace(", ")")) {
            None | Some(b"0" | b"1" | b"4") => 64,
            Some(b"2" | b"3" | b"5" | b"6") => 32,
            Some(_) => return None,
        },
        name => number(name.strip_prefix(b"i")?)?,
    };
    Some(count.checked_mul(bits)?.div_ceil(8))
}

fn is_idempotent(arithmetic: &[u8], value: &[u8]) -> bool {
    matches!(
        (arithmetic, syntax::words(value).nth(1)),
        (b"or" | b"add" | b"sub" | b"xor" | b"umax", Some(b"0")) | (b"and" | b"umin", Some(b"-1"))
    )
}
