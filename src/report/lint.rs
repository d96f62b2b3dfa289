//! The findings of `atomcheck lint`, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::lint::{Flaw, Rule};
use crate::style::{BAD, FAINT, GOOD, HEADING, WARNING, printable};
use crate::suite::Test;
use crate::words::{count, grouped};

#[derive(Default, Serialize)]
pub struct Report {
    /// How many were read.
    tests: usize,
    findings: Vec<Located>,
}

#[derive(Serialize)]
struct Located {
    file: String,
    #[serde(flatten)]
    finding: Flaw,
}

impl Report {
    pub fn add(&mut self, test: &Test, findings: Vec<Flaw>) {
        self.tests += 1;
        let locate = |finding| Located { file: test.display_path().display().to_string(), finding };
        self.findings.extend(findings.into_iter().map(locate));
    }

    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let tests = count(self.tests, "test");
        if self.is_clean() {
            return writeln!(f, "{GOOD}No findings{GOOD:#} in {tests}.");
        }
        // Neighbours that call for the same remedy name it once.
        for alike in
            self.findings.chunk_by(|a, b| a.file == b.file && a.finding.help == b.finding.help)
        {
            for Located { file, finding } in alike {
                let Flaw { line, rule, message, .. } = finding;
                let message = printable(message);
                writeln!(
                    f,
                    "{HEADING}{file}:{line}{HEADING:#}: {WARNING}{}{WARNING:#}: {message}",
                    rule.name()
                )?;
            }
            writeln!(f, "  {FAINT}help:{FAINT:#} {}", alike[0].finding.help)?;
        }
        let files = self.findings.chunk_by(|a, b| a.file == b.file).count();
        let mut by_rule: BTreeMap<Rule, usize> = BTreeMap::new();
        for located in &self.findings {
            *by_rule.entry(located.finding.rule).or_default() += 1;
        }
        let by_rule: Vec<_> = by_rule
            .iter()
            .map(|(rule, &number)| format!("{} {}", grouped(number), rule.name()))
            .collect();
        let findings = count(self.findings.len(), "finding");
        writeln!(
            f,
            "\n{BAD}{findings}{BAD:#} in {} of {tests}: {}.",
            grouped(files),
            by_rule.join(", ")
        )
    }
}
