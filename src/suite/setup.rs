//! What the command line says about how suites are set up.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::engine::{Engine, EngineChoice};

#[derive(Clone, Default)]
pub struct Setup<'a> {
    /// `None` for a command that needs no compiler. Then no program starts, lit included.
    pub engine: Option<&'a Engine>,
    pub engine_choice: EngineChoice,
    /// Absolute.
    pub llvm_bin: Option<PathBuf>,
    /// For the lit that evaluates a configuration, such as `--param=NAME=VALUE`.
    pub lit_arguments: Vec<String>,
    pub unit_tests: UnitTests,
    /// Where evaluated lit configurations are kept.
    pub state_dir: Option<PathBuf>,
    /// Receives the warnings of lit configurations, for the caller to show.
    pub warnings: Arc<Mutex<BTreeSet<String>>>,
}

impl Setup<'_> {
    pub(super) fn wants_installed_tools(&self) -> bool {
        self.engine.is_some() && self.engine_choice != EngineChoice::Embedded
    }
}

/// What becomes of a GoogleTest suite.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum UnitTests {
    #[default]
    LeftOut,
    /// Each of its programs is started, to list its cases.
    Listed,
}
