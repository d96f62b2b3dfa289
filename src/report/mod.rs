//! The results of the commands as data, and their views: text, JSON, JUnit and GitHub annotations.

pub mod audit;
mod finding;
pub mod github;
pub mod json;
pub mod junit;
pub mod lint;
mod results;
pub mod text;
pub mod update;

pub use finding::describe;
pub use results::{NotRun, Results};
