//! What the command line says about how suites are set up.

use std::path::PathBuf;

use crate::engine::{Engine, EngineChoice};

#[derive(Clone, Default)]
pub struct Setup<'a> {
    /// `None` for a command that needs no compiler. Then no program starts, lit included.
    pub engine: Option<&'a Engine>,
    pub engine_choice: EngineChoice,
    /// Absolute.
    pub llvm_bin: Option<PathBuf>,
    /// `NAME=VALUE` parameters for a lit configuration.
    pub lit_parameters: Vec<String>,
    /// Where evaluated lit configurations are kept.
    pub state_dir: Option<PathBuf>,
}
