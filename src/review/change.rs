//! A distinct change: the unit by which a diff is grouped, and how much it matters.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

/// Opens the subject when a RUN line came or went. Its name follows.
pub const RUN_LINE_FOR: &str = "the RUN line for ";

/// One instruction, bit or piece of coverage that was gained, lost or altered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Change {
    pub rank: Rank,
    pub verb: &'static str,
    pub subject: Cow<'static, str>,
    /// The subject without its types. Changes that agree in this are one.
    pub general: Option<String>,
    /// What a crowded report may sum it up under, such as its opcode.
    pub family: Option<String>,
}

/// How much a change matters, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    AtomicLost,
    GuaranteeWeaker,
    OrderWeaker,
    WaitWeaker,
    OrderingAltered,
    GuaranteeStronger,
    WaitStronger,
    FenceGained,
    CoverageLost,
    CoverageAltered,
    CoverageGained,
    Instruction,
    /// Other operands, where instructions came or went around them.
    Consequence,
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
        Self { rank, verb, subject: subject.into(), general: None, family: None }
    }

    pub fn in_family(self, family: &str) -> Self {
        Self { family: Some(family.to_owned()), ..self }
    }

    pub fn or_generally(self, subject: String) -> Self {
        Self { general: Some(subject), ..self }
    }

    pub fn section(&self) -> Section {
        use Rank::*;
        match self.rank {
            AtomicLost | GuaranteeWeaker | OrderWeaker | WaitWeaker => Section::Weaker,
            OrderingAltered => Section::Altered,
            GuaranteeStronger | WaitStronger | FenceGained => Section::Stronger,
            CoverageLost | CoverageAltered | CoverageGained => Section::Coverage,
            Instruction | Consequence => Section::Instructions,
            Cosmetic => Section::Cosmetic,
        }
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
