//! Checks that only another test's RUN line reads, as with `FileCheck %S/other.ll`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::readers::Readers;
use super::{Flaw, Linted, Rule};
use crate::files;
use crate::suite::{Directives, Test};

/// Captures the name of a file in the test's own folder.
static NEIGHBOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)%[Sp]/([\w.+-]+)(?:[^\w.+/-]|$)").expect("a valid pattern"));

/// Takes back each finding of an unread prefix that a test in the same folder reads. A folder is
/// read only if it has such a finding.
pub fn drop_prefixes_read_elsewhere(tests: &[Test], linted: &mut [Option<Linted>]) {
    let is_unread = |finding: &Flaw| finding.rule == Rule::UnreadPrefix;
    let mut calls_by_folder = BTreeMap::new();
    for (test, linted) in tests.iter().zip(linted) {
        let (Some(Linted { findings, .. }), Some(folder)) = (linted, test.path.parent()) else {
            continue;
        };
        if findings.iter().any(is_unread) {
            let calls = calls_by_folder.entry(folder).or_insert_with(|| calls_in(folder, test));
            let readers =
                Readers::new(calls.get(&test.path).into_iter().flatten().map(String::as_str), &[]);
            let is_read = |it: &Flaw| it.prefix.as_ref().is_some_and(|it| readers.may_read(it));
            findings.retain(|finding| !(is_unread(finding) && is_read(finding)));
        }
    }
}

/// The FileCheck calls of the files in `folder` that name another of them, by that other file.
fn calls_in(folder: &Path, any_test: &Test) -> BTreeMap<PathBuf, Vec<String>> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let calls_of = |path: PathBuf| {
        let text = files::read(&path).ok().filter(|text| NEIGHBOUR.is_match(text))?;
        let script = Directives::scan(any_test, &text).ok()?;
        let stages = script.commands_as_written().flat_map(|command| command.split('|'));
        let calls = stages.filter_map(|stage| Some(&stage[stage.find("FileCheck")?..]));
        Some(calls.map(str::to_owned).collect::<Vec<_>>())
    };
    let paths: Vec<PathBuf> = paths.filter(|path| path.is_file()).collect();
    let calls: Vec<String> = paths.into_par_iter().filter_map(calls_of).flatten().collect();
    let mut by_file: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    for call in &calls {
        for name in NEIGHBOUR.captures_iter(call.as_bytes()) {
            let file = folder.join(&*String::from_utf8_lossy(&name[1]));
            by_file.entry(file).or_default().push(call.clone());
        }
    }
    by_file
}
