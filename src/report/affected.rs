//! The views of `atomcheck affected`.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use affected::Change;
use serde_json::{Value, json};

use crate::engine::Counters;
use crate::engine::decision::Cause;
use crate::engine::survey::{Baseline, Comparison, ToolSurvey};
use crate::style::{FAINT, HEADING, WARNING, printable};
use crate::suite::display_path;
use crate::words::{count, grouped};

/// Without `--verbose`, how many functions of each kind are listed, and how many tests for each.
const MOST_FUNCTIONS: usize = 30;
const MOST_TESTS: usize = 5;

pub struct Survey {
    pub tools: Vec<ToolSurvey>,
    /// The tests with a command that belongs to none of the tools, and has no record.
    pub unseen: BTreeSet<PathBuf>,
    pub baseline: Baseline,
    pub tests: usize,
    pub verbose: bool,
}

/// Reads as a clause of its own.
pub fn describe(Cause { change, name, obstacle }: &Cause) -> String {
    let name = name.as_deref().unwrap_or("a function");
    match (change, obstacle) {
        (Change::File, Some(why)) => format!("{name} has changed, and {why}"),
        (Change::File, None) => format!("{name} has changed in a way that any command may notice"),
        (Change::Code, _) => format!("{name} has changed"),
        (Change::Data, _) => format!("what {name} refers to has changed"),
        (Change::Anything, _) => format!("{name} may use anything that has changed"),
        (Change::Removed, _) => format!("{name} is gone"),
        (Change::Added, _) => format!("{name} is new"),
    }
}

/// The end of a summary's count of commands.
pub fn unaffected(jobs: &Counters) -> String {
    match jobs.unaffected {
        0 => String::new(),
        commands => format!(", {} unaffected", grouped(commands as usize)),
    }
}

fn kind(change: Change) -> &'static str {
    match change {
        Change::File => "file",
        Change::Code => "code",
        Change::Data => "data",
        Change::Anything => "anything",
        Change::Removed => "removed",
        Change::Added => "added",
    }
}

impl Survey {
    pub fn json(&self) -> Value {
        let paths = |tests: &BTreeSet<PathBuf>| {
            Vec::from_iter(tests.iter().map(|test| display_path(test).display().to_string()))
        };
        let change = |(cause, tests): &(Cause, _)| json!({ "name": cause.name, "kind": kind(cause.change), "tests": paths(tests) });
        let tool = |tool: &ToolSurvey| {
            let (state, reason) = match &tool.comparison {
                Comparison::NoBaseline => ("unrecorded", None),
                Comparison::SameBuild => ("same", None),
                Comparison::Rebuilt => ("rebuilt", None),
                Comparison::Indivisible(file, why) => {
                    ("indivisible", Some(format!("{file} {why}")))
                }
            };
            json!({
                "path": tool.path.display().to_string(),
                "state": state,
                "reason": reason,
                "functions": Vec::from_iter(tool.changes.iter().map(change)),
            })
        };
        json!({
            "tools": Vec::from_iter(self.tools.iter().map(tool)),
            "affected": paths(&self.all(|tool| &tool.affected)),
            "unrecorded": paths(&self.unrecorded()),
        })
    }

    fn unrecorded(&self) -> BTreeSet<PathBuf> {
        &self.all(|tool| &tool.unrecorded) | &self.unseen
    }

    fn all(&self, of: impl Fn(&ToolSurvey) -> &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        self.tools.iter().flat_map(of).cloned().collect()
    }

