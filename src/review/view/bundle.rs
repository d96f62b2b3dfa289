//! Fits the changes of a section into the lines that it has: joins, sums up and folds them.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::review::change::{Change, Rank};
use crate::review::report::{Group, Site};
use crate::style::printable;
use crate::words::grouped;

/// How many changes one entry may hold.
const MAX_TITLES: usize = 6;

#[derive(Clone)]
pub struct Title {
    pub occurrences: usize,
    pub verb: &'static str,
    pub subject: String,
}

impl Title {
    /// What to call it if it is an exception.
    pub fn rarity(&self) -> &'static str {
        if self.occurrences == 1 { "only once" } else { "rare" }
    }
}

/// The changes that make one entry, before its places and example are chosen.
pub struct Bundle<'t> {
    pub titles: Vec<Title>,
    pub rank: Rank,
    pub is_rare: bool,
    pub sites: Vec<Site<'t>>,
    /// How much it tells. A sum of several changes tells less than one that is as frequent.
    weight: usize,
}

/// The entries to show, `limit` at most, and those to fold.
pub fn fit<'t>(groups: &[Group<'t>], limit: usize) -> (Vec<Bundle<'t>>, Vec<Bundle<'t>>) {
    let bundles = if groups.len() > limit {
        by_family(groups, limit)
    } else {
        groups.iter().map(Bundle::of).collect()
    };
    choose(together(bundles), limit)
}

impl<'t> Bundle<'t> {
    pub fn only_file(&self) -> Option<usize> {
        let file = self.sites.first()?.file;
        (self.sites.last()?.file == file).then_some(file)
    }

    fn of(group: &Group<'t>) -> Self {
        let Change { rank, verb, ref subject, .. } = group.change;
        let title = Title {
            occurrences: group.occurrences(),
            verb,
            subject: printable(subject.as_bytes()),
        };
        Self {
            titles: vec![title],
            rank,
            is_rare: group.is_rare,
            sites: group.sites.clone(),
            weight: group.sites.len(),
        }
    }
}

/// Sums up the rarer changes of one family, such as an opcode, in a line. Those that are among the
/// `limit` most frequent keep their own, and so do an exception or two.
fn by_family<'t>(groups: &[Group<'t>], limit: usize) -> Vec<Bundle<'t>> {
    let mut bundles = Vec::new();
    let mut families: FxHashMap<(&str, &str), Vec<&Group>> = FxHashMap::default();
    let mut counts: Vec<usize> = groups.iter().map(|group| group.sites.len()).collect();
    let frequent = *counts.select_nth_unstable_by_key(limit, |&count| Reverse(count)).1;
    for group in groups {
        match group.change.family.as_ref().filter(|_| group.sites.len() <= frequent) {
            Some(family) => families.entry((group.change.verb, family)).or_default().push(group),
            None => bundles.push(Bundle::of(group)),
        }
    }
    let mut summed = Vec::new();
    for ((_, family), mut members) in families {
        let exceptions = members.iter().take_while(|group| group.is_rare).count();
        if exceptions <= 2 {
            summed.extend(members.drain(..exceptions).map(Bundle::of));
        }
        if members.len() < 3 {
            summed.extend(members.into_iter().map(Bundle::of));
            continue;
        }
        let mut bundle = Bundle { is_rare: false, ..Bundle::of(members[0]) };
        bundle.titles[0].subject =
            format!("{} ({} kinds)", printable(family.as_bytes()), grouped(members.len()));
        bundle.titles[0].occurrences = members.iter().map(|group| group.occurrences()).sum();
        bundle.sites = members.iter().flat_map(|group| group.sites.iter().copied()).collect();
        bundle.sites.sort_by_key(Site::block);
        bundle.sites.dedup_by_key(|site| site.block());
        bundle.weight = bundle.sites.len().div_ceil(3);
        summed.push(bundle);
    }
    summed.sort_by_cached_key(|bundle| {
        let exception = if bundle.is_rare { bundle.sites.len() } else { usize::MAX };
        (
            exception,
            Reverse(bundle.sites.len()),
            bundle.titles[0].subject.clone(),
            bundle.titles[0].verb,
        )
    });
    bundles.extend(summed);
    bundles
        .sort_by_key(|it| (!it.is_rare, it.rank, Reverse(if it.is_rare { 0 } else { it.weight })));
    bundles
}

/// Joins the changes that occur in just the same blocks.
fn together(bundles: Vec<Bundle<'_>>) -> Vec<Bundle<'_>> {
    let mut joined: Vec<Bundle> = Vec::new();
    let mut by_blocks: FxHashMap<Vec<_>, usize> = FxHashMap::default();
    for bundle in bundles {
        let index =
            by_blocks.entry(bundle.sites.iter().map(Site::block).collect()).or_insert(joined.len());
        match joined.get_mut(*index).filter(|entry| entry.titles.len() < MAX_TITLES) {
            Some(entry) => entry.titles.extend(bundle.titles),
            None => {
                *index = joined.len();
                joined.push(bundle);
            }
        }
    }
    joined
}

/// The entries to show and those to fold. Exceptions may take half the room from what is frequent.
fn choose(bundles: Vec<Bundle<'_>>, limit: usize) -> (Vec<Bundle<'_>>, Vec<Bundle<'_>>) {
    let frequent = bundles.iter().filter(|bundle| !bundle.is_rare).count();
    let rare = (bundles.len() - frequent).min(limit - frequent.min(limit / 2));
    let mut room = [limit - rare, rare];
    bundles.into_iter().partition(|bundle| {
        let room = &mut room[usize::from(bundle.is_rare)];
        let fits = *room > 0;
        *room -= usize::from(fits);
        fits
    })
}
