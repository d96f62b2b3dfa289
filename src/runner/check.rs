//! FileCheck in process, for the calls that the shell hands over.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use filecheck::{CheckFile, Failure, Options, Release};
use rustc_hash::FxHashSet;

use super::outcome::{Captured, Problem};
use super::prepared::Prepared;
use super::transcript::{Recording, Step};
use super::unknown_target::UnknownTarget;
use crate::engine::{Output, Status};
use crate::files::ReadError;
use crate::shell::{self, Cause, Checker, FileCheckCall, Heard, Input, Reply, Utility};
use crate::suite::PrefixFilter;
use crate::sync::lock;
use testfile::FeedId;

/// Whose FileCheck checks, where a RUN line means LLVM's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FileCheckChoice {
    #[default]
    InProcess,
    External,
}

pub struct StandIn {
    pub choice: FileCheckChoice,
    /// The programs that did not run because ours did.
    pub replaced: Mutex<BTreeSet<PathBuf>>,
}

impl StandIn {
    fn replaces(&self, program: &Utility) -> bool {
        self.choice == FileCheckChoice::InProcess && *program != Utility::Other
    }

    fn record(&self, program: &Utility) {
        if let Utility::Llvm(path) = program {
            lock(&self.replaced).insert(path.clone());
        }
    }
}

/// What to do with a test's FileCheck calls.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Verify {
        /// The test's own text, scanned once for all its RUN lines.
        checks: &'a CheckFile,
        prefixes: &'a PrefixFilter,
        capture: bool,
    },
    Capture(&'a FxHashSet<FeedId>),
}

/// What holds for at least one of the commands that have run.
#[derive(Clone, Copy, Default)]
pub struct Noticed {
    pub may_vary: bool,
    pub wrote_in_folder: bool,
    pub is_fresh: bool,
    pub is_relocated: bool,
}

impl Noticed {
    fn of(output: &Output) -> Self {
        let Output { may_vary, wrote_in_folder, is_fresh, is_relocated, .. } = *output;
        Self { may_vary, wrote_in_folder, is_fresh, is_relocated }
    }

    pub fn add(&mut self, more: Self) {
        self.may_vary |= more.may_vary;
        self.wrote_in_folder |= more.wrote_in_folder;
        self.is_fresh |= more.is_fresh;
        self.is_relocated |= more.is_relocated;
    }
}

/// Serves the calls of one chain of RUN lines.
pub struct InProcess<'a> {
    purpose: Purpose<'a>,
    source: &'a Path,
    stand_in: &'a StandIn,
    /// The index of the present RUN line, and where it starts.
    run: usize,
    line: usize,
    /// What commands wrote to stderr since the last call.
    pub overheard: Vec<u8>,
    pub noticed: Noticed,
    /// By position in the present RUN line.
    mismatches: Vec<(usize, Problem)>,
    pub captured: Vec<Captured>,
    release: Release,
    recording: Recording,
    /// Those of the present RUN line.
    pub steps: Vec<Step>,
}

