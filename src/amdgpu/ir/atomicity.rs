//! The ordering and the scope of an atomic.

use bstr::ByteSlice;
use testfile::ir::syntax;

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    SingleThread,
    Wavefront,
    Workgroup,
    Cluster,
    Agent,
    System,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomicity {
    /// For a `cmpxchg`, the ordering that serves both outcomes.
    pub ordering: Ordering,
    /// For a `cmpxchg`, the ordering of its success alone.
    pub on_success: Ordering,
    /// The ordering of a `cmpxchg` that fails, or else that of the operation's load alone.
    pub on_failure: Ordering,
    pub scope: Scope,
    pub one_address_space: bool,
}

impl Ordering {
    pub fn acquires(self, kind: Kind) -> bool {
        kind != Kind::Store && matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self, kind: Kind) -> bool {
        kind != Kind::Load && self >= Self::Release
    }

    /// Whether earlier accesses must be complete first.
    pub fn drains(self, kind: Kind) -> bool {
        self.releases(kind) || self == Self::SeqCst
    }

    fn parse(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"unordered" => Self::Unordered,
            b"monotonic" => Self::Monotonic,
            b"acquire" => Self::Acquire,
            b"release" => Self::Release,
            b"acq_rel" => Self::AcqRel,
            b"seq_cst" => Self::SeqCst,
            _ => return None,
        })
    }

    /// The ordering that serves both outcomes of a `cmpxchg`.
    fn merge(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Acquire, Self::Release) => Self::AcqRel,
            (_, stronger) => stronger,
        }
    }
}

impl Atomicity {
    /// What cannot be read is an operation of unknown scope, so that it is never passed.
    pub const UNKNOWN: Self = Self {
        ordering: Ordering::SeqCst,
        on_success: Ordering::SeqCst,
        on_failure: Ordering::SeqCst,
        scope: Scope::Unknown,
        one_address_space: false,
    };

    /// Whether it synchronises with every thread and address space that `other` does.
    pub fn reaches(self, other: Self) -> bool {
        (other.scope..Scope::Unknown).contains(&self.scope)
            && (other.one_address_space || !self.one_address_space)
    }

    /// That of an intrinsic that has become an rmw: agent scope, and the ordering that `argument`
    /// numbers, or else seq_cst.
    pub(super) fn of_retired_intrinsic(argument: Option<&[u8]>) -> Self {
        let ordering = match argument.and_then(|it| syntax::words(it).next_back()) {
            Some(b"2") => "monotonic",
            Some(b"4") => "acquire",
            Some(b"5") => "release",
            Some(b"6") => "acq_rel",
            _ => "seq_cst",
        };
        Self { scope: Scope::Agent, ..Self::parse(ordering.as_bytes()) }
    }

    /// Reads the operand that ends in `[syncscope("...")] ordering [ordering]`.
    pub(super) fn parse(operand: &[u8]) -> Self {
        let mut orderings = syntax::words(operand).rev().map_while(Ordering::parse);
        let (on_success, on_failure) = match (orderings.next(), orderings.next()) {
            (Some(failure), Some(success)) => (success, failure),
            (Some(Ordering::Release), None) => (Ordering::Release, Ordering::Monotonic),
            (Some(Ordering::AcqRel), None) => (Ordering::AcqRel, Ordering::Acquire),
            (Some(only), None) => (only, only),
            (None, _) => return Self::UNKNOWN,
        };
        let ordering = on_success.merge(on_failure);
        let after_keyword = operand.split_once_str("syncscope").map(|(_, after)| after);
        let name = after_keyword.and_then(|after| syntax::between(after, "\"", "\""));
        let name = name.unwrap_or_default();
        let stem = name.strip_suffix(b"one-as").map(|stem| stem.strip_suffix(b"-").unwrap_or(stem));
        let scope = match stem.unwrap_or(name) {
            b"" | b"system" => Scope::System,
            b"agent" => Scope::Agent,
            b"cluster" => Scope::Cluster,
            b"workgroup" => Scope::Workgroup,
            b"wavefront" => Scope::Wavefront,
            b"singlethread" => Scope::SingleThread,
            _ => Scope::Unknown,
        };
        Self { ordering, on_success, on_failure, scope, one_address_space: stem.is_some() }
    }
}
