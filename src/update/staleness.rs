//! Whether `update` would change a test, and where it would start.

use std::fmt;

use bstr::ByteSlice;
use filecheck::{Directive, Row};
use similar::{Algorithm, DiffTag};
use update_tool::Request;

use super::calls::Calls;
use crate::runner::{Captured, Runner};
use crate::suite::{Parsed, PrefixFilter};
use testfile::expected::Function;

/// How many lines past the first difference are compared, and how many of each text are shown.
const LOOKAHEAD: usize = 50;
const SHOWN: usize = 4;

/// The first lines in which a new text differs from the old.
#[derive(Clone, Debug)]
pub struct Change {
    pub line: usize,
    pub function: Option<String>,
    pub prefix: Option<String>,
    pub rows: Vec<Row>,
}

/// How `update` would change the checks that `prefixes` selects, and the lines of the RUN
/// lines that it regenerates. The test has just run, and its FileCheck calls read `captured`.
pub fn pending_change(
    runner: &Runner,
    parsed: &Parsed,
    prefixes: &PrefixFilter,
    mut captured: Vec<Captured>,
) -> Option<(Change, Vec<usize>)> {
    let calls = Calls::of(parsed).ok()?;
    let plan = calls.plan(&calls.narrow(&Request::default(), prefixes)?).ok()?;
    let needed = calls.ids(&plan.needed());
    captured.retain(|it| needed.binary_search(&it.id).is_ok());
    captured.sort_by_key(|it| it.id);
    if captured.len() < needed.len() && plan.reads_feeds() {
        // A shared block depends on RUN lines that were not selected.
        captured = runner.capture(parsed, &needed).ok()?;
    }
    let run_lines = plan.needed().iter().map(|&call| calls.feeds[call].line).collect();
    let generated = calls.complete(runner, &plan, captured).ok()?.generate(&plan);
    Some((Change::first(parsed, &generated.text)?, run_lines))
}

impl Change {
    pub(super) fn first(parsed: &Parsed, new: &[u8]) -> Option<Self> {
        let old = parsed.text();
        if old == new {
            return None;
        }
        let same = old
            .lines_with_terminator()
            .zip(new.lines_with_terminator())
            .take_while(|(old, new)| old == new)
            .count();
        let [old_lines, new_lines] = [old, new].map(|text| {
            text.lines_with_terminator().skip(same).take(LOOKAHEAD).collect::<Vec<_>>()
        });
        let operations = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
        let change = operations.iter().find(|operation| operation.tag() != DiffTag::Equal)?;
        let (removed, added) = (&old_lines[change.old_range()], &new_lines[change.new_range()]);

        let line = same + 1;
        let functions = &parsed.expectations().functions;
        let is_here = |function: &&Function| {
            function.line + 1 == line
                || function.checks.iter().any(|check| (check.line..=check.line + 1).contains(&line))
        };
        let label = functions.iter().find(is_here).map(|function| function.name.to_string());
        let directive = removed.iter().chain(added).find_map(|line| Directive::parse(line));
        let prefix =
            directive.filter(|_| label.is_some()).map(|directive| directive.prefix.to_owned());
        let rows = rows(removed, Row::Expected).chain(rows(added, Row::Actual)).collect();
        Some(Self { line, function: label, prefix, rows })
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the generated checks are stale, first here")
    }
}

fn rows<'a>(lines: &'a [&[u8]], row: fn(String) -> Row) -> impl Iterator<Item = Row> + 'a {
    let shown = lines.iter().take(SHOWN).map(move |line| {
        row(line.trim_end_with(|c| c == '\n' || c == '\r').to_str_lossy().into_owned())
    });
    shown.chain((lines.len() > SHOWN).then_some(Row::Gap))
}
