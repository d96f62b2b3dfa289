//! Holds a test's assembly and IR against the documents.
//!
//! `subject` makes a pair of each function and RUN line, and `listing` finds its output. For
//! assembly, `assembly` looks for missing data waits and, where the function has atomics, `align`
//! pairs its instructions with the IR's operations, `check` holds each against the memory model, and
//! `judge` decides what of that is certain. For IR, `rewrite` compares the atomics with the input's.

mod align;
mod ambiguity;
mod assembly;
mod check;
mod compilation;
mod cost;
mod excerpt;
mod follow;
mod judge;
mod listing;
mod misorder;
mod passes;
mod reason;
mod reproducer;
mod rewrite;
mod sed;
mod subject;
mod tally;
mod version;
mod violation;
mod waiver;

use rustc_hash::FxHashSet;
use testfile::Feed;

use crate::skipped::Item;
use crate::suite::{Parsed, PrefixFilter, display_path};

pub use reason::OutOfScope;
pub use subject::Subject;
pub use tally::{Audit, Unjudged};
pub use version::RuleVersion;
pub use violation::{Pair, Violation};
pub use waiver::{WaiverUse, check_waivers, waiver_uses};

/// The audit that `run` makes of the RUN lines that `prefixes` selects. It is empty unless the
/// suite has `audit = true`.
pub fn gate(parsed: &Parsed, prefixes: &PrefixFilter) -> Audit {
    let Some(feeds) = gated_feeds(parsed) else {
        return Audit::default();
    };
    let selected = feeds.iter().filter(|feed| prefixes.selects(feed.prefixes()));
    let mut audit = Subject::new(parsed, selected, None).audit_checks();
    let suite = &parsed.test.suite;
    let mismatch = RuleVersion::choose(None, suite, suite.compiler_version).mismatch();
    let outgrown = mismatch.filter(|it| it.is_beyond_newest() && audit.judged > 0);
    audit.outgrown = outgrown.map(|it| (Item::Suite(display_path(&suite.root).to_owned()), it));
    audit
}

/// The violations that [`gate`] finds in `new` and did not find in `old`.
pub fn newly_violated(old: &Parsed, new: &Parsed) -> Vec<Violation> {
    let Some(feeds) = gated_feeds(new) else {
        return Vec::new();
    };
    let mut violations = Subject::new(new, feeds, None).audit_checks().violations;
    if !violations.is_empty() {
        // Lines move and prefixes are regrouped, but the RUN line and the operation stay.
        let identity =
            |v: &Violation| (v.pair.function.clone(), v.pair.run_line, v.operation.clone(), v.rule);
        let before = Subject::new(old, feeds, None).audit_checks().violations;
        let known: FxHashSet<_> = before.iter().map(identity).collect();
        violations.retain(|violation| !known.contains(&identity(violation)));
    }
    violations
}

/// The feeds of a test, if its suite has `audit = true`.
fn gated_feeds<'p>(parsed: &'p Parsed) -> Option<&'p [Feed]> {
    let is_gated = parsed.test.suite.config.as_ref().is_some_and(|config| config.audit);
    // RUN lines that do not parse have failed the test already.
    is_gated.then(|| parsed.feeds().unwrap_or_default())
}
