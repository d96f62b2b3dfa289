//! Tasks for those who work on atomcheck: `cargo xtask --help`.

mod suites;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the IR of the tests in suites/
    Suites,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Suites => suites::run(),
    }
}
