//! lit's GoogleTest format: which files are test programs, and which cases each holds.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use serde::Deserialize;

use super::test::Test;
use crate::engine::{self, Engine, Job, Output, Program, Relocation, Start, Status, Stdin};
use crate::shell::Environment;

/// lit's name for the test that stands for a program whose cases are unknown.
const UNLISTED: &str = "failed_to_discover_tests_from_gtest";
const LISTING_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Deserialize)]
pub struct Format {
    /// Where in each folder the programs are. It is `.` but for builds with several configurations.
    subfolders: Vec<PathBuf>,
    suffixes: Vec<String>,
    prefixes: Vec<String>,
    /// The command that each program is given to.
    run_under: Vec<String>,
    python: String,
}

#[derive(Debug)]
pub struct TestProgram {
    pub path: PathBuf,
    /// The words that start it.
    pub launch: Vec<OsString>,
    /// The folder with its suite's lit configuration.
    pub configured_in: PathBuf,
}

/// One `TEST` of a program. Its test's path is the program's, followed by its name.
#[derive(Clone, Debug)]
pub struct Case {
    pub program: Arc<TestProgram>,
    /// `Suite.Name`. `None` if the program would not list its cases.
    pub name: Option<String>,
    /// As lit spells it, such as `ADT/./ADTTests/Suite/Name`.
    pub name_in_suite: String,
}

impl Format {
    pub(super) fn takes(&self, file_name: &OsStr) -> bool {
        let name = file_name.as_encoded_bytes();
        self.suffixes.iter().any(|suffix| name.ends_with(suffix.as_bytes()))
            && self.prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    }

    /// A test for each case of the program `file`.
    pub(super) fn cases(&self, file: &Test, configured_in: &Path, engine: &Engine) -> Vec<Test> {
        let Some(program_name) = self.name_of(file.path_in_suite()) else {
            return Vec::new();
        };
        let python = file.path.extension().filter(|it| *it == "py").map(|_| &self.python);
        let launch = self.run_under.iter().chain(python).map(OsString::from);
        let program = Arc::new(TestProgram {
            path: file.path.clone(),
            launch: launch.chain([file.path.clone().into()]).collect(),
            configured_in: configured_in.to_owned(),
        });
        let listing =
            program.run(LISTING_ARGUMENTS, &file.folder.environment, Some(LISTING_TIMEOUT), engine);
        let names = match listing.status.success() {
            true => parse_listing(&listing.stdout).into_iter().map(Some).collect(),
            false => vec![None],
        };
        let test = |name: Option<String>| {
            let below = name.as_ref().map_or(UNLISTED.into(), |name| name.replacen('.', "/", 1));
            let name_in_suite = format!("{program_name}/{below}");
            let case = Some(Case { program: program.clone(), name, name_in_suite });
            Test { path: file.path.join(below), case, ..file.clone() }
        };
        names.into_iter().map(test).collect()
    }

    /// `None` if the file is in none of the subfolders.
    fn name_of(&self, path_in_suite: &Path) -> Option<String> {
        let (folder, name) = (path_in_suite.parent()?, path_in_suite.file_name()?);
        let spell = |subfolder: &PathBuf| match subfolder == "." {
            true => Some(folder.join(".").join(name)),
            false => folder.ends_with(subfolder).then(|| path_in_suite.to_owned()),
        };
        Some(self.subfolders.iter().find_map(spell)?.display().to_string())
    }
}

pub const LISTING_ARGUMENTS: &[&str] = &["--gtest_list_tests", "--gtest_filter=-*DISABLED_*"];

impl TestProgram {
    /// As under lit, it runs in our own working folder, with its two streams as one.
    pub fn run(
        &self,
        arguments: &[&str],
        environment: &Environment,
        timeout: Option<Duration>,
        engine: &Engine,
    ) -> Output {
        let cwd = std::env::current_dir().unwrap_or_else(|_| "/".into());
        let search_path = environment.get("PATH").unwrap_or_default();
        let Some(program) = engine::which(&self.launch[0], search_path, &cwd) else {
            return Status::CouldNotStart("it is not an executable file".into()).into();
        };
        let arguments = arguments.iter().map(OsString::from);
        engine.execute(&Job {
            program: &Program::new(program),
            argv: &Vec::from_iter(self.launch.iter().cloned().chain(arguments)),
            env: environment.variables(),
            cwd: &cwd,
            stdin: Stdin::Nothing,
            merge_stderr: true,
            timeout,
            start: Start::Plain,
            roots: &[],
            relocation: Relocation::Allowed,
            test: None,
        })
    }
}

/// A suite's line ends in a dot, and its cases follow indented. Either may have a `#` comment.
fn parse_listing(listing: &[u8]) -> Vec<String> {
    let (mut suite, mut names) = (String::new(), Vec::new());
    for line in listing.lines().map(ByteSlice::to_str_lossy) {
        let name = line.split("  #").next().unwrap_or_default();
        match name.strip_prefix("  ") {
            Some(case) if !suite.is_empty() => names.push(format!("{suite}{}", case.trim())),
            None if name.ends_with('.') => suite = name.to_owned(),
            _ => {}
        }
    }
    names
}
