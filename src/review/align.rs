//! Finds which items of an old and a new list correspond.

use std::hash::Hash;

use imara_diff::{Algorithm, Diff, Interner};
use rustc_hash::FxHashMap;

/// Pairs of an old and a new index, both ascending. It is built from strict keys to loose ones.
pub struct Alignment<'a, T> {
    old: &'a [T],
    new: &'a [T],
    pairs: Vec<(usize, usize)>,
}

impl<'a, T> Alignment<'a, T> {
    pub fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old, new, pairs: Vec::new() }
    }

    /// Starts with the items whose keys agree at the start and at the end of the lists.
    pub fn from_ends<K: Eq>(old: &'a [T], new: &'a [T], key: impl Fn(&'a T) -> K) -> Self {
        let agree = |&(o, n): &(usize, usize)| key(&old[o]) == key(&new[n]);
        let mut pairs: Vec<_> = (0..old.len()).zip(0..new.len()).take_while(agree).collect();
        let start = pairs.len();
        pairs.extend((start..old.len()).rev().zip((start..new.len()).rev()).take_while(agree));
        pairs[start..].reverse();
        Self { old, new, pairs }
    }

    /// Pairs items with equal keys, in the stretches between the pairs found so far.
    pub fn by<K: Hash + Eq>(self, key: impl Fn(&'a T) -> K) -> Self {
        self.by_some(|item| Some(key(item)))
    }

    /// The same, among the items that have a key.
    pub fn by_some<K: Hash + Eq>(mut self, key: impl Fn(&'a T) -> Option<K>) -> Self {
        let mut pairs = Vec::with_capacity(self.old.len().min(self.new.len()));
        let (mut o, mut n) = (0, 0);
        for &(old_end, new_end) in self.pairs.iter().chain([&(self.old.len(), self.new.len())]) {
            if o < old_end && n < new_end {
                let common = common_subsequence(&self.old[o..old_end], &self.new[n..new_end], &key);
                pairs.extend(common.into_iter().map(|(old, new)| (o + old, n + new)));
            }
            pairs.push((old_end, new_end));
            (o, n) = (old_end + 1, new_end + 1);
        }
        pairs.pop();
        self.pairs = pairs;
        self
    }

    /// Pairs an old and a new item that stand alone between two pairs, if they `are_alike`.
    pub fn alone(mut self, are_alike: impl Fn(&'a T, &'a T) -> bool) -> Self {
        let starts = std::iter::once((0, 0)).chain(self.pairs.iter().map(|&(o, n)| (o + 1, n + 1)));
        let ends = self.pairs.iter().copied().chain([(self.old.len(), self.new.len())]);
        let lone = starts.zip(ends).filter(|&((o, n), end)| {
            (o + 1, n + 1) == end && are_alike(&self.old[o], &self.new[n])
        });
        let lone: Vec<_> = lone.map(|(start, _)| start).collect();
        self.pairs.extend(lone);
        self.pairs.sort();
        self
    }

    /// The items that correspond, in order.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a T, &'a T)> {
        self.pairs.iter().map(|&(old, new)| (&self.old[old], &self.new[new]))
    }

    /// Every index once, as in a side-by-side diff.
    pub fn rows(&self) -> Vec<(Option<usize>, Option<usize>)> {
        let mut rows = Vec::with_capacity(self.old.len() + self.new.len() - self.pairs.len() + 1);
        let (mut o, mut n) = (0, 0);
        for &(old, new) in self.pairs.iter().chain([&(self.old.len(), self.new.len())]) {
            rows.extend((o..old).map(|index| (Some(index), None)));
            rows.extend((n..new).map(|index| (None, Some(index))));
            rows.push((Some(old), Some(new)));
            (o, n) = (old + 1, new + 1);
        }
        rows.pop();
        rows
    }

    pub fn unpaired(&self) -> Unpaired<&'a T> {
        let mut unpaired = Unpaired::new([], []);
        for row in self.rows() {
            match row {
                (Some(old), None) => unpaired.old.push(&self.old[old]),
                (None, Some(new)) => unpaired.new.push(&self.new[new]),
                _ => {}
            }
        }
        unpaired
    }
}

