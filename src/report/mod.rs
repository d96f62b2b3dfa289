//! The results of the commands as data, and their views: text, JSON, JUnit and GitHub annotations.

pub mod affected;
pub mod audit;
mod excerpt;
mod finding;
pub mod github;
pub mod json;
pub mod junit;
pub mod lint;
pub mod lit;
mod results;
pub mod show;
pub mod text;
mod transcript;
pub mod update;

pub use finding::describe;
pub use results::{NotRun, Results, TestResult};
