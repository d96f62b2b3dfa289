//! A command with its leading `env`, `not` and `!` words taken off.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use super::state::Environment;
use super::syntax::Command;
use crate::engine::{Output, Status};

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// The program and its arguments. Empty if only wrappers were given.
    pub argv: Vec<OsString>,
    /// What the shell inverts itself, outermost first.
    negations: Vec<Negation>,
    /// Each time that LLVM's `not` program would run, outermost first. lit starts it for
    /// `not --crash`, and where a path names it.
    not_programs: Vec<Expect>,
    /// What the `env` wrappers do, in order.
    changes: Vec<Change>,
    uses_env: bool,
    /// Whether a `not` program that is named by its path starts the command.
    is_started_by_program: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Negation {
    Bang,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Expect {
    Failure,
    Crash,
}

type Words = VecDeque<OsString>;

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

    /// Takes every program named `not` for LLVM's.
    pub fn new(words: Vec<OsString>) -> Self {
        Self::unwrap(words, |_, _| true)
    }

    /// A `not` program stays the command unless `is_llvms` holds for it, given the wrappers so far.
    pub(super) fn unwrap(words: Vec<OsString>, is_llvms: impl Fn(&Self, &OsStr) -> bool) -> Self {
        let mut invocation = Self::default();
        let mut words = Words::from(words);
        invocation.take_shell_wrappers(&mut words);
        while let Some(word) = words.front() {
            if file_name(word) == "not" && is_llvms(&invocation, word) {
                invocation.is_started_by_program |= word != "not";
                words.pop_front();
                let crash = take(&mut words, "--crash").is_some();
                invocation.not_programs.push(if crash { Expect::Crash } else { Expect::Failure });
            } else if take(&mut words, "env").is_some() {
                invocation.take_changes(&mut words);
            } else {
                break;
            }
        }
        invocation.argv = words.into();
        invocation
    }

    /// With `--crash` anywhere among them, lit leaves all its negations to programs.
    fn take_shell_wrappers(&mut self, words: &mut Words) {
        let mut negating_words = Vec::new();
        loop {
            if take(words, "env").is_some() {
                self.uses_env = true;
                self.take_changes(words);
            } else if let Some(word) = take(words, "!") {
                self.negations.push(Negation::Bang);
                negating_words.push(word);
            } else if let Some(word) = take(words, "not") {
                self.negations.push(Negation::Not);
                negating_words.push(word);
                negating_words.extend(take(words, "--crash"));
            } else {
                break;
            }
        }
        if negating_words.len() > self.negations.len() {
            self.negations.clear();
            negating_words.into_iter().rev().for_each(|word| words.push_front(word));
        }
    }

    fn take_changes(&mut self, words: &mut Words) {
        let mut awaits_name = false;
        while let Some(word) = words.front() {
            match assignment(word) {
                _ if word == "-u" => awaits_name = true,
                _ if word == "-i" => self.changes.push(Change::Clear),
                _ if std::mem::take(&mut awaits_name) => {
                    self.changes.push(Change::Unset(word.clone()));
                }
                Some((name, value)) => self.changes.push(Change::Set(name.into(), value.into())),
                None => break,
            }
            words.pop_front();
        }
    }

    /// The program's name without its folder: lit configurations spell tools as full paths.
    pub fn name(&self) -> &str {
        self.argv.first().map_or("", |program| file_name(program))
    }

    /// For a call of FileCheck, its options, or else what it prints instead of checking.
    pub fn filecheck_options(
        &self,
        outer: &Environment,
        release: filecheck::Release,
    ) -> Option<Result<filecheck::Options, filecheck::Output>> {
        (self.name() == "FileCheck").then(|| {
            let environment = self.environment(outer);
            let (more, cwd) = (environment.get("FILECHECK_OPTS"), Path::new("/"));
            filecheck::Options::parse_as(release, Default::default(), &self.argv, more, cwd)
        })
    }

    /// Does to `environment` what the command would, if it is an `export`.
    pub fn export_into(&self, environment: &mut Environment) {
        if let [export, word] = &self.argv[..]
            && export == "export"
        {
            *environment = Self::new(vec!["env".into(), word.clone()]).environment(environment);
        }
    }

    pub fn is_negated(&self) -> bool {
        !self.negations.is_empty() || !self.not_programs.is_empty()
    }

    pub(super) fn expects_crash(&self) -> bool {
        self.not_programs.contains(&Expect::Crash)
    }

    pub(super) fn uses_env(&self) -> bool {
        self.uses_env
    }

    /// Then it is a program too, and none of lit's builtins.
    pub(super) fn is_started_by_program(&self) -> bool {
        self.is_started_by_program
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
        for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
            if self.expects_crash() && environment.get(name).is_none() {
                environment.set(name, "1");
            }
        }
        environment
    }

    /// Whether the command as a whole succeeds when its program ends with `status`.
    pub(super) fn accepts(&self, status: &Status) -> bool {
        let mut status = status.clone();
        for expect in self.not_programs.iter().rev() {
            let is_met = match (expect, abnormal_end(&status)) {
                (Expect::Crash, ending) => ending.is_some(),
                (Expect::Failure, ending) => ending.is_none() && !status.success(),
            };
            status = Status::Exited((!is_met).into());
        }
        // A lone `not` rejects a crash. In a longer chain lit only counts.
        match status {
            Status::Signalled(_) if self.negations == [Negation::Not] => false,
            _ => status.success() == self.negations.len().is_multiple_of(2),
        }
    }

    /// What the `not` program adds to the stderr of a command that ended with `output`.
    pub(super) fn remark(&self, output: &Output) -> Option<String> {
        self.not_programs.first()?;
        Some(format!("error: {}\n", abnormal_end(&output.status)?))
    }
}

/// How the `not` program describes what it takes for a crash.
fn abnormal_end(status: &Status) -> Option<&'static str> {
    Some(match *status {
        Status::Exited(126) => "Program could not be executed",
        Status::Exited(127) => "No such file or directory",
        Status::Signalled(libc::SIGABRT) => "Aborted",
        Status::Signalled(libc::SIGBUS) => "Bus error",
        Status::Signalled(libc::SIGFPE) => "Floating point exception",
        Status::Signalled(libc::SIGILL) => "Illegal instruction",
        Status::Signalled(libc::SIGPIPE) => "Broken pipe",
        Status::Signalled(libc::SIGSEGV) => "Segmentation fault",
        Status::Signalled(libc::SIGTERM) => "Terminated",
        Status::Signalled(libc::SIGTRAP) => "Trace/breakpoint trap",
        Status::Signalled(_) => "Killed",
        _ => return None,
    })
}

fn take(words: &mut Words, wanted: &str) -> Option<OsString> {
    words.front().filter(|word| *word == wanted)?;
    words.pop_front()
}

fn file_name(program: &OsStr) -> &str {
    Path::new(program).file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// Splits `NAME=VALUE`.
fn assignment(word: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let (name, value) = word.as_encoded_bytes().split_once_str("=")?;
    Some((name.to_os_str().ok()?, value.to_os_str().ok()?))
}
