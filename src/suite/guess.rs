//! Tells tests from other files where no evaluated configuration does.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::folder::SUFFIXES;
use crate::files;

/// Prose that quotes tests, and the copies that editors and `patch` leave beside them.
const NEVER_TESTS: [&str; 6] = [".md", ".rst", ".orig", ".rej", ".bak", "~"];
const LIT_FILES: [&str; 4] = ["lit.local.cfg", "lit.local.cfg.py", "lit.cfg", "lit.cfg.py"];
/// Enough to see that a file is binary.
const HEAD_SIZE: u64 = 8 << 10;

/// Whether a line of the regular file `path` is `RUN:` after some language's comment marker.
pub fn has_run_line(path: &Path) -> bool {
    static RUN_LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m-u)^[^\w\n]*(?:\w{1,3}[^\w\n]+)?RUN:").expect("valid"));
    if !may_be_test(path.file_name().unwrap_or_default()) || !path.is_file() {
        return false;
    }
    let mut head = Vec::new();
    // A file that cannot be read may be a test, and whoever reads it next says why not.
    if File::open(path).and_then(|file| file.take(HEAD_SIZE).read_to_end(&mut head)).is_err() {
        return true;
    }
    let has_more_text = head.len() as u64 == HEAD_SIZE && !head.contains(&0);
    RUN_LINE.is_match(&head)
        || has_more_text && files::read(path).is_ok_and(|text| RUN_LINE.is_match(&text))
}

/// Whether a lit configuration between `path` and `root` spells out its suffix. This judges a
/// file that is gone, or has lost its RUN lines.
pub fn has_declared_suffix(path: &Path, root: &Path) -> bool {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)config\.suffixes\s*(?:[+|]?=|\.add|\.append|\.extend|\.update)[^\])}]*")
            .expect("valid")
    });
    let name = path.file_name().unwrap_or_default();
    let lists_suffix = |statement: regex::bytes::Match| {
        let mut strings = statement.as_bytes().split(|byte| b"\"'".contains(byte));
        strings.any(|suffix| suffix.starts_with(b".") && name.as_encoded_bytes().ends_with(suffix))
    };
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let configurations = folders.flat_map(|folder| LIT_FILES.map(|name| folder.join(name)));
    let mut texts = configurations.flat_map(|path| files::read(&path));
    may_be_test(name) && texts.any(|text| STATEMENT.find_iter(&text).any(lists_suffix))
}

/// Whether it has a default suffix that only tests have. Any text may end in `.txt`.
pub fn has_code_suffix(path: &Path) -> bool {
    let has = |suffix: &&str| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes());
    SUFFIXES.iter().filter(|suffix| **suffix != ".txt").any(has)
}

fn may_be_test(name: &OsStr) -> bool {
    !LIT_FILES.iter().any(|own| name == *own)
        && !NEVER_TESTS.iter().any(|ending| name.as_encoded_bytes().ends_with(ending.as_bytes()))
}
