//! Chooses, among paired lines, a large set that agrees on which new name is which old one.
//!
//! Each pair of lines proposes some renamings. Two pairs disagree if they rename one variable in two
//! ways, or two variables in one. Pairs are sorted greedily into camps without disagreement, and the
//! largest camp wins, so that one early accident cannot spoil the rest.

use super::align::Pair;
use crate::generators::ir::names::NameId;

/// Real functions have a handful of camps. The limit keeps the work linear for any other.
const MAX_CAMPS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Renaming {
    pub new: NameId,
    pub old: NameId,
}

/// A renaming that a camp stands for, linked to earlier ones about the same names.
struct Claim {
    camp: usize,
    renaming: Renaming,
    same_new: Option<usize>,
    same_old: Option<usize>,
}

struct Camp {
    size: usize,
    /// The last proposal that this camp was found to disagree with.
    rejects: usize,
}

pub struct Proposals {
    camps: Vec<Camp>,
    members: Vec<(usize, Pair)>,
    claims: Vec<Claim>,
    /// By name, the latest claim that has it as its new name, and as its old name.
    latest_by_new: Vec<Option<usize>>,
    latest_by_old: Vec<Option<usize>>,
    count: usize,
}

impl Proposals {
    pub fn new(names: usize) -> Self {
        Self {
            camps: Vec::new(),
            members: Vec::new(),
            claims: Vec::with_capacity(names),
            latest_by_new: vec![None; names],
            latest_by_old: vec![None; names],
            count: 0,
        }
    }

    /// Puts `pair` in the largest camp that accepts its renamings, unless they contradict each other.
    pub fn add(&mut self, pair: Pair, renamings: &mut Vec<Renaming>) {
        if !normalize(renamings) {
            return;
        }
        self.count += 1;
        renamings.iter().for_each(|&renaming| self.mark_opponents(renaming));
        let camp = match self.largest(|camp| camp.rejects != self.count) {
            Some(camp) => camp,
            None if self.camps.len() == MAX_CAMPS => return,
            None => {
                self.camps.push(Camp { size: 0, rejects: 0 });
                self.camps.len() - 1
            }
        };
        self.camps[camp].size += 1;
        self.members.push((camp, pair));
        renamings.iter().for_each(|&renaming| self.claim(camp, renaming));
    }

    /// Hands each renaming of the largest camp to `adopt`, returns that camp's pairs, and starts afresh.
    pub fn decide(&mut self, mut adopt: impl FnMut(Renaming)) -> Vec<Pair> {
        let winner = self.largest(|_| true);
        self.camps.clear();
        for claim in self.claims.drain(..) {
            self.latest_by_new[claim.renaming.new] = None;
            self.latest_by_old[claim.renaming.old] = None;
            if Some(claim.camp) == winner {
                adopt(claim.renaming);
            }
        }
        let members = self.members.drain(..);
        members.filter(|&(camp, _)| Some(camp) == winner).map(|(_, pair)| pair).collect()
    }

    /// The oldest of the largest eligible camps.
    fn largest(&self, eligible: impl Fn(&Camp) -> bool) -> Option<usize> {
        let camps = self.camps.iter().enumerate().filter(|(_, camp)| eligible(camp));
        camps.rev().max_by_key(|(_, camp)| camp.size).map(|(index, _)| index)
    }

    fn mark_opponents(&mut self, renaming: Renaming) {
        let claims = &self.claims;
        let same_new =
            std::iter::successors(self.latest_by_new[renaming.new], |&at| claims[at].same_new);
        let same_old =
            std::iter::successors(self.latest_by_old[renaming.old], |&at| claims[at].same_old);
        for claim in same_new.chain(same_old).map(|at| &claims[at]) {
            if claim.renaming != renaming {
                self.camps[claim.camp].rejects = self.count;
            }
        }
    }

    fn claim(&mut self, camp: usize, renaming: Renaming) {
        let mut same_new =
            std::iter::successors(self.latest_by_new[renaming.new], |&at| self.claims[at].same_new);
        if same_new.any(|at| self.claims[at].camp == camp) {
            return;
        }
        let index = self.claims.len();
        self.claims.push(Claim {
            camp,
            renaming,
            same_new: self.latest_by_new[renaming.new].replace(index),
            same_old: self.latest_by_old[renaming.old].replace(index),
        });
    }
}

/// Removes repeats from one line's renamings, and tells whether the rest are one-to-one.
fn normalize(renamings: &mut Vec<Renaming>) -> bool {
    renamings.sort_unstable_by_key(|renaming| (renaming.new, renaming.old));
    renamings.dedup();
    if renamings.windows(2).any(|two| two[0].new == two[1].new) {
        return false;
    }
    renamings.sort_unstable_by_key(|renaming| renaming.old);
    renamings.windows(2).all(|two| two[0].old != two[1].old)
}
