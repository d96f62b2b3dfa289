//! The commands that a generator needs besides, or in place of, those of the RUN lines.

use rustc_hash::FxHashMap;
use testfile::Command;

use crate::generators::{cc, mc};
use crate::plan::Plan;
use crate::plan::script::Script;

/// A command that is on no RUN line.
pub struct ExtraCommand<'a> {
    /// The feed that it is derived from. It may read the files that earlier RUN lines have written.
    pub feed: usize,
    pub argv: Vec<String>,
    pub stdin: &'a [u8],
}

impl<'a> ExtraCommand<'a> {
    /// `stage` of a feed, with its `env` and without its `not`.
    pub(crate) fn like(feed: usize, stage: &Command, stdin: &'a [u8]) -> Self {
        let is_not = |word: &&String| word.rsplit('/').next() == Some("not") || *word == "--crash";
        let wrappers = stage.wrappers.iter().filter(|word| !is_not(word));
        Self { feed, argv: wrappers.chain(&stage.argv).cloned().collect(), stdin }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ended {
    Success,
    Failure,
    Crash,
}

/// What came of an [`ExtraCommand`].
pub struct Printed {
    pub ended: Ended,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A fault of the test that an extra command, or the search for one, brings to light.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct InputError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// Runs an [`ExtraCommand`]. It may be called from several threads at once.
pub(crate) type Execute<'e, E> = &'e (dyn Fn(&ExtraCommand) -> Result<Printed, E> + Sync);

/// What the extra commands have told. It holds for any version of the test that has the same code
/// and RUN lines, whatever its checks.
#[derive(Default)]
pub struct ExtraOutput {
    pub(crate) c_functions: Vec<cc::Placed>,
    pub(crate) by_instruction: mc::Outputs,
    /// For a feed, what is checked in place of its own output.
    pub(crate) substitutes: FxHashMap<usize, Vec<u8>>,
}

impl ExtraOutput {
    pub(crate) fn in_place_of<'o>(&'o self, plan: &Plan, outputs: &[&'o [u8]]) -> Vec<&'o [u8]> {
        let choose = |(feed, &own): (usize, &&'o [u8])| {
            self.substitutes.get(&feed).map_or(own, Vec::as_slice)
        };
        plan.needed().into_iter().zip(outputs).filter(|_| plan.reads_feeds()).map(choose).collect()
    }
}

impl Plan<'_> {
    /// Whether the checks are made from the outputs of [`Self::needed`]. If not, they come from
    /// extra commands alone, and no outputs need be given.
    pub fn reads_feeds(&self) -> bool {
        self.parts[0].script != Script::Mc
    }

    /// Has `execute` run the other commands that the generators need. Which those are may depend
    /// on the feeds' `outputs`, which are as for [`Self::generate`].
    pub fn run_extra_commands<E: From<InputError> + Send>(
        &self,
        outputs: &[&[u8]],
        execute: impl Fn(&ExtraCommand) -> Result<Printed, E> + Sync,
    ) -> Result<ExtraOutput, E> {
        let mut extra = ExtraOutput::default();
        match self.parts[0].script {
            Script::Cc => {
                extra.substitutes = cc::with_clang_args(self, &execute)?;
                extra.c_functions = cc::locate(self, &extra.in_place_of(self, outputs), &execute)?;
            }
            Script::Mc => extra.by_instruction = mc::assemble(self, &execute)?,
            _ => {}
        }
        Ok(extra)
    }
}
