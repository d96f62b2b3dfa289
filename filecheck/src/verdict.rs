//! The two ways in: a check of texts in memory, and the whole program.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::concat;

use crate::canonical::canonical_form;
use crate::check_file::{CheckFile, Index};
use crate::checker::Checker;
use crate::diagnostic::Diagnostic;
use crate::failure::Failure;
use crate::options::{DumpWhen, Options};
use crate::output::{FAILED, Output, PASSED, UNUSABLE, reason};
use crate::read::Reader;
use crate::report::Report;
use crate::script::Checklist;
use crate::source::{Sources, input_name};

/// The result of a [`check`]. Only the status is known at first; explanations are worked out on request.
#[derive(Clone, Copy, Debug)]
pub struct Verdict<'a> {
    options: &'a Options,
    index: &'a Index,
    input: &'a [u8],
    status: u8,
    /// Whether FileCheck is known to print nothing.
    silent: bool,
}

/// Checks `input` against `file`. No file is opened: the paths in `options` are only names for messages.
pub fn check<'a>(options: &'a Options, file: &'a CheckFile, input: &'a [u8]) -> Verdict<'a> {
    let index = file.index(options);
    let (status, silent) = match Checklist::parse(options, index) {
        Err(rejection) => (rejection.status, false),
        Ok(_) if empty_input(options, input).is_some() => (UNUSABLE, false),
        Ok(script) => {
            let input = canonical_form(input, options.strict_whitespace);
            let mut checker = Checker::new(&script, &input);
            let status = checker.next_failure().map_or(PASSED, |_| FAILED);
            let dumps = options.reporting.dump_when() == DumpWhen::Always;
            (status, checker.events.is_empty() && script.complaints.is_empty() && !dumps)
        }
    };
    Verdict { options, index, input, status, silent }
}

impl Verdict<'_> {
    /// Whether every check passed.
    pub fn passed(&self) -> bool {
        self.status == PASSED
    }

    /// FileCheck's exit status: 0 passed, 1 failed, 2 could not check.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// What LLVM's FileCheck prints, to the byte.
    pub fn stderr(&self) -> Vec<u8> {
        if self.silent {
            return Vec::new();
        }
        let input = || Ok(canonical_form(self.input, self.options.strict_whitespace));
        narrate(self.options, self.index, input).stderr
    }

    /// One failure for each label's block that failed. There is at least one unless the check passed.
    pub fn failures(&self) -> Vec<Failure> {
        if self.passed() {
            return Vec::new();
        }
        let sources = Sources::new(self.options, &self.index.text);
        let of_diagnostic = |diagnostic| Failure::of_diagnostic(diagnostic, &sources);
        let script = match Checklist::parse(self.options, self.index) {
            Ok(script) => script,
            Err(rejection) => return rejection.diagnostics.iter().map(of_diagnostic).collect(),
        };
        if let Some(diagnostic) = empty_input(self.options, self.input) {
            return vec![of_diagnostic(&diagnostic)];
        }
        let input = canonical_form(self.input, self.options.strict_whitespace);
        let mut checker = Checker::new(&script, &input);
        let mut failures = Vec::new();
        while let Some(block) = checker.next_failure() {
            failures.extend(Failure::of_block(&block, &checker, &sources));
        }
        failures
    }
}

/// Does all that a FileCheck process does once it has its options. Relative paths start at `cwd`.
pub fn execute(options: &Options, cwd: &Path, mut stdin: impl Read) -> Output {
    let mut reader = Reader::new(options);
    // Joined to `cwd`, an empty path would name the folder.
    let open = |path: &Path| File::open(if path == "" { path.into() } else { cwd.join(path) });
    let path = options.check_file.as_path();
    let text = if path == "-" {
        reader.check_file(&mut stdin)
    } else {
        open(path).and_then(|file| reader.check_file(file))
    };
    match text {
        Ok(text) => narrate(options, &Index::new(text), || match &options.input_file {
            Some(path) => reader.whole(open(path)?),
            None => reader.whole(stdin),
        }),
        Err(error) => {
            let message = unreadable("check", path.as_os_str().as_bytes(), &error).message;
            Output::diagnosis(UNUSABLE, concat([&message[..], b"\n"]))
        }
    }
}

/// Checks everything and reports it. The input, in canonical form, is not read unless the check file is sound.
fn narrate(
    options: &Options,
    index: &Index,
    read_input: impl FnOnce() -> io::Result<Vec<u8>>,
) -> Output {
    let mut report = Report::new(options, &index.text);
    let script = match Checklist::parse(options, index) {
        Ok(script) => script,
        Err(rejection) => {
            report.diagnostics(&rejection.diagnostics);
            return Output::diagnosis(rejection.status, report.finish());
        }
    };
    report.diagnostics(&script.complaints);
    let input = read_input()
        .map_err(|error| unreadable("input", input_name(options), &error))
        .and_then(|input| empty_input(options, &input).map_or(Ok(input), Err));
    let status = match input {
        Err(diagnostic) => {
            report.diagnostics(&[diagnostic]);
            UNUSABLE
        }
        Ok(input) => {
            let mut checker = Checker::new(&script, &input);
            let failed_blocks = std::iter::from_fn(|| checker.next_failure()).count();
            report.events(&checker.events, &input);
            if failed_blocks == 0 { PASSED } else { FAILED }
        }
    };
    Output::diagnosis(status, report.finish())
}

fn unreadable(role: &str, name: &[u8], error: &io::Error) -> Diagnostic<'static> {
    let (front, back) = (format!("Could not open {role} file '"), format!("': {}", reason(error)));
    Diagnostic::unlocated(concat([front.as_bytes(), name, back.as_bytes()]))
}

/// The complaint about an empty input, which usually means that the program before FileCheck died.
fn empty_input(options: &Options, input: &[u8]) -> Option<Diagnostic<'static>> {
    (input.is_empty() && !options.allow_empty).then(|| {
        let mut message = concat([
            b"FileCheck error: '",
            input_name(options),
            b"' is empty.\nFileCheck command line: ",
        ]);
        for word in &options.reporting.argv {
            message.push(b' ');
            message.extend(word.as_bytes());
        }
        Diagnostic::unlocated(message)
    })
}
