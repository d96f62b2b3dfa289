//! The head of a directive: `PREFIX-SUFFIX{MODIFIERS}:`.

use std::fmt;

use crate::bytes::{decimal, eat, first_line, trim, trim_start};
use crate::lexical::{is_identifier, is_prefix_byte, rsplit_while, split_digits, split_while};

/// What a directive asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `CHECK:`, anywhere after the previous match.
    Plain,
    /// `CHECK-NEXT:`, one line below the last match.
    Next,
    /// `CHECK-SAME:`, on the line of the previous match.
    Same,
    /// `CHECK-EMPTY:`, an empty line after the previous match.
    Empty,
    /// `CHECK-NOT:`, nowhere between the surrounding matches.
    Not,
    /// `CHECK-DAG:`, in any order with its neighbours.
    Dag,
    /// `CHECK-LABEL:`, which splits the input into blocks.
    Label,
    /// `CHECK-COUNT-n:`, that many times.
    Count(u32),
}

const NAMED_KINDS: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("LABEL", Kind::Label),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("EMPTY", Kind::Empty),
];

impl Kind {
    /// How many matches it takes.
    pub(crate) fn count(self) -> u32 {
        match self {
            Self::Count(count) => count,
            _ => 1,
        }
    }
}

/// The suffix as it is written: `-NEXT`, `-COUNT-3`, or nothing for a plain check.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Count(count) = self {
            return write!(f, "-COUNT-{count}");
        }
        let named = NAMED_KINDS.iter().find(|(_, kind)| kind == self);
        named.map_or(Ok(()), |(name, _)| write!(f, "-{name}"))
    }
}

/// One directive, such as `GFX942-NEXT: s_endpgm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive<'a> {
    /// The prefix, without the suffix of its kind.
    pub prefix: &'a str,
    /// What it asks for.
    pub kind: Kind,
    /// Whether `{LITERAL}` turns off regexes and variables.
    pub literal: bool,
    /// The rest of the line, without the blanks around it.
    pub pattern: &'a [u8],
    /// The offset of the prefix.
    pub start: usize,
    /// The offset just past the colon.
    pub pattern_start: usize,
}

impl<'a> Directive<'a> {
    /// Reads the first word of `line`, after any comment marker, as a directive with any prefix.
    ///
    /// `RUN:` and `NOTE:` qualify, so keep the prefixes that you know. FileCheck also accepts a
    /// directive later in a line: [`CheckFile::directives`](crate::CheckFile::directives) finds those.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let letter = line.iter().position(|&byte| is_identifier(byte))?;
        let start = word_start(line, letter);
        let word = split_while(&line[start..], is_prefix_byte).0;
        let prefix = without_suffix(str::from_utf8(word).ok()?);
        let mut rest = &line[start + prefix.len()..];
        let (kind, literal) = read_head(&mut rest)?.ok()?;
        Some(Self {
            prefix,
            kind,
            literal,
            pattern: trim(first_line(rest)),
            start,
            pattern_start: line.len() - rest.len(),
        })
    }
}

fn without_suffix(word: &str) -> &str {
    let Some((front, last)) = word.rsplit_once('-') else {
        return word;
    };
    let prefix = if NAMED_KINDS.iter().any(|&(name, _)| name == last) {
        Some(front)
    } else {
        front.strip_suffix("-COUNT")
    };
    prefix.filter(|prefix| !prefix.is_empty()).unwrap_or(word)
}

/// Where the word that runs up to `end` begins.
pub(crate) fn word_start(text: &[u8], end: usize) -> usize {
    rsplit_while(&text[..end], is_prefix_byte).0.len()
}

/// A head that was surely meant as a directive, but is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadHead {
    Misspelled,
    NotCombination,
    Count,
}

/// A directive's kind and whether it is `{LITERAL}`.
type Head = Result<(Kind, bool), BadHead>;

/// Reads what follows a prefix and advances `rest` past the colon, or to the fault. `None` is ordinary text.
pub(crate) fn read_head(rest: &mut &[u8]) -> Option<Head> {
    if eat(rest, "-") {
        read_suffix(rest)
    } else if eat(rest, "_") {
        read_suffix(rest).map(|_| Err(BadHead::Misspelled))
    } else {
        read_modifiers(rest, Kind::Plain)
    }
}

fn read_suffix(rest: &mut &[u8]) -> Option<Head> {
    if eat(rest, "COUNT-") {
        return match read_count(rest) {
            Some(count) => read_modifiers(rest, Kind::Count(count)),
            None => Some(Err(BadHead::Count)),
        };
    }
    let suffix = *rest;
    let &(_, kind) = NAMED_KINDS.iter().find(|(name, _)| eat(rest, name))?;
    let combined = match kind {
        _ if !rest.starts_with(b"-") => false,
        Kind::Not => ["-DAG:", "-NEXT:", "-SAME:", "-EMPTY:"].iter().any(|other| eat(rest, other)),
        _ => kind != Kind::Label && eat(rest, "-NOT:"),
    };
    if combined {
        *rest = suffix;
        return Some(Err(BadHead::NotCombination));
    }
    read_modifiers(rest, kind)
}

fn read_count(rest: &mut &[u8]) -> Option<u32> {
    let sign = usize::from(rest.starts_with(b"-"));
    let digits = split_digits(&rest[sign..]).0;
    let (number, after) = rest.split_at(sign + digits.len());
    let count: i64 = decimal(number)?;
    *rest = after;
    let valid = (1..=i32::MAX.into()).contains(&count) && matches!(rest.first(), Some(b':' | b'{'));
    valid.then_some(count as u32)
}

fn read_modifiers(rest: &mut &[u8], kind: Kind) -> Option<Head> {
    if eat(rest, ":") {
        return Some(Ok((kind, false)));
    }
    let mut separator = "{";
    while eat(rest, separator) {
        *rest = trim_start(rest);
        eat(rest, "LITERAL").then_some(())?;
        *rest = trim_start(rest);
        if eat(rest, "}:") {
            return Some(Ok((kind, true)));
        }
        separator = ",";
    }
    None
}
