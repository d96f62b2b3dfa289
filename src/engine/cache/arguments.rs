//! Whether a command line of llc or opt reads only its input and writes only to its streams.
//!
//! LLVM has thousands of options and every downstream adds its own, so there are two tests: for
//! words that suggest a side effect, and for any value that is, or may be, a file.

use std::ffi::OsString;
use std::path::Path;

use super::comments::Language;
use crate::engine::decision::NotCached;
use crate::engine::job::{Job, Stdin};
use crate::engine::tool::Kind;
use testfile::split_option;

/// Words of option names, pass names and values that speak of other files, other programs, the clock
/// or the host.
#[rustfmt::skip]
const IMPURE_WORDS: &[&str] = &[
    "file", "filename", "path", "dir", "directory", "output", "export", "dump", "stats", "summary",
    "profile", "memprof", "gcov", "replay", "plugin", "interactive", "polly",
    "dot", "dotcfg", "view", "viewbfi", "crash",
    "time", "random", "native",
];
/// Options that load or run something, or read the clock, and have no such word.
const IMPURE_OPTIONS: &[&str] =
    &["load", "exec-on-ir-change", "print-changed", "incremental-linker-compatible"];
/// Common phrases that hold such a word and are harmless.
const PURE_PHRASES: &[&str] = &["disable-output", "output-asm-variant", "profile-summary"];

/// A command line whose result depends on nothing but the tool, the environment and this input.
#[derive(Debug, PartialEq, Eq)]
pub struct PureCommand<'a> {
    /// `None` for stdin.
    pub named_input: Option<&'a str>,
    pub language: Language,
}

pub fn pure_command<'a>(job: &Job<'a>, kind: Kind) -> Result<PureCommand<'a>, NotCached> {
    let as_text = |argument: &'a OsString| {
        argument.to_str().ok_or_else(|| NotCached::Argument(argument.display().to_string()))
    };
    let arguments: Vec<&str> = job.argv.iter().skip(1).map(as_text).collect::<Result<_, _>>()?;
    let mut arguments = arguments.into_iter();
    let (mut named_input, mut language) = (None, None);
    // Given a file and no `-o`, llc writes beside it.
    let mut writes_beside_input = kind == Kind::Llc;
    while let Some(argument) = arguments.next() {
        let is_pure = match split_option(argument) {
            None if argument.ends_with(".ll") || argument.ends_with(".mir") => {
                if named_input.replace(argument).is_some() {
                    return Err(NotCached::TwoInputs);
                }
                !argument.starts_with('@')
            }
            None => is_plain_value(argument, job.cwd),
            Some(("o", value)) => {
                writes_beside_input = false;
                matches!(value.or_else(|| arguments.next()), Some("-" | "/dev/null"))
            }
            Some(("x", value)) => {
                language = value.or_else(|| arguments.next());
                true
            }
            Some(("filetype", value)) => {
                writes_beside_input &= value.or_else(|| arguments.next()) != Some("null");
                true
            }
            Some((name, value)) => {
                !IMPURE_OPTIONS.contains(&name)
                    && !has_impure_word(name)
                    && value.is_none_or(|value| is_plain_value(value, job.cwd))
            }
        };
        if !is_pure {
            return Err(NotCached::Argument(argument.to_owned()));
        }
    }
    if named_input.is_some() && writes_beside_input {
        return Err(NotCached::WritesBesideInput);
    }
    // If stdin is an input too, the named file may be the value of an option that we do not know.
    if named_input.is_some() && !matches!(job.stdin, Stdin::Nothing | Stdin::Bytes([])) {
        return Err(NotCached::TwoInputs);
    }
    let is_mir = match language {
        Some(language) => language == "mir",
        None => named_input.is_some_and(|name| name.ends_with(".mir")),
    };
    let language = if is_mir && kind == Kind::Llc { Language::Mir } else { Language::Ir };
    Ok(PureCommand { named_input, language })
}

