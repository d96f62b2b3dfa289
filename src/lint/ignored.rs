//! Comments that were meant as checks, and that FileCheck passes over.
//!
//! Prose can take any form, so a finding needs evidence that its author meant a check: a FileCheck
//! suffix, a placeholder, text that reads as code, or a word that is nearly a prefix in use.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use filecheck::{Directive, Kind};

use super::comments::{self, Comment};
use super::readers::{LONGEST_DIRECTIVE, Readers};
use super::spelling::{self, Guess, Slip};
use super::{Flaw, HiddenPrefixes, Linted, Rule};
use crate::words;
use testfile::expected::prose::{self, Vocabulary};

/// A misspelt prefix on more lines than this is a block, and is reported once.
const MOST_SLIPS: usize = 3;

struct Judge<'t> {
    readers: &'t Readers,
    vocabulary: Vocabulary<'t>,
}

/// The well-formed directives under one prefix that nothing reads: slips, a dead block, or prose.
struct Unread<'t> {
    prefix: &'t str,
    lines: Vec<(&'t Comment<'t>, Directive<'t>)>,
    /// One of them ends in `-NEXT` or the like.
    has_suffix: bool,
    guess: Option<Guess>,
}

pub fn find(text: &[u8], readers: &Readers) -> Linted {
    let (comments, vocabulary) = comments::scan(text, readers);
    let judge = Judge { readers, vocabulary };
    let mut findings = Vec::new();
    let mut by_prefix: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for comment in &comments {
        if let Some(finding) = mistyped_run(comment) {
            findings.push(finding);
        } else if let Some(directive) =
            Directive::parse(comment.text).filter(|found| found.start == 0)
        {
            by_prefix.entry(directive.prefix).or_default().push((comment, directive));
        } else {
            findings
                .extend(judge.stray_separator(comment).or_else(|| judge.missing_colon(comment)));
        }
    }
    for (prefix, lines) in by_prefix {
        let has_suffix = lines.iter().any(|(_, directive)| directive.kind != Kind::Plain);
        let is_remark = !has_suffix && prose::is_remark(prefix);
        if !is_remark && !prose::is_parked(prefix, readers.at_ends_of(prefix)) {
            let guess = judge.guess(prefix);
            findings.extend(judge.unread(&Unread { prefix, lines, has_suffix, guess }));
        }
    }
    let found = findings.len();
    findings.retain(|finding| !readers.is_incomplete || finding.rule != Rule::UnreadPrefix);
    Linted { gap: (findings.len() < found).then_some(HiddenPrefixes), findings }
}

