//! Comments that were meant as checks, and that FileCheck passes over.
//!
//! Prose can take any form, so a finding needs evidence that its author meant a check: a FileCheck
//! suffix, a placeholder, text that reads as code, or a word that is nearly a prefix in use.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{Directive, Kind};

use super::prose::{self, Vocabulary};
use super::readers::Readers;
use super::spelling::{self, Guess, Slip};
use super::{Finding, Rule};
use crate::words;

/// No directive is longer, and a longer word would only make the search for a spelling slow.
const LONGEST_DIRECTIVE: usize = 100;
/// A misspelt prefix on more lines than this is a block, and is reported once.
const MOST_SLIPS: usize = 3;

const LIT_KEYWORDS: [&str; 6] = [
    "RUN",
    "DEFINE",
    "REDEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "ALLOW_RETRIES",
];

/// A comment that no FileCheck call reads.
struct Comment<'t> {
    line: usize,
    /// From its first word on.
    text: &'t [u8],
    /// The line before or after it is a working check.
    beside_check: bool,
    /// The line before it is part of a sentence.
    in_paragraph: bool,
}

struct Scan<'t> {
    readers: &'t Readers,
    comments: Vec<Comment<'t>>,
    vocabulary: Vocabulary<'t>,
}

pub fn find(text: &[u8], readers: &Readers) -> Vec<Finding> {
    let scan = Scan::of(text, readers);
    let mut findings = Vec::new();
    let mut by_prefix: BTreeMap<&str, Vec<(&Comment, Directive)>> = BTreeMap::new();
    for comment in &scan.comments {
        let directive = Directive::parse(comment.text).filter(|directive| directive.start == 0);
        match (mistyped_run(comment), directive) {
            (Some(finding), _) => findings.push(finding),
            (None, Some(directive)) => by_prefix
                .entry(directive.prefix)
                .or_default()
                .push((comment, directive)),
            (None, None) => findings.extend(scan.malformed(comment)),
        }
    }
    for (prefix, lines) in by_prefix {
        if !LIT_KEYWORDS.contains(&prefix) && !scan.is_parked(prefix) {
            findings.extend(scan.unread(prefix, &lines));
        }
    }
    findings
}

impl<'t> Scan<'t> {
    fn of(text: &'t [u8], readers: &'t Readers) -> Self {
        let mut scan = Self {
            readers,
            comments: Vec::new(),
            vocabulary: Vocabulary::default(),
        };
        let mut bare = Vec::new();
        let (mut has_bare_check, mut last_check) = (false, None);
        for (line, number) in text.lines().zip(1..) {
            let marked = comment_of(line);
            let Some(text) = marked.or_else(|| line.first()?.is_ascii_alphabetic().then_some(line))
            else {
                continue;
            };
            let comments = if marked.is_some() {
                &mut scan.comments
            } else {
                &mut bare
            };
            let previous = comments
                .last_mut()
                .filter(|comment| comment.line + 1 == number);
            if let Some(check) =
                Directive::parse(text).filter(|check| readers.may_read(check.prefix))
            {
                scan.vocabulary.learn(check.pattern);
                has_bare_check |= marked.is_none();
                last_check = Some(number);
                if let Some(previous) = previous {
                    previous.beside_check = true;
                }
                continue;
            }
            let in_paragraph = previous.is_some_and(|previous| prose::is_sentence(previous.text));
            let beside_check = last_check == Some(number - 1);
            comments.push(Comment {
                line: number,
                text: text.trim_ascii_end(),
                beside_check,
                in_paragraph,
            });
        }
        // Where checks need no comment marker, any line may be one. Elsewhere such a line is code.
        if has_bare_check {
            scan.comments.extend(bare);
        }
        scan
    }

    fn guess(&self, word: &str) -> Option<Guess> {
        (word.len() <= LONGEST_DIRECTIVE).then(|| spelling::guess(word, self.readers.prefixes()))?
    }

    /// Whether `prefix` was put out of use on purpose, as in `FIXME-GCN` and `XGCN`.
    fn is_parked(&self, prefix: &str) -> bool {
        let crossed_out = [
            prefix.trim_start_matches(['X', 'x', '-', '_']),
            prefix.trim_end_matches(['X', 'x', '-', '_']),
        ];
        prose::is_remark(prefix)
            || crossed_out
                .iter()
                .any(|&rest| rest == "CHECK" && rest != prefix || self.readers.may_read(rest))
    }

    /// A directive with a space in it, or without its colon.
    fn malformed(&self, comment: &Comment) -> Option<Finding> {
        let spaced = comment
            .text
            .split_once_str(":")
            .and_then(|(lead, pattern)| {
                let lead = lead.to_str().ok().filter(|lead| {
                    lead.bytes()
                        .all(|byte| is_word_byte(byte) || b" \t.=".contains(&byte))
                })?;
                let guess = self.guess(lead).filter(|guess| guess.slip == Slip::Form)?;
                let is_meant = lead.starts_with(&guess.prefix)
                    && !guess.suffix.is_empty()
                    && !prose::is_sentence(pattern);
                (is_meant
                    || self.vocabulary.is_code(pattern)
                    || (lead.trim_end() == guess.prefix && comment.beside_check))
                    .then(|| mistyped(comment, &format!("`{lead}:` is not a directive"), &guess))
            });
        spaced.or_else(|| {
            let (word, rest) = split_word(comment.text);
            let guess = self
                .guess(word)
                .filter(|guess| word == format!("{}{}", guess.prefix, guess.suffix))?;
            let pattern = rest.strip_prefix(b";").unwrap_or(rest);
            let is_code = self.vocabulary.is_code(pattern);
            let is_meant = match guess.suffix.is_empty() {
                true => is_code && (comment.beside_check || plain_words(pattern) <= 1),
                false => is_code || !(comment.in_paragraph || prose::is_sentence(pattern)),
            };
            is_meant.then(|| mistyped(comment, &format!("`{word}` has no colon"), &guess))
        })
    }

