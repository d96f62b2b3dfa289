//! An order of a control-flow graph that does not depend on how its blocks are laid out.

/// The nodes that node 0 reaches, each before its successors except around a loop. Of two
/// successors, the one that is listed first comes first.
pub fn reverse_post_order<I>(count: usize, successors: impl Fn(usize) -> I) -> Vec<usize>
where
    I: DoubleEndedIterator<Item = usize>,
{
    let mut order = Vec::with_capacity(count);
    let mut seen = vec![false; count];
    seen[0] = true;
    let mut stack = vec![(0, successors(0))];
    while let Some((node, rest)) = stack.last_mut() {
        match rest.rfind(|&next| !seen[next]) {
            Some(next) => {
                seen[next] = true;
                stack.push((next, successors(next)));
            }
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Where each of `count` nodes stands in `order`.
pub fn positions(count: usize, order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; count];
    for (position, &node) in order.iter().enumerate() {
        positions[node] = position;
    }
    positions
}

/// For each position of `order`, whether every path to an exit passes it. In doubt, it does not.
pub fn unavoidable<I>(count: usize, order: &[usize], successors: impl Fn(usize) -> I) -> Vec<bool>
where
    I: Iterator<Item = usize>,
{
    let position_of = positions(count, order);
    let mut furthest = 0;
    let visit = |(position, &node): (usize, &usize)| {
        let is_unavoidable = furthest <= position;
        let reached = successors(node).map(|next| position_of[next]).max();
        furthest = furthest.max(reached.unwrap_or(usize::MAX));
        is_unavoidable
    };
    order.iter().enumerate().map(visit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_follows_both_arms_and_dead_nodes_are_left_out() {
        let edges: [&[usize]; 5] = [&[3, 2], &[], &[1], &[1, 0], &[1]];
        assert_eq!(reverse_post_order(5, |node| edges[node].iter().copied()), [0, 3, 2, 1]);
        assert_eq!(
            unavoidable(5, &[0, 3, 2, 1], |node| edges[node].iter().copied()),
            [true, false, false, true]
        );
    }
}
