//! `cargo xtask accuracy`: the tables of `docs/audit.md`. It measures how much of the generated
//! tests the audit judges, what it finds there, and how many faults it catches once they are put in.

mod mutations;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::Value;
use testfile::Source;

use crate::tools::shuffled_tests;
use mutations::MUTATIONS;
use trial::{Level, Row};

#[derive(clap::Args)]
pub struct Args {
    /// Folders of tests, such as a checkout's llvm/test/CodeGen/AMDGPU
    #[arg(required = true)]
    folders: Vec<PathBuf>,

    /// How many mutants of each kind to try in each test
    #[arg(long, default_value_t = 4)]
    per_test: usize,

    /// List the mutants that are not caught
    #[arg(long)]
    survivors: bool,

    /// The folder with our atomcheck
    #[arg(long, default_value = "target/release")]
    our_bin: PathBuf,
}

/// How many findings each file, function and prefix has under each rule.
type Findings = BTreeMap<[String; 3], BTreeMap<String, usize>>;

#[derive(Default)]
struct Score {
    tried: usize,
    caught: usize,
    /// The same, with each mutant counted for all the places that it stands for.
    places: f64,
    caught_places: f64,
}

pub fn run(args: &Args) -> Result<()> {
    for folder in &args.folders {
        let folder = fs::canonicalize(folder).with_context(|| folder.display().to_string())?;
        let is_generated = |path: &PathBuf| {
            path.extension() == Some("ll".as_ref())
                && fs::read(path).is_ok_and(|it| Source::is_generated(&it))
        };
        let tests = shuffled_tests(&folder, &[""]).into_iter().map(|path| folder.join(path));
        let tests: Vec<PathBuf> = tests.filter(is_generated).collect();
        let report = args.audit(Command::new(args.atomcheck()?).arg("audit").args(&tests))?;
        println!("## {}: {} generated tests\n", folder.display(), tests.len());
        print_coverage(&report);
        print_scores(&args.mutate(&tests, &report)?);
    }
    Ok(())
}

impl Args {
    fn atomcheck(&self) -> Result<PathBuf> {
        fs::canonicalize(self.our_bin.join("atomcheck")).context("atomcheck is not built")
    }

    fn audit(&self, command: &mut Command) -> Result<Value> {
        // From the root, the report's paths are the absolute ones without their first slash.
        let output = command.args(["--format", "json"]).current_dir("/").output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }

    fn mutate(&self, tests: &[PathBuf], report: &Value) -> Result<BTreeMap<Row, Score>> {
        let folder = tempfile::tempdir()?;
        let write = |(index, test): (usize, &PathBuf)| {
            trial::write(&fs::read(test)?, &folder.path().join(index.to_string()), self.per_test)
        };
        let trials = tests.par_iter().enumerate().map(write).collect::<Result<Vec<_>>>()?;
        let llvm = report["rules"][0]["llvm"].as_u64().context("nothing was judged")?;
        let mut audit = Command::new(self.atomcheck()?);
        audit.args(["audit", "--llvm", &llvm.to_string()]).arg(folder.path());
        let (before, after) = (findings(report), findings(&self.audit(&mut audit)?));

        let mut scores: BTreeMap<Row, Score> = BTreeMap::new();
        for (test, trials) in tests.iter().zip(trials) {
            for trial in trials {
                let key = |file: &Path| {
                    [
                        absolute(&file.to_string_lossy()),
                        trial.function.clone(),
                        trial.prefix.clone(),
                    ]
                };
                let known = |rule| before.get(&key(test)).and_then(|rules| rules.get(rule));
                let mut found = after.get(&key(trial.file.as_ref())).into_iter().flatten();
                let is_caught = found.any(|(rule, count)| Some(count) > known(rule));
                let score = scores.entry(trial.row).or_default();
                score.tried += 1;
                score.places += trial.weight;
                if is_caught {
                    score.caught += 1;
                    score.caught_places += trial.weight;
                } else if self.survivors {
                    let level = if trial.row.1 == Level::Unoptimised { ", -O0" } else { "" };
                    println!(
                        "{}:{}: survived: {}{level}",
                        test.display(),
                        trial.line,
                        MUTATIONS[trial.row.0].0
                    );
                }
            }
        }
        Ok(scores)
    }
}

fn absolute(path: &str) -> String {
    format!("/{}", path.trim_start_matches('/'))
}

fn entries<'r>(report: &'r Value, lists: &[&str]) -> impl Iterator<Item = &'r Value> {
    lists.iter().filter_map(|&list| report[list].as_array()).flatten()
}

fn text(entry: &Value, field: &str) -> String {
    entry[field].as_str().unwrap_or_default().to_owned()
}

fn findings(report: &Value) -> Findings {
    let mut findings = Findings::new();
    for entry in entries(report, &["violations", "warnings", "waived"]) {
        let key = [absolute(&text(entry, "file")), text(entry, "function"), text(entry, "prefix")];
        *findings.entry(key).or_default().entry(text(entry, "rule")).or_default() += 1;
    }
    findings
}

fn print_coverage(report: &Value) {
    let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
    entries(report, &["not_judged_pairs"])
        .for_each(|it| *reasons.entry(text(it, "reason")).or_default() += 1);
    let judged = report["judged"].as_f64().unwrap_or_default();
    let with_whole_checks = reasons.iter().filter(|(reason, _)| !reason.ends_with("-checks"));
    let whole = judged + with_whole_checks.map(|(_, &count)| count as f64).sum::<f64>();
    println!("| Pairs | Count |\n|---|--:|");
    println!("| Judged | {judged} ({:.1}% of those with whole checks) |", 100.0 * judged / whole);
    reasons.iter().for_each(|(reason, count)| println!("| Not judged: `{reason}` | {count} |"));
    for (list, label) in
        [("violations", "Violation"), ("warnings", "Warning"), ("waived", "Waived")]
    {
        let mut rules: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for entry in entries(report, &[list]) {
            let pair = format!("{} {} {}", entry["file"], entry["function"], entry["run_line"]);
            rules.entry(text(entry, "rule")).or_default().insert(pair);
        }
        rules.iter().for_each(|(rule, pairs)| println!("| {label}: `{rule}` | {} |", pairs.len()));
    }
    println!();
}

fn print_scores(scores: &BTreeMap<Row, Score>) {
    println!("| Mutation | Optimised | Weighted | At `-O0` |\n|---|--:|--:|--:|");
    let share =
        |it: &Score| format!("{:.1}% of {}", 100.0 * it.caught as f64 / it.tried as f64, it.tried);
    let weighted = |it: &Score| format!("{:.1}%", 100.0 * it.caught_places / it.places);
    for (row, (name, _)) in MUTATIONS.iter().enumerate() {
        let [optimised, unoptimised] =
            [Level::Optimised, Level::Unoptimised].map(|level| scores.get(&(row, level)));
        let cells = [optimised.map(share), optimised.map(weighted), unoptimised.map(share)];
        if cells.iter().any(Option::is_some) {
            println!("| {name} | {} |", cells.map(Option::unwrap_or_default).join(" | "));
        }
    }
    println!();
}
