//! The directive that a word was probably meant to be.

use strsim::osa_distance;

const SUFFIXES: [&str; 6] = ["NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guess {
    pub prefix: String,
    /// Such as `-NEXT`, or nothing.
    pub suffix: String,
    pub slip: Slip,
}

impl Guess {
    pub fn directive(&self) -> String {
        format!("{}{}", self.prefix, self.suffix)
    }
}

/// Where the word differs from the directive, the surest guess first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slip {
    /// At most in case and separators.
    Form,
    Suffix,
    Prefix,
}

/// The directive under one of `prefixes` that is nearest to `word`, if any is near.
pub fn guess<'p>(word: &str, prefixes: impl Iterator<Item = &'p str>) -> Option<Guess> {
    let word = fold(word);
    let guesses = prefixes.filter_map(|prefix| {
        let (suffix, slip) = compare(&word, &fold(prefix))?;
        Some(Guess { prefix: prefix.to_owned(), suffix, slip })
    });
    guesses.min_by_key(|guess| guess.slip)
}

/// Upper case, with one `-` between the parts.
fn fold(word: &str) -> String {
    let parts = word.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_uppercase()
}

fn compare(word: &str, prefix: &str) -> Option<(String, Slip)> {
    if let Some(tail) = word.strip_prefix(prefix) {
        let tail = tail.strip_prefix('-').unwrap_or(tail);
        if let Some(found) = exact_suffix(tail)
            .map(|suffix| (suffix, Slip::Form))
            .or_else(|| Some((near_suffix(tail)?, Slip::Suffix)))
        {
            return Some(found);
        }
    }
    let cuts = word.match_indices('-').map(|(at, _)| (&word[..at], &word[at + 1..]));
    let (stem, suffix) =
        cuts.chain([(word, "")]).find_map(|(stem, tail)| Some((stem, exact_suffix(tail)?)))?;
    is_near_prefix(stem, prefix).then_some((suffix, Slip::Prefix))
}

fn exact_suffix(tail: &str) -> Option<String> {
    let is_count = tail.strip_prefix("COUNT-").is_some_and(|number| number.parse::<u32>().is_ok());
    match tail {
        "" => Some(String::new()),
        _ => (is_count || SUFFIXES.contains(&tail)).then(|| format!("-{tail}")),
    }
}

fn near_suffix(tail: &str) -> Option<String> {
    let letters = tail.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let count = || match tail[letters.len()..].trim_matches('-') {
        "" => "-COUNT-<n>".to_owned(),
        number => format!("-COUNT-{number}"),
    };
    if osa_distance(letters, "COUNT") <= 1 {
        return Some(count());
    }
    if let Some(suffix) = SUFFIXES.iter().find(|suffix| osa_distance(tail, suffix) <= 1) {
        return Some(format!("-{suffix}"));
    }
    // FileCheck takes one suffix.
    let parts: Vec<&str> = letters.split('-').collect();
    match parts[..] {
        _ if !parts.iter().all(|part| *part == "COUNT" || SUFFIXES.contains(part)) => None,
        [_, _, ..] if parts.contains(&"NOT") => Some("-NOT".to_owned()),
        [_, .., "COUNT"] => Some(count()),
        [_, .., last] => Some(format!("-{last}")),
        _ => None,
    }
}

/// Short prefixes are all near each other, and one with other digits names another target.
fn is_near_prefix(stem: &str, prefix: &str) -> bool {
    let digits = |word: &str| word.replace(|c: char| !c.is_ascii_digit(), "");
    let sorted = |word: &str| {
        let mut letters = word.as_bytes().to_vec();
        letters.sort_unstable();
        letters
    };
    stem.len().abs_diff(prefix.len()) <= 1
        && osa_distance(stem, prefix) == 1
        && digits(stem) == digits(prefix)
        && (prefix.len() > 3 || (prefix.len() == 3 && sorted(stem) == sorted(prefix)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guessed(word: &str) -> Option<String> {
        let guess = guess(word, ["CHECK", "GCN", "SI", "GFX942", "GFX942-TGSPLIT"].into_iter())?;
        Some(guess.directive())
    }

    #[test]
    fn a_slip_leads_to_its_directive() {
        for (word, directive) in [
            ("CHECK NEXT", "CHECK-NEXT"),
            ("CHECKNOT", "CHECK-NOT"),
            ("check_dag", "CHECK-DAG"),
            ("CHECK-LABLE", "CHECK-LABEL"),
            ("CHECK-COUNT", "CHECK-COUNT-<n>"),
            ("CHECK-CONT-3", "CHECK-COUNT-3"),
            ("SI-DAG-NEXT", "SI-NEXT"),
            ("CHEKC-COUNT-2", "CHECK-COUNT-2"),
            ("GNC", "GCN"),
            ("GFX942-TGSPILT-NEXT", "GFX942-TGSPLIT-NEXT"),
        ] {
            assert_eq!(guessed(word).as_deref(), Some(directive), "{word}");
        }
    }

    #[test]
    fn another_target_is_no_slip() {
        for word in ["VI", "VI-NEXT", "GFX940-LABEL", "CHECK2", "CHECK-64", "GCN-OPT"] {
            assert_eq!(guessed(word), None, "{word}");
        }
    }

    proptest::proptest! {
        #[test]
        fn two_swapped_letters_are_always_found(prefix in "[A-M][F-H][I-K]{2,8}", at in 0usize..3) {
            let mut word = prefix.clone().into_bytes();
            word.swap(at, at + 1);
            let word = String::from_utf8(word).unwrap() + "-NEXT";
            let found = guess(&word, [prefix.as_str()].into_iter()).unwrap();
            proptest::prop_assert_eq!((found.prefix, found.suffix), (prefix, "-NEXT".to_owned()));
        }
    }
}
