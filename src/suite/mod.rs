//! Finds tests, and reads what their configuration and their lit directives say.

mod condition;
mod config;
mod directive;
mod discover;
mod error;
mod feed;
mod folder;
mod lit;
mod load;
mod paths;
mod root;
mod script;
mod substitute;
mod targets;
mod test;

pub use config::{CONFIG_FILE, Config, Waiver};
pub use discover::{Discovery, default_folder, discover, normalize, test_at};
pub use error::{ScriptError, ScriptProblem, SuiteError};
pub use feed::{Feed, FeedId, PrefixFilter, feeds, feeds_of, misused_filecheck};
pub use folder::Folder;
pub use load::Setup;
pub use paths::{Paths, real_path};
pub use script::{Conditions, RunLine, Script};
pub use test::{Suite, Test, display_path};
