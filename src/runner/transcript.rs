//! What each command of a test printed, for whoever wants to see it.

use super::outcome::Code;
use crate::engine::Status;
use crate::shell::{Heard, List, State};

/// How much is written down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recording {
    #[default]
    Nothing,
    /// Of the tests that fail, what no later command reads.
    Failures,
    /// The same, of every test.
    AllTests,
    /// Also what goes down a pipe or into a file.
    Everything,
}

/// A [`LineRecord`] whose commands are still to be spelt. That looks up each program, and most
/// records are never shown.
pub(super) struct Jotting {
    pub line: usize,
    pub commands: List,
    /// As it was when the line began.
    pub state: State,
    pub steps: Vec<Step>,
    pub has_failed: bool,
}

/// One RUN line as it ran.
#[derive(Clone, Debug)]
pub struct LineRecord {
    /// Where it starts. A unit test has no line.
    pub line: Option<usize>,
    /// As it can be pasted into a shell.
    pub command: String,
    pub steps: Vec<Step>,
    pub has_failed: bool,
}

/// One command of it.
#[derive(Clone, Debug)]
pub struct Step {
    pub program: String,
    /// As it can be pasted into a shell, without its pipes and redirections.
    pub command: String,
    pub position: usize,
    pub status: Status,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Recording {
    /// Whether a test that ends with `code` gets a transcript.
    pub fn covers(self, code: Code) -> bool {
        let is_suspect = code.is_failure() || code == Code::FlakyPass;
        self > Self::Failures || (self == Self::Failures && is_suspect)
    }

    /// The step has no `command` yet.
    pub(super) fn step(self, heard: &Heard) -> Option<Step> {
        let Heard { output, .. } = heard;
        // A command that failed may have said why into a pipe.
        let keeps_all = self == Self::Everything || heard.is_rejected;
        let kept = |bytes: &Vec<u8>, is_read: bool| match keeps_all || !is_read {
            true => bytes.clone(),
            false => Vec::new(),
        };
        (self != Self::Nothing).then(|| Step {
            program: heard.program.to_owned(),
            command: String::new(),
            position: heard.position,
            status: output.status.clone(),
            stdout: kept(&output.stdout, heard.is_stdout_read),
            stderr: kept(&output.stderr, heard.is_stderr_read),
        })
    }
}
