//! Finds tests, and reads what their configuration and their lit directives say.

mod condition;
mod config;
pub mod conflict;
mod directive;
mod discover;
mod error;
mod feed;
mod folder;
mod guess;
mod lit;
mod lit_inputs;
mod load;
mod omission;
mod parsed;
mod paths;
mod root;
mod script;
mod setup;
mod spelling;
mod substitute;
mod targets;
mod test;
mod walk;

pub use config::{CONFIG_FILE, Config, Waiver};
pub use discover::{Discovery, default_folder, discover, test_at};
pub use error::{ScriptError, ScriptProblem, SuiteError};
pub use feed::PrefixFilter;
pub use omission::Omission;
pub use parsed::Parsed;
pub use script::{Conditions, RunLine, Script};
pub use setup::Setup;
pub use spelling::{as_argument, display_path, normalize, real_path};
pub use test::{Suite, Test};
