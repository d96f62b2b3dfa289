//! Reads the tests that differ between two versions, as they were and as they are.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glob::{MatchOptions, Pattern};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::git::{self, Changed, Contents, Revisions};
use super::version::{Text, Versions};
use crate::files::{self, ReadError};
use crate::skipped::{Item, Reason, Skipped};
use crate::suite::{self, SuiteError, Test};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    Suite(#[from] SuiteError),
    #[error(transparent)]
    Read(#[from] ReadError),
}

/// How reading fails where a file was deleted, or made way for a folder, or its folder for a file.
const GONE: [ErrorKind; 3] =
    [ErrorKind::NotFound, ErrorKind::IsADirectory, ErrorKind::NotADirectory];

/// The tests that differ.
pub struct Touched {
    pub tests: Vec<Versions<Text>>,
    /// The requested paths under which none does. They may be mistyped.
    pub quiet: Vec<PathBuf>,
    /// What changed, or may have, and is not among them.
    pub skipped: Skipped,
}

#[derive(Debug, thiserror::Error)]
#[error("changed, and holds checks, but is no test of its suite; name it to compare it")]
struct NoTest;

impl Reason for NoTest {
    fn kind(&self) -> &'static str {
        "no-test"
    }
}

/// A requested file, folder or glob. It need not exist any more.
struct Scope {
    /// Absolute and without links, as git spells paths. Of a glob, the part before the wildcards.
    path: PathBuf,
    glob: Option<Pattern>,
}

/// Looks under `paths` for what differs between the `revisions`. Only those files are read.
pub fn touched(revisions: &Revisions, paths: &[PathBuf]) -> Result<Touched, Error> {
    let scopes: Vec<Scope> = paths.iter().map(|path| Scope::new(path)).collect::<Result<_, _>>()?;
    let test_at = |path: &Path| {
        let holding = scopes.iter().filter(|scope| scope.holds(path));
        suite::test_at(path, holding.map(|scope| &scope.path).max()?).transpose()
    };
    // Below a followed link, a path is in no scope. Its suite decides later.
    let may_be_test =
        |path: &Path| !scopes.iter().any(|scope| scope.holds(path)) || test_at(path).is_some();
    let places: Vec<_> = scopes.iter().map(|scope| scope.path.clone()).collect();
    let changes = revisions.changes(&places, &may_be_test)?;

    let (mut files, mut others) = (Vec::new(), Vec::new());
    let as_test = |file: &Changed| changes.spellings(&file.path).iter().find_map(|it| test_at(it));
    let found: Vec<_> = changes.files.par_iter().map(as_test).collect();
    for (file, test) in changes.files.iter().zip(found) {
        match test.transpose()? {
            Some(test) => files.push((test, file)),
            None if scopes.iter().any(|scope| scope.holds(&file.path)) => others.push(file),
            None => {}
        }
    }
    let mut skipped = changes.skipped.clone();
    for file in with_checks(&others)? {
        // Nothing tells us the suffixes of a project such as rustc, whose tests have no RUN line.
        let neighbour = test_at(&file.path.with_extension("ll")).transpose()?;
        match neighbour
            .filter(|it| it.suite.config.is_none() && (file.was_tracked() || !file.is_on_disk()))
        {
            Some(neighbour) => files.push((Test { path: file.path.clone(), ..neighbour }, file)),
            None => skipped.add(Item::File(suite::display_path(&file.path).into()), &NoTest),
        }
    }
    let is_quiet = |scope: &Scope| !files.iter().any(|(test, _)| scope.holds(&test.path));
    let quiet = paths
        .iter()
        .zip(&scopes)
        .filter(|(_, scope)| is_quiet(scope))
        .map(|(path, _)| path.clone())
        .collect();

    let read = |chunk: &[(Test, &Changed)]| -> Result<Vec<Versions<Text>>, Error> {
        let held = Changed::contents(&Vec::from_iter(chunk.iter().map(|&(_, file)| file)))?;
        let tests = chunk
            .iter()
            .zip(held)
            .map(|((test, file), held)| versions(test, file, held).transpose());
        Ok(tests.flatten().collect::<Result<_, _>>()?)
    };
    // Inflating the old versions is git's main cost, so each thread has a git of its own.
    let share = files.len().div_ceil(rayon::current_num_threads()).max(1);
    let chunks: Vec<Vec<Versions<Text>>> =
        files.par_chunks(share).map(read).collect::<Result<_, _>>()?;
    Ok(Touched { tests: chunks.into_iter().flatten().collect(), quiet, skipped })
}

/// Those of `files` in which a comment opens with a directive, or did before they went.
fn with_checks<'c>(files: &[&'c Changed]) -> Result<Vec<&'c Changed>, Error> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^[ \t]*(//|;|#)+[ \t]*(RUN|CHECK[\w-]*|[\w-]+-(LABEL|NEXT)):")
            .expect("a valid regex")
    });
    let is_manual = |path: &Path| path.extension().is_some_and(|it| it == "md" || it == "rst");
    let files = files.iter().copied().filter(|file| !is_manual(&file.path));
    let (present, stored): (Vec<_>, Vec<_>) =
        files.partition(|file| file.is_on_disk() && file.path.is_file());
    let has_checks =
        |file: &&Changed| files::read(&file.path).is_ok_and(|it| DIRECTIVE.is_match(&it));
    let mut found: Vec<_> = present.into_par_iter().filter(has_checks).collect();
    for (file, Contents { old, new }) in stored.iter().zip(Changed::contents(&stored)?) {
        found.extend(new.or(old).is_some_and(|text| DIRECTIVE.is_match(&text)).then_some(file));
    }
    Ok(found)
}

/// `None` if the file was only touched.
fn versions(
    test: &Test,
    file: &Changed,
    Contents { old, new }: Contents,
) -> Result<Option<Versions<Text>>, ReadError> {
    let new = match file.is_on_disk().then(|| test.read()) {
        None => new,
        Some(Err(ReadError::Io { cause, .. })) if GONE.contains(&cause.kind()) => None,
        Some(other) => Some(other?),
    };
    let version = |text| Text { test: test.clone(), checks: filecheck::CheckFile::new(text) };
    Ok((old != new).then(|| Versions { old: old.map(version), new: new.map(version) }))
}

impl Scope {
    fn new(requested: &Path) -> Result<Self, SuiteError> {
        let absolute = std::path::absolute(requested)
            .map_err(|cause| SuiteError::Path { path: requested.to_owned(), cause })?;
        let absolute = suite::normalize(&absolute);
        let is_literal =
            |path: &&Path| path.exists() || !path.to_string_lossy().contains(['*', '?', '[']);
        let literal = absolute.ancestors().find(is_literal).unwrap_or(&absolute);
        let wildcards = absolute
            .strip_prefix(literal)
            .ok()
            .and_then(Path::to_str)
            .filter(|rest| !rest.is_empty());
        let glob = wildcards.map(Pattern::new).transpose();
        let glob =
            glob.map_err(|_| SuiteError::NoMatch(requested.to_string_lossy().into_owned()))?;
        Ok(Self { path: suite::real_path(literal), glob })
    }

    fn holds(&self, file: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        file.strip_prefix(&self.path).is_ok_and(|rest| {
            let matches =
                |glob: &Pattern| rest.ancestors().any(|path| glob.matches_path_with(path, options));
            self.glob.as_ref().is_none_or(matches)
        })
    }
}