fn common_subsequence<'a, T, K: Hash + Eq>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> Option<K>,
) -> Vec<(usize, usize)> {
    // Most stretches are a line or two.
    if let [only] = old {
        let wanted = key(only);
        let found = new.iter().position(|item| wanted.is_some() && key(item) == wanted);
        return Vec::from_iter(found.map(|at| (0, at)));
    }
    let mut interner = Interner::new(old.len() + new.len());
    let [(old, before), (new, after)] = [old, new].map(|items| -> (Vec<usize>, Vec<_>) {
        let keyed = items.iter().enumerate();
        keyed.filter_map(|(index, item)| Some((index, interner.intern(key(item)?)))).unzip()
    });
    if interner.num_tokens() as usize == before.len() + after.len() {
        return Vec::new();
    }
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, interner.num_tokens());
    let kept_old = (0..).zip(old).filter(|&(at, _)| !diff.is_removed(at));
    let kept_new = (0..).zip(new).filter(|&(at, _)| !diff.is_added(at));
    kept_old.zip(kept_new).map(|((_, old), (_, new))| (old, new)).collect()
}

/// Items that have no counterpart yet. They are paired without regard to position.
pub struct Unpaired<T> {
    pub old: Vec<T>,
    pub new: Vec<T>,
}

impl<T: Copy> Unpaired<T> {
    pub fn new(old: impl IntoIterator<Item = T>, new: impl IntoIterator<Item = T>) -> Self {
        Self { old: old.into_iter().collect(), new: new.into_iter().collect() }
    }

    /// Takes out the pairs with equal keys: the first old with the first new, and so on.
    pub fn take<K: Hash + Eq>(&mut self, key: impl Fn(T) -> K) -> Vec<(T, T)> {
        self.take_some(|item| Some(key(item)))
    }

    /// The same, among the items that have a key.
    pub fn take_some<K: Hash + Eq>(&mut self, key: impl Fn(T) -> Option<K>) -> Vec<(T, T)> {
        self.take_with(&key, &key)
    }

    /// The same, with a key of its own for each side.
    pub fn take_with<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(T) -> Option<K>,
        new_key: impl Fn(T) -> Option<K>,
    ) -> Vec<(T, T)> {
        let mut pairs = Vec::new();
        if self.old.is_empty() || self.new.is_empty() {
            return pairs;
        }
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for (index, &item) in self.new.iter().enumerate().rev() {
            new_key(item).into_iter().for_each(|key| waiting.entry(key).or_default().push(index));
        }
        let mut new: Vec<Option<T>> = self.new.iter().copied().map(Some).collect();
        self.old.retain(|&old| {
            let index = old_key(old).and_then(|key| waiting.get_mut(&key)?.pop());
            pairs.extend(index.and_then(|index| new[index].take()).map(|new| (old, new)));
            index.is_none()
        });
        self.new = new.into_iter().flatten().collect();
        pairs
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn rows_hold_every_item_once_and_in_order(old in vec(0..6u8, 0..12), new in vec(0..6u8, 0..12)) {
            let alignment = Alignment::from_ends(&old, &new, |&item| item).by(|&item| item).by(|item| item / 2);
            let (left, right): (Vec<_>, Vec<_>) = alignment.rows().into_iter().unzip();
            proptest::prop_assert!(left.into_iter().flatten().eq(0..old.len()));
            proptest::prop_assert!(right.into_iter().flatten().eq(0..new.len()));
            proptest::prop_assert!(alignment.pairs().all(|(old, new)| old / 2 == new / 2));

            let mut rest = alignment.unpaired();
            rest.take(|&item| item);
            proptest::prop_assert!(rest.old.iter().all(|item| !rest.new.contains(item)));
        }
    }
}
