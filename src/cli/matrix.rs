//! `atomcheck matrix`

use glob::Pattern;
use rayon::prelude::*;

use super::common::{Format, Selection};
use super::versions::{Known, current_texts, warn_of_faults};
use super::{Exit, terminal};
use crate::review::matrix::Matrix;
use crate::review::{Filter, Version, view};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck matrix suites/memory-legalizer            which RUN lines repeat another
  atomcheck matrix --prefix 'GFX1*' --function '*_fence'
  atomcheck diff --between '*-WGP' '*-CU' suites      how they differ")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Only the functions whose name matches, such as '*_acquire_*'
    #[arg(long = "function", value_name = "GLOB", value_delimiter = ',')]
    functions: Vec<Pattern>,

    /// How to print the matrix
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let filter = Filter { prefixes: args.selection.prefixes(), functions: args.functions };
    let (texts, mut skipped) = current_texts(&args.selection)?;
    let versions: Vec<_> = texts.par_iter().map(Version::new).collect();
    let mut known = Known::default();
    known.add(&filter, versions.iter().collect());
    known.require_matches(&filter)?;
    warn_of_faults(versions.iter());

    let matrix = Matrix::of(&Vec::from_iter(&versions), &filter);
    skipped.merge(matrix.skipped.clone());
    match args.format {
        Format::Text => terminal::print(format_args!("{skipped}{}", view::matrix::text(&matrix))),
        Format::Json => terminal::print_json(&skipped.added_to(&view::matrix::json(&matrix))),
    }?;
    Ok(Exit::Success.considering(&skipped))
}
