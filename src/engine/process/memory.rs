//! How much memory a process tree holds, according to `/proc`.

use std::fs;

use rustix::process::Pid;

/// The resident, not file-backed, memory of `root` and its descendants; zero where there is no `/proc`.
pub fn resident_bytes(root: Pid) -> u64 {
    let mut total = 0;
    let mut pending = vec![root.as_raw_nonzero().to_string()];
    while let Some(pid) = pending.pop() {
        total += anonymous_kib(&pid).unwrap_or(0) << 10;
        let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
        pending.extend(children.unwrap_or_default().split_whitespace().map(str::to_owned));
    }
    total
}

fn anonymous_kib(pid: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let (_, rest) = status.split_once("RssAnon:")?;
    rest.split_whitespace().next()?.parse().ok()
}