impl Judge<'_> {
    fn guess(&self, word: &str) -> Option<Guess> {
        (word.len() <= LONGEST_DIRECTIVE)
            .then(|| spelling::guess(word, self.readers.around(word)))?
    }

    /// `CHECK NEXT:`, `CHECK=NEXT:`, `CHECK :`
    fn stray_separator(&self, comment: &Comment) -> Option<Flaw> {
        let (lead, pattern) =
            comment.split_lead().filter(|(lead, _)| *lead != comment.split_word().0)?;
        let guess = self.guess(lead).filter(|guess| guess.slip == Slip::Form)?;
        let has_context = match guess.suffix.is_empty() {
            true => comment.beside_check,
            false => !prose::is_sentence(pattern),
        };
        let is_meant =
            self.vocabulary.is_code(pattern) || (lead.starts_with(&guess.prefix) && has_context);
        is_meant.then(|| mistyped(comment, &format!("`{lead}:` is not a directive"), &guess))
    }

    /// `CHECK-NEXT ret`, `CHECK; ret`
    fn missing_colon(&self, comment: &Comment) -> Option<Flaw> {
        let (word, rest) = comment.split_word();
        let candidates = self.readers.starting(word);
        let guess = spelling::guess(word, candidates).filter(|guess| word == guess.directive())?;
        let pattern = match rest {
            [] | [b' ' | b'\t' | b'{', ..] => rest,
            [b';', pattern @ ..] => pattern,
            _ => return None,
        };
        let is_code = self.vocabulary.is_code(pattern) || prose::is_dotted_operation(pattern);
        let is_meant = match guess.suffix.is_empty() {
            // Among checks, `CHECK return` is one, whatever the others look like.
            true if word.starts_with("CHECK") && comment.beside_check && !is_code => {
                let text = pattern.trim_ascii();
                !text.is_empty() && !prose::is_sentence(text) && prose::plain_words(text) <= 2
            }
            // Many a sentence starts with the name of a target.
            true => is_code && (comment.beside_check || prose::plain_words(pattern) <= 1),
            false => is_code || !(comment.in_paragraph || prose::is_sentence(pattern)),
        };
        is_meant.then(|| mistyped(comment, &format!("`{word}` has no colon"), &guess))
    }

    fn unread(&self, unread: &Unread) -> Vec<Flaw> {
        let lines = unread.lines.iter();
        let meant =
            lines.filter(|(comment, directive)| self.is_check(unread, comment, directive.pattern));
        let checks: Vec<&Comment> = meant.map(|&(comment, _)| comment).collect();
        let is_slip = |guess: &Guess| {
            checks.len() <= MOST_SLIPS || !(guess.suffix.is_empty() || unread.has_suffix)
        };
        match (&unread.guess, &checks[..]) {
            (Some(guess), _) if is_slip(guess) => {
                checks.iter().map(|comment| self.slip(comment, guess)).collect()
            }
            (_, [first, ..]) => {
                vec![dead_block(unread, first.line, checks.len())]
            }
            _ => Vec::new(),
        }
    }

    /// The less a prefix looks like one, the more its pattern must look like code.
    fn is_check(&self, unread: &Unread, comment: &Comment, pattern: &[u8]) -> bool {
        let Unread { prefix, has_suffix, .. } = *unread;
        let is_capitals =
            prefix.starts_with(char::is_uppercase) && !prefix.contains(char::is_lowercase);
        let is_code = || self.vocabulary.is_code(pattern);
        let is_sentence = || prose::is_sentence(pattern);
        match (&unread.guess, is_capitals) {
            // What is left of a footer of unused prefixes.
            _ if pattern == b"{{.*}}" => false,
            (_, true) if has_suffix => true,
            (Some(_), true) => comment.beside_check || !is_sentence(),
            (None, true) => prefix.starts_with("CHECK") || (is_code() && !comment.in_paragraph),
            (Some(guess), false) if guess.suffix.is_empty() && !has_suffix => is_code(),
            (Some(_), false) => !is_sentence(),
            (None, false) => has_suffix && !is_sentence(),
        }
    }

    fn slip(&self, comment: &Comment, for_prefix: &Guess) -> Flaw {
        let (word, _) = comment.split_word();
        let fault = format!("`{word}:` is not a directive of this test");
        mistyped(comment, &fault, self.guess(word).as_ref().unwrap_or(for_prefix))
    }
}

fn dead_block(unread: &Unread, line: usize, checks: usize) -> Flaw {
    let (prefix, checks) = (unread.prefix, words::count(checks, "check"));
    let message = format!("no RUN line reads the prefix `{prefix}`, which has {checks}");
    let help = match &unread.guess {
        Some(guess) => format!("did you mean `{}`?", guess.prefix),
        None => "add the prefix to a RUN line, or delete its checks \
                 (`atomcheck update --prune` in a generated test)"
            .to_owned(),
    };
    Flaw::new(Rule::UnreadPrefix, line, message, help).under(prefix)
}

fn mistyped(comment: &Comment, fault: &str, guess: &Guess) -> Flaw {
    let message = format!("{fault}, so FileCheck ignores the line");
    let help = format!("did you mean `{}:`?", guess.directive());
    Flaw::new(Rule::MistypedDirective, comment.line, message, help).under(&guess.prefix)
}

fn mistyped_run(comment: &Comment) -> Option<Flaw> {
    let (word, rest) = comment.split_word();
    let is_command = || rest.contains_str("%s") && rest.contains_str("FileCheck");
    if !word.eq_ignore_ascii_case("RUN") || !is_command() || comment.text.contains_str("RUN:") {
        return None;
    }
    let message = "this is not a RUN line, so the command never runs".to_owned();
    Some(Flaw::new(Rule::MistypedDirective, comment.line, message, "did you mean `RUN:`?"))
}
