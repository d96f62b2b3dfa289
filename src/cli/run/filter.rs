//! The flags that narrow the found tests to those of one run.

use std::str::FromStr;

use anyhow::ensure;
use regex::{Regex, RegexBuilder};

use crate::report::NotRun;
use crate::runner::LastFailures;
use crate::skipped::{Item, Skipped};
use crate::suite::Test;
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

    /// Only tests that failed when they last ran
    #[arg(long, alias = "filter-failed")]
    pub failed: bool,

    /// Only the Ith of N parts, which together hold every test once
    #[arg(long, value_name = "I/N", conflicts_with = "num_shards")]
    shard: Option<Shard>,

    #[arg(long, env = "LIT_NUM_SHARDS", hide = true, requires = "run_shard")]
    num_shards: Option<usize>,

    #[arg(long, env = "LIT_RUN_SHARD", hide = true, requires = "num_shards")]
    run_shard: Option<usize>,
}

#[derive(Clone, Copy)]
struct Shard {
    /// Counted from 1.
    index: usize,
    count: usize,
}

impl Filter {
    /// A mistyped regex is an error. An empty shard is not, nor is having no failures.
    pub fn apply(
        &self,
        mut tests: Vec<Test>,
        last_failures: &LastFailures,
        skipped: &mut Skipped,
    ) -> anyhow::Result<Vec<Test>> {
        let found = tests.len();
        for (regex, keep) in [(&self.filter, true), (&self.filter_out, false)] {
            if let Some(regex) = regex.as_ref().filter(|regex| !regex.as_str().is_empty()) {
                for test in tests.extract_if(.., |test| regex.is_match(&test.name()) != keep) {
                    skipped.add(Item::Test(test.display_path().to_owned()), &NotRun::Filtered);
                }
            }
        }
        ensure!(
            !tests.is_empty() || found == 0,
            "--filter and --filter-out leave none of the {}",
            count(found, "test")
        );
        let lit_shard =
            self.run_shard.zip(self.num_shards).map(|(index, count)| Shard::new(index, count));
        if let Some(Shard { index, count }) = self.shard.or(lit_shard.transpose()?) {
            // By name, which is the same on every machine.
            tests.sort_by_cached_key(Test::name);
            tests = tests.into_iter().skip(index - 1).step_by(count).collect();
        }
        tests.retain(|test| !self.failed || last_failures.contains(&test.path));
        Ok(tests)
    }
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
