//! `atomcheck init`

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};

use super::{Exit, terminal};
use crate::suite::{self, CONFIG_FILE, Directives, Setup, Test};
use crate::words::count;

const TEMPLATE: &str = include_str!("init.toml");

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck init tests/codegen")]
pub struct Args {
    /// The folder of tests
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn main(Args { folder }: Args) -> anyhow::Result<Exit> {
    if !folder.is_dir() {
        bail!("{} is not a folder; name the one that holds the tests", folder.display());
    }
    let mut tests = suite::discover(std::slice::from_ref(&folder), &Setup::default())?.tests;
    tests.retain(has_run_line);
    let suffix = |test: &Test| Some(format!(".{}", test.path.extension()?.to_str()?));
    let mut suffixes: BTreeSet<String> = tests.iter().filter_map(suffix).collect();
    if suffixes.is_empty() {
        suffixes.insert(".ll".into());
    }
    let config =
        TEMPLATE.replace("SUFFIXES", &toml::Value::from(Vec::from_iter(suffixes)).to_string());

    let path = folder.join(CONFIG_FILE);
    match File::create_new(&path).and_then(|mut file| file.write_all(config.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} already exists; edit it", path.display())
        }
        written => written.with_context(|| format!("cannot write {}", path.display()))?,
    }
    let (path, tests) = (path.display(), count(tests.len(), "test"));
    terminal::print(format_args!(
        "Wrote {path} for {tests}. Next: atomcheck run {}\n",
        suite::as_argument(&folder)
    ))?;
    Ok(Exit::Success)
}

fn has_run_line(test: &Test) -> bool {
    test.read().is_ok_and(|text| Directives::scan(test, &text).is_ok())
}
