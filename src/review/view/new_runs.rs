//! Says of a new RUN line which one it equals, or how it differs from the nearest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::review::change::RUN_LINE_FOR;
use crate::review::matrix::Distance;
use crate::review::report::Report;
use crate::words::{count, grouped};

/// A RUN line that a file gained, and the old one that is most like it.
#[derive(serde::Serialize)]
pub struct Likeness<'t> {
    pub file: &'t str,
    pub prefix: &'t str,
    pub nearest: &'t str,
    #[serde(flatten)]
    pub distance: Distance,
}

pub fn likenesses<'t>(report: &Report<'t>) -> Vec<Likeness<'t>> {
    let runs =
        || report.files.iter().flat_map(|file| file.new_runs.iter().map(|run| (file.path, run)));
    let mut totals: FxHashMap<(&str, &str), usize> = FxHashMap::default();
    for (_, run) in runs() {
        for &(other, distance) in &run.distances {
            *totals.entry((run.prefix, other)).or_default() += distance.code;
        }
    }
    // Where several are as near, the one that is nearest in all files is named in each.
    let likenesses = runs().filter_map(|(file, run)| {
        let remoteness = |&&(other, it): &&(&str, Distance)| {
            (it.code, it.ordering, totals[&(run.prefix, other)])
        };
        let &(nearest, distance) = run.distances.iter().min_by_key(remoteness)?;
        Some(Likeness { file, prefix: run.prefix, nearest, distance })
    });
    likenesses.collect()
}

/// Sentences on a change, if it is that a RUN line came.
pub fn remarks(likenesses: &[Likeness], verb: &str, subject: &str) -> Vec<String> {
    let Some(prefix) = subject.strip_prefix(RUN_LINE_FOR).filter(|_| verb == "gained") else {
        return Vec::new();
    };
    let mut alike: BTreeMap<(bool, &str), (usize, Distance)> = BTreeMap::new();
    for Likeness { nearest, distance, .. } in likenesses.iter().filter(|it| it.prefix == prefix) {
        let (files, total) = alike.entry((distance.code > 0, nearest)).or_default();
        *files += 1;
        *total += *distance;
    }
    let sentence = |(&(differs, nearest), &(files, distance)): (
        &(bool, &str),
        &(usize, Distance),
    )| {
        let place =
            if alike.len() > 1 { format!(" in {}", count(files, "file")) } else { String::new() };
        let (code, functions) = (grouped(distance.code), count(distance.functions, "function"));
        let ordering =
            if distance.ordering == 0 { "none".to_owned() } else { grouped(distance.ordering) };
        match differs {
            false => format!("Expects the same as {nearest}{place}."),
            true => format!(
                "Nearest is {nearest}{place}: {code} of {functions} differ, {ordering} in ordering."
            ),
        }
    };
    let mut commonest_first = Vec::from_iter(&alike);
    commonest_first.sort_by_key(|(_, (files, _))| Reverse(*files));
    commonest_first.into_iter().map(sentence).collect()
}
