//! A check file, indexed once so that each FileCheck call finds its directives without reading the rest.

use std::cmp::Reverse;
use std::sync::OnceLock;

use memchr::memmem;
use rustc_hash::FxHashMap;

use crate::bytes::{BLOCK, LineCounter, first_line, mask, padded, trim};
use crate::canonical::canonical_form;
use crate::directive::{BadHead, Directive, read_head, word_start};
use crate::lexical::{is_prefix_byte, split_while};
use crate::options::Options;

/// The text of a check file. Share one among all the calls that read it, on any threads.
#[derive(Debug)]
pub struct CheckFile {
    text: Vec<u8>,
    /// Without and with `--strict-whitespace`.
    indexes: [OnceLock<Index>; 2],
}

impl CheckFile {
    /// Takes the text. It is scanned on first use.
    pub fn new(text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), indexes: Default::default() }
    }

    /// The text as it was given.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The well-formed directives that a call with these options obeys, each with its line number.
    ///
    /// Patterns and offsets are those of the text as FileCheck reads it: with LF for CRLF, and one space
    /// for each run of blanks unless the options are strict about those.
    pub fn directives<'a>(&'a self, options: &'a Options) -> Vec<(usize, Directive<'a>)> {
        let index = self.index(options);
        let mut lines = LineCounter::new(&index.text);
        let directives = index.scan(options).flatten();
        directives.map(|found| (lines.line_at(found.start), found)).collect()
    }

    pub(crate) fn index(&self, options: &Options) -> &Index {
        let strict = options.strict_whitespace;
        self.indexes[usize::from(strict)]
            .get_or_init(|| Index::new(canonical_form(&self.text, strict)))
    }
}

/// A canonical text, and every word in it that is a directive under some prefix.
#[derive(Debug)]
pub(crate) struct Index {
    pub text: Vec<u8>,
    /// In the order of their names.
    words: Vec<Word>,
}

/// All occurrences of one word.
#[derive(Debug)]
struct Word {
    len: usize,
    starts: Vec<usize>,
}

impl Word {
    fn name<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.starts[0]..][..self.len]
    }
}

impl Index {
    pub fn new(text: Vec<u8>) -> Self {
        let mut words =
            Words { text: &text, all: Vec::new(), ids: FxHashMap::default(), recent: None };
        let (blocks, tail) = text.as_chunks::<BLOCK>();
        for (number, block) in blocks.iter().chain([&padded(tail)]).enumerate() {
            let mut ends = mask(block, *b":{");
            while ends != 0 {
                words.add(number * BLOCK + ends.trailing_zeros() as usize);
                ends &= ends - 1;
            }
        }
        // A bad count is an error even with no colon after it.
        let mut end = 0;
        for at in memmem::find_iter(&text, "COUNT-") {
            if at >= end {
                end = word_end(&text, at);
                words.add(end);
            }
        }
        let mut words = words.all;
        words.sort_unstable_by_key(|word| word.name(&text));
        Self { words, text }
    }

    /// The directives under these options, in order.
    pub fn scan<'a>(&'a self, options: &'a Options) -> Scan<'a> {
        let (comments, checks): (Vec<_>, Vec<_>) =
            self.words_under(options).partition(|(_, prefix)| prefix.comment);
        let mut candidates = Vec::new();
        for (word, prefix) in checks {
            candidates.extend(word.starts.iter().map(|&start| (start, prefix)));
        }
        // The stable sort merges runs that are already in order.
        candidates.sort_by_key(|&(start, _)| start);
        let mut hiding = Vec::new();
        for (word, prefix) in comments {
            let starts = self.comments_that_matter(word, &candidates);
            hiding.extend(starts.into_iter().map(|start| (start, prefix)));
        }
        candidates.extend(hiding);
        candidates.sort_by_key(|&(start, _)| start);
        Scan { text: &self.text, options, candidates: candidates.into_iter(), resume: 0 }
    }

    /// Each word that starts with a prefix, and the longest that it starts with.
    fn words_under<'a>(
        &'a self,
        options: &'a Options,
    ) -> impl Iterator<Item = (&'a Word, Prefix<'a>)> {
        let mut pairs = Vec::new();
        for prefix in prefixes(options) {
            let name = prefix.name.as_bytes();
            let first = self.words.partition_point(|word| word.name(&self.text) < name);
            let len =
                self.words[first..].partition_point(|word| word.name(&self.text).starts_with(name));
            pairs.extend((first..first + len).map(|index| (index, prefix)));
        }
        pairs.sort_by_key(|&(index, prefix)| (index, Reverse(prefix.name.len())));
        pairs.dedup_by_key(|&mut (index, _)| index);
        pairs.into_iter().map(|(index, prefix)| (&self.words[index], prefix))
    }

    /// Where `comment` may hide one of `checks` or end the scan. A test has a `RUN` comment for each
    /// call, so visiting them all in every call would take quadratic time.
    fn comments_that_matter(&self, comment: &Word, checks: &[(usize, Prefix)]) -> Vec<usize> {
        if comment.starts.len() <= checks.len() {
            return comment.starts.clone();
        }
        let index_of = |offset| comment.starts.partition_point(|&start| start < offset);
        let (mut starts, mut previous) = (Vec::new(), 0);
        for &(check, _) in checks {
            let line = previous + memchr::memrchr(b'\n', &self.text[previous..check]).unwrap_or(0);
            starts.extend(&comment.starts[index_of(line)..index_of(check)]);
            previous = check;
        }
        let has_colon = |start: &&usize| self.text.get(**start + comment.len) == Some(&b':');
        starts.extend(comment.starts[index_of(previous)..].iter().rfind(has_colon));
        starts
    }
}

