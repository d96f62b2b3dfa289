//! Finds lit's directives in a test, and joins their continued lines.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use regex::{Captures, Regex};

use super::error::{ScriptError, ScriptProblem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    ExpectFailure,
    AllowRetries,
    End,
}

const KEYWORDS: [(&str, Keyword); 8] = [
    ("RUN:", Keyword::Run),
    ("DEFINE:", Keyword::Define),
    ("REDEFINE:", Keyword::Redefine),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("XFAIL:", Keyword::ExpectFailure),
    ("ALLOW_RETRIES:", Keyword::AllowRetries),
    ("END.", Keyword::End),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub keyword: Keyword,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
}

impl Keyword {
    /// Commands and definitions form one sequence, so neither can continue across the other.
    pub fn is_in_script(self) -> bool {
        matches!(self, Self::Run | Self::Define | Self::Redefine)
    }
}

pub fn scan(text: &[u8]) -> Result<Vec<Directive>, ScriptError> {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(aho_corasick::MatchKind::LeftmostFirst);
        builder.build(KEYWORDS.map(|(spelling, _)| spelling)).expect("a few short words")
    });
    let mut directives: Vec<Directive> = Vec::new();
    // Indices of the directives that end in a backslash so far.
    let mut open: Vec<usize> = Vec::new();
    let (mut rest, mut line) = (text, 1);
    while let Some(found) = FINDER.find(rest) {
        line += memchr::memchr_iter(b'\n', &rest[..found.start()]).count();
        rest = &rest[found.end()..];
        let body;
        (body, rest) = rest.split_at(rest.find_byte(b'\n').unwrap_or(rest.len()));
        let body = body.to_str().map_err(|_| ScriptProblem::NotUtf8.at(line))?.trim_end();
        let keyword = KEYWORDS[found.pattern()].1;
        match keyword {
            Keyword::End if body.is_empty() => break,
            Keyword::End => continue,
            _ => {}
        }
        let body = if keyword.is_in_script() { number_lines(body, line) } else { body.into() };
        let is_rival =
            |other: Keyword| other == keyword || (other.is_in_script() && keyword.is_in_script());
        let index = match open.iter().position(|&index| is_rival(directives[index].keyword)) {
            Some(slot) if directives[open[slot]].keyword != keyword => break,
            Some(slot) => {
                directives[open[slot]].continue_with(&body, line)?;
                open.remove(slot)
            }
            None => {
                directives.push(Directive { keyword, line, last_line: line, text: body });
                directives.len() - 1
            }
        };
        if directives[index].text.ends_with('\\') && keyword != Keyword::AllowRetries {
            open.push(index);
        }
    }
    match open.first() {
        Some(&index) => Err(ScriptProblem::Unterminated.at(directives[index].last_line)),
        None => Ok(directives),
    }
}

impl Directive {
    fn continue_with(&mut self, more: &str, line: usize) -> Result<(), ScriptError> {
        self.last_line = line;
        self.text.pop();
        let more = match self.keyword {
            Keyword::Run => more,
            Keyword::Define | Keyword::Redefine => {
                self.text.truncate(self.text.trim_end().len());
                self.text.push(' ');
                more.trim_start()
            }
            // The first condition goes on where the last one stopped, even after a comma.
            _ => more.trim_start_matches(|c: char| c == ',' || c.is_whitespace()),
        };
        if more.is_empty() && self.keyword != Keyword::Run {
            return Err(ScriptProblem::EmptyContinuation.at(line));
        }
        self.text += more;
        Ok(())
    }
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn number_lines(text: &str, line: usize) -> String {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%\(line(?: *([+-]) *([0-9]{1,9}))?\)").expect("valid"));
    if !text.contains("%(line") {
        return text.into();
    }
    let number = |captures: &Captures| {
        let mut offset = String::new();
        captures.expand("$1$2", &mut offset);
        (line as i64 + offset.parse().unwrap_or(0)).to_string()
    };
    LINE.replace_all(text, number).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(test: &str) -> Vec<(usize, String)> {
        let directives = scan(test.as_bytes()).unwrap().into_iter();
        directives.map(|directive| (directive.line, directive.text)).collect()
    }

    #[test]
    fn continued_lines_are_joined_across_other_text() {
        let test = "; RUN: a \\\r\n; XFAIL: x\n\n; RUN:  b %(line-1) RUN: c";
        assert_eq!(texts(test), [(1, " a   b 3 RUN: c".into()), (2, " x".into())]);
    }

    #[test]
    fn only_a_bare_end_stops_the_scan() {
        assert_eq!(texts("END. not\nRUN:a\nEND.\nRUN:b"), [(2, "a".into())]);
    }

    #[test]
    fn a_definition_cannot_continue_a_command() {
        let error = scan(b"RUN: a \\\nDEFINE: %{x} = 1\nRUN: b").unwrap_err();
        assert_eq!(error.line, Some(1));
    }
}
