//! Which prefixes a test's RUN lines read.
//!
//! The feeds know this for the commands that would run here. The text of the RUN lines adds the rest:
//! the other branch of an `%if`, and calls that read the checks from a copy or a part of the file.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use testfile::Feed;

/// Captures the list of prefixes.
static PREFIX_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)check-prefix(?:es)?[= ]+["']?([\w,%{-]+)"#).expect("a valid pattern")
});

/// No directive is longer, and a longer word would only make the search for a spelling slow.
pub const LONGEST_DIRECTIVE: usize = 100;
/// How many prefixes on either side of a word are tried as its right spelling.
const MOST_NEIGHBOURS: usize = 64;

#[derive(Debug, Default)]
pub struct Readers {
    prefixes: BTreeSet<String>,
    in_capitals: FxHashSet<String>,
    /// The commands' words in capitals. A prefix may reach FileCheck in ways that we cannot follow.
    words: FxHashSet<String>,
    /// A command or a prefix comes from a lit configuration, so any prefix may be read.
    pub is_incomplete: bool,
}

impl Readers {
    /// `commands` are the RUN lines and their definitions, before any substitution.
    pub fn new<'a>(commands: impl IntoIterator<Item = &'a str>, feeds: &[Feed]) -> Self {
        let mut readers = Self::default();
        readers.prefixes.extend(feeds.iter().flat_map(Feed::prefixes).cloned());
        for command in commands {
            let words =
                command.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '-'));
            let capitals = words.filter(|word| !word.contains(char::is_lowercase));
            readers.words.extend(capitals.map(str::to_owned));
            for stage in command.split('|') {
                let program = stage.split_whitespace().find(|word| *word != "not");
                readers.is_incomplete |= program.is_some_and(is_lit_substitution);
                stage.split("FileCheck").skip(1).for_each(|arguments| readers.add_call(arguments));
            }
        }
        readers.in_capitals = readers.prefixes.iter().map(|it| it.to_ascii_uppercase()).collect();
        readers
    }

    fn add_call(&mut self, arguments: &str) {
        if !arguments.contains("check-prefix") {
            self.prefixes.insert("CHECK".to_owned());
        }
        for flag in PREFIX_FLAG.captures_iter(arguments) {
            self.is_incomplete |= flag[1].split(',').any(is_lit_substitution);
            self.prefixes.extend(
                flag[1]
                    .split(',')
                    .filter(|prefix| !prefix.is_empty() && !prefix.contains('%'))
                    .map(str::to_owned),
            );
        }
    }

    /// The prefixes for which `word` may be a slip: all, or of very many, those that sort near it.
    pub fn around(&self, word: &str) -> impl Iterator<Item = &str> {
        let before = self.prefixes.range::<str, _>((Unbounded, Excluded(word))).rev();
        let first = before.take(MOST_NEIGHBOURS).last().map_or(word, String::as_str);
        let near = self.prefixes.range::<str, _>((Included(first), Unbounded));
        near.take(2 * MOST_NEIGHBOURS).map(String::as_str)
    }

    /// The prefixes with which `word` starts or ends in any case, in capitals.
    pub fn at_ends_of(&self, word: &str) -> impl Iterator<Item = &str> {
        let word = word.to_ascii_uppercase();
        let cuts =
            (0..=word.len().min(LONGEST_DIRECTIVE)).filter_map(|at| word.split_at_checked(at));
        let found = cuts.flat_map(<[&str; 2]>::from).filter_map(|end| self.in_capitals.get(end));
        found.map(String::as_str).collect::<Vec<_>>().into_iter()
    }

    /// The prefixes with which `word` starts.
    pub fn starting(&self, word: &str) -> impl Iterator<Item = &str> {
        let starts =
            (1..=word.len().min(LONGEST_DIRECTIVE)).filter_map(|length| word.get(..length));
        starts.filter_map(|start| self.prefixes.get(start)).map(String::as_str)
    }

    pub fn may_read(&self, prefix: &str) -> bool {
        self.words.contains(prefix) || self.prefixes.contains(prefix)
    }
}

fn is_lit_substitution(word: &str) -> bool {
    word.starts_with('%') && word != "%if" && !word.starts_with("%{")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prefixes(command: &str) -> Vec<String> {
        Readers::new([command], &[]).prefixes.into_iter().collect()
    }

    #[test]
    fn both_branches_of_a_condition_count() {
        let command =
            "%if x %{ a | FileCheck -check-prefixes A,B-1 %s %} %else %{ a | FileCheck %s %}";
        assert_eq!(prefixes(command), ["A", "B-1", "CHECK"]);
    }

    #[test]
    fn a_named_prefix_replaces_the_default() {
        assert_eq!(prefixes("a | FileCheck %t/part --check-prefix='A'"), ["A"]);
    }
}
