//! Reads the tests that differ from a revision, as they were and as they are.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use rayon::prelude::*;

use super::git::{self, Changed, Changes, Contents};
use super::version::{Version, Versions};
use crate::files::ReadError;
use crate::skipped::Skipped;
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

/// The tests that differ from a revision.
pub struct Touched {
    pub tests: Vec<Versions>,
    /// The requested paths under which none does. They may be mistyped.
    pub quiet: Vec<PathBuf>,
    /// The places where git cannot tell.
    pub skipped: Skipped,
}

/// A requested file, folder or glob. It need not exist any more.
struct Scope {
    /// Absolute and without links, as git spells paths. Of a glob, the part before the wildcards.
    path: PathBuf,
    glob: Option<Pattern>,
}

/// Looks under `paths` for what differs from `revision`. Only those files are read.
pub fn touched_since(revision: &str, paths: &[PathBuf]) -> Result<Touched, Error> {
    let scopes: Vec<Scope> = paths.iter().map(|path| Scope::new(path)).collect::<Result<_, _>>()?;
    let test_at = |path: &Path| {
        let holding = scopes.iter().filter(|scope| scope.holds(path));
        suite::test_at(path, holding.map(|scope| &scope.path).max()?).transpose()
    };
    // Below a followed link, a path is in no scope. Its suite decides later.
    let may_be_test =
        |path: &Path| !scopes.iter().any(|scope| scope.holds(path)) || test_at(path).is_some();
    let places: Vec<_> = scopes.iter().map(|scope| scope.path.clone()).collect();
    let changes = Changes::since(revision, &places, &may_be_test)?;

    let as_test = |file| {
        let file: &Changed = file;
        let test = changes.spellings(&file.path).iter().find_map(|path| test_at(path))?;
        Some(test.map(|test| (test, file)))
    };
    let files: Vec<(Test, &Changed)> =
        changes.files.par_iter().filter_map(as_test).collect::<Result<_, _>>()?;
    let is_quiet = |scope: &Scope| !files.iter().any(|(test, _)| scope.holds(&test.path));
    let quiet = paths
        .iter()
        .zip(&scopes)
        .filter(|(_, scope)| is_quiet(scope))
        .map(|(path, _)| path.clone())
        .collect();

    let read = |chunk: &[(Test, &Changed)]| -> Result<Vec<Versions>, Error> {
        let held = Changed::contents(&Vec::from_iter(chunk.iter().map(|&(_, file)| file)))?;
        let tests =
            chunk.iter().zip(held).map(|((test, _), held)| versions(test, held).transpose());
        Ok(tests.flatten().collect::<Result<_, _>>()?)
    };
    // Inflating the old versions is git's main cost, so each thread has a git of its own.
    let share = files.len().div_ceil(rayon::current_num_threads()).max(1);
    let chunks: Vec<Vec<Versions>> = files.par_chunks(share).map(read).collect::<Result<_, _>>()?;
    Ok(Touched { tests: chunks.into_iter().flatten().collect(), quiet, skipped: changes.skipped })
}

/// `None` if the file was only touched.
fn versions(
    test: &Test,
    Contents { old, hidden }: Contents,
) -> Result<Option<Versions>, ReadError> {
    let new = match test.read() {
        Err(ReadError::Io { cause, .. }) if GONE.contains(&cause.kind()) => hidden,
        other => Some(other?),
    };
    let version = |text| Version::new(test, text);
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
