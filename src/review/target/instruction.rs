//! What a line of any target is, in the terms that `diff` and the digests share.

/// One line, classified.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    pub class: Class,
    /// The operation, without what says how it is ordered.
    pub name: String,
    /// The name with all that bears on ordering, as in `buffer_inv sc1`.
    pub spelling: String,
    /// Which threads it is ordered with.
    pub scope: Grade,
    pub marks: Vec<Mark>,
    /// What a wait waits for.
    pub counts: Vec<Count>,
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
    /// A branch, call or return.
    Flow,
    /// A remark of the compiler's.
    Comment,
    #[default]
    Other,
}

/// How much an instruction guarantees in one respect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Grade {
    /// A bit for each guarantee, so a stronger grade has all the bits of a weaker one.
    pub bits: u32,
    /// As it is written. Empty if it goes without saying.
    pub word: String,
}

/// A modifier that an instruction has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// Losing it weakens the instruction.
    Guarantee(&'static str),
    /// It only says what to keep in a cache.
    Hint(&'static str),
}

/// One counter of a wait.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

    /// Whether it orders memory or steers the flow of control.
    pub fn is_step(self) -> bool {
        self.is_ordering() || matches!(self, Self::Label | Self::Flow)
    }
}

impl Grade {
    /// One of a series in which each is stronger than the last.
    pub fn level(level: u32, word: impl Into<String>) -> Self {
        Self { bits: (1 << level) - 1, word: word.into() }
    }
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guarantee(name) | Self::Hint(name) => name,
        }
    }
}
