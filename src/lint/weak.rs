//! Checks that FileCheck reads, and that hold less than they seem to.

use bstr::ByteSlice;
use filecheck::{Kind, Piece};
use rustc_hash::FxHashSet;

use super::{Flaw, Rule, Subject};
use testfile::FOOTER_NOTE;
use testfile::expected::{Check, Function};

pub fn find(subject: &Subject) -> Vec<Flaw> {
    let prefixes: FxHashSet<&str> =
        subject.feeds.iter().flat_map(|feed| feed.prefixes()).map(String::as_str).collect();
    let is_read = |check: &&Check| prefixes.contains(check.prefix);
    let mut findings = Vec::new();
    for function in &subject.expectations.functions {
        let checks: Vec<&Check> = function.checks.iter().filter(is_read).collect();
        let mut found: Vec<Flaw> = checks.iter().filter_map(|check| vacuous(check)).collect();
        if subject.generated {
            found.extend(cut_at_semicolon(function, &checks));
            found.extend(last_line_only(function, &checks));
        }
        findings.extend(found.into_iter().map(|finding| finding.in_function(&function.name)));
    }
    // The update scripts' footer holds such a check for each prefix that they did not need.
    let footer = subject.text.rfind(FOOTER_NOTE);
    let footer_line = footer.map_or(usize::MAX, |at| subject.text[..=at].lines().count());
    let outside = subject.expectations.outside.iter().filter(is_read);
    findings.extend(outside.filter(|check| check.line < footer_line).filter_map(vacuous));
    findings
}

/// Whether a check passes on any text. After `-NEXT` such a pattern skips a line, which is an assertion.
pub fn matches_anything(kind: Kind, pattern: &[u8]) -> bool {
    if matches!(kind, Kind::Next | Kind::Not | Kind::Empty) || !pattern.starts_with(b"{{") {
        return false;
    }
    filecheck::pieces(pattern).all(|piece| match piece {
        Piece::Regex(b".+") => kind != Kind::Same,
        Piece::Regex(regex) => matches_the_empty_string(regex),
        _ => false,
    })
}

/// An anchor would make the empty match depend on where it is.
fn matches_the_empty_string(regex: &[u8]) -> bool {
    let is_anchored = regex.replace("[^", "[").find_byteset(b"^$").is_some();
    let compiled = || regex::bytes::Regex::new(regex.to_str().ok()?).ok();
    regex == b".*"
        || (!is_anchored
            && regex.find_byteset(b"*?|").is_some()
            && compiled().is_some_and(|regex| regex.is_match(b"")))
}

fn vacuous(check: &Check) -> Option<Flaw> {
    matches_anything(check.kind, check.pattern).then(|| {
        let message = format!("`{}` matches any text", check.pattern.as_bstr());
        Flaw::new(
            Rule::MatchesAnything,
            check.line,
            message,
            "say what must be there, or delete the check",
        )
        .under(check.prefix)
    })
}

/// `update_test_checks.py` takes a `;` inside a string for a comment, and drops the rest of the line.
fn cut_at_semicolon(function: &Function, checks: &[&Check]) -> Option<Flaw> {
    let has_quoted_semicolon =
        |line: &[u8]| line.find_byte(b';').is_some_and(|at| ends_in_string(&line[..at]));
    let cut: Vec<_> = checks.iter().filter(|check| ends_in_string(check.pattern)).collect();
    let first = cut.first().filter(|_| function.code().any(has_quoted_semicolon))?;
    let mut message =
        "the check stops at a `;` inside a string, so the rest of the instruction is unchecked"
            .to_owned();
    if cut.len() > 1 {
        message += &format!(" (so do {} more in this function)", cut.len() - 1);
    }
    let help = "the update script cuts it there; use another character in the string";
    Some(Flaw::new(Rule::CutCheck, first.line, message, help).under(first.prefix))
}

fn ends_in_string(text: &[u8]) -> bool {
    memchr::memchr_iter(b'"', text).count() % 2 == 1
}

/// The update scripts keep only the last line of a function whose name starts with `stress`.
fn last_line_only(function: &Function, checks: &[&Check]) -> Option<Flaw> {
    let is_body = |check: &&&Check| !matches!(check.kind, Kind::Label | Kind::Same);
    let mut blocks = checks
        .chunk_by(|a, b| a.prefix == b.prefix)
        .filter(|_| function.name.starts_with("stress"));
    let block = blocks
        .find(|block| block.iter().filter(is_body).count() == 1 && function.code().count() > 3)?;
    let message = format!(
        "only the last line of `{}` is checked, because its name starts with `stress`",
        function.name
    );
    Some(
        Flaw::new(
            Rule::LastLineOnly,
            function.line,
            message,
            "rename the function, and run `atomcheck update`",
        )
        .under(block[0].prefix),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_needs_no_text_matches_anything() {
        for pattern in ["{{.*}}", "{{.+}}", "{{[^ ]*}}", "{{(glc)?}}", "{{glc|}}{{.*}}"] {
            assert!(matches_anything(Kind::Plain, pattern.as_bytes()), "{pattern}");
        }
        for pattern in
            ["{{.*}} glc", "{{^$}}", "{{ *$}}", "{{[0-9]+}}", "[[A:.*]]", "{{a|b}}", "{{(}}"]
        {
            assert!(!matches_anything(Kind::Plain, pattern.as_bytes()), "{pattern}");
        }
        assert!(!matches_anything(Kind::Next, b"{{.*}}"));
    }
}
