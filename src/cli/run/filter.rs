//! The flags that narrow the found tests to those of one run, and put them in order.

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::str::FromStr;

use anyhow::ensure;
use regex::{Regex, RegexBuilder};

use super::Voice;
use crate::report::NotRun;
use crate::runner::LastFailures;
use crate::skipped::{Item, Skipped};
use crate::suite::{Parsed, Test};
use crate::words::count;

#[derive(clap::Args)]
#[command(next_help_heading = "Which tests")]
pub struct Filter {
    /// Only tests whose name (SUITE :: path) matches
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER", value_parser = ignoring_case)]
    filter: Option<Regex>,

    /// Leave out tests whose name matches
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT", value_parser = ignoring_case)]
    filter_out: Option<Regex>,

    /// Succeed if those two leave no test
    #[arg(long)]
    allow_empty_runs: bool,

    /// Only tests that failed when they last ran
    #[arg(long, alias = "filter-failed")]
    pub failed: bool,

    /// Leave out the tests that are expected to fail
    #[arg(long)]
    exclude_xfail: bool,

    /// Only the Ith of N parts, which together hold every test once
    #[arg(long, value_name = "I/N", conflicts_with = "num_shards")]
    shard: Option<Shard>,

    #[arg(long, env = "LIT_NUM_SHARDS", hide = true, requires = "run_shard")]
    num_shards: Option<usize>,

    #[arg(long, env = "LIT_RUN_SHARD", hide = true, requires = "num_shards")]
    run_shard: Option<usize>,

    /// The order in which tests start
    #[arg(long, value_enum, default_value_t, overrides_with = "shuffle")]
    order: Order,

    #[arg(long, hide = true)]
    shuffle: bool,

    /// Only the first N in that order
    #[arg(long, value_name = "N")]
    max_tests: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Order {
    /// Those that failed last time, then the largest
    #[default]
    Smart,
    /// By name
    Lexical,
    Random,
}

#[derive(Clone, Copy)]
struct Shard {
    /// Counted from 1.
    index: usize,
    count: usize,
}

pub struct Chosen {
    /// In the order in which they are to start.
    pub tests: Vec<Test>,
    pub excluded: Vec<Test>,
}

impl Filter {
    /// A mistyped regex is an error. An empty shard is not, nor is having no failures, except to lit.
    pub fn apply(
        &self,
        mut tests: Vec<Test>,
        last_failures: &LastFailures,
        voice: Voice,
        skipped: &mut Skipped,
    ) -> anyhow::Result<Chosen> {
        let (found, mut excluded) = (tests.len(), Vec::new());
        let mut leave_out = |test: Test, reason: Option<NotRun>| {
            reason.iter().for_each(|it| skipped.add(Item::Test(test.display_path().into()), it));
            excluded.push(test);
        };
        for (regex, keep) in [(&self.filter, true), (&self.filter_out, false)] {
            if let Some(regex) = regex.as_ref().filter(|regex| !regex.as_str().is_empty()) {
                let unwanted = tests.extract_if(.., |test| regex.is_match(&test.name()) != keep);
                unwanted.for_each(|test| leave_out(test, Some(NotRun::Filtered)));
            }
        }
        ensure!(
            !tests.is_empty() || found == 0 || self.allow_empty_runs,
            "--filter and --filter-out leave none of the {}; --allow-empty-runs accepts that",
            count(found, "test")
        );
        let needs_failure = voice == Voice::Lit && self.failed && !self.allow_empty_runs;
        ensure!(
            !needs_failure || tests.iter().any(|test| last_failures.contains(test)),
            "--filter-failed leaves none of the {}; --allow-empty-runs accepts that",
            count(found, "test")
        );
        let lit_shard =
            self.run_shard.zip(self.num_shards).map(|(index, count)| Shard::new(index, count));
        if let Some(Shard { index, count }) = self.shard.or(lit_shard.transpose()?) {
            // By name, which is the same on every machine.
            tests.sort_by_cached_key(Test::name);
            let mut shards = (1..=count).cycle();
            let others = tests.extract_if(.., |_| shards.next() != Some(index));
            others.for_each(|test| leave_out(test, None));
        }
        let passing = tests.extract_if(.., |test| self.failed && !last_failures.contains(test));
        passing.for_each(|test| leave_out(test, None));
        let failing = tests.extract_if(.., |test| self.exclude_xfail && expects_failure(test));
        failing.for_each(|test| leave_out(test, Some(NotRun::Excluded("--exclude-xfail"))));

        match if self.shuffle { Order::Random } else { self.order } {
            Order::Smart => {
                tests.sort_by_cached_key(|test| Reverse((last_failures.contains(test), test.size)));
            }
            Order::Lexical => tests.sort_by_cached_key(Test::name),
            Order::Random => {
                let hasher = RandomState::new();
                tests.sort_by_cached_key(|test| hasher.hash_one(&test.path));
            }
        }
        let limit = self.max_tests.map_or(usize::MAX, NonZeroUsize::get).min(tests.len());
        tests.drain(limit..).for_each(|it| leave_out(it, Some(NotRun::Excluded("--max-tests"))));
        Ok(Chosen { tests, excluded })
    }
}

/// A test that cannot be read stays in the run, which reports that.
fn expects_failure(test: &Test) -> bool {
    let declared = || {
        let conditions = Parsed::new(test, &test.read_checks().ok()?).script().ok()?.conditions();
        Some(conditions.ok()?.expects_failure)
    };
    test.overrides.expects_failure.or_else(declared).unwrap_or(false)
}

impl Shard {
    fn new(index: usize, count: usize) -> anyhow::Result<Self> {
        ensure!(
            (1..=count).contains(&index),
            "there is no shard {index} of {count}; they are numbered from 1"
        );
        Ok(Self { index, count })
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) =
            numbers.ok_or_else(|| anyhow::anyhow!("expected two numbers, such as 2/4"))?;
        Self::new(index, count)
    }
}

fn ignoring_case(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}
