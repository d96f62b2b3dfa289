//! Search for fixed text.

use crate::bytes::{BLOCK, mask};

/// How far to look before setting up a proper searcher pays off. The next label is usually within this.
const NEARBY: usize = 8192;

/// Whether a letter matches only its own case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Case {
    #[default]
    Exact,
    Ignored,
}

/// The offset of the first `needle` in `haystack`.
pub fn find_literal(haystack: &[u8], needle: &[u8], case: Case) -> Option<usize> {
    let (Some(&first), Some(&last)) = (needle.first(), needle.last()) else {
        return Some(0);
    };
    if case == Case::Ignored {
        let mut starts =
            memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), haystack);
        return starts.find(|&at| starts_with(&haystack[at..], needle, case));
    }
    let last_bytes = haystack.get(needle.len() - 1..)?;
    for from in (0..NEARBY).step_by(BLOCK) {
        let Some((firsts, lasts)) =
            haystack[from..].first_chunk().zip(last_bytes[from..].first_chunk())
        else {
            return (from..last_bytes.len())
                .find(|&at| haystack[at] == first && haystack[at..].starts_with(needle));
        };
        let mut candidates = mask(firsts, [first]) & mask(lasts, [last]);
        while candidates != 0 {
            let at = from + candidates.trailing_zeros() as usize;
            if haystack[at..].starts_with(needle) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
    }
    Some(NEARBY + memchr::memmem::find(&haystack[NEARBY..], needle)?)
}

pub fn starts_with(text: &[u8], prefix: &[u8], case: Case) -> bool {
    let front = text.get(..prefix.len());
    front.is_some_and(|front| {
        if case == Case::Ignored { front.eq_ignore_ascii_case(prefix) } else { front == prefix }
    })
}
