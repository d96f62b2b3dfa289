//! Known compiler bugs, which a suite's `atomcheck.toml` excuses by rule and target.

use super::tally::Audit;
use super::violation::Violation;
use crate::amdgpu::model::Rule;
use crate::suite::{Suite, Waiver};

#[derive(Debug, thiserror::Error)]
#[error("a waiver names the rule `{name}`, which does not exist; the rules are {}", rule_names())]
pub struct UnknownRule {
    name: String,
}

fn rule_names() -> String {
    Rule::ALL.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", ")
}

fn waivers(suite: &Suite) -> &[Waiver] {
    suite.config.as_ref().map_or(&[], |config| &config.waivers)
}

fn excuses(rule: &str, target: &glob::Pattern, violation: &Violation) -> bool {
    rule == violation.rule.name() && target.matches(&violation.cpu)
}

/// Rejects a waiver that could never match.
pub fn check_waivers(suite: &Suite) -> Result<(), UnknownRule> {
    let is_unknown = |waiver: &&Waiver| Rule::ALL.iter().all(|rule| rule.name() != waiver.rule);
    waivers(suite)
        .iter()
        .find(is_unknown)
        .map_or(Ok(()), |waiver| Err(UnknownRule { name: waiver.rule.clone() }))
}

/// Moves the violations that `suite` excuses to `audit.waived`.
pub(super) fn waive(audit: &mut Audit, suite: &Suite) {
    let is_waived = |violation: &mut Violation| {
        let matches = |waiver: &Waiver| {
            waiver.targets.iter().any(|target| excuses(&waiver.rule, target, violation))
        };
        waivers(suite).iter().any(matches)
    };
    audit.waived.extend(audit.violations.extract_if(.., is_waived));
}

/// How one target of one waiver has fared.
#[derive(Debug, serde::Serialize)]
pub struct WaiverUse {
    pub rule: String,
    pub target: String,
    pub reason: String,
    pub violations: usize,
}

/// How many of the `waived` violations each waiver of `suite` accounts for, target by target.
pub fn waiver_uses(suite: &Suite, waived: &[Violation]) -> Vec<WaiverUse> {
    let mut uses = Vec::new();
    for Waiver { rule, targets, reason } in waivers(suite) {
        uses.extend(targets.iter().map(|target| WaiverUse {
            rule: rule.clone(),
            target: target.to_string(),
            reason: reason.clone(),
            violations: waived.iter().filter(|violation| excuses(rule, target, violation)).count(),
        }));
    }
    uses
}
