//! Tasks for those who work on atomcheck: `cargo xtask --help`.

mod accuracy;
mod bench;
mod conformance;
mod generated;
mod projects;
mod review;
mod suites;
mod tools;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the IR of the tests in suites/
    Suites(suites::Args),
    /// Measure what the audit judges and catches
    Accuracy(accuracy::Args),
    /// Run LLVM's own suites against our executables
    Conformance(conformance::Args),
    /// Time each command beside its peer
    Bench(bench::Args),
    /// Count the planted weakenings that `diff` and the digests show
    Review(review::Args),
    /// Time and verify `run --affected` on builds that you have made
    Rebuilds(bench::rebuilds::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Suites(args) => suites::run(&args),
        Task::Accuracy(args) => accuracy::run(&args),
        Task::Conformance(args) => conformance::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Review(args) => review::run(&args),
        Task::Rebuilds(args) => bench::rebuilds::run(&args),
    }
}