impl<'a> InProcess<'a> {
    pub fn new(purpose: Purpose<'a>, prepared: &Prepared<'a>) -> Self {
        let Prepared { source, stand_in, recording, .. } = *prepared;
        Self {
            purpose,
            source,
            stand_in,
            release: prepared.test.suite.filecheck(),
            run: 0,
            line: 0,
            overheard: Vec::new(),
            noticed: Noticed::default(),
            mismatches: Vec::new(),
            captured: Vec::new(),
            recording,
            steps: Vec::new(),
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

    fn serve(&mut self, call: &FileCheckCall, options: &Options) -> Result<Reply, ReadError> {
        let id = FeedId { run: self.run, position: call.position };
        let (own_checks, capture) = match self.purpose {
            Purpose::Verify { checks, prefixes, capture }
                if prefixes.selects(&options.check_prefixes) =>
            {
                (Some(checks), capture)
            }
            Purpose::Capture(wanted) if wanted.contains(&id) => (None, true),
            _ => return Ok(Reply::Skipped),
        };
        let is_ours = self.stand_in.replaces(call.program);
        if !is_ours && !capture {
            return Ok(Reply::RunProgram);
        }
        // The checks come first, and may use up stdin.
        let mut stdin = Input::new(call.stdin);
        let other_checks = match options.check_file == self.source || own_checks.is_none() {
            true => None,
            false => Some(CheckFile::new(stdin.read_operand(&options.check_file, call.cwd)?)),
        };
        let input_file = options.input_file.as_deref().unwrap_or(Path::new("-"));
        let input = stdin.read_operand(input_file, call.cwd)?;
        let reply = match own_checks {
            None => Reply::Skipped,
            Some(_) if !is_ours => Reply::RunProgram,
            Some(own) => {
                Reply::Checked(self.verify(call, options, own, other_checks.as_ref(), &input))
            }
        };
        if capture {
            let stderr = self.overheard.clone();
            self.captured.push(Captured {
                id,
                input: input.into_owned(),
                stderr,
                may_vary: self.noticed.may_vary,
            });
        }
        Ok(reply)
    }

    /// `other_checks` is the call's check file, unless that is the test.
    fn verify(
        &mut self,
        call: &FileCheckCall,
        options: &Options,
        own_checks: &CheckFile,
        other_checks: Option<&CheckFile>,
        input: &[u8],
    ) -> Output {
        self.stand_in.record(call.program);
        let in_test = other_checks.is_none();
        let verdict = filecheck::check(options, other_checks.unwrap_or(own_checks), input);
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
        let is_wanted = call.wants_stderr || self.recording != Recording::Nothing;
        let stderr = if is_wanted { verdict.stderr() } else { Vec::new() };
        if let Some(timeout) = call.timeout
            && options.deadline.is_some_and(|deadline| Instant::now() >= deadline)
        {
            self.take_mismatch(call.position);
            return Status::TimedOut(timeout).into();
        }
        output(filecheck::Output { status: verdict.status(), stdout: Vec::new(), stderr })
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
            failures.insert(0, Failure { message, ..Failure::default() });
        }
        failures
    }
}

impl Checker for InProcess<'_> {
    fn check(&mut self, call: FileCheckCall) -> Result<Reply, Cause> {
        let argv = [OsStr::new("FileCheck")].into_iter().chain(call.args.iter().map(AsRef::as_ref));
        let is_ours = self.stand_in.replaces(call.program);
        let more = call.environment.get("FILECHECK_OPTS");
        let reply = match Options::parse_as(self.release, Default::default(), argv, more, call.cwd)
        {
            Ok(mut options) => {
                options.deadline = call.timeout.and_then(|limit| Instant::now().checked_add(limit));
                match self.serve(&call, &options) {
                    Ok(reply) => reply,
                    Err(_) if !is_ours => Reply::RunProgram,
                    // FileCheck's own words for a file that it cannot open are tested for.
                    Err(ReadError::Io { .. }) if !names_stream(&options) => Reply::Checked(output(
                        filecheck::execute(&options, call.cwd, std::io::empty()),
                    )),
                    Err(error) => return Err(error.into()),
                }
            }
            Err(_) if !is_ours => Reply::RunProgram,
            Err(usage) => Reply::Checked(output(usage)),
        };
        self.overheard.clear();
        Ok(reply)
    }

    fn overhear(&mut self, heard: Heard) {
        if heard.program != "FileCheck" {
            self.overheard.extend_from_slice(&heard.output.stderr);
        }
        self.noticed.add(Noticed::of(heard.output));
        self.steps.extend(self.recording.step(&heard));
    }
}

/// Keeps what the last command wrote, and checks nothing.
pub struct LastOutput(pub Option<Output>);

impl Checker for LastOutput {
    fn check(&mut self, _: FileCheckCall) -> Result<Reply, Cause> {
        Ok(Reply::RunProgram)
    }

    fn overhear(&mut self, heard: Heard) {
        self.0 = Some(heard.output.clone());
    }
}

/// Opened in process, such a name as `/dev/stdin` would be our own stream.
fn names_stream(options: &Options) -> bool {
    let mut files = options.input_file.iter().chain([&options.check_file]);
    files.any(|file| shell::descriptor(file).is_some())
}

fn output(filecheck::Output { status, stdout, stderr }: filecheck::Output) -> Output {
    Output { stdout, stderr, ..Status::Exited(status.into()).into() }
}
