//! Every option: its name, what it does and its line in `--help`.

use super::{DumpFilter, DumpWhen, Options};

/// What an option does with its value.
#[derive(Clone, Copy)]
pub enum Action {
    /// Takes an optional `=true` or `=false`.
    Switch(fn(&mut Options, bool)),
    /// Takes a value, after `=` or as the next word. The text names it in `--help`.
    Value(&'static str, Setting),
    /// May take a value after `=`.
    Optional(Setting),
    /// Takes a value in the same word, as `-DX=1` does.
    Define,
    Help,
    Version,
}

#[derive(Clone, Copy)]
pub enum Setting {
    CheckPrefix,
    CheckPrefixes,
    CommentPrefixes,
    DumpContext,
    Diff,
    DumpFilter,
    DumpLabelWidth,
    DumpWhen,
    ImplicitNot,
    InputFile,
    Ignored,
}

pub struct Spec {
    pub name: &'static str,
    pub action: Action,
    /// Empty for an option that `--help` leaves out.
    pub help: &'static str,
}

const fn spec(name: &'static str, action: Action, help: &'static str) -> Spec {
    Spec { name, action, help }
}

const fn switch(name: &'static str, set: fn(&mut Options, bool), help: &'static str) -> Spec {
    spec(name, Action::Switch(set), help)
}

const fn value(
    name: &'static str,
    value: &'static str,
    setting: Setting,
    help: &'static str,
) -> Spec {
    spec(name, Action::Value(value, setting), help)
}

#[rustfmt::skip]
pub const SPECS: &[Spec] = &[
    value("input-file", "FILE", Setting::InputFile, "Check this file instead of standard input"),
    value("check-prefix", "PREFIX", Setting::CheckPrefix, "Obey directives with this prefix (default: CHECK)"),
    value("check-prefixes", "A,B", Setting::CheckPrefixes, "The same, for several prefixes"),
    value("comment-prefixes", "A,B", Setting::CommentPrefixes, "Skip the rest of a line after these (default: COM,RUN)"),
    value("implicit-check-not", "PATTERN", Setting::ImplicitNot, "Forbid the pattern wherever no directive matches"),
    spec("D", Action::Define, "Define a variable; -D#NAME=EXPRESSION defines a number"),
    switch("allow-deprecated-dag-overlap", |o, on| o.allow_dag_overlap = on, "Let neighbouring -DAG directives match the same text"),
    switch("allow-empty", |o, on| o.allow_empty = on, "Accept an empty input"),
    switch("allow-unused-prefixes", |o, on| o.allow_unused_prefixes = on, "Accept prefixes that no directive has"),
    switch("enable-var-scope", |o, on| o.enable_var_scope = on, "Forget variables without a $ at each -LABEL"),
    switch("ignore-case", |o, on| o.ignore_case = on, "Match letters in either case"),
    switch("match-full-lines", |o, on| o.match_full_lines = on, "Make every match but -NOT cover its whole line"),
    switch("strict-whitespace", |o, on| o.strict_whitespace = on, "Match spaces and tabs exactly"),
    switch("color", |o, on| o.reporting.color = Some(on), "Colour the diagnostics (default: on a terminal)"),
    value("dump-input", "WHEN", Setting::DumpWhen, "Print the annotated input: always, fail (default), never, help"),
    value("dump-input-filter", "LINES", Setting::DumpFilter, "Which lines: all, annotation-full, annotation, error"),
    value("dump-input-context", "N", Setting::DumpContext, "Lines to print around those (default: 5)"),
    spec("diff", Action::Optional(Setting::Diff), "Show each mismatch as the hunk of a diff instead"),
    switch("v", |o, on| o.reporting.matches = on, "Also report successful matches"),
    switch("vv", |o, on| o.reporting.searches = on, "Also report every search"),
    spec("help", Action::Help, "Print this text"),
    spec("version", Action::Version, "Print the version"),
    value("dump-input-label-width", "", Setting::DumpLabelWidth, ""),
    spec("h", Action::Help, ""),
    spec("help-hidden", Action::Help, ""),
    spec("help-list", Action::Help, ""),
    spec("help-list-hidden", Action::Help, ""),
    // Every LLVM tool accepts these. They have no bearing on a check.
    value("crash-diagnostics-dir", "", Setting::Ignored, ""),
    value("info-output-file", "", Setting::Ignored, ""),
    value("rng-seed", "", Setting::Ignored, ""),
    switch("disable-symbolication", |_, _| {}, ""),
    switch("print-all-options", |_, _| {}, ""),
    switch("print-options", |_, _| {}, ""),
    switch("sort-timers", |_, _| {}, ""),
    switch("stats", |_, _| {}, ""),
    switch("stats-json", |_, _| {}, ""),
    switch("track-memory", |_, _| {}, ""),
];

pub const DIFF_FORMATS: [(&str, bool); 3] = [("", true), ("unidiff", true), ("none", false)];

pub const DUMP_WHEN: [(&str, DumpWhen); 4] = [
    ("never", DumpWhen::Never),
    ("fail", DumpWhen::Fail),
    ("always", DumpWhen::Always),
    ("help", DumpWhen::Help),
];

pub const DUMP_FILTERS: [(&str, DumpFilter); 4] = [
    ("error", DumpFilter::Error),
    ("annotation", DumpFilter::Annotation),
    ("annotation-full", DumpFilter::AnnotationFull),
    ("all", DumpFilter::All),
];

pub fn find(name: &[u8]) -> Option<&'static Spec> {
    SPECS.iter().find(|spec| spec.name.as_bytes() == name)
}

/// A name with its one or two dashes.
pub fn dashed(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}
