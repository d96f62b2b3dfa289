//! Stands in for `shortcuts` on the platforms where the preloaded library is untested.

use super::Settings;
use super::decision::{Decision, Ineligible};
use super::job::{Job, Output};

pub struct Shortcuts;

impl Shortcuts {
    pub fn new(_: &Settings) -> Self {
        Self
    }

    pub fn serve(&self, _: &Job<'_>) -> Result<(Output, Decision), Ineligible> {
        Err(Ineligible::NoRecorder("it needs x86-64 Linux with glibc".into()))
    }

    pub fn survey(&self) -> Vec<super::survey::ToolSurvey> {
        Vec::new()
    }

    pub fn version(&self, _: &Job<'_>) -> Option<Output> {
        None
    }
}
