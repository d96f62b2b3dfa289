//! Which release's rules a suite is held to.

use std::fmt;

use serde::Serialize;

use crate::amdgpu::Llvm;
use crate::suite::Suite;

/// What named the version, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Authority {
    Flag,
    Suite,
    Checkout,
    Compiler,
    Newest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RuleVersion {
    pub llvm: Llvm,
    pub chosen_by: Authority,
    /// The version that was named. There may be no rules for it.
    pub named: u32,
    /// The version of the compiler, if one was looked for and found.
    pub compiler: Option<u32>,
}

impl RuleVersion {
    pub fn choose(flag: Option<Llvm>, suite: &Suite, compiler: Option<u32>) -> Self {
        let named = [
            (Authority::Flag, flag.map(|llvm| llvm as u32)),
            (Authority::Suite, suite.config.as_ref().and_then(|config| config.llvm)),
            (Authority::Checkout, suite.checkout_version),
            (Authority::Compiler, compiler),
        ];
        let first = named.into_iter().find_map(|(authority, major)| Some((authority, major?)));
        let (chosen_by, named) = first.unwrap_or((Authority::Newest, Llvm::NEWEST as u32));
        Self { llvm: Llvm::nearest(named), chosen_by, named, compiler }
    }

    /// Whether nothing named a version.
    pub fn is_guess(self) -> bool {
        self.chosen_by == Authority::Newest
    }

    /// What the user should know if the rules may not be those of the code.
    pub fn mismatch(self) -> Option<Mismatch> {
        let rules = self.llvm;
        let of = |owner, version| {
            (version != rules as u32).then_some(Mismatch { owner, version, rules })
        };
        of(self.chosen_by, self.named).or_else(|| of(Authority::Compiler, self.compiler?))
    }
}

/// A suite, checkout or compiler of another version than the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mismatch {
    owner: Authority,
    version: u32,
    rules: Llvm,
}

impl Mismatch {
    pub fn is_beyond_newest(self) -> bool {
        self.version > Llvm::NEWEST as u32
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { owner, version, rules } = *self;
        write!(f, "the {owner} is LLVM {version}, ")?;
        let nearest = Llvm::nearest(version) as u32;
        match version.cmp(&nearest) {
            std::cmp::Ordering::Greater => {
                write!(f, "newer than the newest rules, LLVM {nearest}'s")
            }
            std::cmp::Ordering::Less => write!(f, "older than the oldest rules, LLVM {nearest}'s"),
            std::cmp::Ordering::Equal => {
                write!(f, "but the rules are LLVM {}'s; see --llvm", rules as u32)
            }
        }
    }
}
