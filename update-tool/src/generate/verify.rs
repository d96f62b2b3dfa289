//! Asks FileCheck, in this process, whether checks hold for an output.

use filecheck::{CheckFile, Options};
use testfile::Feed;

/// Whether any of `feeds` has something to check, in whatever form FileCheck accepts. The lines at
/// the indices `except` do not count.
pub(crate) fn reads_checks(feeds: &[Feed], test: &[u8], except: &[usize]) -> bool {
    let test = CheckFile::new(test);
    let has_checks = |options: &Options| {
        !options.implicit_check_not.is_empty()
            || test.directives(options).iter().any(|(line, _)| !except.contains(&(line - 1)))
    };
    feeds.iter().map(|feed| &feed.options).any(has_checks)
}

/// Whether the whole of `test` passes for `feed`.
pub(crate) fn test_passes(feed: &Feed, test: &CheckFile, output: &[u8]) -> bool {
    filecheck::check(&feed.options, test, output).passed()
}

/// Whether a few of a test's `checks` hold for a part of the output.
pub(crate) fn checks_hold<'l>(
    feed: &Feed,
    checks: impl Iterator<Item = &'l [u8]>,
    output: &[u8],
) -> bool {
    let mut options = feed.options.clone();
    options.allow_unused_prefixes = true;
    options.implicit_check_not.clear();
    let checks = CheckFile::new(bstr::join("\n", checks));
    output.is_empty() || filecheck::check(&options, &checks, output).passed()
}

/// Whether `pattern` matches anywhere in a part of the output.
pub fn occurs(feed: &Feed, pattern: &[u8], output: &[u8]) -> bool {
    let prefix = feed.prefixes().first().map_or("", String::as_str);
    let check = [prefix.as_bytes(), b": ", pattern].concat();
    checks_hold(feed, [&check[..]].into_iter(), output)
}
