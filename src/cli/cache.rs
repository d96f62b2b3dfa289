//! `atomcheck cache`: shows or empties the cache.

use std::io::ErrorKind;

use anyhow::Context;
use indicatif::HumanBytes;

use super::{Exit, common, terminal};
use crate::engine::{self, CACHE_LIMIT, Store};
use crate::words::count;

#[derive(clap::Args)]
#[command(
    after_help = "ATOMCHECK_CACHE_DIR moves the cache. --no-cache runs a command without it."
)]
pub struct Args {
    #[arg(value_enum, default_value_t)]
    action: Action,

    /// The same as `clear`
    #[arg(long, hide = true)]
    clear: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print where the cache is and how full
    #[default]
    Show,
    /// Remove the cached outputs, and what is remembered about earlier runs
    Clear,
}

pub fn main(args: Args) -> anyhow::Result<Exit> {
    let dir = engine::cache_dir()
        .context("there is no home directory for the cache; set ATOMCHECK_CACHE_DIR")?;
    let store = Store::of_outputs(&dir);
    let usage = store.usage();
    let held = format!("{}, {}", count(usage.entries, "output"), HumanBytes(usage.bytes));
    if args.action == Action::Show && !args.clear {
        terminal::print(format_args!(
            "{}: {held} of at most {}\n",
            dir.display(),
            HumanBytes(CACHE_LIMIT)
        ))?;
        return Ok(Exit::Success);
    }
    let cleared = match common::state_dir().map_or(Ok(()), std::fs::remove_dir_all) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => store.clear().and_then(|()| Store::of_memos(&dir).clear()),
    };
    cleared.with_context(|| format!("cannot clear {}", dir.display()))?;
    terminal::print(format_args!("{}: removed {held}\n", dir.display()))?;
    Ok(Exit::Success)
}
