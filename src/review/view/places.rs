//! Says in a line or two where a change occurs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::names;
use crate::review::report::{Report, Site};
use crate::style::printable;
use crate::words::count;

/// Some prefixes, the functions that changed under them, and their files.
pub struct Place {
    pub prefixes: String,
    pub functions: String,
    pub files: String,
}

/// How many characters of prefixes are spelt out.
const LONGEST_LIST: usize = 32;

/// At most `limit` places, the largest first. Files that changed under the same prefixes share one.
pub fn summarise(report: &Report, sites: &[Site], limit: usize) -> Vec<Place> {
    if sites.len() <= limit.min(2) {
        return each(report, sites);
    }
    let mut by_prefixes: BTreeMap<BTreeSet<&str>, Vec<Site>> = BTreeMap::new();
    for in_file in sites.chunk_by(|a, b| a.file == b.file) {
        by_prefixes
            .entry(in_file.iter().map(|site| site.prefix).collect())
            .or_default()
            .extend(in_file);
    }
    let mut clusters: Vec<Vec<Site>> = by_prefixes.into_values().collect();
    clusters.sort_by_key(|sites| Reverse(sites.len()));
    if clusters.len() > limit {
        let rest = clusters.split_off(limit - 1).concat();
        clusters.push(rest);
    }
    clusters.iter().map(|sites| place(report, sites)).collect()
}

/// A place for each site.
pub fn each(report: &Report, sites: &[Site]) -> Vec<Place> {
    let place = |site: &Site| Place {
        prefixes: site.prefix.to_owned(),
        functions: printable(report.function(site).name.as_bytes()),
        files: report.location(site),
    };
    sites.iter().map(place).collect()
}

fn place(report: &Report, sites: &[Site]) -> Place {
    let indices: BTreeSet<usize> = sites.iter().map(|site| site.file).collect();
    let files = || indices.iter().map(|&index| &report.files[index]);
    let is_any_real = sites.iter().any(|site| report.function(site).is_real());
    let counted = sites.iter().filter(|site| report.function(site).is_real() || !is_any_real);
    let total = BTreeSet::from_iter(counted.clone().map(|site| (site.file, site.function))).len();
    let chosen = counted.map(|site| report.function(site).name.as_str()).collect();
    let functions = files().flat_map(|file| &file.functions).filter(|function| function.is_real());
    let all = functions.map(|function| function.name.as_str()).collect();
    Place {
        prefixes: prefixes(sites, files().flat_map(|file| file.prefixes.iter().copied())),
        functions: printable(names::describe(&chosen, total, &all).as_bytes()),
        files: match indices.len() {
            _ if report.files.len() == 1 => String::new(),
            1 => files().map(|file| short_path(report, file.path)).collect(),
            files => count(files, "file"),
        },
    }
}

/// `path` without the start that all files of the report have in common.
pub fn short_path(report: &Report, path: &str) -> String {
    let mut starts = path.match_indices(['/', '-', '_']).rev().map(|(at, _)| &path[..=at]);
    match starts.find(|start| report.files.iter().all(|file| file.path.starts_with(start))) {
        Some(folder) if folder.ends_with('/') => path[folder.len()..].to_owned(),
        Some(start) => format!("…{}", &path[start.len()..]),
        None => path.to_owned(),
    }
}

/// The prefixes of `sites`, in the order of the RUN lines that `known` names.
fn prefixes<'t>(sites: &[Site<'t>], known: impl Iterator<Item = &'t str>) -> String {
    let mut unnamed: BTreeSet<&str> = sites.iter().map(|site| site.prefix).collect();
    let mut seen = BTreeSet::new();
    let (mut present, absent): (Vec<&str>, Vec<&str>) =
        known.filter(|&prefix| seen.insert(prefix)).partition(|prefix| unnamed.remove(prefix));
    present.extend(unnamed);
    if present.len() == 1 || present.concat().len() <= 18 && present.len() <= 3 {
        return present.join(" ");
    }
    if absent.is_empty() {
        return format!("all {}", count(present.len(), "prefix"));
    }
    let (named, excepted) = (globs(&present, &absent), globs(&absent, &present));
    match named.len() {
        4.. if excepted.len() <= 2 => format!("all but {}", excepted.join(" ")),
        ..=3 => named.join(" "),
        _ if named.concat().len() <= LONGEST_LIST => named.join(" "),
        _ => format!("{} … ({})", named[..2].join(" "), present.len()),
    }
}

/// `chosen`, with `GFX11-*` or `*-CU` for several if it matches none of the `others`. It stops
/// once the list is too long to be shown.
fn globs(chosen: &[&str], others: &[&str]) -> Vec<String> {
    let (mut left, mut globs) = (chosen.to_vec(), Vec::new());
    while let Some(&first) = left.first().filter(|_| globs.len() <= LONGEST_LIST) {
        let dashes = first.match_indices('-').map(|(at, _)| at);
        let ends = dashes.flat_map(|at| [(&first[..=at], ""), ("", &first[at..])]);
        let matches =
            |name: &str, (head, tail): (&str, &str)| name.starts_with(head) && name.ends_with(tail);
        let exact = ends.filter(|&ends| !others.iter().any(|name| matches(name, ends)));
        let counted =
            exact.map(|ends| (left.iter().filter(|name| matches(name, ends)).count(), ends));
        match counted.max() {
            Some((2.., ends)) => {
                left.retain(|name| !matches(name, ends));
                globs.push(format!("{}*{}", ends.0, ends.1));
            }
            _ => globs.push(left.remove(0).to_owned()),
        }
    }
    globs
}

/// The file that all `sites` are in, and what the inputs of their functions have in common:
/// `fence … !mmra !0`. That is often the cause of a change.
pub fn common_ground<'s, 't: 's>(
    report: &Report,
    sites: impl Iterator<Item = &'s Site<'t>>,
) -> String {
    let functions: BTreeSet<(usize, usize)> =
        sites.map(|site| (site.file, site.function)).collect();
    let path = functions.first().map_or("", |&(file, _)| report.files[file].path);
    let inputs = functions.iter().map(|&(file, function)| {
        match report.files[file].functions[function].synchronisation[..] {
            [only] => only.fields().collect(),
            _ => Vec::new(),
        }
    });
    let inputs: Vec<Vec<&[u8]>> = inputs.collect();
    let mut common = inputs.first().cloned().unwrap_or_default();
    for word in common.iter_mut().filter(|word| !inputs.iter().all(|input| input.contains(word))) {
        *word = "…".as_bytes();
    }
    common.dedup();
    match common {
        common if common.len() > 2 => format!("{path}, for {}", printable(common.join(&b' '))),
        _ => path.to_owned(),
    }
}
