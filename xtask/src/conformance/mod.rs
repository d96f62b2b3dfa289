//! Runs LLVM's own suites against our executables, and prints a table.

mod commands;
mod embedded;
mod filecheck;
mod projects;
mod run;
mod shell;
mod update;
mod warm_start;

use anyhow::{Result, ensure};

use crate::tools::Tools;

#[derive(clap::Args)]
pub struct Args {
    /// Only these parts [default: all]
    #[arg(value_enum)]
    parts: Vec<Part>,

    /// How many tests to draw where a checkout has more
    #[arg(long, default_value_t = 3000)]
    sample: usize,

    #[command(flatten)]
    tools: Tools,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Filecheck,
    Run,
    Projects,
    Shell,
    /// The update scripts' own tests
    Scripts,
    /// `update` on tests of llc and opt
    Update,
    /// `update` on tests of clang, llvm-mc, llvm-mca, value tracking and MLIR
    Generators,
    WarmStart,
    Embedded,
}

/// One line of the table.
struct Row {
    name: &'static str,
    total: usize,
    /// A line for each test on which we differ from LLVM.
    differences: Vec<String>,
    /// How many of them may be deliberate, in a random sample.
    tolerated: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let all = <Part as clap::ValueEnum>::value_variants();
    let (mut agrees, mut differences) = (true, Vec::new());
    println!("| {:<60} | {:>5} | {:>5} |\n|{:-<62}|------:|------:|", "Suite", "Agree", "Of", "");
    for part in if args.parts.is_empty() { all } else { &args.parts } {
        let rows = match part {
            Part::Filecheck => filecheck::rows(&args.tools, args.sample)?,
            Part::Run => run::rows(&args.tools, args.sample)?,
            Part::Projects => projects::rows(&args.tools, args.sample)?,
            Part::WarmStart => warm_start::rows(&args.tools, args.sample)?,
            Part::Embedded => embedded::rows(&args.tools, args.sample)?,
            Part::Shell => shell::rows(&args.tools)?,
            Part::Scripts => update::own_tests(&args.tools)?,
            Part::Generators => update::other_rows(&args.tools, args.sample)?,
            Part::Update => update::rows(&args.tools, args.sample)?,
        };
        for row in rows {
            ensure!(row.total > 0, "{}: the checkout has no such tests", row.name);
            println!(
                "| {:<60} | {:>5} | {:>5} |",
                row.name,
                row.total - row.differences.len(),
                row.total
            );
            agrees &= row.differences.len() <= row.tolerated;
            differences.extend(row.differences);
        }
    }
    differences.iter().for_each(|difference| eprintln!("{difference}"));
    ensure!(agrees, "we differ from LLVM on the tests above");
    Ok(())
}
