//! What a function's input asks of the memory model.

use std::sync::LazyLock;

use regex::bytes::Regex;
use testfile::expected::Function;

/// Whether a function's input asks for any ordering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Nothing,
    Ordering,
}

/// The lines of a function's input that ask for ordering.
pub fn synchronising_lines<'t>(
    function: &Function<'t>,
) -> impl Iterator<Item = &'t [u8]> + use<'t> {
    static ASKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("atomic|cmpxchg |fence |volatile |barrier|!nontemporal").expect("a valid regex")
    });
    let body = function.code().skip(1).filter(|line| !line.ends_with(b":"));
    body.filter(|line| ASKS.is_match(line))
}
