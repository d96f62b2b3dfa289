//! The `FileCheck` executable and `atomcheck filecheck`: LLVM's command line, streams and exit statuses.

use std::env;
use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use filecheck::{Options, Terminals};

/// Runs a command line, program name first, and returns its exit status.
pub fn main(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> u8 {
    let here = Path::new("");
    let more = env::var_os("FILECHECK_OPTS");
    let output = match Options::parse_for(color_terminals(), argv, more.as_deref(), here) {
        Ok(options) => filecheck::execute(&options, here, io::stdin().lock()),
        Err(output) => output,
    };
    // The status is the result. A reader that has left does not change it.
    let _ = io::stdout().write_all(&output.stdout).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(&output.stderr);
    output.status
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
