//! Builds that write a coverage profile as they exit. A cached run would add nothing to it.

use crate::engine::digest::Digest;
use crate::engine::slots::Slots;
use crate::engine::tool::{Build, binary};

/// The builds examined so far. That reads all their constants, so it waits until there is an output to
/// store: a build that has cached outputs has passed already.
#[derive(Default)]
pub struct CoverageBuilds(Slots<Digest, bool>);

impl CoverageBuilds {
    pub fn contains(&self, build: &Build) -> bool {
        *self.0.get(build.digest).get_or_init(|| build.files().any(binary::writes_coverage))
    }
}
