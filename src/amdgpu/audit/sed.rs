//! Applies the `sed` of a RUN line to the test, so that the audit reads the IR that llc gets.
//!
//! A plain `audit` runs none of a test's programs, and sed can run others. So the substitutions and
//! deletions that tests use are done here, and any other script is refused.

use std::borrow::Cow;

use regex::bytes::Regex;
use testfile::{Command, scan};

/// The commands of one or more seds, in order.
#[derive(Debug, Default)]
pub struct Edits(Vec<Edit>);

#[derive(Debug)]
struct Edit {
    /// The lines that it applies to, if not all.
    address: Option<Regex>,
    action: Action,
}

#[derive(Debug)]
enum Action {
    Delete,
    /// A `limit` of 0 replaces every match.
    Substitute {
        pattern: Regex,
        replacement: String,
        limit: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Basic,
    Extended,
}

impl Edits {
    /// `None` unless each of `seds` is understood and reads nothing but `test`.
    pub fn parse(seds: &[&Command], test: &str) -> Option<Self> {
        let mut edits = Self::default();
        for sed in seds {
            let (mut scripts, mut operands, mut syntax) = (Vec::new(), Vec::new(), Syntax::Basic);
            let mut arguments = sed.arguments().iter().map(String::as_str);
            while let Some(argument) = arguments.next() {
                match argument {
                    "-e" | "--expression" => scripts.push(arguments.next()?),
                    "-E" | "-r" | "--regexp-extended" => syntax = Syntax::Extended,
                    _ if argument.starts_with('-') => scripts.push(argument.strip_prefix("-e")?),
                    _ => operands.push(argument),
                }
            }
            if scripts.is_empty() && !operands.is_empty() {
                scripts.push(operands.remove(0));
            }
            if !operands.is_empty() && operands != [test] {
                return None;
            }
            scripts.into_iter().try_for_each(|script| edits.add(script, syntax))?;
        }
        Some(edits)
    }

    fn add(&mut self, mut script: &str, syntax: Syntax) -> Option<()> {
        loop {
            script = script.trim_start_matches([';', ' ']);
            if script.is_empty() {
                return Some(());
            }
            let mut address = None;
            if let Some(rest) = script.strip_prefix('/') {
                let (pattern, rest) = delimited(rest, '/')?;
                (address, script) = (Some(translate(&pattern, syntax)?), rest.trim_start());
            }
            let (action, rest) = match script.strip_prefix('d') {
                Some(rest) => (Action::Delete, rest),
                None => substitution(script.strip_prefix('s')?, syntax)?,
            };
            script = Some(rest.trim_start()).filter(|it| it.is_empty() || it.starts_with(';'))?;
            self.0.push(Edit { address, action });
        }
    }

    /// A deleted line is left blank, so that every line keeps its number.
    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        let mut edited = Vec::with_capacity(text.len());
        for line in scan::lines(text) {
            let result = self.0.iter().try_fold(Cow::from(line), |line, edit| edit.apply(line));
            edited.extend_from_slice(&result.unwrap_or_default());
            edited.push(b'\n');
        }
        edited
    }
}

impl Edit {
    fn apply<'l>(&self, line: Cow<'l, [u8]>) -> Option<Cow<'l, [u8]>> {
        match &self.action {
            _ if self.address.as_ref().is_some_and(|address| !address.is_match(&line)) => {
                Some(line)
            }
            Action::Delete => None,
            Action::Substitute { pattern, .. } if !pattern.is_match(&line) => Some(line),
            Action::Substitute { pattern, replacement, limit } => {
                Some(pattern.replacen(&line, *limit, replacement.as_bytes()).into_owned().into())
            }
        }
    }
}

/// Reads `/pattern/replacement/g`, with any delimiter.
fn substitution(text: &str, syntax: Syntax) -> Option<(Action, &str)> {
    let delimiter = text.chars().next().filter(char::is_ascii_punctuation)?;
    let (pattern, rest) = delimited(&text[1..], delimiter)?;
    let (written, rest) = delimited(rest, delimiter)?;
    let mut replacement = String::new();
    let mut characters = written.chars();
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            ('&', _) => replacement += "${0}",
            (_, Some(group @ '0'..='9')) => replacement += &format!("${{{group}}}"),
            ('$', _) | (_, Some('$')) => replacement += "$$",
            ('\\', escaped) => replacement.push(escaped.filter(|it| !it.is_alphabetic())?),
            _ => replacement.push(character),
        }
    }
    let (limit, rest) = rest.strip_prefix('g').map_or((1, rest), |rest| (0, rest));
    Some((Action::Substitute { pattern: translate(&pattern, syntax)?, replacement, limit }, rest))
}

