//! A distinct change: the unit by which a diff is grouped, and how much it matters.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

/// One instruction, bit or piece of coverage that was gained, lost or altered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Change {
    pub rank: Rank,
    pub verb: &'static str,
    pub subject: Cow<'static, str>,
    /// The opcode or counter, for changes that a crowded report may sum up under it.
    pub family: Option<String>,
}

/// How much a change matters, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    AtomicLost,
    CacheWeaker,
    OrderWeaker,
    WaitWeaker,
    /// A wait in a function that does not synchronise guards a register, not other threads.
    DataWaitWeaker,
    OrderingAltered,
    DataWaitMoved,
    CacheStronger,
    WaitStronger,
    DataWaitStronger,
    CoverageLost,
    CoverageAltered,
    CoverageGained,
    Instruction,
    Cosmetic,
}

/// The parts of a report, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    /// Not a kind of change, but the audit's verdict on some.
    Broken,
    Weaker,
    Altered,
    Stronger,
    Coverage,
    Instructions,
    Cosmetic,
}

impl Change {
    pub fn new(rank: Rank, verb: &'static str, subject: impl Into<Cow<'static, str>>) -> Self {
        Self { rank, verb, subject: subject.into(), family: None }
    }

    pub fn section(&self) -> Section {
        use Rank::*;
        match self.rank {
            AtomicLost | CacheWeaker | OrderWeaker | WaitWeaker | DataWaitWeaker => Section::Weaker,
            OrderingAltered | DataWaitMoved => Section::Altered,
            CacheStronger | WaitStronger | DataWaitStronger => Section::Stronger,
            CoverageLost | CoverageAltered | CoverageGained => Section::Coverage,
            Instruction => Section::Instructions,
            Cosmetic => Section::Cosmetic,
        }
    }

    pub fn is_data_wait(&self) -> bool {
        matches!(self.rank, Rank::DataWaitWeaker | Rank::DataWaitMoved | Rank::DataWaitStronger)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.subject)
    }
}

impl Section {
    pub fn is_ordering(self) -> bool {
        self <= Self::Stronger
    }

    /// Whether a reviewer in a hurry may skip it.
    pub fn is_detail(self) -> bool {
        self >= Self::Instructions
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Broken => "Against the memory model",
            Self::Weaker => "Weaker ordering",
            Self::Altered => "Altered ordering",
            Self::Stronger => "Stronger ordering",
            Self::Coverage => "Coverage",
            Self::Instructions => "Other instructions",
            Self::Cosmetic => "Cosmetic",
        }
    }
}
