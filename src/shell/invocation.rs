//! A command with its leading `env`, `not` and `!` words taken off.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use super::state::Environment;
use super::syntax::Command;
use crate::engine::Status;

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// The program and its arguments. Empty if only wrappers were given.
    pub argv: Vec<OsString>,
    /// Outermost first.
    negations: Vec<Negation>,
    /// What the `env` wrappers do, in order.
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Negation {
    Bang,
    Not,
    NotCrash,
}

#[derive(Clone, Debug)]
enum Change {
    Clear,
    Unset(OsString),
    Set(OsString, OsString),
}

impl Invocation {
    /// `command` as written, with its globs unexpanded.
    pub fn of(command: &Command) -> Self {
        Self::new(command.words.iter().map(|word| word.text.clone()).collect())
    }

    pub fn new(words: Vec<OsString>) -> Self {
        let mut invocation = Self::default();
        let mut words = words.into_iter().peekable();
        while let Some(wrapper) =
            words.next_if(|word| word == "env" || word == "!" || file_name(word) == "not")
        {
            if wrapper == "!" {
                invocation.negations.push(Negation::Bang);
            } else if wrapper != "env" {
                let crash = words.next_if(|word| word == "--crash").is_some();
                invocation.negations.push(if crash { Negation::NotCrash } else { Negation::Not });
            } else {
                while let Some(word) =
                    words.next_if(|word| word == "-i" || word == "-u" || assignment(word).is_some())
                {
                    invocation.changes.push(match assignment(&word) {
                        Some((name, value)) => Change::Set(name.into(), value.into()),
                        None if word == "-i" => Change::Clear,
                        None => Change::Unset(words.next().unwrap_or_default()),
                    });
                }
            }
        }
        invocation.argv = words.collect();
        invocation
    }

    /// The program's name without its folder: lit configurations spell tools as full paths.
    pub fn name(&self) -> &str {
        self.argv.first().map_or("", |program| file_name(program))
    }

    /// For a call of FileCheck, its options as written, or else what it prints instead of checking.
    pub fn filecheck_options(&self) -> Option<Result<filecheck::Options, filecheck::Output>> {
        (self.name() == "FileCheck")
            .then(|| filecheck::Options::parse(&self.argv, None, Path::new("/")))
    }

    pub fn is_negated(&self) -> bool {
        !self.negations.is_empty()
    }

    pub(super) fn expects_crash(&self) -> bool {
        self.negations.contains(&Negation::NotCrash)
    }

    pub(super) fn changes_environment(&self) -> bool {
        !self.changes.is_empty() || self.expects_crash()
    }

    /// The environment that the program sees.
    pub fn environment(&self, outer: &Environment) -> Environment {
        let mut environment = outer.clone();
        for change in &self.changes {
            match change {
                Change::Clear => environment = Environment::default(),
                Change::Unset(name) => environment.unset(name),
                Change::Set(name, value) => environment.set(name, value),
            }
        }
        if self.expects_crash() {
            environment.set("LLVM_DISABLE_CRASH_REPORT", "1");
            environment.set("LLVM_DISABLE_SYMBOLIZATION", "1");
        }
        environment
    }

    /// Whether the command as a whole succeeds when its program ends with `status`.
    pub(super) fn accepts(&self, status: &Status) -> bool {
        let mut crashed = matches!(status, Status::Signalled(_));
        let mut succeeded = status.success();
        // A lone `not` rejects a crash. In a longer chain lit only counts, unless `--crash` occurs.
        let minds_crashes = self.negations == [Negation::Not] || self.expects_crash();
        for negation in self.negations.iter().rev() {
            succeeded = match negation {
                Negation::NotCrash => crashed,
                _ if crashed && minds_crashes => false,
                _ => !succeeded,
            };
            crashed = false;
        }
        succeeded
    }
}

fn file_name(program: &OsStr) -> &str {
    Path::new(program).file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// Splits `NAME=VALUE`.
pub(super) fn assignment(word: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let (name, value) = word.as_encoded_bytes().split_once_str("=")?;
    Some((name.to_os_str().ok()?, value.to_os_str().ok()?))
}
