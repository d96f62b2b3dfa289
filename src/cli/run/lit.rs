//! Called through a link named `lit` or `llvm-lit`, the executable takes lit's command line.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use bstr::ByteSlice;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args as _, FromArgMatches};

use super::{Args, Voice};
use crate::cli::Exit;
use crate::suite::EVALUATION_MARK;

const VERSION: &str = concat!("23 (atomcheck ", env!("CARGO_PKG_VERSION"), ")");

pub fn is_called_as_lit() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default();
    ["lit", "llvm-lit", "lit.py", "llvm-lit.py"].iter().any(|own| name == *own)
}

pub fn main() -> anyhow::Result<Exit> {
    ensure!(
        std::env::var_os(EVALUATION_MARK).is_none(),
        "this lit is atomcheck, which needs the real one to evaluate a configuration"
    );
    let command = Args::augment_args(clap::Command::new("lit"))
        .about("atomcheck, standing in for lit")
        .after_help("")
        .version(VERSION)
        .infer_long_args(true)
        .args_override_self(true)
        .max_term_width(100)
        .mut_arg("paths", |it| it.required(true).help("Files or folders of tests"))
        .mut_arg("timeout", |it| it.help("Stop any one test after this long"))
        // The build system's configuration says which tools it means.
        .mut_arg("llvm_bin", |it| it.env(None));
    let mut words = Vec::new();
    for word in with_options_from_environment(std::env::args_os().collect())? {
        match word.as_encoded_bytes().strip_prefix(b"@") {
            Some(path) => words.extend(read_arguments(&path.to_path_lossy())?),
            None => words.push(word),
        }
    }
    let matches = match command.try_get_matches_from(words) {
        Ok(matches) => matches,
        Err(error) if error.kind() == ErrorKind::UnknownArgument => {
            let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            bail!("this lit is atomcheck, which cannot honour {}", flag.unwrap_or_default());
        }
        Err(error) => error.exit(),
    };
    super::main(Args::from_arg_matches(&matches)?, Voice::Lit)
}

/// The words of `LIT_OPTS` come after the others, so that they prevail.
pub fn with_options_from_environment(mut words: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    let options = std::env::var_os("LIT_OPTS").unwrap_or_default();
    let options = shlex::split(&options.to_string_lossy());
    let options = options.ok_or_else(|| anyhow!("LIT_OPTS has an open quote"))?;
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end..end, options.into_iter().map(OsString::from));
    Ok(words)
}

/// One to a line.
fn read_arguments(path: &Path) -> anyhow::Result<Vec<OsString>> {
    let text = crate::files::read(path).context("cannot take arguments from a file")?;
    let lines = crate::files::without_byte_order_mark(&text).lines().filter(|it| !it.is_empty());
    Ok(lines.map(|line| line.to_os_str_lossy().into_owned()).collect())
}
