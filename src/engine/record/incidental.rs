//! Whether a job's result depends on the dates or the inode numbers of its files.
//!
//! Every tool is told both for each file that it opens, and the recorder cannot see which tools use
//! them. They differ in each checkout, and for `%t` in each run, so they count only where they show,
//! or where the tool is of a kind that compares dates.

use std::ffi::OsString;
use std::time::SystemTime;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::Record;
use super::change::PathState;
use super::observation::{Look, Observation};
use crate::engine::contents::AST_SIGNATURE;
use crate::engine::job::{Job, Output};
use crate::engine::tool::Tool;
use crate::files;

/// glibc reads one of these before it turns a time into a calendar date.
const TIME_ZONES: [&str; 2] = ["/etc/localtime", "/usr/share/zoneinfo"];

/// Removes the dates and inode numbers from `record`, unless they may have mattered.
pub fn forget_unless_used(record: &mut Record, job: &Job<'_>, tool: &Tool, output: &Output) {
    if !do_dates_show(record, output) {
        forget_written_dates(record);
        if !may_compare_dates(record, job, tool) {
            let files = record.observations.iter_mut().filter_map(|it| it.file_mut());
            files.for_each(|file| file.modified = None);
        }
    }
    forget_inodes(record, output);
}

/// Clang names OpenMP's kernels after the inode of their source, and two commands must agree on them.
fn forget_inodes(record: &mut Record, output: &Output) {
    let files = record.observations.iter().filter_map(|observation| observation.file());
    let spellings = files.filter_map(|file| file.inode).flat_map(|(_, it)| inode_spellings(it));
    let shows = match AhoCorasick::new(spellings) {
        Ok(inodes) if inodes.patterns_len() == 0 => false,
        Ok(inodes) => record.products(output).any(|product| inodes.is_match(product)),
        Err(_) => true,
    };
    if !shows {
        let files = record.observations.iter_mut().filter_map(|it| it.file_mut());
        files.for_each(|file| file.inode = None);
    }
}

fn inode_spellings(inode: u64) -> Vec<String> {
    // Small numbers are everywhere, so those count only in Clang's spelling.
    let bare = (inode >= 1 << 16).then(|| [inode.to_string(), format!("{inode:x}")]);
    bare.into_iter().flatten().chain([format!("_{:x}_", inode as u32)]).collect()
}

fn forget_written_dates(record: &mut Record) {
    for change in &mut record.changes {
        if let PathState::File { modified, .. } = &mut change.state {
            *modified = None;
        }
    }
}

fn may_compare_dates(record: &Record, job: &Job<'_>, tool: &Tool) -> bool {
    let dated = || {
        record.observations.iter().filter(|it| it.file().is_some_and(|it| it.modified.is_some()))
    };
    let read = || dated().filter(|it| it.look == Look::Content).map(Observation::path);
    let is_named = |part| {
        tool.real_path.file_name().is_some_and(|it| it.as_encoded_bytes().contains_str(part))
    };
    if is_named("clang") {
        read().any(|path| files::read(path).is_ok_and(|text| has_dependency_pragma(&text)))
    } else if is_named("llvm-ar") {
        job.argv.iter().skip(1).any(is_update_modifier)
    } else {
        // As `test -nt`, `find -newer`, `ls -t` and `cp -u` do, it asks about a file that it does not read.
        let read: FxHashSet<_> = read().collect();
        dated().any(|it| !read.contains(it.path())) && !tool.is_built_on_llvm()
    }
}

/// `#pragma GCC dependency` warns if the file that it names is the newer one.
fn has_dependency_pragma(text: &[u8]) -> bool {
    let mut before = text.find_iter("dependency").map(|at| text[..at].trim_ascii_end());
    before.any(|it| it.ends_with(b"GCC") || it.ends_with(b"clang"))
}

/// As in `llvm-ar ru`, which replaces only older members.
fn is_update_modifier(argument: &OsString) -> bool {
    let argument = argument.as_encoded_bytes();
    let letters = argument.strip_prefix(b"-").unwrap_or(argument);
    letters.contains(&b'u') && letters.iter().all(u8::is_ascii_alphabetic)
}

fn do_dates_show(record: &Record, output: &Output) -> bool {
    let mut paths = record.observations.iter().map(|observation| observation.path());
    let files = || record.observations.iter().filter_map(|observation| observation.file());
    let seconds =
        |date: SystemTime| Some(date.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs());
    // Small numbers are everywhere, and a date that small is the same in every checkout.
    let mut dates: Vec<u64> =
        files().filter_map(|file| seconds(file.modified?)).filter(|date| *date > 1 << 28).collect();
    dates.sort_unstable();
    dates.dedup();
    let is_written = |text: &[u8]| record.products(output).any(|it| it.contains_str(text));
    paths.any(|path| TIME_ZONES.iter().any(|zones| path.starts_with(zones)))
        || files().any(|file| file.content.is_some_and(|content| content.is_ast))
        || is_written(AST_SIGNATURE)
        || dates.into_iter().flat_map(date_spellings).any(|date| is_written(&date))
}

fn date_spellings(seconds: u64) -> [Vec<u8>; 5] {
    [
        seconds.to_string().into(),
        format!("{seconds:x}").into(),
        format!("{seconds:X}").into(),
        (seconds as u32).to_le_bytes().into(),
        (seconds as u32).to_be_bytes().into(),
    ]
}
