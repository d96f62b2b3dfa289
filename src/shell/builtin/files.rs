//! `mkdir` and `rm`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::Call;

/// Like lit's, it accepts a folder that exists.
pub fn mkdir(call: &Call) -> Result<Vec<u8>, String> {
    #[derive(clap::Parser)]
    struct Args {
        #[arg(short)]
        parents: bool,
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    }
    let args: Args = call.parse()?;
    for_each(call, &args.folders, |path| match path.is_dir() {
        true => Ok(()),
        false => fs::DirBuilder::new().recursive(args.parents).create(path),
    })
}

pub fn rm(call: &Call) -> Result<Vec<u8>, String> {
    #[derive(clap::Parser)]
    struct Args {
        #[arg(short)]
        force: bool,
        #[arg(short, short_alias = 'R', long)]
        recursive: bool,
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    }
    let args: Args = call.parse()?;
    for_each(call, &args.paths, |path| match path.symlink_metadata() {
        Err(error)
            if args.force
                && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Ok(())
        }
        Ok(metadata) if args.recursive && metadata.is_dir() => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    })
}

/// Tries every path, and reports those that failed.
fn for_each(
    call: &Call,
    paths: &[PathBuf],
    act: impl Fn(&Path) -> io::Result<()>,
) -> Result<Vec<u8>, String> {
    let attempt = |path: &PathBuf| {
        let error = act(&call.cwd.join(path)).err()?;
        Some(format!("{}: {error}", path.display()))
    };
    let errors: Vec<String> = paths.iter().filter_map(attempt).collect();
    if errors.is_empty() { Ok(Vec::new()) } else { Err(errors.join("\n")) }
}
