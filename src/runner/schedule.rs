//! What runs when: tests longest first, and within a test, the RUN lines that are independent.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::engine::interrupt;
use crate::shell::Effects;
use crate::suite::{RunLine, Test};

/// What `work` makes of each test, in path order. After an interrupt some tests have no result.
///
/// Each thread takes the next test when it has finished one, so only as many are in memory as there
/// are threads. When none is left, idle threads take over RUN lines of the tests still running.
pub fn map_tests<'a, T: Send>(
    tests: &'a [Test],
    work: impl Fn(&'a Test) -> T + Sync,
) -> Vec<(&'a Test, T)> {
    let mut queue: Vec<&Test> = tests.iter().collect();
    queue.sort_by_key(|test| Reverse(test.size));
    let mut results = map_in_order(&queue, |&test| (test, work(test)));
    results.sort_by_key(|&(test, _)| &test.path);
    results
}

/// As [`map_tests`], starting the jobs in their order. The results come in none.
pub fn map_in_order<'a, J: Sync, T: Send>(
    queue: &'a [J],
    work: impl Fn(&'a J) -> T + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let take =
        || queue.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !interrupt::requested());
    let by_thread = rayon::broadcast(|_| std::iter::from_fn(take).map(&work).collect::<Vec<_>>());
    by_thread.into_iter().flatten().collect()
}

/// How closely a test's run must follow lit's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Independent lines overlap, and a mismatch stops nothing, so that every failing prefix is found.
    Free,
    /// One line after the other, up to the first that fails.
    Strict,
    /// As `Strict`, in a shell whose language we do not know.
    External,
}

/// How the RUN lines of one test may overlap.
pub struct Schedule {
    /// Indices of RUN lines. Each chain runs in order in a shell of its own, beside the others.
    pub chains: Vec<Vec<usize>>,
    pub effects: Effects,
    order: Order,
}

impl Schedule {
    /// Lines without effects that `is_wanted` declines are left out. The others may prepare a wanted one.
    pub fn new(
        run_lines: &[RunLine],
        temporary: &Path,
        order: Order,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Self {
        let effects_of = |RunLine { text, commands, .. }: &RunLine| match order {
            Order::External if text.contains(['$', '`']) => Effects::Unknown,
            _ => Effects::of(commands, temporary),
        };
        let each: Vec<Effects> = run_lines.iter().map(effects_of).collect();
        let effects = match order {
            Order::External => Effects::Unknown,
            _ => each.iter().copied().max().unwrap_or(Effects::None),
        };
        let is_free = |index: usize| {
            each[index] == Effects::None && effects != Effects::Unknown && order == Order::Free
        };
        let (free, mut ordered): (Vec<usize>, Vec<usize>) =
            (0..run_lines.len()).partition(|&index| is_free(index));
        ordered.truncate(
            ordered.iter().rposition(|&index| is_wanted(index)).map_or(0, |last| last + 1),
        );
        ordered.retain(|&index| is_wanted(index) || each[index] != Effects::None);
        let singles = free.into_iter().filter(|&index| is_wanted(index)).map(|index| vec![index]);
        let chains =
            [ordered].into_iter().filter(|chain| !chain.is_empty()).chain(singles).collect();
        Self { chains, effects, order }
    }

    /// The same lines in their order, for when they turn out to have effects.
    pub fn as_one_chain(&self) -> Self {
        let mut chain = self.chains.concat();
        chain.sort_unstable();
        Self { chains: vec![chain], effects: Effects::Unknown, order: self.order }
    }

    pub fn needs_folder(&self) -> bool {
        self.effects != Effects::None || self.chains.len() > 1
    }

    pub fn outlasts_mismatches(&self) -> bool {
        self.order == Order::Free
    }
}
