//! For a caller that has a test's text and its RUN lines as words, and no [`testfile`] model of it.

use std::path::{Path, PathBuf};

use testfile::{Command, Source, Target};

use super::Plan;
use super::request::{PlanError, Request};
use super::script::Script;
use crate::generate::Generated;
use crate::generate::extra::ExtraOutput;

/// One FileCheck call of a RUN line, with the commands that make its input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feed {
    /// The line of the test on which the RUN line starts, counted from 1.
    pub line: usize,
    /// The argv of each stage before FileCheck, in order.
    pub producers: Vec<Vec<String>>,
    /// FileCheck's arguments, without the program's name.
    pub filecheck: Vec<String>,
    /// FileCheck's prefixes in the order given, `CHECK` by default.
    pub prefixes: Vec<String>,
}

impl Feed {
    fn typed(&self, test: &[u8]) -> testfile::Feed {
        let checker = Command::new([&["FileCheck".to_owned()], &self.filecheck[..]].concat());
        let mut options =
            filecheck::Options::parse(&checker.argv, None, Path::new("")).unwrap_or_default();
        options.check_prefixes.clone_from(&self.prefixes);
        let producers = self.producers.iter().cloned().map(Command::new).collect();
        let mut feed =
            testfile::Feed { line: self.line, producers, checker, options, ..Default::default() };
        let triple = testfile::ir::declared_triple(test);
        feed.target = feed.compiler().map(|it| Target::of(it, triple)).unwrap_or_default();
        feed
    }
}

/// A [`Plan`] with the parsed test that it is for.
pub struct OwnedPlan<'a> {
    path: PathBuf,
    source: Source<'a>,
    feeds: Vec<testfile::Feed>,
    request: Request,
}

impl OwnedPlan<'_> {
    /// See [`Plan::needed`].
    pub fn needed(&self) -> Vec<usize> {
        self.borrowed().needed()
    }

    /// See [`Plan::scripts`].
    pub fn scripts(&self) -> Vec<Script> {
        self.borrowed().scripts()
    }

    fn try_borrow(&self) -> Result<Plan<'_>, PlanError> {
        Plan::new(&self.path, &self.source, &self.feeds, &self.request)
    }

    fn borrowed(&self) -> Plan<'_> {
        self.try_borrow().expect("`plan` has accepted the same test")
    }
}

/// Parses `test`, and goes on as [`Plan::new`]. Tests of clang and llvm-mc are left to that, since
/// they need [more commands](Plan::run_extra_commands).
pub fn plan<'a>(
    path: &Path,
    test: &'a [u8],
    feeds: &[Feed],
    request: &Request,
) -> Result<OwnedPlan<'a>, PlanError> {
    let plan = OwnedPlan {
        path: path.to_owned(),
        source: Source::new(test, feeds.iter().flat_map(|it| &it.prefixes).map(String::as_str)),
        feeds: feeds.iter().map(|feed| feed.typed(test)).collect(),
        request: request.clone(),
    };
    let scripts = plan.try_borrow()?.scripts();
    if let Some(script) = scripts.iter().find(|it| matches!(it, Script::Cc | Script::Mc)) {
        return Err(PlanError::Foreign { script: script.to_string() });
    }
    Ok(plan)
}

/// See [`Plan::generate`].
pub fn generate(plan: &OwnedPlan, outputs: &[&[u8]]) -> Generated {
    plan.borrowed().generate(outputs, &ExtraOutput::default())
}
