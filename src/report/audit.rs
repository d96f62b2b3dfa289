//! The text and the JSON of `atomcheck audit`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use serde::Serialize;

use crate::amdgpu::audit::{self, Audit, Pair, RuleVersion, Unjudged, Violation, WaiverUse};
use crate::style::{BAD, FAINT, GOOD, HEADING, Style, WARNING, printable};
use crate::suite::{CONFIG_FILE, Suite, display_path};
use crate::words::{count, grouped, list};

/// How many files are listed under an explanation that they share.
const FILES_LISTED: usize = 8;

/// How much the text explains.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    FirstOfEachKind,
    Everything,
}

/// The audits of any number of tests, from any number of suites.
#[derive(Default)]
pub struct Report {
    detail: Detail,
    total: Audit,
    versions: BTreeSet<RuleVersion>,
    /// The suites, each with its waived violations until they are settled.
    suites: Vec<(Arc<Suite>, Vec<Violation>)>,
    waivers: Vec<WaiverUse>,
    stale_waivers: Vec<StaleWaiver>,
}

#[derive(Serialize)]
struct StaleWaiver {
    file: String,
    #[serde(flatten)]
    waiver: WaiverUse,
}

#[derive(Serialize)]
pub struct Json<'a> {
    judged: usize,
    not_judged: usize,
    violations: &'a [Violation],
    warnings: &'a [Violation],
    waived: &'a [Violation],
    stale_waivers: &'a [StaleWaiver],
    not_judged_pairs: &'a [Unjudged],
    rules: &'a BTreeSet<RuleVersion>,
}

impl Report {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    /// Adds the audit of one test of `suite`, made under these `rules`.
    pub fn add(&mut self, suite: &Arc<Suite>, mut audit: Audit, rules: Option<RuleVersion>) {
        let waived = std::mem::take(&mut audit.waived);
        match self.suites.iter_mut().find(|(known, _)| Arc::ptr_eq(known, suite)) {
            Some((_, known)) => known.extend(waived),
            None => self.suites.push((suite.clone(), waived)),
        }
        self.versions.extend(rules.filter(|_| audit.judged > 0));
        self.total = std::mem::take(&mut self.total).merge(audit);
    }

    /// Sorts the waivers into used and stale, once all tests are in. A waiver can be stale only in
    /// a suite that `was_whole`.
    pub fn settle_waivers(&mut self, was_whole: impl Fn(&Suite) -> bool) {
        for (suite, waived) in self.suites.drain(..) {
            for waiver in audit::waiver_uses(&suite, &waived) {
                if waiver.violations > 0 {
                    self.waivers.push(waiver);
                } else if was_whole(&suite) {
                    let file = display_path(&suite.root.join(CONFIG_FILE)).display().to_string();
                    self.stale_waivers.push(StaleWaiver { file, waiver });
                }
            }
            self.total.waived.extend(waived);
        }
    }

    pub fn has_findings(&self) -> bool {
        !self.total.violations.is_empty() || !self.stale_waivers.is_empty()
    }

    /// Whether there were operations to hold against the memory model, and none was.
    pub fn has_missed_everything(&self) -> bool {
        self.total.has_missed_every_operation()
    }