    /// Well-formed directives with a `prefix` that nothing reads: slips of the pen, a dead block, or prose.
    fn unread(&self, prefix: &str, lines: &[(&Comment, Directive)]) -> Vec<Finding> {
        let is_shouted = prefix.starts_with(|c: char| c.is_ascii_uppercase())
            && !prefix.bytes().any(|byte| byte.is_ascii_lowercase());
        let has_suffix = lines
            .iter()
            .any(|(_, directive)| directive.kind != Kind::Plain);
        let guess = self.guess(prefix);
        let is_check = |(comment, directive): &&(&Comment, Directive)| {
            let is_sentence = prose::is_sentence(directive.pattern);
            let is_code = self.vocabulary.is_code(directive.pattern);
            match &guess {
                // What is left of a footer of unused prefixes.
                _ if directive.pattern == b"{{.*}}" => false,
                _ if has_suffix && is_shouted => true,
                Some(_) if is_shouted => comment.beside_check || !is_sentence,
                Some(guess) => {
                    is_code || (!is_sentence && (has_suffix || !guess.suffix.is_empty()))
                }
                None if is_shouted => {
                    prefix.starts_with("CHECK") || (is_code && !comment.in_paragraph)
                }
                None => has_suffix && !is_sentence,
            }
        };
        let checks: Vec<_> = lines.iter().filter(is_check).collect();
        let Some((first, _)) = checks.first() else {
            return Vec::new();
        };
        let is_slip = |guess: &&Guess| {
            checks.len() <= MOST_SLIPS || (!guess.suffix.is_empty() && !has_suffix)
        };
        if guess.as_ref().filter(is_slip).is_some() {
            let slip = |(comment, _): &&(&Comment, Directive)| {
                let (word, _) = split_word(comment.text);
                Some(mistyped(
                    comment,
                    &format!("`{word}:` is not a directive of this test"),
                    &self.guess(word).or(guess.clone())?,
                ))
            };
            return checks.iter().filter_map(slip).collect();
        }
        if self.readers.has_unknown_command {
            return Vec::new();
        }
        let message = format!(
            "no RUN line reads the prefix `{prefix}`, which has {}",
            words::count(checks.len(), "check")
        );
        let help = match guess {
            Some(guess) => format!("did you mean `{}`?", guess.prefix),
            None => "add the prefix to a RUN line, or delete its checks (`atomcheck update --prune` in a generated test)".to_owned(),
        };
        vec![Finding::new(Rule::UnreadPrefix, first.line, message, help).under(prefix)]
    }
}

fn mistyped(comment: &Comment, fault: &str, guess: &Guess) -> Finding {
    let message = format!("{fault}, so FileCheck ignores the line");
    let help = format!("did you mean `{}{}:`?", guess.prefix, guess.suffix);
    Finding::new(Rule::MistypedDirective, comment.line, message, help).under(&guess.prefix)
}

fn mistyped_run(comment: &Comment) -> Option<Finding> {
    let (word, rest) = split_word(comment.text);
    let is_command = || rest.contains_str("%s") && rest.contains_str("FileCheck");
    (word.eq_ignore_ascii_case("RUN") && is_command() && !comment.text.contains_str("RUN:")).then(
        || {
            let message = "this is not a RUN line, so the command never runs".to_owned();
            Finding::new(
                Rule::MistypedDirective,
                comment.line,
                message,
                "did you mean `RUN:`?",
            )
        },
    )
}

/// The text of the comment that is on `line`, or that ends it.
fn comment_of(line: &[u8]) -> Option<&[u8]> {
    let line = line
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(line)
        .trim_ascii_start();
    let start = match line.first()? {
        b';' | b'#' | b'/' | b'*' => 0,
        _ if Directive::parse(line).is_some_and(|directive| {
            directive.start == 0 && !directive.pattern.starts_with(b";")
        }) =>
        {
            return None;
        }
        _ => line
            .find_byte(b';')
            .or_else(|| line.find(" // "))
            .or_else(|| line.find(" # "))?,
    };
    let comment = &line[start..];
    Some(&comment[comment.find_not_byteset(b";#/* \t")?..])
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The word that `text` starts with, and the rest.
fn split_word(text: &[u8]) -> (&str, &[u8]) {
    let (word, rest) = text.split_at(text.iter().take_while(|&&byte| is_word_byte(byte)).count());
    (word.to_str().unwrap_or_default(), rest)
}

fn plain_words(text: &[u8]) -> usize {
    text.fields()
        .filter(|word| word.iter().all(u8::is_ascii_alphabetic))
        .count()
}