    fn write_tool(&self, f: &mut fmt::Formatter, tool: &ToolSurvey) -> fmt::Result {
        write!(
            f,
            "{HEADING}{}{HEADING:#}: ",
            printable(display_path(&tool.path).display().to_string())
        )?;
        match (&tool.comparison, self.baseline) {
            (Comparison::Indivisible(file, why), _) => {
                return writeln!(
                    f,
                    "{WARNING}its functions cannot be told apart{WARNING:#}: {} {why}",
                    printable(file)
                );
            }
            (Comparison::NoBaseline, _) => {
                return writeln!(
                    f,
                    "no earlier build is recorded; use `atomcheck run --affected` before you rebuild"
                );
            }
            (Comparison::SameBuild, _) => {
                return writeln!(
                    f,
                    "not rebuilt since the last recording; --previous compares with the build before"
                );
            }
            (Comparison::Rebuilt, Baseline::Last) => {
                writeln!(f, "{} since the last recording", count(tool.changes.len(), "change"))?;
            }
            (Comparison::Rebuilt, Baseline::Previous) => {
                writeln!(f, "{} since the previous build", count(tool.changes.len(), "change"))?;
            }
        }
        let (removed, named): (Vec<_>, Vec<_>) =
            tool.changes.iter().partition(|it| it.0.name.is_none());
        let (not_run, run): (Vec<_>, Vec<_>) = named.into_iter().partition(|it| it.1.is_empty());
        self.write_list(f, "  ", &run, MOST_FUNCTIONS, |f, (cause, tests)| {
            writeln!(f, "{}: run by {}", label(cause), count(tests.len(), "test"))?;
            self.write_tests(f, tests)
        })?;
        if !not_run.is_empty() {
            writeln!(f, "  {WARNING}No test runs these:{WARNING:#}")?;
            self.write_list(f, "    ", &not_run, MOST_FUNCTIONS, |f, it| {
                writeln!(f, "{}", label(&it.0))
            })?;
        }
        if self.baseline == Baseline::Last && not_run.iter().any(|it| it.0.change == Change::Added)
        {
            writeln!(
                f,
                "  An added function is in no record yet; `run --affected`, then `affected --previous`."
            )?;
        }
        if !removed.is_empty() {
            writeln!(f, "  {} removed", count(removed.len(), "function"))?;
        }
        Ok(())
    }

    fn write_tests(&self, f: &mut fmt::Formatter, tests: &BTreeSet<PathBuf>) -> fmt::Result {
        self.write_list(f, "    ", &Vec::from_iter(tests), MOST_TESTS, |f, test| {
            writeln!(f, "{}", printable(display_path(test).display().to_string()))
        })
    }

    fn write_list<T>(
        &self,
        f: &mut fmt::Formatter,
        indent: &str,
        items: &[T],
        limit: usize,
        write: impl Fn(&mut fmt::Formatter, &T) -> fmt::Result,
    ) -> fmt::Result {
        let (shown, rest) =
            items.split_at(if self.verbose { items.len() } else { limit.min(items.len()) });
        shown.iter().try_for_each(|item| f.write_str(indent).and_then(|()| write(f, item)))?;
        match rest.len() {
            0 => Ok(()),
            more => writeln!(f, "{indent}{FAINT}and {} more; -v lists all{FAINT:#}", grouped(more)),
        }
    }
}

fn label(cause: &Cause) -> String {
    let name = printable(cause.name.as_deref().unwrap_or_default());
    let obstacle = cause.obstacle.as_ref().map(|why| format!(", which {why}")).unwrap_or_default();
    format!("{name} {FAINT}({}{obstacle}){FAINT:#}", kind(cause.change))
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.tools.iter().try_for_each(|tool| self.write_tool(f, tool))?;
        if self.tools.is_empty() {
            writeln!(f, "No selected test runs a tool whose functions can be recorded.")?;
        }
        let unrecorded = self.unrecorded();
        if !unrecorded.is_empty() {
            let tests = count(unrecorded.len(), "test");
            writeln!(
                f,
                "{WARNING}Not fully recorded, so they may run any function:{WARNING:#} {tests}"
            )?;
            self.write_tests(f, &unrecorded)?;
        }
        let affected = self.all(|tool| &tool.affected);
        writeln!(f, "{}: {} affected", count(self.tests, "test"), grouped(affected.len()))
    }
}
