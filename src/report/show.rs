//! One test's commands with all that they printed.

use std::fmt::{self, Display};

use bstr::ByteSlice;
use testfile::{Source, assembly};

use super::finding::Finding;
use super::text::{shown, write_finding};
use super::transcript::as_text;
use crate::runner::{self, Code, LineRecord, Outcome, Step};
use crate::style::{BAD, FAINT, GOOD, HEADING, printable};
use crate::suite::Test;

pub struct Show<'a> {
    pub test: &'a Test,
    pub outcome: &'a Outcome,
    /// The functions to which the output is narrowed, if any.
    pub functions: &'a [glob::Pattern],
}

impl Display for Show<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for LineRecord { line, command, steps, .. } in &self.outcome.transcript {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            writeln!(f, "\n{HEADING}{}{line}{HEADING:#}", shown(self.test))?;
            writeln!(f, "{FAINT}${FAINT:#} {}", printable(command))?;
            steps.iter().try_for_each(|step| self.write_step(f, step))?;
        }
        writeln!(f)?;
        let findings = self.outcome.problems.iter().cloned().flat_map(|problem| {
            // The command and its output stand above.
            let is_shown = matches!(problem, runner::Problem::Command { .. });
            let brief = move |it| {
                if is_shown { Finding { details: vec![], command: None, ..it } } else { it }
            };
            Finding::of_run(problem).into_iter().map(brief)
        });
        let is_wanted =
            |it: &Finding| it.function.as_ref().is_none_or(|it| self.selects(it.as_bytes()));
        findings.filter(is_wanted).try_for_each(|it| write_finding(f, self.test, &it))?;
        let code = self.outcome.code;
        let style = if code.is_failure() {
            BAD
        } else if code == Code::Pass {
            GOOD
        } else {
            HEADING
        };
        writeln!(f, "{style}{code}{style:#}: {}", shown(self.test))
    }
}

impl Show<'_> {
    /// The functions that the commands printed, each as often as it was.
    pub fn printed_functions(&self) -> impl Iterator<Item = String> {
        let steps = self.outcome.transcript.iter().flat_map(|record| &record.steps);
        let streams = steps.flat_map(|step| [&step.stdout, &step.stderr]);
        streams.flat_map(|it| functions(it)).map(|(name, _)| name.to_str_lossy().into_owned())
    }

    /// Mach-O puts an underscore before a name.
    pub fn selects(&self, name: &[u8]) -> bool {
        let name = name.to_str_lossy();
        let names = [&name, name.strip_prefix('_').unwrap_or(&name)];
        let fits =
            |it: &glob::Pattern| names.iter().any(|name| it.matches(name) || it.as_str() == *name);
        self.functions.is_empty() || self.functions.iter().any(fits)
    }

    fn write_step(&self, f: &mut fmt::Formatter, step: &Step) -> fmt::Result {
        let program = printable(&step.program);
        for (stream, text) in [("stdout", &step.stdout), ("stderr", &step.stderr)] {
            let text = match self.functions {
                [] => as_text(text),
                // Its dump covers every function. The findings say the same of the chosen ones.
                _ if program == "FileCheck" => continue,
                _ => as_text(&self.narrow(text)),
            };
            if !text.is_empty() {
                writeln!(
                    f,
                    "{FAINT}--- {stream} of {program}{FAINT:#}\n{}",
                    text.trim_end_matches('\n')
                )?;
            }
        }
        match step.status.success() {
            true => Ok(()),
            false => writeln!(f, "{FAINT}--- {program} {}{FAINT:#}", step.status),
        }
    }

    /// Output that holds no function at all, such as an error, stays whole.
    fn narrow(&self, output: &[u8]) -> Vec<u8> {
        let all = functions(output);
        if all.is_empty() {
            return output.to_vec();
        }
        bstr::concat(all.into_iter().filter(|(name, _)| self.selects(name)).map(|(_, text)| text))
    }
}

/// The name and the text of each function in IR, MIR or assembly.
fn functions(output: &[u8]) -> Vec<(Vec<u8>, &[u8])> {
    let source = Source::new(output, []);
    if source.definitions.is_empty() {
        let each = assembly::functions(output).into_iter();
        return each.map(|it| (it.symbol.into_owned(), &output[it.start..it.body.end])).collect();
    }
    let each = source.definitions.iter();
    each.map(|it| (it.name.to_vec(), source.text_of(it.start..it.end))).collect()
}
