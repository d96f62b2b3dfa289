//! The comments of a test that no FileCheck call reads, each with what stands around it.

use bstr::ByteSlice;
use filecheck::Directive;
use filecheck::lexical::is_prefix_byte;

use super::readers::Readers;
use crate::files;
use testfile::expected::prose::{self, Vocabulary};

pub struct Comment<'t> {
    pub line: usize,
    /// From its first word on.
    pub text: &'t [u8],
    /// The line before or after it is a working check.
    pub beside_check: bool,
    /// The line before it is part of a sentence.
    pub in_paragraph: bool,
}

/// The comments, and the vocabulary of the checks that work.
pub fn scan<'t>(text: &'t [u8], readers: &Readers) -> (Vec<Comment<'t>>, Vocabulary<'t>) {
    let mut vocabulary = Vocabulary::default();
    let (mut marked, mut bare) = (Vec::<Comment>::new(), Vec::new());
    let (mut has_bare_check, mut last_check) = (false, None);
    for (line, number) in text.lines().zip(1..) {
        let (text, is_marked) = match comment_of(line) {
            Some(comment) => (comment, true),
            None if line.first().is_some_and(u8::is_ascii_alphabetic) => (line, false),
            None => continue,
        };
        let comments = if is_marked { &mut marked } else { &mut bare };
        let previous = comments.last_mut().filter(|above| above.line + 1 == number);
        if let Some(pattern) = working_pattern(text, readers) {
            vocabulary.learn(pattern);
            has_bare_check |= !is_marked;
            last_check = Some(number);
            if let Some(previous) = previous {
                previous.beside_check = true;
            }
            continue;
        }
        let in_paragraph = previous.is_some_and(|previous| prose::is_sentence(previous.text));
        comments.push(Comment {
            line: number,
            text: text.trim_ascii_end(),
            beside_check: last_check == Some(number - 1),
            in_paragraph,
        });
    }
    // Where checks need no comment marker, any line may be one. Elsewhere such a line is code.
    if has_bare_check {
        marked.extend(bare);
    }
    (marked, vocabulary)
}

/// The pattern, if `text` is a check that a FileCheck call reads.
fn working_pattern<'t>(text: &'t [u8], readers: &Readers) -> Option<&'t [u8]> {
    let check = Directive::parse(text).filter(|check| readers.may_read(check.prefix));
    check.map(|check| check.pattern).or_else(|| {
        // A prefix such as `ERROR-EMPTY` ends like a directive itself.
        let (prefix, pattern) = text.split_once_str(":")?;
        readers.may_read(prefix.to_str().ok()?).then_some(pattern)
    })
}

/// The text of the comment that fills `line`, or that ends it.
fn comment_of(line: &[u8]) -> Option<&[u8]> {
    let line = files::without_byte_order_mark(line);
    let line = line.trim_ascii_start();
    // An IR label looks the same, but only a comment follows it.
    let is_bare_check = |check: Directive| check.start == 0 && !check.pattern.starts_with(b";");
    let start = match line.first()? {
        b';' | b'#' | b'/' | b'*' => 0,
        _ if Directive::parse(line).is_some_and(is_bare_check) => return None,
        _ => [";", " // ", " # "].iter().find_map(|marker| line.find(marker))?,
    };
    let comment = &line[start..];
    Some(&comment[comment.find_not_byteset(b";#/* \t")?..])
}

impl<'t> Comment<'t> {
    /// Its first word, and the rest.
    pub fn split_word(&self) -> (&'t str, &'t [u8]) {
        let length = self.text.iter().take_while(|&&byte| is_prefix_byte(byte)).count();
        let (word, rest) = self.text.split_at(length);
        (word.to_str().unwrap_or_default(), rest)
    }

    /// The words before its first colon, and the rest.
    pub fn split_lead(&self) -> Option<(&'t str, &'t [u8])> {
        let (lead, rest) = self.text.split_once_str(":")?;
        let is_words = lead.iter().all(|byte| is_prefix_byte(*byte) || b" \t.=".contains(byte));
        Some((lead.to_str().ok().filter(|_| is_words)?, rest))
    }
}
