//! The texts of `--help`, `--version` and `--dump-input=help`.

use super::table::{Action, SPECS, dashed};
use crate::paint::{Color, Painter};

pub const VERSION: &str = concat!(
    "atomcheck FileCheck ",
    env!("CARGO_PKG_VERSION"),
    ", compatible with LLVM version 22\n"
);

pub fn usage() -> String {
    let mut text = String::from("USAGE: FileCheck [options] <check-file>\n\nOPTIONS:\n\n");
    for spec in SPECS.iter().filter(|spec| !spec.help.is_empty()) {
        let syntax = match spec.action {
            Action::Value(value, _) => format!("{}={value}", dashed(spec.name)),
            Action::Define => "-DNAME=TEXT".to_owned(),
            _ => dashed(spec.name),
        };
        text += &format!("  {syntax:32}{}\n", spec.help);
    }
    text + "\nAn option takes one dash or two. More are read from FILECHECK_OPTS and from @FILE.\n"
}

/// How to read the input dump. Backquotes in the text mark what is highlighted.
///
/// LLVM's tests need the first line to start as it does, and `- colors ` in the last.
pub fn dump_legend(colored: bool) -> Vec<u8> {
    let mut painter = Painter::new(colored);
    for (index, stretch) in include_str!("dump_legend.txt").split('`').enumerate() {
        match stretch {
            _ if index % 2 == 0 => painter.text(stretch),
            "passed" => painter.painted(Color::Green, stretch),
            "failed" => painter.painted(Color::Red, stretch),
            "guessed" => painter.painted(Color::Magenta, stretch),
            "dropped" => painter.painted(Color::Cyan, stretch),
            "never matched" => painter.painted(Color::OnCyan, stretch),
            _ => painter.painted(Color::Plain, stretch),
        }
    }
    painter.out
}