/// The text up to the next `delimiter` that is not escaped, and what follows that.
fn delimited(text: &str, delimiter: char) -> Option<(String, &str)> {
    let mut part = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\\' => match characters.next()? {
                escaped if escaped == delimiter => part.push(escaped),
                escaped => part.extend(['\\', escaped]),
            },
            character if character == delimiter => return Some((part, characters.as_str())),
            character => part.push(character),
        }
    }
}

/// A POSIX pattern in the syntax of `regex`. Alternatives are refused, as POSIX takes the longest
/// and `regex` the first.
fn translate(pattern: &str, syntax: Syntax) -> Option<Regex> {
    const OPERATORS: &str = "(){}+?|";
    let mut translated = String::new();
    let mut characters = pattern.chars();
    while let Some(mut character) = characters.next() {
        let is_escaped = character == '\\';
        if is_escaped {
            character = characters.next()?;
        }
        let is_operator = match character {
            _ if OPERATORS.contains(character) => is_escaped == (syntax == Syntax::Basic),
            '^' if syntax == Syntax::Basic => !is_escaped && translated.is_empty(),
            '$' if syntax == Syntax::Basic => !is_escaped && characters.as_str().is_empty(),
            _ => !is_escaped && "^$.*[".contains(character),
        };
        match character {
            '|' if is_operator => return None,
            '[' if is_operator => {
                let (set, rest) = characters.as_str().split_once(']')?;
                let is_plain = !matches!(set, "" | "^") && !set.contains(['[', '\\', '&', '~']);
                translated += &is_plain.then(|| format!("[{set}]"))?;
                characters = rest.chars();
            }
            _ if is_operator => translated.push(character),
            'b' | 's' | 'S' | 'w' | 'W' | 't' | '<' | '>' if is_escaped => {
                translated.extend(['\\', character])
            }
            _ if is_escaped && (character.is_alphanumeric() || "`'".contains(character)) => {
                return None;
            }
            _ => translated += &regex::escape(character.encode_utf8(&mut [0; 4])),
        }
    }
    Regex::new(&translated).ok().filter(|_| !pattern.is_empty())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn edits(arguments: &[&str]) -> Option<Edits> {
        let argv = ["sed"].iter().chain(arguments).map(|word| word.to_string());
        Edits::parse(&[&Command::new(argv.collect())], "t.ll")
    }

    #[test]
    fn edits_are_those_of_the_real_sed() {
        let text = "define void @f(i32 %a) {\nattributes #0 = { X+ X }\n$a^b/c\n";
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        for arguments in [
            &["s/) {$/) \"amdgpu-tg-split\" {/"][..],
            &["-e", "s/X/$1/g", "-e", "s,^attr[a-z]* \\(#[0-9]\\+\\),\\1 & \\&,"],
            &["-E", "/^attr/ s/(X)\\+/\\1\\1/; s/i[0-9]{2}\\b/i64/"],
            &["s/$a^b\\/c/X+/;s/X+/y/"],
        ] {
            let real = std::process::Command::new("sed").args(arguments).arg(file.path()).output();
            assert_eq!(
                edits(arguments).unwrap().apply(text.as_bytes()),
                real.unwrap().stdout,
                "{arguments:?}"
            );
        }
        assert_eq!(edits(&["/b/d", "t.ll"]).unwrap().apply(b"a\nb\nc\n"), b"a\n\nc\n");
    }

    #[test]
    fn other_scripts_are_refused() {
        for script in
            ["s/a/b/e", "s/a/b/w f", "1d", "s/a\\|b/c/", "s/a/\\n/", "y/a/b/", "s/a", "s//a/"]
        {
            assert!(edits(&[script]).is_none(), "{script}");
        }
        assert!(edits(&["-n", "s/a/b/"]).is_none() && edits(&["s/a/b/", "other.ll"]).is_none());
    }
}
