//! Has a checkout's own script regenerate a test whose header asks for more than we know.
//!
//! The script works on a copy, and its result is held to the same promises as ours.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use filecheck::{CheckFile, Directive, Kind};
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::expected::Blocks;
use testfile::{FOOTER_NOTE, HEADER_NOTE, Line, scan};
use update_tool::{Cause, Objection, RemovedLine, Request};

use super::apply::failures;
use super::copy::TestCopy;
use super::merge::Sides;
use super::problem::Problem;
use super::proposal::Proposal;
use super::side_effects;
use super::verify::Verifier;
use crate::files;
use crate::runner::Runner;
use crate::suite::{Parsed, PrefixFilter, display_path};

/// The script that the header names, if a project around the test has it among its `utils`, or LLVM does.
pub fn find(old: &Parsed) -> Option<PathBuf> {
    let name = update_tool::script_in_header(old.text()).filter(|it| it.ends_with(".py"))?;
    let places =
        |folder: &Path| ["utils", "llvm/utils"].map(|utils| folder.join(utils).join(&name));
    old.test.path.ancestors().flat_map(places).find(|script| script.is_file())
}

/// If there are `sides`, `old` is ours.
pub fn propose(
    runner: &Runner,
    script: &Path,
    old: &Parsed,
    sides: Option<&Sides>,
    request: &Request,
) -> Result<Proposal, Problem> {
    let regenerate = |text: &[u8]| {
        let copy = TestCopy::new(&old.test.path, text)?;
        let [script_word, copy_word] = [script, &copy.path].map(|it| it.display().to_string());
        let argv =
            [&["python3".into(), "-B".into(), script_word, copy_word], &request.flags[..]].concat();
        let output = runner.run_derived(old, 0, &argv, b"")?;
        match output.status.success() {
            true => Ok((files::read(&copy.path)?, copy)),
            false => Err(Problem::ScriptFailed {
                script: display_path(script).into(),
                said: scan::lossy(&output.stderr),
            }),
        }
    };
    let (text, copy) = regenerate(old.text())?;
    if copy.is_named_in(&text) {
        return Err(Problem::PathInChecks);
    }
    let checks = CheckFile::new(with_line_ends_of(old, text));
    let new = runner.parse_copy(old.test, &checks, &copy.path);
    let mut removed = hand_written_losses(old, &new);
    if let Some(sides) = sides {
        let theirs = with_line_ends_of(old, regenerate(&sides.theirs.text)?.0);
        if theirs != new.text() {
            return Err(sides.blame(new.text(), &theirs).into());
        }
        let their_checks = CheckFile::new(&sides.theirs.text[..]);
        removed = sides.ours.locate(removed).collect();
        removed.extend(
            sides.theirs.locate(hand_written_losses(&Parsed::new(old.test, &their_checks), &new)),
        );
        removed.sort_by_key(|it| it.line);
        removed.dedup();
    }
    let losses = request.objection_to(&removed).into_iter().chain(lost_functions(old, &new));
    let mut objections: Vec<Problem> = losses.map(Problem::from).collect();
    objections.extend(blessed_patterns(old, &new).into_iter().map(Problem::from));
    objections.extend(side_effects::objections(old, &new));
    objections.extend(failures(runner, &new, &PrefixFilter::default(), &[]));
    let mut warnings = vec![Problem::OutsideScript { script: display_path(script).into() }];
    if objections.is_empty() && new.text() != old.text() {
        let feeds = new.feeds()?;
        let captured = &runner.capture_reached(&new, &Vec::from_iter(feeds.iter().map(|it| it.id)));
        let (needed, captured) = (&[], captured.as_deref().unwrap_or_default());
        let verifier =
            Verifier { runner, ran: &new, needed, captured, feeds, old: old.text(), new: &checks };
        let (altering, harmless) = verifier.unknown_targets();
        objections.extend(altering);
        warnings.extend(harmless);
        if !new.script()?.conditions()?.expects_failure {
            objections.extend(verifier.second_start()?);
        }
    }
    if !request.mode.is_careful() {
        warnings.append(&mut objections);
    }
    drop(new);
    Ok(Proposal { checks, warnings, objections, removed, verified: None })
}

/// LLVM's scripts turn CRLF into LF.
fn with_line_ends_of(old: &Parsed, text: Vec<u8>) -> Vec<u8> {
    if old.source().crlf() && !text.contains(&b'\r') { text.replace("\n", "\r\n") } else { text }
}

/// The checks that RUN lines read, each with the number of lines of code above it.
fn placed_checks<'p>(parsed: &'p Parsed) -> impl Iterator<Item = (usize, &'p Line<'p>)> {
    let (feeds, mut place) = (parsed.feeds().unwrap_or_default(), 0);
    parsed.source().lines.iter().filter_map(move |line| {
        place += usize::from(line.is_code());
        let prefix = line.prefix()?;
        feeds.iter().any(|feed| feed.reads(prefix)).then_some((place, line))
    })
}

