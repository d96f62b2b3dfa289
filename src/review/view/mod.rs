//! The forms of a report: text, Markdown, JSON and one HTML page.

mod bundle;
mod example;
mod html;
mod json;
mod markdown;
mod names;
mod outline;
mod places;
mod text;

pub use html::html;
pub use json::json;
pub use markdown::markdown;
pub use text::text;

/// What to say around a report, and how much of it to unfold.
#[derive(Debug, Default)]
pub struct Options {
    /// Ends the headline: "against HEAD".
    pub comparison: String,
    /// List every change, and give each an example.
    pub all: bool,
    /// Name every block in which a change occurs.
    pub sites: bool,
    /// End with every changed block in full.
    pub blocks: bool,
}
