//! One version of a test's text, parsed once for every part of a command that reads it.

use std::path::Path;
use std::sync::OnceLock;

use filecheck::CheckFile;
use testfile::expected::Expectations;
use testfile::{Feed, Source};

use super::conflict;
use super::error::{ScriptError, ScriptProblem};
use super::feed::FileCheckCalls;
use super::paths::Paths;
use super::script::{Directives, RunLine};
use super::test::Test;

/// Each part is parsed when it is first asked for, so a hand-written test that only runs pays for
/// its RUN lines alone.
pub struct Parsed<'t> {
    pub test: &'t Test,
    /// The text, which may be older or newer than the file's.
    pub checks: &'t CheckFile,
    pub paths: Paths,
    script: OnceLock<Result<Directives<'t>, ScriptError>>,
    run_lines: OnceLock<Result<Vec<RunLine>, ScriptError>>,
    calls: OnceLock<Result<FileCheckCalls, ScriptError>>,
    source: OnceLock<Source<'t>>,
    expectations: OnceLock<Expectations<'t>>,
}

impl<'t> Parsed<'t> {
    /// For reading only: `%t` is in a folder that does not exist.
    pub fn new(test: &'t Test, checks: &'t CheckFile) -> Self {
        Self::with_paths(test, checks, test.paths(Path::new("/%t")))
    }

    pub fn with_paths(test: &'t Test, checks: &'t CheckFile, paths: Paths) -> Self {
        let (script, run_lines, calls, source, expectations) = Default::default();
        Self { test, checks, paths, script, run_lines, calls, source, expectations }
    }

    pub fn text(&self) -> &'t [u8] {
        self.checks.text()
    }

    pub fn is_generated(&self) -> bool {
        Source::is_generated(self.text())
    }

    /// lit's directives.
    pub fn script(&self) -> Result<&Directives<'t>, ScriptError> {
        borrowed(self.script.get_or_init(|| Directives::scan(self.test, self.text())))
    }

    pub fn run_lines(&self) -> Result<&[RunLine], ScriptError> {
        Ok(borrowed(self.run_lines.get_or_init(|| self.script()?.run_lines(&self.paths)))?)
    }

    pub fn filecheck_calls(&self) -> Result<&FileCheckCalls, ScriptError> {
        borrowed(self.calls.get_or_init(|| match conflict::first_line(self.text()) {
            // The checks of both sides would be read as one block.
            Some(line) => Err(ScriptProblem::MergeConflict.at(line)),
            None => Ok(FileCheckCalls::of(self, self.run_lines()?)),
        }))
    }

    pub fn feeds(&self) -> Result<&[Feed], ScriptError> {
        Ok(&self.filecheck_calls()?.feeds)
    }

    /// The RUN lines that hold no feed: where each starts, and its text.
    pub fn lines_without_feed(&self) -> impl Iterator<Item = (usize, &str)> {
        let feeds = self.feeds().unwrap_or_default();
        let lines = self.script().into_iter().flat_map(Directives::run_lines_as_written);
        let others =
            lines.filter(|(line, _)| feeds.binary_search_by_key(line, |it| it.line).is_err());
        others.map(|(line, command)| (line, command.trim()))
    }

    pub fn source(&self) -> &Source<'t> {
        self.source.get_or_init(|| {
            let prefixes = self.feeds().unwrap_or_default().iter().flat_map(Feed::prefixes);
            Source::new(self.text(), prefixes.map(String::as_str))
        })
    }

    pub fn expectations(&self) -> &Expectations<'t> {
        self.expectations.get_or_init(|| Expectations::of(self.source()))
    }
}

fn borrowed<T>(result: &Result<T, ScriptError>) -> Result<&T, ScriptError> {
    result.as_ref().map_err(Clone::clone)
}
