//! What a RUN line may touch, which decides whether it can run beside its neighbours.
//!
//! The judgement errs on one side only: whatever is not known to be harmless keeps its order.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;
use testfile::{Files, Tool};

use super::invocation::Invocation;
use super::syntax::{Command, List};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// Reads only files that no other line writes, and writes none.
    None,
    /// Also uses the test's temporary files.
    Temporary,
    /// Anything else, such as `cd`, a relative path or a script.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Write,
}

/// An option with one of these in its name may name a file.
const FILE_OPTION_WORDS: &[&str] = &["file", "path", "dir", "filename", "summary"];

impl Effects {
    /// `temporary` is the folder of the test's `%t`.
    pub fn of(list: &List, temporary: &Path) -> Self {
        let effects = list.commands().map(|command| of_command(command, temporary));
        effects.max().unwrap_or(Self::None)
    }
}

fn of_command(command: &Command, temporary: &Path) -> Effects {
    let invocation = Invocation::of(command);
    let name = invocation.name();
    let files = Tool::named(name).map_or(Files::Unknown, |tool| tool.files);
    if files == Files::Unknown {
        return Effects::Unknown;
    }
    let args: Vec<_> = invocation.argv[1..].iter().map(|arg| arg.to_string_lossy()).collect();
    let has_output = args
        .iter()
        .any(|arg| ["-o", "--o"].contains(&arg.split('=').next().unwrap_or(arg)) || arg == "-o-");
    let writes_operands = files == Files::WritesOperands
        || (files == Files::BesideInput && !has_output)
        || (name == "sed"
            && args.iter().any(|arg| arg.starts_with("-i") || arg.starts_with("--in-place")));
    let operand_use = if writes_operands { Use::Write } else { Use::Read };
    let option_use = if name == "FileCheck" { Use::Read } else { Use::Write };
    let access = |path: &OsStr, used: Use| match Path::new(path) {
        path if path == "-" || path == "/dev/null" || path == "/dev/stdout" => Effects::None,
        path if path.starts_with(temporary) => Effects::Temporary,
        path if path.is_absolute() && used == Use::Read => Effects::None,
        _ => Effects::Unknown,
    };

    let temporary_text = temporary.as_os_str().as_encoded_bytes();
    let mut words = command.words.iter().map(|word| word.text.as_encoded_bytes());
    let mut effects = match words.any(|word| word.contains_str(temporary_text)) {
        true => Effects::Temporary,
        false => Effects::None,
    };
    for redirect in command.redirects.iter().filter(|redirect| redirect.operator != "2>&") {
        let used = if redirect.operator == "<" { Use::Read } else { Use::Write };
        effects = effects.max(access(&redirect.target.text, used));
    }
    let mut awaits_pattern = files == Files::LaterOperands;
    let mut option_before = None;
    for arg in &args {
        let (option, value) = match arg.split_once('=') {
            Some((option, value)) if arg.starts_with('-') => (Some(option), value),
            // A value that is joined to its letter, as in `-o/a/b`.
            _ if arg.starts_with('-') && arg.contains('/') => {
                (Some("-o"), &arg[arg.ceil_char_boundary(2)..])
            }
            _ if arg.starts_with('-') && arg != "-" => {
                option_before = Some(&**arg);
                continue;
            }
            _ => (option_before, &**arg),
        };
        option_before = None;
        let is_output = option.is_some_and(|option| {
            matches!(option, "-o" | "--o")
                || (option.ends_with("output") && !option.ends_with("disable-output"))
        });
        effects = effects.max(match option {
            _ if value.contains(&*temporary.to_string_lossy()) => Effects::Temporary,
            _ if is_output => access(value.as_ref(), Use::Write),
            _ if std::mem::take(&mut awaits_pattern) && option != Some("-f") => Effects::None,
            Some(option) if names_file(option) => access(value.as_ref(), option_use),
            // Nothing says whether the option reads the file or writes it.
            Some(_) if arg.starts_with('-') && value.starts_with('/') && name != "FileCheck" => {
                access(value.as_ref(), Use::Write)
            }
            // A word after an option is its value, unless it looks like a file.
            Some(_) if arg.starts_with('-') || Path::new(value).extension().is_none() => {
                Effects::None
            }
            _ => access(value.as_ref(), operand_use),
        });
    }
    effects
}

fn names_file(option: &str) -> bool {
    option == "-f" || option.split('-').any(|word| FILE_OPTION_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(expected: Effects, lines: &[&str]) {
        for line in lines {
            let list = crate::shell::parse(line).unwrap();
            assert_eq!(Effects::of(&list, Path::new("/tmp/t")), expected, "{line}");
        }
    }

    #[test]
    fn a_pipeline_over_the_test_has_none() {
        check(
            Effects::None,
            &[
                "llc -mcpu gfx942 -filetype=asm -mattr=+sse4.2 < /s.ll | FileCheck --check-prefix A /s.ll",
                "not /bin/llc /s.ll -o /dev/null 2>&1 | grep error | count 1",
                "opt -disable-output /s.ll -passes=print",
                "sed s/a/b/ /s.ll | env A=1 opt -S | FileCheck -DX=a.b /s.ll",
            ],
        );
    }

    #[test]
    fn temporary_files_are_noticed() {
        check(
            Effects::Temporary,
            &[
                "llc < /s.ll > /tmp/t/x",
                "opt /s.ll -pass-remarks-output=/tmp/t/x",
                "sort /s.ll -o/tmp/t/x",
                "env LOG=/tmp/t/x opt < /s.ll",
                "FileCheck --input-file /tmp/t/x /s.ll",
            ],
        );
    }

    #[test]
    fn anything_else_is_unknown() {
        check(
            Effects::Unknown,
            &[
                "cd /tmp/t",
                "python /s.py",
                "llc /s.ll",
                "llc < /s.ll -o out",
                "llc < /s.ll > /elsewhere",
                "opt < /s.ll -pass-remarks-output=remarks",
                "FileCheck --input-file=cfg.dot /s.ll",
                "cat out | FileCheck /s.ll",
                "sort /s.ll -o/elsewhere",
                "opt < /s.ll -log-to=/elsewhere",
                "sed -i s/a/b/ /s.ll",
            ],
        );
    }
}
