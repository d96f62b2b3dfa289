//! Search for fixed text.

/// How far to look before setting up a vectorised search pays off. Most checks match within a few bytes.
const NEARBY: usize = 64;

/// The offset of the first `needle` in `haystack`.
pub fn find_literal(haystack: &[u8], needle: &[u8], ignore_case: bool) -> Option<usize> {
    let Some(&first) = needle.first() else {
        return Some(0);
    };
    if ignore_case {
        let mut starts = memchr::memchr2_iter(
            first.to_ascii_lowercase(),
            first.to_ascii_uppercase(),
            haystack,
        );
        return starts.find(|&at| starts_with(&haystack[at..], needle, true));
    }
    let nearby = haystack.len().min(NEARBY);
    (0..nearby)
        .find(|&at| haystack[at] == first && haystack[at..].starts_with(needle))
        .or_else(|| Some(nearby + memchr::memmem::find(&haystack[nearby..], needle)?))
}

pub fn starts_with(text: &[u8], prefix: &[u8], ignore_case: bool) -> bool {
    let front = text.get(..prefix.len());
    front.is_some_and(|front| {
        if ignore_case {
            front.eq_ignore_ascii_case(prefix)
        } else {
            front == prefix
        }
    })
}
