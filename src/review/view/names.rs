//! Sums up a set of function names by what tells them from the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::words::{count, grouped, list};

/// A description with more alternatives than this says less than an example.
const MAX_ALTERNATIVES: usize = 4;

/// Describes `chosen` among `all`: "flat_*_load with acquire or seq_cst (24)".
///
/// `total` is how many functions bear the chosen names, which repeat from file to file.
pub fn describe(chosen: &BTreeSet<&str>, total: usize, all: &BTreeSet<&str>) -> String {
    let (number, functions) = (grouped(total), count(total, "function"));
    if chosen.len() <= 2
        || chosen.len() == 3 && chosen.iter().map(|name| name.len()).sum::<usize>() < 60
    {
        return list(chosen, 3);
    }
    if chosen.is_superset(all) {
        return format!("all {functions}");
    }
    let names: Vec<&str> = chosen.iter().copied().collect();
    let mut others: Vec<&str> = all.difference(chosen).copied().collect();
    let glob = narrow(&names, &mut others);
    let condition = if others.is_empty() {
        Some(String::new())
    } else {
        let with = cover(&names, &others)
            .map(|words| (words.len(), format!(" with {}", alternatives(&words))));
        let without = cover(&others, &names)
            .map(|words| (words.len(), format!(" without {}", alternatives(&words))));
        with.into_iter().chain(without).min().map(|(_, condition)| condition)
    };
    match (glob.as_str(), condition) {
        ("*", Some(condition)) => format!("names{condition} ({number})"),
        ("*", None) => match typical(&names, &others) {
            Some(phrase) => format!("{functions}, most with {phrase}"),
            None => format!("{functions}, such as {}", names[names.len() / 2]),
        },
        (_, Some(condition)) => format!("{glob}{condition} ({number})"),
        (_, None) => format!("{glob} ({number} of {})", grouped(total + others.len())),
    }
}

/// A glob that all `names` match. It keeps in `others` those that match it too.
fn narrow(names: &[&str], others: &mut Vec<&str>) -> String {
    let first = names[0];
    let breaks = || first.match_indices(is_separator).map(|(at, _)| at);
    let mut heads = breaks().rev().map(|at| &first[..=at]);
    let head = heads.find(|head| names.iter().all(|name| name.starts_with(head))).unwrap_or("");
    let mut tails = breaks().map(|at| &first[at..]);
    let tail = tails
        .find(|tail| names.iter().all(|name| name[head.len()..].ends_with(tail)))
        .unwrap_or("");
    let middle = |name| str::strip_suffix(str::strip_prefix(name, head)?, tail);
    others.retain(|name| middle(name).is_some());

    let holds = |name, phrase| middle(name).is_some_and(|middle| middle.contains(phrase));
    let inner = phrases(middle(first).unwrap_or(""))
        .filter(|phrase| phrase.len() > 2 && names.iter().all(|name| holds(name, *phrase)))
        .map(|phrase| {
            (
                others.iter().filter(|name| holds(name, phrase)).count(),
                Reverse(phrase.len()),
                phrase,
            )
        })
        .min()
        .filter(|&(left, ..)| left < others.len());
    let Some((.., inner)) = inner else {
        return format!("{head}*{tail}");
    };
    let glob = format!("{head}*{inner}*{tail}");
    let kept: Vec<bool> = others.iter().map(|name| holds(name, inner)).collect();
    let mut kept = kept.into_iter();
    others.retain(|_| kept.next() == Some(true));
    glob
}

/// Of the phrases that most of `names` have, the one that the `others` have least.
fn typical<'n>(names: &[&'n str], others: &[&str]) -> Option<&'n str> {
    let elsewhere = uses(others);
    let percent = |uses: usize, among: &[&str]| uses * 100 / among.len().max(1);
    let lead = |&(phrase, uses): &(&str, usize)| {
        let other_uses = elsewhere.get(phrase).copied().unwrap_or(0);
        (percent(uses, names).saturating_sub(percent(other_uses, others)), uses)
    };
    let common = uses(names).into_iter().filter(|&(_, uses)| percent(uses, names) >= 75);
    common.max_by_key(lead).map(|(phrase, _)| phrase)
}