fn has_impure_word(text: &str) -> bool {
    let text = PURE_PHRASES.iter().fold(text.to_owned(), |text, phrase| text.replace(phrase, " "));
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    text.contains('/') || words.any(|word| IMPURE_WORDS.contains(&word))
}

/// Whether `value` names no file and suggests no side effect.
///
/// This is asked again after the job has run, which catches a file that it created.
fn is_plain_value(value: &str, cwd: &Path) -> bool {
    let exists = |name: &str| !name.is_empty() && cwd.join(name).symlink_metadata().is_ok();
    let mut names = value.split([',', '=', ';', '<', '>']);
    !value.starts_with('@') && !has_impure_word(value) && !names.any(exists)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::job::Program;

    /// The named input and the language, if the command is pure. `side.txt` exists.
    fn judge(command: &str) -> Option<(Option<String>, Language)> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("side.txt"), "").unwrap();
        let (command, stdin) = match command.strip_suffix(" < in") {
            Some(command) => (command, Stdin::Bytes(b"text")),
            None => (command, Stdin::Nothing),
        };
        let argv: Vec<OsString> = command.split(' ').map(Into::into).collect();
        let program = &Program::new("/bin/tool");
        let job = Job {
            program,
            argv: &argv,
            env: &[],
            cwd: dir.path(),
            stdin,
            merge_stderr: false,
            timeout: None,
            start: crate::engine::Start::Any,
        };
        let pure = pure_command(&job, if argv[0] == "llc" { Kind::Llc } else { Kind::Opt }).ok()?;
        Some((pure.named_input.map(str::to_owned), pure.language))
    }

    #[test]
    fn finds_the_input_of_usual_commands() {
        for (command, input, language) in [
            ("llc -mtriple=amdgcn-amd-amdhsa -O0 -mattr=+cumode,-xnack < in", None, Language::Ir),
            ("llc -mtriple x86_64-apple-macosx10.5 -filetype=obj -o - - < in", None, Language::Ir),
            ("llc -x mir -run-pass=none < in", None, Language::Mir),
            ("llc -run-pass none -o - /t/a.mir", Some("/t/a.mir"), Language::Mir),
            ("llc -x=ir /t/a.mir -o=/dev/null", Some("/t/a.mir"), Language::Ir),
            ("llc /t/file/a.ll --filetype null", Some("/t/file/a.ll"), Language::Ir),
            (
                "opt -S /t/a.ll -passes=require<profile-summary>,loop(licm) -disable-output",
                Some("/t/a.ll"),
                Language::Ir,
            ),
        ] {
            assert_eq!(judge(command), Some((input.map(str::to_owned), language)), "{command}");
        }
    }

    #[test]
    fn whatever_may_touch_another_file_is_impure() {
        for command in [
            "llc /t/a.ll",
            "llc -o out.s < in",
            "llc -o=/tmp/out.s < in",
            "llc @flags < in",
            "llc @flags.ll -o -",
            "llc -mcpu=native < in",
            "llc -time-passes < in",
            "llc -save-stats < in",
            "llc -filetype=obj -incremental-linker-compatible < in",
            "llc -I/usr/include < in",
            "llc -basic-block-sections=side.txt < in",
            "llc -pass-remarks-output remarks.yaml < in",
            "llc -downstream-table side.txt < in",
            "llc -downstream-table=/not/there/yet < in",
            "opt -downstream-module /t/b.ll < in",
            "opt /t/a.ll -downstream-module /t/b.ll",
            "opt /t/a.bc",
            "opt -load libPass.so < in",
            "opt -load-pass-plugin=libPass.so < in",
            "opt -passes=instcombine,dot-cfg < in",
            "opt -passes insert-gcov-profiling < in",
            "opt -passes=downstream<table=side.txt> < in",
            "opt -print-changed=diff < in",
        ] {
            assert_eq!(judge(command), None, "{command}");
        }
    }
}
