//! What came of auditing any number of tests.

use serde::Serialize;

use super::reason::{NotAudited, Reason};
use super::version::Mismatch;
use super::violation::{Pair, Violation};
use crate::skipped::{Item, Skipped};

/// A pair that is neither passed nor failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unjudged {
    #[serde(flatten)]
    pub pair: Pair,
    pub reason: Reason,
}

#[derive(Debug, Default)]
pub struct Audit {
    /// How many pairs passed or failed.
    pub judged: usize,
    pub unjudged: Vec<Unjudged>,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    pub waived: Vec<Violation>,
    /// Some test holds an atomic, volatile or nontemporal operation.
    pub has_operations: bool,
    /// Some function with such an operation was judged.
    pub has_judged_operation: bool,
    /// In the gate: a suite whose LLVM is newer than every set of rules.
    pub outgrown: Option<(Item, Mismatch)>,
}

impl Audit {
    /// Whether there were operations to hold against the memory model, and none was.
    pub fn has_missed_every_operation(&self) -> bool {
        self.has_operations && !self.has_judged_operation
    }

    /// The first pair, if that is because the audit understands none of the RUN lines.
    pub fn misunderstood_run_line(&self) -> Option<&Unjudged> {
        let understands_none = self.has_missed_every_operation()
            && self.unjudged.iter().all(|it| it.reason.is_about_run_line());
        self.unjudged.first().filter(|_| understands_none)
    }

    pub fn tally_unjudged(&self, skipped: &mut Skipped) {
        for Unjudged { pair, reason } in &self.unjudged {
            let item = Item::Function { file: (&pair.file).into(), name: pair.function.clone() };
            skipped.add(item, &NotAudited(*reason));
        }
        if let Some((suite, mismatch)) = &self.outgrown {
            skipped.add(suite.clone(), &NewerRules(*mismatch));
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.judged += other.judged;
        self.unjudged.extend(other.unjudged);
        self.violations.extend(other.violations);
        self.warnings.extend(other.warnings);
        self.waived.extend(other.waived);
        self.has_operations |= other.has_operations;
        self.has_judged_operation |= other.has_judged_operation;
        self
    }
}

#[derive(Debug, thiserror::Error)]
#[error("not audited by its own version's rules: {0}")]
struct NewerRules(Mismatch);

impl crate::skipped::Reason for NewerRules {
    fn kind(&self) -> &'static str {
        "newer-rules"
    }
}
