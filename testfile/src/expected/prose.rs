//! Tells the text of a check from the prose of a comment.

use bstr::ByteSlice;
use filecheck::Kind;
use rustc_hash::FxHashSet;

use super::Check;

/// Common in sentences, and not in IR or assembly.
const SENTENCE_WORDS: &str = "a an the this that these those it its we is are was were be been has have had do does \
    don't doesn't can can't cannot could should shouldn't would will must may need needs use uses used \
    of for in on with without from by as if when because since but so only also there here which than into";

/// Words that introduce a remark. Some tests use one of them as a prefix.
const REMARKS: &str = "BUG COMM COMMENT EXAMPLE EXPECTED HACK NB NOTES WARNING";

/// The keywords of lit, FileCheck and the update scripts.
const KEYWORDS: &str =
    "COM NOTE UTC_ARGS RUN DEFINE REDEFINE REQUIRES UNSUPPORTED XFAIL ALLOW_RETRIES";

/// Put before or after a prefix, these set its checks aside.
const PARKING_MARKS: [&str; 8] =
    ["X", "COM", "DONT", "DISABLE", "DISABLED", "NOTE", "SKIP", "XFAIL"];

/// Whether `word` is one of the `prefixes` put out of use on purpose, as in `XGCN` and `FIXME-GCN`.
pub fn is_parked<'p>(word: &str, prefixes: impl Iterator<Item = &'p str>) -> bool {
    let word = word.to_ascii_uppercase();
    let mut marks = prefixes.chain(["CHECK"]).filter_map(|prefix| {
        let prefix = prefix.to_ascii_uppercase();
        word.strip_prefix(&prefix).or_else(|| word.strip_suffix(&prefix))
    });
    word.starts_with('-')
        || ["COM", "NOTE"].contains(&&*word)
        || ["FIXME", "TODO", "XXX"].iter().any(|mark| word.contains(mark))
        || marks.any(|mark| PARKING_MARKS.contains(&mark.trim_matches(['-', '_'])))
}

pub fn is_remark(word: &str) -> bool {
    is_among(word, REMARKS) || is_among(word, KEYWORDS)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| word.eq_ignore_ascii_case(known))
}

/// Whether a directive that no RUN line is seen to read is plainly a comment, and nobody's check.
pub fn is_comment(check: &Check) -> bool {
    let Check { prefix, kind, pattern, .. } = *check;
    let may_open_sentence = || prefix.contains(char::is_lowercase) || is_among(prefix, REMARKS);
    kind == Kind::Plain
        && (pattern.is_empty()
            || is_among(prefix, KEYWORDS)
            || is_among(prefix, "TODO FIXME XXX")
            || may_open_sentence() && is_sentence(pattern))
}

/// How many words of `text` have only letters.
pub fn plain_words(text: &[u8]) -> usize {
    text.fields().filter(|word| word.iter().all(u8::is_ascii_alphabetic)).count()
}

pub fn is_sentence(text: &[u8]) -> bool {
    let is_sentence_word = |word: &[u8]| {
        SENTENCE_WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    };
    !has_placeholder(text) && text.fields().nth(2).is_some() && text.fields().any(is_sentence_word)
}

/// Whether `text` holds a regex or a variable, which only a check would.
pub fn has_placeholder(text: &[u8]) -> bool {
    let has = |open: &str, close: &str| {
        text.split_once_str(open).is_some_and(|(_, rest)| rest.contains_str(close))
    };
    has("{{", "}}") || has("[[", "]]")
}

/// The words with which the working checks of one test begin: its mnemonics and opcodes.
#[derive(Default)]
pub struct Vocabulary<'t>(FxHashSet<&'t [u8]>);

impl<'t> Vocabulary<'t> {
    pub fn learn(&mut self, pattern: &'t [u8]) {
        self.0.insert(first_word(pattern));
    }

    pub fn is_code(&self, text: &[u8]) -> bool {
        let word = first_word(text);
        let is_symbolic = (word.find_byteset(b"_%@$").is_some() && !word.contains_str("://"))
            || matches!(word, [b'.', b'a'..=b'z', ..]);
        has_placeholder(text)
            || (!word.is_empty() && (is_symbolic || self.0.contains(word)) && !is_sentence(text))
    }
}

fn first_word(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_start();
    &text[..text.find_byteset(b" \t").unwrap_or(text.len())]
}

/// Whether `text` starts with an operation such as `arith.muli` or `"llvm.fence"()`, and is no
/// sentence.
pub fn is_dotted_operation(text: &[u8]) -> bool {
    let word = first_word(text);
    let word = word.strip_prefix(b"\"").unwrap_or(word);
    let name = &word[..word.find_byteset(b"\"(<").unwrap_or(word.len())];
    let is_part = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_alphanumeric);
    matches!(name, [b'a'..=b'z', b'a'..=b'z', ..])
        && name.contains(&b'.')
        && name.split_str(".").all(is_part)
        && !is_sentence(text)
}
