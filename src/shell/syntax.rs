//! A parsed RUN line.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;

/// Pipelines joined by `&&`, `||` and `;`. All three bind equally, from the left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct List {
    /// Each pipeline with the operator before it. The first one's is [`Joint::Always`].
    pub pipelines: Vec<(Joint, Pipeline)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    Always,
    OnSuccess,
    OnFailure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The command's position in its RUN line, counted across pipelines.
    pub position: usize,
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: OsString,
    /// The word as a glob pattern, if it has an unquoted `*` or `?`.
    pub glob: Option<String>,
    /// Where it stands in its line.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    /// The operator with its descriptor, such as `<` or `2>&`.
    pub operator: String,
    pub target: Word,
}

impl List {
    /// One command, with its words taken literally.
    pub fn single(argv: impl IntoIterator<Item = OsString>) -> Self {
        let words = argv.into_iter().map(|text| Word { text, glob: None, span: 0..0 }).collect();
        let commands = vec![Command { position: 0, words, redirects: Vec::new() }];
        Self { pipelines: vec![(Joint::Always, Pipeline { commands })] }
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        let pipelines = self.pipelines.iter();
        pipelines.flat_map(|(_, pipeline)| &pipeline.commands)
    }
}

impl Word {
    /// The paths that a glob matches, in order; or else the word itself.
    pub(super) fn expand(&self, cwd: &Path) -> Vec<OsString> {
        let paths =
            self.glob.as_ref().map_or_else(Vec::new, |glob| super::glob::matches(glob, cwd));
        if paths.is_empty() { vec![self.text.clone()] } else { paths }
    }
}

impl Command {
    /// The file that the last of the redirections `operators` names.
    pub fn redirected(&self, operators: &[&str]) -> Option<&OsStr> {
        let mut redirects = self.redirects.iter();
        let redirect =
            redirects.rfind(|redirect| operators.contains(&redirect.operator.as_str()))?;
        Some(&redirect.target.text)
    }
}

/// `word` as a POSIX shell reads it back.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let plain = |c: char| c.is_alphanumeric() || "/.-_+:@,=%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

impl Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.glob {
            Some(_) => self.text.display().fmt(f),
            None => f.write_str(&quote(&self.text)),
        }
    }
}

impl Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<_> = self.words.iter().map(Word::to_string).collect();
        f.write_str(&words.join(" "))?;
        for Redirect { operator, target } in &self.redirects {
            let space = if operator.ends_with('&') { "" } else { " " };
            write!(f, " {operator}{space}{target}")?;
        }
        Ok(())
    }
}

impl Display for List {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, (joint, pipeline)) in self.pipelines.iter().enumerate() {
            f.write_str(match joint {
                _ if index == 0 => "",
                Joint::Always => " ; ",
                Joint::OnSuccess => " && ",
                Joint::OnFailure => " || ",
            })?;
            let commands: Vec<_> = pipeline.commands.iter().map(Command::to_string).collect();
            f.write_str(&commands.join(" | "))?;
        }
        Ok(())
    }
}
