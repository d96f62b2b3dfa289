//! Whether a job's result depends on the dates of its files.
//!
//! Every tool is told the date of each file that it opens, and the recorder cannot see which tools use
//! it. Dates differ in each checkout, and for `%t` in each run, so they count only where they show.

use std::time::SystemTime;

use bstr::ByteSlice;

use super::Record;
use super::change::PathState;
use crate::engine::contents::AST_SIGNATURE;
use crate::engine::job::Output;

/// glibc reads one of these before it turns a time into a calendar date.
const TIME_ZONES: [&str; 2] = ["/etc/localtime", "/usr/share/zoneinfo"];

/// Removes the dates from `record`, unless they may have mattered.
pub fn forget_unless_used(record: &mut Record, output: &Output) {
    if are_used(record, output) {
        return;
    }
    for file in record.observations.iter_mut().filter_map(|it| it.file_mut()) {
        file.modified = None;
    }
    for change in &mut record.changes {
        if let PathState::File { modified, .. } = &mut change.state {
            *modified = None;
        }
    }
}

fn are_used(record: &Record, output: &Output) -> bool {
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
        || dates.into_iter().flat_map(spellings).any(|date| is_written(&date))
}

fn spellings(seconds: u64) -> [Vec<u8>; 5] {
    [
        seconds.to_string().into(),
        format!("{seconds:x}").into(),
        format!("{seconds:X}").into(),
        (seconds as u32).to_le_bytes().into(),
        (seconds as u32).to_be_bytes().into(),
    ]
}
