//! The `FileCheck` executable and `atomcheck filecheck`: LLVM's command line, streams and exit statuses.

use std::env;
use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use filecheck::{Options, Release, Terminals};

/// Runs a command line, program name first, and returns its exit status.
pub fn main(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> u8 {
    let (here, more) = (Path::new(""), env::var_os("FILECHECK_OPTS"));
    let argv = Vec::from_iter(argv);
    let parse =
        |release| Options::parse_as(release, color_terminals(), &argv, more.as_deref(), here);
    let execute = |options: &Options| filecheck::execute(options, here, io::stdin().lock());
    let mut output = parse(Release::Llvm22).map_or_else(|usage| usage, |it| execute(&it));
    // Finding the release takes longer than most checks, and only these two errors depend on it.
    // Both come before the input is read.
    let is_said = |text: &&str| memchr::memmem::find(&output.stderr, text.as_bytes()).is_some();
    if output.status == 2
        && ["supplied check prefix must start", "back-reference more than"].iter().any(is_said)
        && let Ok(options) = parse(Release::Llvm23)
        && release_for(&options.check_file) == Some(Release::Llvm23)
    {
        output = execute(&options);
    }
    // The status is the result. A reader that has left does not change it.
    let _ = io::stdout().write_all(&output.stdout).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(&output.stderr);
    output.status
}

/// That of the checkout that holds the checks, or else of the llc beside us, or of the one on `PATH`.
fn release_for(check_file: &Path) -> Option<Release> {
    let ask = |llc: PathBuf| {
        let said = Command::new(llc).arg("--version").output().ok()?.stdout;
        testfile::LlvmVersion::parse(&String::from_utf8_lossy(&said)).major()
    };
    let major = testfile::checkout::major_version(&std::path::absolute(check_file).ok()?)
        .or_else(|| ask(env::current_exe().ok()?.with_file_name("llc")))
        .or_else(|| ask("llc".into()));
    major.map(Release::of)
}

/// LLVM's rule, which goes by the terminal's name.
fn color_terminals() -> Terminals {
    const FAMILIES: [&str; 7] = ["ansi", "cygwin", "linux", "rxvt", "screen", "vt100", "xterm"];
    let is_colored = |name: String| {
        name.ends_with("color") || FAMILIES.iter().any(|family| name.starts_with(family))
    };
    let colored = env::var("TERM").is_ok_and(is_colored);
    Terminals {
        stdout: colored && io::stdout().is_terminal(),
        stderr: colored && io::stderr().is_terminal(),
    }
}
