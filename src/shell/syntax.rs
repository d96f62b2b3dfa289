//! A parsed RUN line.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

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

/// Splits `text` at its first `%{readfile:PATH}`, into what is before, the path, and what is after.
pub fn split_at_readfile(text: &[u8]) -> Option<[&[u8]; 3]> {
    let (before, opened) = text.split_once_str("%{readfile:")?;
    let (path, after) = opened.split_once_str("}")?;
    Some([before, path, after])
}

impl List {
    /// One command, with its words taken literally.
    pub fn single(argv: impl IntoIterator<Item = OsString>) -> Self {
        let words = argv.into_iter().map(|text| Word { text, glob: None, span: 0..0 }).collect();
        let commands = vec![Command { position: 0, words, redirects: Vec::new() }];
        Self { pipelines: vec![(Joint::Always, Pipeline { commands })] }
    }

    /// With `< file` after its first command.
    pub fn reading(mut self, file: &Path) -> Self {
        let target = Word { text: file.into(), glob: None, span: 0..0 };
        if let Some((_, pipeline)) = self.pipelines.first_mut() {
            pipeline.commands[0].redirects.push(Redirect { operator: "<".into(), target });
        }
        self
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
        if self.glob.is_none() {
            return f.write_str(&quote(&self.text));
        }
        // The wildcards must stay outside the quotes.
        for piece in self.text.to_string_lossy().split_inclusive(['*', '?', '[', ']']) {
            let literal = piece.trim_end_matches(['*', '?', '[', ']']);
            let quoted = if literal.is_empty() { String::new() } else { quote(literal) };
            write!(f, "{quoted}{}", &piece[literal.len()..])?;
        }
        Ok(())
    }
}

impl List {
    /// The line in a POSIX shell's syntax, with `words` spelling each command but for its redirections.
    pub(super) fn spell(&self, words: impl Fn(&Command) -> String) -> String {
        let redirected = |command: &Command| {
            let redirects = command.redirects.iter().map(|Redirect { operator, target }| {
                match operator.as_str() {
                    "&>" | ">&" => format!(" > {target} 2>&1"),
                    "2>&" => format!(" {operator}{target}"),
                    _ => format!(" {operator} {target}"),
                }
            });
            words(command) + &String::from_iter(redirects)
        };
        let mut line = String::new();
        for (joint, pipeline) in &self.pipelines {
            line += match joint {
                _ if line.is_empty() => "",
                Joint::Always => " ; ",
                Joint::OnSuccess => " && ",
                Joint::OnFailure => " || ",
            };
            line += &Vec::from_iter(pipeline.commands.iter().map(redirected)).join(" | ");
        }
        line
    }
}

impl Display for List {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = |it: &Command| Vec::from_iter(it.words.iter().map(Word::to_string)).join(" ");
        f.write_str(&self.spell(words))
    }
}
