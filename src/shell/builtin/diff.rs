//! `diff`, with the flags of lit's. Differences are always printed in unified form.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use regex::bytes::Regex;
use similar::TextDiff;

use super::Call;

#[derive(clap::Parser)]
struct Args {
    #[arg(short = 'w')]
    ignore_all_space: bool,
    #[arg(short = 'b')]
    ignore_space_change: bool,
    #[arg(short = 'I', allow_hyphen_values = true)]
    ignore_lines: Option<Regex>,
    #[arg(long)]
    strip_trailing_cr: bool,
    #[arg(short = 'u')]
    _unified: bool,
    #[arg(short = 'U', default_value_t = 3)]
    context: usize,
    #[arg(short)]
    recursive: bool,
    old: PathBuf,
    new: PathBuf,
}

pub fn diff(call: &Call) -> Result<Vec<u8>, String> {
    let args: Args = call.parse()?;
    Ok(compare(call, &args, &args.old, &args.new)?.into_bytes())
}

fn compare(call: &Call, args: &Args, old: &Path, new: &Path) -> Result<String, String> {
    if args.recursive
        && let (Some(in_old), Some(in_new)) = (entries(call, old), entries(call, new))
    {
        let compare_entry = |name: &OsString| match (in_old.contains(name), in_new.contains(name)) {
            (true, true) => compare(call, args, &old.join(name), &new.join(name)),
            (is_old, _) => Ok(format!(
                "Only in {}: {}\n",
                if is_old { old } else { new }.display(),
                name.display()
            )),
        };
        return in_old.union(&in_new).map(compare_entry).collect();
    }
    let [old_text, new_text] =
        [old, new].map(|path| call.read(path.as_os_str()).map(|text| normalize(args, &text)));
    let (old_text, new_text) = (old_text?, new_text?);
    if old_text == new_text {
        return Ok(String::new());
    }
    let (old_text, new_text) = (old_text.to_str_lossy(), new_text.to_str_lossy());
    // Past the deadline the hunks only get coarser.
    let lines =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old_text, &new_text);
    let hunks = lines.unified_diff().context_radius(args.context).to_string();
    Ok(format!("--- {}\n+++ {}\n{hunks}", old.display(), new.display()))
}

fn entries(call: &Call, folder: &Path) -> Option<BTreeSet<OsString>> {
    Some(call.cwd.join(folder).read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect())
}

/// `text` without the differences that the flags waive. lit applies none to binary files.
fn normalize(args: &Args, text: &[u8]) -> Vec<u8> {
    if !text.is_utf8() {
        return text.to_vec();
    }
    let is_ignored = |line| {
        args.ignore_lines
            .as_ref()
            .and_then(|regex| regex.find(line))
            .is_some_and(|found| found.start() == 0)
    };
    let mut normal = Vec::with_capacity(text.len());
    for line in text.lines_with_terminator().filter(|line| !is_ignored(line)) {
        if args.ignore_all_space || args.ignore_space_change {
            normal.extend(bstr::join(if args.ignore_all_space { "" } else { " " }, line.fields()));
            normal.push(b'\n');
        } else if args.strip_trailing_cr {
            normal.extend(line.replace("\r\n", "\n"));
        } else {
            normal.extend(line);
        }
    }
    normal
}
