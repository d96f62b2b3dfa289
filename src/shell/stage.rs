//! One command of a pipeline, made ready to run: its words expanded and its files opened.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::builtin::{self, Builtin, Kind};
use super::execute::Shell;
use super::failure::Cause;
use super::input::{Input, with_unix_line_ends};
use super::invocation::Invocation;
use super::redirect::Streams;
use super::state::Environment;
use super::syntax::{Command, Redirect, Word, split_at_readfile};
use super::tools::Utility;
use crate::engine::Stdin;

pub struct Stage<'a> {
    pub command: &'a Command,
    pub invocation: Invocation,
    pub environment: Environment,
    pub streams: Streams,
    pub action: Action,
    /// The files that it names as inputs, with their sizes when the pipeline began.
    operands: Vec<(PathBuf, Option<u64>)>,
}

pub enum Action {
    Builtin(Builtin),
    PrintEnvironment,
    FileCheck(Utility),
    Program,
}

impl<'a> Stage<'a> {
    /// `command` is one of `stages` in its pipeline.
    pub fn new(command: &'a Command, stages: usize, shell: &Shell) -> Result<Self, Cause> {
        let state = &shell.state;
        let words = command.words.iter().map(|word| insert_files(word, &state.cwd));
        let mut invocation = Invocation::unwrap(words.collect::<Result<_, _>>()?, |outer, word| {
            let environment = outer.environment(&state.environment);
            shell.tools.utility(word, shell.search(&environment)) != Utility::Other
        });
        let globs = expand_globs(&mut invocation, command, &state.cwd)?;
        let environment = invocation.environment(&state.environment);
        let action = choose_action(&invocation, &environment, globs, stages, shell)?;

        let redirects = match action {
            Action::PrintEnvironment | Action::Builtin(Builtin { kind: Kind::Internal, .. }) => &[],
            _ => &command.redirects[..],
        };
        let streams = Streams::open(redirects, state)?;
        match action {
            Action::Builtin(Builtin { kind: Kind::Echo, .. }) => check_echo(redirects)?,
            Action::PrintEnvironment | Action::Builtin(Builtin { kind: Kind::Internal, .. }) => {}
            _ if state.is_in_missing_folder() => {
                let folder = state.cwd.display();
                return Err(Cause::Refused(format!("the working folder {folder} does not exist")));
            }
            _ => {}
        }
        Ok(Self { command, invocation, environment, streams, action, operands: Vec::new() })
    }

    /// Notes the state of its input files, for [`Self::check_for_race`].
    pub fn watch_operands(&mut self, cwd: &Path) {
        let operands = self.invocation.argv.windows(2).filter(|pair| pair[0] != "-o");
        let paths =
            operands.filter_map(|pair| match pair[1].to_str()?.split_once("-input-file=") {
                Some((_, path)) => Some(cwd.join(path)),
                None => (!pair[1].as_encoded_bytes().starts_with(b"-")).then(|| cwd.join(&pair[1])),
            });
        self.operands = paths.map(|path| (path.clone(), size(&path))).collect();
    }

    /// In `llc -o %t | objdump %t`, lit starts both at once, and the second finds no finished file.
    /// Our running them in turn must not hide that.
    pub fn check_for_race(&self) -> Result<(), Cause> {
        match self.operands.iter().find(|(path, before)| size(path) != *before) {
            Some((path, _)) => Err(Cause::Unresolved(format!(
                "{} reads {} while an earlier stage of its pipeline writes it; join them with `&&`",
                self.invocation.name(),
                path.display()
            ))),
            None => Ok(()),
        }
    }
}

fn size(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
}

fn choose_action(
    invocation: &Invocation,
    environment: &Environment,
    globs: usize,
    stages: usize,
    shell: &Shell,
) -> Result<Action, Cause> {
    let Some(program) = invocation.argv.first() else {
        return match invocation.is_negated() {
            true => Err(Cause::Refused("`not` needs a command".into())),
            false => Ok(Action::PrintEnvironment),
        };
    };
    let utility = || shell.tools.utility(program, shell.search(environment));
    let builtin = match invocation.name() {
        "FileCheck" => return Ok(Action::FileCheck(utility())),
        "count" => builtin::count(invocation).filter(|_| utility() != Utility::Other),
        _ if shell.tools.overrides.contains_key(program) => None,
        _ => builtin::find(invocation, globs, stages)?,
    };
    Ok(builtin.map_or(Action::Program, Action::Builtin))
}

/// Returns how many of the arguments were globs.
fn expand_globs(
    invocation: &mut Invocation,
    command: &Command,
    cwd: &Path,
) -> Result<usize, Cause> {
    let is_glob = |word: &&Word| word.glob.is_some();
    if !command.words.iter().any(|word| is_glob(&word)) {
        return Ok(0);
    }
    let program = command.words.len().saturating_sub(invocation.argv.len());
    let mut seen_by_env = command.words.iter().take(program + 1).filter(is_glob);
    if let Some(word) = seen_by_env.next().filter(|_| invocation.uses_env()) {
        return Err(Cause::Unresolved(format!("lit's `env` takes no glob; quote `{word}`")));
    }
    let words = &command.words[program..];
    let written = std::mem::take(&mut invocation.argv);
    for (index, (word, text)) in words.iter().zip(written).enumerate() {
        let matches = if word.glob.is_some() { word.expand(cwd) } else { vec![text] };
        // The program is the first match alone.
        invocation.argv.extend(matches.into_iter().take(if index == 0 { 1 } else { usize::MAX }));
    }
    Ok(words.iter().skip(1).filter(is_glob).count())
}

/// Expands each `%{readfile:PATH}`, which depends on what earlier commands did.
fn insert_files(word: &Word, cwd: &Path) -> Result<OsString, Cause> {
    let mut expanded = Vec::new();
    let mut rest = word.text.as_encoded_bytes();
    while word.glob.is_none()
        && let Some([before, path, after]) = split_at_readfile(rest)
    {
        let path = cwd.join(path.to_os_str_lossy());
        if !path.exists() {
            return Err(Cause::Refused(format!("%{{readfile}}: {} is missing", path.display())));
        }
        let text = with_unix_line_ends(&Input::new(Stdin::Nothing).read_file(&path)?);
        let binary = || Cause::Unresolved(format!("%{{readfile}}: {} is not text", path.display()));
        expanded.extend([before, &text.ok_or_else(binary)?].concat());
        rest = after;
    }
    expanded.extend(rest);
    Ok(OsString::from_vec(expanded))
}

fn check_echo(redirects: &[Redirect]) -> Result<(), Cause> {
    let is_allowed = |Redirect { operator, target }: &Redirect| {
        matches!(operator.as_str(), ">" | ">>")
            || (operator == "2>&" && target.text == OsStr::new("2"))
    };
    match redirects.iter().all(is_allowed) {
        true => Ok(()),
        false => Err(Cause::Refused("lit's `echo` can redirect only its stdout".into())),
    }
}
