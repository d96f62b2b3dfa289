//! Hashing each node of a graph together with all that it can reach.

use xxhash_rust::xxh3::xxh3_64;

/// A hash of a sequence of words. Two builds are compared function by function, so 64 bits are plenty.
#[derive(Default)]
pub struct Hash(Vec<u8>);

impl Hash {
    pub fn of(words: impl IntoIterator<Item = u64>) -> u64 {
        let mut hash = Self::default();
        hash.words(words);
        hash.finish()
    }

    pub fn word(&mut self, word: u64) {
        self.0.extend(word.to_le_bytes());
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        words.into_iter().for_each(|word| self.word(word));
    }

    /// Leaves it empty, for the next sequence.
    pub fn finish(&mut self) -> u64 {
        let hash = xxh3_64(&self.0);
        self.0.clear();
        hash
    }
}

/// Nodes are numbered as they are added. The order of a node's edges counts.
pub struct Graph<Edge> {
    contents: Vec<u64>,
    ends: Vec<usize>,
    edges: Vec<Edge>,
}

impl<Edge> Default for Graph<Edge> {
    fn default() -> Self {
        Self { contents: Vec::new(), ends: Vec::new(), edges: Vec::new() }
    }
}

impl<Edge> Graph<Edge> {
    pub fn add(&mut self, content: u64, edges: impl IntoIterator<Item = Edge>) -> usize {
        self.contents.push(content);
        self.edges.extend(edges);
        self.ends.push(self.edges.len());
        self.len() - 1
    }

    pub fn len(&self) -> usize {
        self.contents.len()
    }

    pub fn nodes(&self) -> impl Iterator<Item = (u64, &[Edge])> {
        (0..self.len()).map(|node| (self.contents[node], self.edges_of(node)))
    }

    fn edges_of(&self, node: usize) -> &[Edge] {
        &self.edges[node.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[node]]
    }
}

impl Graph<usize> {
    /// Finds the groups of nodes that reach each other by Tarjan's algorithm, which finishes a group after
    /// all that it leads to.
    pub fn deep_hashes(&self) -> Vec<u64> {
        const UNSEEN: usize = 0;
        let mut hashes = vec![None; self.len()];
        // One more than a node's place in `open`, and the lowest such number that it reaches.
        let (mut place, mut lowest) = (vec![UNSEEN; self.len()], vec![UNSEEN; self.len()]);
        let (mut open, mut path, mut hash) = (Vec::new(), Vec::new(), Hash::default());
        for root in 0..self.len() {
            if place[root] == UNSEEN {
                path.push((root, 0));
            }
            while let Some((node, followed)) = path.pop() {
                if place[node] == UNSEEN {
                    open.push(node);
                    (place[node], lowest[node]) = (open.len(), open.len());
                }
                match self.edges_of(node).get(followed) {
                    Some(&next) if place[next] == UNSEEN => {
                        path.extend([(node, followed), (next, 0)])
                    }
                    Some(&next) => {
                        if hashes[next].is_none() {
                            lowest[node] = lowest[node].min(lowest[next]);
                        }
                        path.push((node, followed + 1));
                    }
                    None if lowest[node] == place[node] => {
                        let first = place[node] - 1;
                        self.hash_group(&mut open[first..], &mut place, &mut hashes, &mut hash);
                        open.truncate(first);
                    }
                    None => {}
                }
            }
        }
        hashes.into_iter().flatten().collect()
    }

    /// An edge within the group counts as its target's rank there.
    fn hash_group(
        &self,
        group: &mut [usize],
        ranks: &mut [usize],
        hashes: &mut [Option<u64>],
        hash: &mut Hash,
    ) {
        group.sort_unstable_by_key(|node| (self.contents[*node], *node));
        (1..).zip(&*group).for_each(|(rank, node)| ranks[*node] = rank);
        for &node in &*group {
            let edges = self.edges_of(node);
            hash.words([self.contents[node], edges.len() as u64]);
            hash.words(edges.iter().map(|next| hashes[*next].unwrap_or(ranks[*next] as u64)));
        }
        let whole = hash.finish();
        for &node in &*group {
            hash.words([whole, ranks[node] as u64]);
            hashes[node] = Some(hash.finish());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NODES: usize = 12;

    /// Node `n` has the content `contents[n]`, and is numbered `(n + shift) % NODES` in the graph.
    fn hashes(edges: &[Vec<usize>], contents: &[u64], shift: usize) -> Vec<u64> {
        let mut graph = Graph::default();
        for node in (0..NODES).map(|number| (number + NODES - shift) % NODES) {
            graph.add(contents[node], edges[node].iter().map(|next| (next + shift) % NODES));
        }
        let mut hashes = graph.deep_hashes();
        hashes.rotate_left(shift);
        hashes
    }

    fn reaches(edges: &[Vec<usize>], from: usize, to: usize) -> bool {
        let mut reached = std::collections::BTreeSet::from([from]);
        for _ in 0..NODES {
            reached.extend(reached.clone().iter().flat_map(|node| &edges[*node]));
        }
        reached.contains(&to)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), ..ProptestConfig::default() })]

        #[test]
        fn a_change_shows_exactly_where_it_can_be_reached(
            edges in vec(vec(0..NODES, 0..3), NODES),
            changed in 0..NODES,
            shift in 0..NODES,
        ) {
            let mut contents = Vec::from_iter(0..NODES as u64);
            let before = hashes(&edges, &contents, 0);
            contents[changed] = 99;
            let after = hashes(&edges, &contents, shift);
            for node in 0..NODES {
                prop_assert_eq!(before[node] != after[node], reaches(&edges, node, changed));
            }
        }
    }
}
