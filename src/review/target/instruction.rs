//! What a line of any target is, in the terms that `diff` and the digests share.

use std::ops::Range;

/// One line, classified.
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub class: Class,
    /// The operation, without what says how it is ordered: `ldadd` for `ldaddal`.
    pub name: String,
    /// The operation with all that bears on ordering, as in `buffer_inv sc1`.
    pub spelling: String,
    /// Which other accesses it keeps on their side.
    pub order: Grade,
    /// For which threads it does so.
    pub scope: Grade,
    pub marks: Vec<Mark>,
    /// What a wait waits for.
    pub counts: Vec<Count>,
    /// The positions of the operands that it writes, unless it names them before an `=`.
    pub results: Range<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Class {
    Load,
    Store,
    /// A read-modify-write.
    Atomic,
    /// An access that no other thread sees, such as a spill or the load of an argument.
    Private,
    Invalidate,
    WriteBack,
    /// A fence, or a barrier between threads.
    Barrier,
    Wait,
    Label,
    /// A branch or a return.
    Branch,
    Call,
    /// A remark of the compiler's, or its list of registers.
    Comment,
    /// Any other line that is no instruction.
    Directive,
    #[default]
    Other,
}

/// How much an instruction guarantees in one respect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Grade {
    /// A bit for each guarantee, so a stronger grade has all the bits of a weaker one.
    pub bits: u32,
    /// What a report calls it. Empty if it guarantees nothing.
    pub word: String,
}

/// A modifier that an instruction has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// Losing it weakens the instruction.
    Guarantee(&'static str),
    /// It promises nothing to other threads, as when it says what to keep in a cache.
    Hint(&'static str),
}

/// One counter of a wait.
#[derive(Clone, Debug)]
pub struct Count {
    pub counter: Counter,
    /// How many operations may still be in flight afterwards.
    pub count: u8,
    /// The instruction that would wait for this alone.
    pub spelling: String,
}

/// A hardware counter of operations in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Counter {
    /// Its place in a list of the target's counters.
    pub index: u8,
    pub name: &'static str,
    /// Whether a rule of the memory model speaks of it.
    pub may_order: bool,
}

/// What one counter of a wait achieves where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// It orders memory. Lines are counted from the start of the block.
    Ordering {
        /// The line before which its work must be complete.
        deadline: usize,
        /// The latest line whose work it completes, if that is in the block.
        source: Option<usize>,
    },
    /// It only makes a register ready.
    Register,
    /// It completes nothing.
    Idle,
}

impl Instruction {
    /// The name of every fence, so that a weaker kind is compared with the one that it replaced.
    pub const FENCE: &str = "a fence";

    /// An instruction that says nothing of ordering, and writes its first operand if its class may.
    pub fn new(class: Class, name: &str) -> Self {
        let writes = matches!(class, Class::Load | Class::Atomic | Class::Private | Class::Other);
        let name = if class.is_step() { name } else { "" };
        Self {
            class,
            name: name.to_owned(),
            spelling: name.to_owned(),
            results: 0..u8::from(writes),
            ..Self::default()
        }
    }

    pub fn fence(spelling: &str, bits: u32) -> Self {
        Self {
            spelling: spelling.to_owned(),
            order: Grade::new(bits, spelling),
            ..Self::new(Class::Barrier, Self::FENCE)
        }
    }

    /// Whether other threads can rely on it for more than on a plain access.
    pub fn is_ordered(&self) -> bool {
        self.class.is_fence()
            || self.class == Class::Atomic
            || self.order.bits | self.scope.bits != 0
            || self.marks.iter().any(|mark| matches!(mark, Mark::Guarantee(_)))
    }
}

impl Class {
    /// Whether it touches memory that other threads may see.
    pub fn is_access(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Atomic)
    }

    pub fn is_fence(self) -> bool {
        matches!(self, Self::Invalidate | Self::WriteBack | Self::Barrier)
    }

    /// Whether it is an access, a fence or a wait.
    pub fn is_ordering(self) -> bool {
        self.is_access() || self.is_fence() || self == Self::Wait
    }

    pub fn is_flow(self) -> bool {
        matches!(self, Self::Label | Self::Branch | Self::Call)
    }

    /// Whether it orders memory or steers the flow of control.
    pub fn is_step(self) -> bool {
        self.is_ordering() || self.is_flow()
    }

    /// Whether it adds to the size of a function.
    pub fn is_code(self) -> bool {
        !matches!(self, Self::Label | Self::Comment | Self::Directive)
    }
}

impl Grade {
    /// The compiler moves nothing across it, and splits nothing.
    pub const ATOMIC: u32 = 1;
    pub const COHERENT: u32 = 1 << 1;
    pub const ACQUIRE: u32 = 1 << 2;
    pub const RELEASE: u32 = 1 << 3;
    /// All threads agree on its place among its like.
    pub const SEQUENTIAL: u32 = 1 << 4;
    /// A hardware fence keeps loads before later loads, and so on.
    pub const LOAD_LOAD: u32 = 1 << 16;
    pub const LOAD_STORE: u32 = 1 << 17;
    pub const STORE_LOAD: u32 = 1 << 18;
    pub const STORE_STORE: u32 = 1 << 19;
    pub const FULL_FENCE: u32 = Self::ATOMIC | 0xf << 16;
    /// This bit and those above it are each target's own.
    pub const SPECIAL: u32 = 1 << 20;

    pub fn new(bits: u32, word: impl Into<String>) -> Self {
        Self { bits, word: word.into() }
    }

    /// One of a series in which each is stronger than the last.
    pub fn level(level: u32, word: impl Into<String>) -> Self {
        Self::new((1 << level) - 1, word)
    }

    /// The bits of one of LLVM's orderings.
    pub fn of_ordering(word: &str) -> Option<u32> {
        let relaxed = Self::ATOMIC | Self::COHERENT;
        Some(match word {
            "unordered" => Self::ATOMIC,
            "monotonic" => relaxed,
            "acquire" => relaxed | Self::ACQUIRE,
            "release" => relaxed | Self::RELEASE,
            "acq_rel" => relaxed | Self::ACQUIRE | Self::RELEASE,
            "seq_cst" => relaxed | Self::ACQUIRE | Self::RELEASE | Self::SEQUENTIAL,
            _ => return None,
        })
    }
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guarantee(name) | Self::Hint(name) => name,
        }
    }
}
