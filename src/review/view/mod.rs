//! The forms of a report: text, Markdown, JSON and one HTML page.

mod bundle;
mod example;
mod json;
mod markdown;
pub mod matrix;
mod names;
mod new_runs;
mod outline;
mod page;
mod places;
mod sizes;
mod text;

pub use json::json;
pub use markdown::markdown;
pub use page::html;
pub use text::text;

/// What to say around a report, and how much of it to unfold.
#[derive(Debug, Default)]
pub struct Options {
    /// Ends the headline: "against HEAD".
    pub comparison: String,
    /// What to call the earlier and the later version. `None` if they are two RUN lines.
    pub sides: Option<[String; 2]>,
    /// List every change, and give each an example.
    pub all: bool,
    /// Name every block in which a change occurs.
    pub sites: bool,
    /// End with every changed block in full.
    pub blocks: bool,
}
