#![doc = include_str!("../README.md")]

pub mod assembly;
pub mod checkout;
mod command;
mod definition;
pub mod expected;
mod feed;
pub mod ir;
mod label;
pub mod scan;
mod source;
mod target;
mod tool;
mod version;

pub use command::{Command, split_option};
pub use definition::{Definition, Language};
pub use feed::{Feed, FeedId};
pub use label::Label;
pub use source::{BYTE_ORDER_MARK, FOOTER_NOTE, HEADER_NOTE, Line, Source};
pub use target::Target;
pub use tool::{Files, Output, Tool};
pub use version::LlvmVersion;
