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

/// An entry before its places and example are chosen.
pub struct Draft<'t> {
    pub titles: Vec<Title>,
    pub rank: Rank,
    pub is_rare: bool,
    pub is_data_wait: bool,
    pub sites: Vec<Site<'t>>,
}

/// The entries to show, `limit` at most, and those to fold.
pub fn fit<'t>(groups: &[Group<'t>], limit: usize) -> (Vec<Draft<'t>>, Vec<Draft<'t>>) {
    let drafts = if groups.len() > limit {
        by_family(groups)
    } else {
        groups.iter().map(Draft::of).collect()
    };
    choose(together(drafts), limit)
}

impl<'t> Draft<'t> {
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
            is_data_wait: group.change.is_data_wait(),
            sites: group.sites.clone(),
        }
    }
}

/// Sums up the many forms of one opcode in a line. An exception or two among them keep their own.
fn by_family<'t>(groups: &[Group<'t>]) -> Vec<Draft<'t>> {
    let mut drafts = Vec::new();
    let mut families: FxHashMap<(&str, &str), Vec<&Group>> = FxHashMap::default();
    for group in groups {
        match &group.change.family {
            Some(family) => families.entry((group.change.verb, family)).or_default().push(group),
            None => drafts.push(Draft::of(group)),
        }
    }
    let mut summed = Vec::new();
    for ((_, family), mut members) in families {
        let exceptions = members.iter().take_while(|group| group.is_rare).count();
        if exceptions <= 2 {
            summed.extend(members.drain(..exceptions).map(Draft::of));
        }
        if members.len() < 3 {
            summed.extend(members.into_iter().map(Draft::of));
            continue;
        }
        let mut draft = Draft { is_rare: false, ..Draft::of(members[0]) };
        draft.titles[0].subject =
            format!("{}, in {} forms", printable(family.as_bytes()), grouped(members.len()));
        draft.titles[0].occurrences = members.iter().map(|group| group.occurrences()).sum();
        draft.sites = members.iter().flat_map(|group| group.sites.iter().copied()).collect();
        draft.sites.sort_by_key(Site::block);
        draft.sites.dedup_by_key(|site| site.block());
        summed.push(draft);
    }
    summed.sort_by_cached_key(|draft| {
        let exception = if draft.is_rare { draft.sites.len() } else { usize::MAX };
        (
            exception,
            Reverse(draft.sites.len()),
            draft.titles[0].subject.clone(),
            draft.titles[0].verb,
        )
    });
    drafts.extend(summed);
    drafts.sort_by_key(|draft| (!draft.is_rare, draft.rank));
    drafts
}

/// Joins the changes that occur in just the same blocks.
fn together(drafts: Vec<Draft<'_>>) -> Vec<Draft<'_>> {
    let mut joined: Vec<Draft> = Vec::new();
    let mut by_blocks: FxHashMap<Vec<_>, usize> = FxHashMap::default();
    for draft in drafts {
        let index =
            by_blocks.entry(draft.sites.iter().map(Site::block).collect()).or_insert(joined.len());
        match joined.get_mut(*index).filter(|entry| entry.titles.len() < MAX_TITLES) {
            Some(entry) => entry.titles.extend(draft.titles),
            None => {
                *index = joined.len();
                joined.push(draft);
            }
        }
    }
    joined
}

/// The entries to show and those to fold. Exceptions may take half the room from what is frequent.
fn choose(drafts: Vec<Draft<'_>>, limit: usize) -> (Vec<Draft<'_>>, Vec<Draft<'_>>) {
    let frequent = drafts.iter().filter(|draft| !draft.is_rare).count();
    let rare = (drafts.len() - frequent).min(limit - frequent.min(limit / 2));
    let mut room = [limit - rare, rare];
    drafts.into_iter().partition(|draft| {
        let room = &mut room[usize::from(draft.is_rare)];
        let fits = *room > 0;
        *room -= usize::from(fits);
        fits
    })
}
