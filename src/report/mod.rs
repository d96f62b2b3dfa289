//! The results of `atomcheck run` as data, and their views: text, JSON, JUnit and GitHub annotations.

pub mod audit;
mod finding;
pub mod github;
pub mod json;
pub mod junit;
mod results;
pub mod text;

pub use results::{Results, TestResult};
