//! Changes to what a test runs: its RUN lines, the conditions on them, and its name.

use bstr::ByteSlice;
use filecheck::Kind;

use super::edit::Edit;
use super::matching::Pair;
use crate::review::align::Unpaired;
use crate::review::change::{Change, RUN_LINE_FOR, Rank};
use crate::review::report::Row;
use crate::review::version::{Configuration, EVERY_PREFIX, Version};
use testfile::expected::{Check, Function};

pub fn compare_runs<'t>(runs: &[Pair<'t, Configuration>]) -> Vec<(Change, Row<'t>)> {
    let command = |run: &'t Configuration| run.command.as_deref().unwrap_or_default();
    let as_line = |run: &'t Configuration| line(run.line, &run.name, command(run));
    let compare = |&(old, new): &Pair<'t, Configuration>| {
        let [old, new] = [old, new].map(|run| run.filter(|run| run.command.is_some()));
        let runs = (old, new);
        let change = match runs {
            (Some(old), Some(new)) => {
                let [old, new] =
                    [old, new].map(|run| -> Vec<&str> { command(run).split(' ').collect() });
                Change::new(
                    Rank::CoverageAltered,
                    "changed",
                    format!("a RUN line: {}", Edit::between(&old, &new)?.describe()),
                )
                .in_family("RUN lines")
            }
            (Some(_), None) => run_change(Rank::CoverageLost, "lost", runs),
            (None, None) => return None,
            (None, _) => run_change(Rank::CoverageGained, "gained", runs),
        };
        Some((change, Row { old: runs.0.map(as_line), new: runs.1.map(as_line) }))
    };
    runs.iter().filter_map(compare).collect()
}

/// The change when a RUN line came or went.
pub fn run_change(rank: Rank, verb: &'static str, (old, new): Pair<Configuration>) -> Change {
    let subject = match new.or(old) {
        Some(run) if run.command.is_none() => format!("the prefix {}", run.name),
        Some(run) if !run.prefixes.is_empty() => format!("{RUN_LINE_FOR}{}", run.name),
        _ => "a RUN line".to_owned(),
    };
    Change::new(rank, verb, subject).in_family("RUN lines")
}

/// A new `XFAIL:`, `UNSUPPORTED:` or `REQUIRES:` can switch a whole test off.
pub fn compare_conditions<'t>(
    old: &[Function<'t>],
    new: &[Function<'t>],
) -> Vec<(Change, Row<'t>)> {
    let [old, new] = [old, new].map(|functions| {
        let checks = functions.iter().flat_map(|function| &function.checks);
        checks.filter(|check| matches!(check.prefix, "XFAIL" | "UNSUPPORTED" | "REQUIRES"))
    });
    let mut rest = Unpaired::new(old, new);
    rest.take(|check| (check.prefix, check.pattern));

    let subject = |check: &Check| format!("{}: {}", check.prefix, check.pattern.as_bstr());
    let side = |&check: &Check<'t>| Some(Check { prefix: EVERY_PREFIX, ..check });
    let gained = rest.new.into_iter().map(|check| {
        (
            Change::new(Rank::CoverageLost, "gained", subject(check)),
            Row { old: None, new: side(check) },
        )
    });
    let lost = rest.old.into_iter().map(|check| {
        (
            Change::new(Rank::CoverageGained, "lost", subject(check)),
            Row { old: side(check), new: None },
        )
    });
    gained.chain(lost).collect()
}

pub fn compare_paths<'t>(old: &'t Version<'t>, new: &'t Version<'t>) -> Option<(Change, Row<'t>)> {
    (old.path != new.path).then(|| {
        let change =
            Change::new(Rank::CoverageAltered, "renamed", format!("{} → {}", old.path, new.path))
                .in_family("test files");
        let [old, new] = [old, new].map(|version| Some(line(1, EVERY_PREFIX, &version.path)));
        (change, Row { old, new })
    })
}

fn line<'t>(number: usize, prefix: &'t str, text: &'t str) -> Check<'t> {
    Check { line: number, prefix, kind: Kind::Plain, pattern: text.as_bytes() }
}
