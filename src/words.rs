//! Small pieces of English that every report needs.

/// "1 test", "2 tests", "1,024 prefixes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with(['s', 'x']) => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(number))
}

/// "18,000".
pub fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// "a, b and 3 more", naming at most `limit` items.
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>, limit: usize) -> String {
    let items: Vec<S> = items.into_iter().collect();
    let named: Vec<&str> = items.iter().take(limit).map(S::as_ref).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {} more", named.join(", "), grouped(more)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_well() {
        assert_eq!(count(1, "test"), "1 test");
        assert_eq!(count(1_002_003, "prefix"), "1,002,003 prefixes");
        assert_eq!(list(["a", "b"], 2), "a, b");
        assert_eq!(list(["a", "b", "c"], 1), "a and 2 more");
    }
}
