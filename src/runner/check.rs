//! FileCheck in process, for the calls that the shell hands over.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use filecheck::{CheckFile, Failure, Options};

use super::outcome::{Captured, Problem};
use super::unknown_target::UnknownTarget;
use crate::engine::{Output, Status, Stdin};
use crate::files::{self, ReadError};
use crate::shell::{Checker, FileCheckCall};
use crate::suite::{FeedId, PrefixFilter};

/// What to do with a test's FileCheck calls.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Verify {
        /// The test's own text, scanned once for all its RUN lines.
        checks: &'a CheckFile,
        prefixes: &'a PrefixFilter,
        capture: bool,
    },
    Capture(&'a [FeedId]),
}

/// Serves the calls of one chain of RUN lines.
pub struct InProcess<'a> {
    purpose: Purpose<'a>,
    source: &'a Path,
    /// The index of the present RUN line, and where it starts.
    run: usize,
    line: usize,
    overheard: Vec<u8>,
    /// By position in the present RUN line.
    mismatches: Vec<(usize, Problem)>,
    pub captured: Vec<Captured>,
}

impl<'a> InProcess<'a> {
    pub fn new(purpose: Purpose<'a>, source: &'a Path) -> Self {
        Self {
            purpose,
            source,
            run: 0,
            line: 0,
            overheard: Vec::new(),
            mismatches: Vec::new(),
            captured: Vec::new(),
        }
    }

    pub fn begin(&mut self, run: usize, line: usize) {
        (self.run, self.line) = (run, line);
        self.mismatches.clear();
    }

    /// Why the call at `position` rejected its input.
    pub fn take_mismatch(&mut self, position: usize) -> Option<Problem> {
        let index = self.mismatches.iter().position(|(other, _)| *other == position)?;
        Some(self.mismatches.swap_remove(index).1)
    }

    fn serve(
        &mut self,
        call: &FileCheckCall,
        options: &Options,
    ) -> Result<Option<Output>, ReadError> {
        let id = FeedId { run: self.run, position: call.position };
        let (checks, capture) = match self.purpose {
            Purpose::Verify { checks, prefixes, capture }
                if prefixes.selects(&options.check_prefixes) =>
            {
                (Some(checks), capture)
            }
            Purpose::Capture(wanted) if wanted.contains(&id) => (None, true),
            _ => return Ok(None),
        };
        let input = match (&options.input_file, call.stdin) {
            (Some(path), _) => Cow::Owned(files::read(&call.cwd.join(path))?),
            (None, Stdin::File(path)) => Cow::Owned(files::read(path)?),
            (None, Stdin::Bytes(bytes)) => Cow::Borrowed(bytes),
            (None, Stdin::Nothing) => Cow::default(),
        };
        let output = checks.map(|checks| self.verify(call, options, checks, &input)).transpose()?;
        if capture {
            self.captured.push(Captured {
                id,
                input: input.into_owned(),
                stderr: self.overheard.clone(),
            });
        }
        Ok(output)
    }

    fn verify(
        &mut self,
        call: &FileCheckCall,
        options: &Options,
        own_checks: &CheckFile,
        input: &[u8],
    ) -> Result<Output, ReadError> {
        let in_test = options.check_file == self.source;
        let other_checks = match call.stdin {
            _ if in_test => None,
            Stdin::Bytes(bytes) if options.check_file == Path::new("-") => {
                Some(CheckFile::new(bytes))
            }
            _ => Some(CheckFile::new(files::read(&call.cwd.join(&options.check_file))?)),
        };
        let verdict = filecheck::check(options, other_checks.as_ref().unwrap_or(own_checks), input);
        if !verdict.passed() {
            let prefixes = options.check_prefixes.clone();
            let mismatch = Problem::Mismatch {
                line: self.line,
                prefixes,
                in_test,
                failures: self.explain(verdict.failures(), own_checks),
            };
            self.mismatches.push((call.position, mismatch));
        }
        let stderr = if call.wants_stderr { verdict.stderr() } else { Vec::new() };
        Ok(output(filecheck::Output { status: verdict.status(), stdout: Vec::new(), stderr }))
    }

    /// `failures`, headed by what the compiler did not know of the target.
    fn explain(&self, mut failures: Vec<Failure>, test: &CheckFile) -> Vec<Failure> {
        let unknown = UnknownTarget::all_in(&self.overheard, test.text());
        if let Some(unknown) = unknown.max_by_key(UnknownTarget::is_processor) {
            // Code for another processor differs everywhere.
            if unknown.is_processor() {
                failures.clear();
            }
            let message = unknown.to_string();
            failures.insert(
                0,
                Failure { line: None, prefix: None, label: None, message, rows: Vec::new() },
            );
        }
        failures
    }
}

impl Checker for InProcess<'_> {
    fn check(&mut self, call: FileCheckCall) -> Option<Output> {
        let argv = [OsStr::new("FileCheck")].into_iter().chain(call.args.iter().map(AsRef::as_ref));
        let served = match Options::parse(argv, call.environment.get("FILECHECK_OPTS"), call.cwd) {
            // FileCheck's own words for a file that it cannot open are tested for.
            Ok(options) => self.serve(&call, &options).unwrap_or_else(|error| match error {
                ReadError::Io { .. } => {
                    Some(output(filecheck::execute(&options, call.cwd, std::io::empty())))
                }
                ReadError::TooLarge(_) => Some(Status::CouldNotStart(error.to_string()).into()),
            }),
            Err(usage) => Some(output(usage)),
        };
        self.overheard.clear();
        served
    }

    fn overhear(&mut self, stderr: &[u8]) {
        self.overheard.extend_from_slice(stderr);
    }
}

fn output(filecheck::Output { status, stdout, stderr }: filecheck::Output) -> Output {
    Output { stdout, stderr, ..Status::Exited(status.into()).into() }
}
