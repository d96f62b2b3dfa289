//! Spells a RUN line so that it does the same in the user's own shell.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use super::effects::Effects;
use super::execute::Shell;
use super::invocation::Invocation;
use super::syntax::{Command, List, Word, quote, split_at_readfile};
use crate::engine::{self, Program};

/// Variables of ours that a command does as well without.
const INCIDENTAL: [&str; 3] = ["LIT_CURRENT_TESTCASE", "LLVM_DISABLE_CRASH_REPORT", "TMPDIR"];

/// Stand-ins for LLVM's utilities, where they are not installed.
const FUNCTIONS: [(&str, &str); 2] = [
    ("not", r#"not() { [ "$1" != --crash ] || shift; ! "$@"; }"#),
    ("count", r#"count() { [ "$(wc -l)" -eq "$1" ]; }"#),
];

impl Shell<'_> {
    /// `list` as this shell would run it next, in a subshell if it needs a folder, variables or limits.
    pub fn pasteable(&self, list: &List) -> String {
        let effects = Effects::of(list, self.state.temporary());
        let mut setup = Vec::new();
        if effects == Effects::Unknown || self.state.has_changed_folder() {
            setup.push(format!("cd {}", quote(&self.state.cwd)));
        }
        let variables = self.state.environment.variables().iter();
        let exports: Vec<_> = variables.filter_map(|it| assignment(it, effects)).collect();
        if !exports.is_empty() {
            setup.push(format!("export {}", exports.join(" ")));
        }
        setup.extend(self.state.limits.commands());
        for (name, function) in FUNCTIONS {
            let is_used = list.commands().flat_map(|it| &it.words).any(|word| word.text == name);
            if is_used && self.program(name.as_ref(), &Invocation::default()).is_none() {
                setup.push(function.to_owned());
            }
        }
        let line = list.spell(|command| self.pasteable_words(command));
        match (setup.is_empty(), list.pipelines.len()) {
            (_, 0) => ":".into(),
            (true, _) => line,
            (false, 1) => format!("({} && {line})", setup.join(" && ")),
            (false, _) => format!("({} && {{ {line}; }})", setup.join(" && ")),
        }
    }

    /// One command without its redirections, each program by a name that the user's shell finds.
    pub fn pasteable_words(&self, command: &Command) -> String {
        let invocation = Invocation::of(command);
        let program = command.words.len().saturating_sub(invocation.argv.len());
        let is_simple_echo = (invocation.argv.iter().map(|word| word.as_encoded_bytes()))
            .all(|word| !word.starts_with(b"-") && !word.contains(&b'\\'));
        let spell = |(index, word): (usize, &Word)| {
            let is_program = index == program || (index < program && word.text == "not");
            let found = is_program.then(|| self.program(&word.text, &invocation));
            match found {
                // A shell's own may read flags and escapes otherwise.
                Some(_) if word.text == "echo" && !is_simple_echo => "env echo".into(),
                Some(Some(found)) => spell_program(&word.text, &found),
                Some(None) if invocation.name() == "FileCheck" && index == program => {
                    format!("{} filecheck", quote(std::env::current_exe().unwrap_or_default()))
                }
                _ => with_file_contents(word),
            }
        };
        Vec::from_iter(command.words.iter().enumerate().map(spell)).join(" ")
    }

    fn program(&self, name: &OsStr, invocation: &Invocation) -> Option<Program> {
        let environment = invocation.environment(&self.state.environment);
        self.tools.resolve(name, self.search(&environment)).ok()
    }
}

fn spell_program(name: &OsStr, Program { path, library, .. }: &Program) -> String {
    if let Some(library) = library {
        let (variable, library, name) = (Program::LIBRARY_VARIABLE, quote(library), quote(name));
        let script = quote(format!(r#"exec -a {name} "$0" "$@""#));
        return format!("env {variable}={library} bash -c {script} {}", quote(path));
    }
    let users_path = std::env::var_os("PATH").unwrap_or_default();
    let is_found = engine::which(name, &users_path, Path::new("/")).as_ref() == Some(path);
    quote(if is_found { name } else { path.as_os_str() })
}

/// `NAME=VALUE`, unless the user's shell has that already.
fn assignment((name, value): &(OsString, OsString), effects: Effects) -> Option<String> {
    let users = std::env::var_os(name);
    // Only a script or a driver looks for further programs.
    let is_needless = INCIDENTAL.iter().any(|it| name == it)
        || (name == "PATH" && effects != Effects::Unknown)
        || users.as_ref() == Some(value);
    let added = users.filter(|users| !users.is_empty()).and_then(|users| {
        value.as_encoded_bytes().strip_suffix(users.as_encoded_bytes())?.strip_suffix(b":")
    });
    let name = quote(name);
    (!is_needless).then(|| match added {
        Some(added) => format!("{name}={}:\"${name}\"", quote(added.to_os_str_lossy())),
        None => format!("{name}={}", quote(value)),
    })
}

/// The word, with a command substitution for each `%{readfile:PATH}`.
fn with_file_contents(word: &Word) -> String {
    let (mut spelt, mut rest) = (String::new(), word.text.as_encoded_bytes());
    let piece =
        |text: &[u8]| if text.is_empty() { String::new() } else { quote(text.to_os_str_lossy()) };
    while let Some([before, path, after]) = split_at_readfile(rest) {
        spelt += &format!("{}\"$(cat {})\"", piece(before), quote(path.to_os_str_lossy()));
        rest = after;
    }
    if spelt.is_empty() { word.to_string() } else { spelt + &piece(rest) }
}
