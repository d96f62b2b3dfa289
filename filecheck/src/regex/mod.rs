//! POSIX extended regular expressions, as LLVM's engine reads and matches them.
//!
//! The leftmost match wins, the longest of those, and then each piece takes its longest share from
//! left to right. No crate has these rules, and a test has thousands of patterns that each run once,
//! so compiling must cost next to nothing: text goes straight to instructions, in reused buffers.
//! Nothing here recurses.

mod bracket;
mod literal;
mod machine;
mod parse;
mod program;
mod search;
mod set;

pub use literal::{Case, find_literal};
pub use program::Program;
pub use search::Searcher;

/// Why a regex is invalid, in LLVM's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("invalid collating element")]
    Collation,
    #[error("invalid character class")]
    Class,
    #[error("trailing backslash (\\)")]
    Escape,
    #[error("invalid backreference number")]
    Backreference,
    #[error("brackets ([ ]) not balanced")]
    Brackets,
    #[error("parentheses not balanced")]
    Parentheses,
    #[error("braces not balanced")]
    Braces,
    #[error("invalid repetition count(s)")]
    Count,
    #[error("invalid character range")]
    Range,
    #[error("repetition-operator operand invalid")]
    Operand,
    #[error("empty (sub)expression")]
    Empty,
    #[error("too large: nest fewer parentheses or counted repetitions")]
    TooLarge,
}

/// Appends `text` as a regex that matches just that.
pub fn escape(text: &[u8], regex: &mut Vec<u8>) {
    for &byte in text {
        if b"()^$|*+?.[]\\{}\0".contains(&byte) {
            regex.push(b'\\');
        }
        regex.push(byte);
    }
}