struct Words<'a> {
    text: &'a [u8],
    all: Vec<Word>,
    ids: FxHashMap<&'a [u8], usize>,
    /// Most directives repeat the one before, which saves finding the word's start and hashing it.
    recent: Option<(&'a [u8], usize)>,
}

impl Words<'_> {
    /// Records the word that stops at `end`, if there is one.
    fn add(&mut self, end: usize) {
        let Some(&last) = self.text[..end].last().filter(|&&byte| is_prefix_byte(byte)) else {
            return;
        };
        if let Some((name, id)) = self.recent.filter(|(name, _)| name.last() == Some(&last))
            && let Some(before) = self.text[..end].strip_suffix(name)
            && !before.last().is_some_and(|&byte| is_prefix_byte(byte))
        {
            return self.all[id].starts.push(before.len());
        }
        let start = word_start(self.text, end);
        let name = &self.text[start..end];
        let id = self.ids.get(name).copied().unwrap_or_else(|| {
            self.ids.insert(name, self.all.len());
            self.all.push(Word { len: name.len(), starts: Vec::new() });
            self.all.len() - 1
        });
        self.all[id].starts.push(start);
        if self.text.get(end + 1) == Some(&b' ') {
            self.recent = Some((name, id));
        }
    }
}

fn word_end(text: &[u8], at: usize) -> usize {
    at + split_while(&text[at..], is_prefix_byte).0.len()
}

#[derive(Clone, Copy)]
struct Prefix<'a> {
    name: &'a String,
    comment: bool,
}

fn prefixes(options: &Options) -> impl Iterator<Item = Prefix<'_>> {
    let checks = options.check_prefixes.iter().map(|name| Prefix { name, comment: false });
    checks.chain(options.comment_prefixes.iter().map(|name| Prefix { name, comment: true }))
}

/// A malformed directive.
pub(crate) struct BadDirective<'a> {
    pub fault: BadHead,
    pub prefix: &'a str,
    /// From the prefix to where reading stopped.
    pub head: &'a [u8],
}

/// Walks through a file's directives, past those that a comment or another directive hides.
pub(crate) struct Scan<'a> {
    text: &'a [u8],
    options: &'a Options,
    candidates: std::vec::IntoIter<(usize, Prefix<'a>)>,
    /// The end of the last directive's line.
    resume: usize,
}

impl Scan<'_> {
    /// Where LLVM's scan ends up, which is where it reports the implicit end-of-file check:
    /// after the last word that contains a prefix.
    pub fn last_stop(&self) -> usize {
        let tail = &self.text[self.resume..];
        let last =
            prefixes(self.options).filter_map(|prefix| memmem::rfind(tail, prefix.name.as_bytes()));
        self.resume + last.max().map_or(0, |at| word_end(tail, at))
    }
}

impl<'a> Iterator for Scan<'a> {
    type Item = Result<Directive<'a>, BadDirective<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, Prefix { name: prefix, comment }) =
                self.candidates.find(|&(start, _)| start >= self.resume)?;
            let after_prefix = &self.text[start + prefix.len()..];
            if comment {
                if after_prefix.starts_with(b":") {
                    self.resume = start + prefix.len() + first_line(after_prefix).len();
                }
                continue;
            }
            let mut rest = after_prefix;
            let Some(head) = read_head(&mut rest) else {
                continue;
            };
            // When the head runs to the file's last byte, LLVM goes on from the prefix: the suffix becomes the pattern.
            if rest.is_empty() && head != Err(BadHead::Misspelled) {
                rest = after_prefix;
            }
            let (kind, literal) = match head {
                Ok(head) => head,
                Err(fault) => {
                    let head = &self.text[start..self.text.len() - rest.len()];
                    return Some(Err(BadDirective { fault, prefix, head }));
                }
            };
            let (pattern_start, line) = (self.text.len() - rest.len(), first_line(rest));
            self.resume = pattern_start + line.len();
            return Some(Ok(Directive {
                prefix,
                kind,
                literal,
                pattern: trim(line),
                start,
                pattern_start,
            }));
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.candidates.len()))
    }
}