    pub fn json(&self) -> Json<'_> {
        let Audit { judged, unjudged, violations, warnings, waived, .. } = &self.total;
        Json {
            judged: *judged,
            not_judged: unjudged.len(),
            violations,
            warnings,
            waived,
            stale_waivers: &self.stale_waivers,
            not_judged_pairs: unjudged,
            rules: &self.versions,
        }
    }

    /// Explains the first finding of each kind, and names the others. One bug makes hundreds.
    fn findings(
        &self,
        f: &mut Formatter<'_>,
        label: &str,
        style: Style,
        findings: &[Violation],
    ) -> fmt::Result {
        let mut kinds: BTreeMap<_, Vec<&Violation>> = BTreeMap::new();
        for (index, finding) in findings.iter().enumerate() {
            // Waits that differ only in their counts are of one kind.
            let missing = finding.missing.split('(').next();
            let own = (self.detail == Detail::Everything).then_some(index);
            let kind = (own, finding.rule, finding.section, missing, finding.misordered.is_some());
            kinds.entry(kind).or_default().push(finding);
        }
        for kind in kinds.values() {
            let Violation { pair: Pair { file, function, prefix, .. }, line, rule, cpu, .. } =
                kind[0];
            let function = printable(function);
            let cpu = if cpu.is_empty() { "no processor" } else { cpu };
            writeln!(
                f,
                "{style}{label}[{rule}]{style:#} {file}:{line}: {HEADING}@{function}{HEADING:#} under {prefix} ({cpu})"
            )?;
            kind[0].explain().lines().try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
            if kind.len() > 1 {
                writeln!(f, "  {FAINT}{} more like it:{FAINT:#}", grouped(kind.len() - 1))?;
                others(f, &kind[1..])?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn not_judged(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut reasons: BTreeMap<_, Vec<&Pair>> = BTreeMap::new();
        for Unjudged { pair, reason } in &self.total.unjudged {
            reasons.entry(reason).or_default().push(pair);
        }
        for (reason, pairs) in reasons {
            writeln!(f, "{:>7} not judged: {reason}", grouped(pairs.len()))?;
            for Pair { file, function, prefix, .. } in
                pairs.iter().filter(|_| self.detail == Detail::Everything)
            {
                let function = printable(function);
                writeln!(f, "        {FAINT}{file}: @{function} under {prefix}{FAINT:#}")?;
            }
        }
        Ok(())
    }

    fn summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Audit { judged, unjudged, violations, warnings, waived, .. } = &self.total;
        let pairs = judged + unjudged.len();
        if pairs == 0 && !self.total.has_operations {
            return writeln!(
                f,
                "Nothing to judge: no test compiles a function for AMDGPU, or holds an atomic."
            );
        }
        let mismatches: BTreeSet<_> = self.versions.iter().filter_map(|it| it.mismatch()).collect();
        for mismatch in mismatches {
            writeln!(f, "{WARNING}note{WARNING:#}: {mismatch}")?;
        }
        if self.has_missed_everything() && *judged > 0 {
            writeln!(
                f,
                "{BAD}No function with an atomic, volatile or nontemporal operation could be judged.{BAD:#}"
            )?;
        } else if self.has_missed_everything() {
            writeln!(
                f,
                "{BAD}Nothing could be judged{BAD:#}, though the tests hold atomic, volatile or nontemporal operations."
            )?;
        }
        let style = match (violations.len(), judged) {
            (0, 0) => WARNING,
            (0, _) => GOOD,
            _ => BAD,
        };
        write!(f, "{style}{}{style:#}", count(violations.len(), "violation"))?;
        if !warnings.is_empty() {
            write!(f, ", {}", count(warnings.len(), "warning"))?;
        }
        if !waived.is_empty() {
            write!(f, ", {} waived", grouped(waived.len()))?;
        }
        write!(
            f,
            "; judged {} of {} (function x RUN line)",
            grouped(*judged),
            count(pairs, "pair")
        )?;
        if !self.versions.is_empty() {
            let versions: BTreeSet<_> =
                self.versions.iter().map(|it| (it.llvm as u32).to_string()).collect();
            write!(f, " by the rules of LLVM {}", list(versions, usize::MAX))?;
        }
        writeln!(f)
    }
}

/// A line for each file, with its functions and prefixes.
fn others(f: &mut Formatter<'_>, findings: &[&Violation]) -> fmt::Result {
    let files: Vec<_> = findings.chunk_by(|a, b| a.pair.file == b.pair.file).collect();
    for findings in files.iter().take(FILES_LISTED) {
        let mut functions: Vec<_> =
            findings.iter().map(|each| format!("@{}", printable(&each.pair.function))).collect();
        functions.dedup();
        let prefixes: BTreeSet<_> = findings.iter().map(|each| &each.pair.prefix).collect();
        // A lone file has room for more names.
        let functions = list(functions, if files.len() == 1 { 10 } else { 2 });
        writeln!(f, "    {}: {functions} under {}", findings[0].pair.file, list(prefixes, 4))?;
    }
    if files.len() > FILES_LISTED {
        writeln!(f, "    and {}; -v shows all", count(files.len() - FILES_LISTED, "more file"))?;
    }
    Ok(())
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.findings(f, "violation", BAD, &self.total.violations)?;
        self.findings(f, "warning", WARNING, &self.total.warnings)?;
        if self.detail == Detail::Everything {
            self.findings(f, "waived", FAINT, &self.total.waived)?;
        }
        for StaleWaiver { file, waiver: WaiverUse { rule, target, .. } } in &self.stale_waivers {
            writeln!(
                f,
                "{BAD}stale waiver{BAD:#} {file}: `{rule}` on {target} no longer matches; remove it"
            )?;
        }
        for WaiverUse { rule, target, reason, violations } in &self.waivers {
            writeln!(f, "{:>7} waived: {rule} on {target}: {reason}", grouped(*violations))?;
        }
        self.not_judged(f)?;
        self.summary(f)
    }
}