/// How many of `names` have each phrase. Numbers and single letters tell nothing.
fn uses<'n>(names: &[&'n str]) -> BTreeMap<&'n str, usize> {
    let mut uses = BTreeMap::new();
    for name in names {
        let own: BTreeSet<&str> = phrases(name).filter(|phrase| phrase.len() > 2).collect();
        own.into_iter().for_each(|phrase| *uses.entry(phrase).or_default() += 1);
    }
    uses
}

/// A few phrases of which each of `names` has one, and `others` have none.
fn cover<'n>(names: &[&'n str], others: &[&str]) -> Option<Vec<&'n str>> {
    let forbidden: BTreeSet<&str> = others.iter().flat_map(|name| phrases(name)).collect();
    let (mut left, mut chosen) = (names.to_vec(), Vec::new());
    while !left.is_empty() && chosen.len() < MAX_ALTERNATIVES {
        let allowed = uses(&left).into_iter().filter(|(phrase, _)| !forbidden.contains(phrase));
        let (best, _) = allowed.max_by_key(|&(phrase, uses)| (uses, Reverse(phrase.len())))?;
        left.retain(|name| phrases(name).all(|phrase| phrase != best));
        chosen.push(best);
    }
    chosen.sort_unstable();
    left.is_empty().then_some(chosen)
}

fn is_separator(c: char) -> bool {
    matches!(c, '_' | '.')
}

/// The words of a name, and each two in a row. `acq_rel` and its kin are one word.
fn phrases(name: &str) -> impl Iterator<Item = &str> {
    let joins = |at: usize| {
        ["acq_rel", "seq_cst", "one_as"]
            .iter()
            .any(|word| at >= 3 && name.as_bytes()[at - 3..].starts_with(word.as_bytes()))
    };
    let breaks = name.match_indices(is_separator).map(|(at, _)| at).filter(|&at| !joins(at));
    let starts: Vec<usize> =
        [0].into_iter().chain(breaks.map(|at| at + 1)).chain([name.len() + 1]).collect();
    let spans = (0..starts.len()).flat_map(|first| [(first, first + 1), (first, first + 2)]);
    spans
        .filter_map(move |(first, end)| Some(&name[starts[first]..*starts.get(end)? - 1]))
        .filter(|phrase| !phrase.is_empty())
}

fn alternatives(words: &[&str]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => words.concat(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};

    use super::*;

    #[test]
    fn names_are_summed_up_exactly_where_that_is_possible() {
        let mut names = Vec::new();
        for scope in ["agent", "agent_one_as", "system", "system_one_as"] {
            for ordering in ["monotonic", "acquire", "acq_rel", "seq_cst"] {
                names.extend(
                    ["load", "ret_rmw", "rmw"]
                        .map(|operation| format!("flat_{scope}_{ordering}_{operation}")),
                );
            }
        }
        let all: BTreeSet<&str> = names.iter().map(String::as_str).collect();
        let those = |wanted: &dyn Fn(&str) -> bool| {
            let chosen: BTreeSet<&str> = all.iter().copied().filter(|name| wanted(name)).collect();
            describe(&chosen, chosen.len(), &all)
        };

        assert_eq!(those(&|_| true), "all 48 functions");
        assert_eq!(those(&|name| name.ends_with("load")), "flat_*_load (16)");
        assert_eq!(those(&|name| name.contains("one_as")), "flat_*one_as* (24)");
        assert_eq!(those(&|name| !name.contains("one_as")), "flat_* without one_as (24)");
        assert_eq!(
            those(&|name| name.contains("ret")
                && (name.contains("acq_rel") || name.contains("seq_cst"))),
            "flat_*_ret_rmw with acq_rel or seq_cst (8)"
        );
    }

    proptest::proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_names_can_be_described(names in proptest::collection::btree_set("(a|é|_|\\.|one_as){0,5}", 1..12), step in 1..3usize) {
            let all: BTreeSet<&str> = names.iter().map(String::as_str).collect();
            let chosen: BTreeSet<&str> = all.iter().copied().step_by(step).collect();
            let description = describe(&chosen, chosen.len(), &all);
            proptest::prop_assert!(description.contains(&chosen.len().to_string()) || chosen.iter().all(|name| description.contains(name)));
        }
    }
}
