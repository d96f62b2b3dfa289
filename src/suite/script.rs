//! What a test's directives mean: whether it applies here, and which commands it runs.

use super::condition::{self, Features};
use super::directive::{self, Directive, Keyword};
use super::error::{ScriptError, ScriptProblem};
use super::paths::Paths;
use super::substitute::{Substitutions, split_definition};
use super::test::Test;
use crate::shell::{self, List, verbatim};

/// Whether a test runs with this suite's features, and what is expected of it.
#[derive(Clone, Debug, Default)]
pub struct Conditions {
    /// Why the test does not apply.
    pub unsupported: Option<String>,
    /// It would apply to the same compiler built with assertions.
    pub lacks_only_assertions: bool,
    pub expects_failure: bool,
    pub retries: usize,
}

#[derive(Clone, Debug)]
pub struct RunLine {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// After substitution, with its paths [protected](verbatim).
    pub text: String,
    pub commands: List,
}

/// A test's directives. As in lit, those of an unsupported test need not expand or parse.
pub struct Directives<'a> {
    test: &'a Test,
    directives: Vec<Directive>,
}

impl<'a> Directives<'a> {
    pub fn scan(test: &'a Test, text: &[u8]) -> Result<Self, ScriptError> {
        if memchr::memchr(b'\n', text).is_none() && text.trim_ascii_end().contains(&b'\r') {
            return Err(ScriptProblem::CarriageReturns.at(1));
        }
        let directives = directive::scan(text)?;
        for directive in &directives {
            if matches!(directive.keyword, Keyword::Define | Keyword::Redefine) {
                split_definition(&directive.text).map_err(|problem| problem.at(directive.line))?;
            }
        }
        if directives.iter().any(|directive| directive.keyword == Keyword::Run) {
            return Ok(Self { test, directives });
        }
        let is_wide = memchr::memmem::find(text, b"R\0U\0N\0:").is_some();
        let problem = if is_wide { ScriptProblem::WideEncoding } else { ScriptProblem::NoRunLine };
        Err(ScriptError { line: None, problem })
    }

    pub fn conditions(&self) -> Result<Conditions, ScriptError> {
        let features = &self.test.folder.features;
        let missing = self.deciding(Keyword::Requires, features)?;
        let overrides = self.test.overrides;
        let mut excluding = self.deciding(Keyword::Unsupported, features)?;
        excluding.retain(|_| overrides.is_unsupported != Some(false));
        let unsupported = if !missing.is_empty() {
            Some(format!("it requires {}", missing.join(", ")))
        } else if !excluding.is_empty() {
            Some(format!("it does not support {}", excluding.join(", ")))
        } else if overrides.is_unsupported == Some(true) {
            Some("--unsupported or LIT_UNSUPPORTED names it".into())
        } else {
            self.test.folder.unsupported.clone()
        };
        let mut retries = None;
        for directive in self.all(Keyword::AllowRetries) {
            let number = directive.text.trim().parse().ok().filter(|_| retries.is_none());
            retries = Some(number.ok_or(ScriptProblem::BadRetries.at(directive.line))?);
        }
        let expects_failure = !self.deciding(Keyword::ExpectFailure, features)?.is_empty();
        Ok(Conditions {
            unsupported,
            lacks_only_assertions: missing == ["asserts"]
                && excluding.is_empty()
                && self.test.folder.unsupported.is_none(),
            expects_failure: overrides.expects_failure.unwrap_or(expects_failure),
            retries: retries.or(self.test.folder.retries).unwrap_or(overrides.retries),
        })
    }

    /// The line on which each directive starts.
    pub fn directive_lines(&self) -> impl Iterator<Item = usize> {
        self.directives.iter().map(|directive| directive.line)
    }

    /// The text of every command and definition, before any substitution.
    pub fn commands_as_written(&self) -> impl Iterator<Item = &str> {
        let script = self.directives.iter().filter(|directive| directive.keyword.is_in_script());
        script.map(|directive| directive.text.as_str())
    }

    /// Each RUN line before any substitution, with the line on which it starts.
    pub fn run_lines_as_written(&self) -> impl Iterator<Item = (usize, &str)> {
        self.all(Keyword::Run).map(|directive| (directive.line, directive.text.as_str()))
    }

    pub fn run_lines(&self, paths: &Paths) -> Result<Vec<RunLine>, ScriptError> {
        let parse = |(directive, text): (&Directive, String)| {
            let commands = match shell::parse(&text) {
                Ok(commands) => commands,
                // bash has more syntax than lit's own shell.
                Err(_) if self.test.folder.external_shell => {
                    List::single(["bash".into(), "-c".into(), verbatim::restore(&text)])
                }
                Err(error) => return Err(ScriptProblem::from(error).at(directive.line)),
            };
            Ok(RunLine { line: directive.line, text, commands })
        };
        self.expand(paths)?.into_iter().map(parse).collect()
    }

    /// Each RUN directive, with its substitutions made.
    fn expand(&self, paths: &Paths) -> Result<Vec<(&Directive, String)>, ScriptError> {
        let folder = &self.test.folder;
        let mut substitutions = Substitutions::new(
            &folder.substitutions,
            folder.recursion_limit,
            paths,
            &folder.features,
        );
        let mut commands = Vec::new();
        for directive in &self.directives {
            let outcome = match directive.keyword {
                Keyword::Define => substitutions.define(&directive.text),
                Keyword::Redefine => substitutions.redefine(&directive.text),
                Keyword::Run => substitutions
                    .expand(&directive.text)
                    .and_then(|command| match folder.lit_version {
                        ..23 if command.contains("%T") => Err(ScriptProblem::TemporaryFolder),
                        _ => Ok(command),
                    })
                    .map(|command| commands.push((directive, command))),
                _ => Ok(()),
            };
            outcome.map_err(|problem| problem.at(directive.line))?;
        }
        Ok(commands)
    }

    fn all(&self, keyword: Keyword) -> impl Iterator<Item = &Directive> {
        self.directives.iter().filter(move |directive| directive.keyword == keyword)
    }

    /// The comma-separated conditions that take effect: the false ones under `REQUIRES:`, and the
    /// true ones under another keyword.
    fn deciding(&self, keyword: Keyword, features: &Features) -> Result<Vec<&str>, ScriptError> {
        let wanted = keyword != Keyword::Requires;
        let mut items = Vec::new();
        for directive in self.all(keyword) {
            for item in directive.text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
                let value = match item {
                    "*" if keyword == Keyword::ExpectFailure => Ok(true),
                    _ => condition::evaluate(item, features),
                };
                if value.map_err(|error| ScriptProblem::from(error).at(directive.line))? == wanted {
                    items.push(item);
                }
            }
        }
        Ok(items)
    }
}
