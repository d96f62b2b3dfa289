//! `atomcheck lint`: finds checks that check nothing.

use rayon::prelude::*;

use super::common::{self, Format, Selection};
use super::{Exit, terminal};
use crate::lint;
use crate::report::lint::Report;
use crate::skipped::Item;
use crate::suite::Discovery;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck lint                              the nearest suite
  atomcheck lint llvm/test/CodeGen/AMDGPU     no build is needed
  atomcheck lint --skip unchecked-function    every rule but one")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Leave out the findings of this rule
    #[arg(long, value_enum, value_name = "RULE", value_delimiter = ',')]
    skip: Vec<lint::Rule>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let Discovery { tests, mut skipped } = args.selection.tests()?;
    let filter = args.selection.prefixes();
    let mut linted: Vec<_> = tests.par_iter().map(|test| lint::lint(test, &filter)).collect();
    if !tests.is_empty() && linted.iter().all(Option::is_none) {
        return Err(common::no_such_prefix(&tests));
    }
    lint::drop_prefixes_read_elsewhere(&tests, &mut linted);
    let mut report = Report::default();
    for (test, linted) in tests.iter().zip(linted) {
        let Some(lint::Linted { mut findings, gap }) = linted else {
            continue;
        };
        if let Some(reason) = gap {
            skipped.add(Item::Test(test.display_path().to_owned()), &reason);
        }
        findings.retain(|finding| !args.skip.contains(&finding.rule));
        report.add(test, findings);
    }
    match args.format {
        Format::Text => terminal::print(format_args!("{skipped}{report}"))?,
        Format::Json => terminal::print_json(&skipped.added_to(&report))?,
    }
    Ok(Exit::failure_if(!report.is_clean()).considering(&skipped))
}
