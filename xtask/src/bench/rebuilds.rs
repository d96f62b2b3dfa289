//! Times `run --affected` after rebuilds that the user has made, and prints the table of `docs/affected.md`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::tools::{self, Tools};

#[derive(clap::Args)]
pub struct Args {
    /// The bin folders of the later builds, in order. --llvm-bin is that of the first.
    #[arg(required = true)]
    rebuilds: Vec<PathBuf>,

    /// How many random CodeGen tests to run
    #[arg(long, default_value_t = 1000)]
    sample: usize,

    /// A file that lists the tests instead, one on each line, relative to llvm/test
    #[arg(long, conflicts_with = "sample")]
    list: Option<PathBuf>,

    /// Use --verify-affected, and fail if an output would have been wrongly reused
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    tools: Tools,
}

struct Cost {
    seconds: f64,
    /// Unlike the time, this holds on a busy machine.
    cpu_seconds: f64,
    peak_mib: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let Args { tools, .. } = args;
    let selection: Vec<PathBuf> = match &args.list {
        Some(list) => std::fs::read_to_string(list)?.lines().map(Into::into).collect(),
        None => tools::shuffled_tests(&tools.tests(), &["CodeGen"])
            .into_iter()
            .take(args.sample)
            .collect(),
    };
    let scratch = tempfile::tempdir()?;
    let (cache, report) = (scratch.path().join("cache"), scratch.path().join("report.json"));
    println!("| Run | Time | CPU | Speed-up | Peak memory | Started | Unaffected |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let lit = cost_of(&mut tools.lit(&tools.tests(), &selection))?;
    println!(
        "| lit | {:.1} s | {:.1} s | | {} MiB | | |",
        lit.seconds, lit.cpu_seconds, lit.peak_mib
    );
    for bin in [&tools.llvm_bin].into_iter().chain(&args.rebuilds) {
        let mut atomcheck = tools.atomcheck("run", &cache);
        atomcheck.arg(if args.verify { "--verify-affected" } else { "--affected" });
        atomcheck.arg("--llvm-bin").arg(std::path::absolute(bin)?).arg("-o").arg(&report);
        let Cost { seconds, cpu_seconds, peak_mib } =
            cost_of(atomcheck.args(selection.iter().map(|test| tools.tests().join(test))))?;
        let commands = commands_in(&report)?;
        println!(
            "| {} | {seconds:.1} s | {cpu_seconds:.1} s | {:.1}x | {peak_mib} MiB | {} | {} |",
            bin.display(),
            lit.seconds / seconds,
            commands["started"],
            commands["unaffected"],
        );
        let wrong = &commands["wrongly_reusable"];
        ensure!(wrong == 0, "{wrong} outputs would have been wrongly reused for {}", bin.display());
    }
    Ok(())
}

fn commands_in(report: &Path) -> Result<serde_json::Value> {
    let mut report: serde_json::Value = serde_json::from_slice(&std::fs::read(report)?)?;
    Ok(report["commands"].take())
}

fn cost_of(command: &mut Command) -> Result<Cost> {
    let started = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let program = command.get_program().display();
    let ended = child.and_then(|it| it.wait4()).with_context(|| format!("cannot run {program}"))?;
    // An edit may well make tests fail.
    ensure!(matches!(ended.status.code(), Some(0 | 1)), "{program}: {}", ended.status);
    Ok(Cost {
        seconds: started.elapsed().as_secs_f64(),
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_mib: ended.rusage.maxrss >> 20,
    })
}