/// A check's kind, and whether it has several blanks after its colon.
fn form(line: &Line) -> Option<(Discriminant<Kind>, bool)> {
    let Directive { kind, pattern_start, .. } = Directive::parse(line.text)?;
    Some((discriminant(&kind), line.text[pattern_start..].starts_with(b"  ")))
}

/// The offsets of the old checks that have the place and the form of those that the script writes.
fn replaced_checks(old: &Parsed, new: &Parsed) -> FxHashSet<usize> {
    let places: FxHashSet<usize> = placed_checks(new).map(|(place, _)| place).collect();
    let forms: FxHashSet<_> = placed_checks(new).map(|(_, line)| form(line)).collect();
    let has_usual_form = |line: &Line| match line.kind() {
        Some(Kind::Not | Kind::Dag | Kind::Count(_)) => false,
        Some(Kind::Empty | Kind::Same) => true,
        _ => forms.contains(&form(line)),
    };
    let replaced = placed_checks(old).filter(|(place, line)| {
        let is_footer = line.pattern() == b"{{.*}}";
        is_footer || places.contains(place) && has_usual_form(line)
    });
    replaced.map(|(_, line)| line.offset).collect()
}

/// The lines that `new` lacks, but for those that the script has generated.
fn hand_written_losses(old: &Parsed, new: &Parsed) -> Vec<RemovedLine> {
    let words = |line: &Line| bstr::join(" ", line.text.fields());
    let mut left: FxHashMap<Vec<u8>, isize> = FxHashMap::default();
    new.source().lines.iter().for_each(|line| *left.entry(words(line)).or_default() += 1);
    let replaced = replaced_checks(old, new);
    let is_generated = |line: &Line<'_>| {
        line.text.is_empty()
            || replaced.contains(&line.offset)
            || [";", "//", "#"].iter().any(|comment| line.is_separator(comment))
            || [HEADER_NOTE, FOOTER_NOTE].iter().any(|note| line.text.contains_str(note))
    };
    let lines = old.source().lines.iter().zip(1..).filter(|(line, _)| {
        let count = left.entry(words(line)).or_default();
        *count -= 1;
        *count < 0 && !is_generated(line)
    });
    lines
        .map(|(it, line)| RemovedLine {
            line,
            text: scan::lossy(it.trimmed()),
            cause: Cause::Replaced,
        })
        .collect()
}

/// An objection for each pattern of `--implicit-check-not` that more checks hold than before.
fn blessed_patterns(old: &Parsed, new: &Parsed) -> Vec<Objection> {
    let mut objections = Vec::new();
    for feed in old.feeds().unwrap_or_default() {
        let holding = |parsed: &Parsed, pattern: &[u8]| {
            let checks = placed_checks(parsed).map(|(_, line)| line).filter(|line| {
                line.kind() != Some(Kind::Label) && line.prefix().is_some_and(|it| feed.reads(it))
            });
            checks.filter(|line| update_tool::occurs(feed, pattern, line.pattern())).count()
        };
        let patterns = feed.options.implicit_check_not.iter();
        let blessed = patterns.filter(|pattern| holding(new, pattern) > holding(old, pattern));
        objections.extend(blessed.map(|pattern| Objection::ViolatedImplicitCheckNot {
            function: None,
            line: None,
            pattern: scan::lossy(pattern),
            run: feed.line,
        }));
    }
    objections
}

/// An objection for each function of the test that a RUN line checked, and no longer does.
fn lost_functions(old: &Parsed, new: &Parsed) -> Vec<Objection> {
    let now: FxHashMap<&[u8], Blocks> = new
        .expectations()
        .functions
        .iter()
        .map(|it| (&*it.symbol, Blocks::of(&it.checks)))
        .collect();
    let defined = old.expectations().functions.iter().filter(|it| it.source.is_some());
    let objections = defined.filter_map(|function| {
        let (before, after) = (Blocks::of(&function.checks), now.get(&*function.symbol)?);
        let lost = old.feeds().ok()?.iter().filter(|feed| {
            let prefixes = BTreeSet::from_iter(feed.prefixes().iter().cloned());
            !before.expected_by(&prefixes).is_empty() && after.expected_by(&prefixes).is_empty()
        });
        let runs: Vec<usize> = lost.map(|feed| feed.line).collect();
        (!runs.is_empty()).then(|| Objection::NotInOutput {
            function: function.name.to_string(),
            line: function.line,
            runs,
        })
    });
    objections.collect()
}
