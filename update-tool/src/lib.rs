//! Regenerates the CHECK lines of a test from its tools' output.

mod feed;

pub use feed::Feed;
