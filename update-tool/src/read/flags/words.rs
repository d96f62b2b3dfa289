//! The quoting of `UTC_ARGS`, which is that of Python's `shlex`.
//!
//! It is not a shell's: `#` starts no comment, and `"\$"` keeps its backslash, as a regex needs.

/// The words of `text`, or `None` if a quote is left open.
pub(super) fn split(text: &str) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        let word = words.last_mut()?;
        match (quote, next) {
            (None, '"' | '\'') => quote = Some(next),
            (None, '\\') => word.push(chars.next()?),
            (None, ' ' | '\t') => words.push(String::new()),
            (Some(open), _) if open == next => quote = None,
            (Some('"'), '\\') => word.push(chars.next_if(is_escapable).unwrap_or('\\')),
            _ => word.push(next),
        }
    }
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}

/// `text` with the value of `--clang-args` as one word. LLVM's script records it as `['-a', '-b']`.
pub(super) fn without_python_list(text: &str) -> String {
    let rewrite = || {
        let (before, rest) = text.split_once("--clang-args ['")?;
        let (items, after) = rest.split_once("']")?;
        let words: Vec<String> = items.split("', '").map(quote_if_needed).collect();
        Some(format!("{before}--clang-args={}{after}", quote(&words.join(" "))))
    };
    rewrite().unwrap_or_else(|| text.to_owned())
}

fn is_escapable(next: &char) -> bool {
    matches!(next, '"' | '\\')
}

/// `word` in double quotes, with only the escapes that [`split`] needs to read it back.
pub(super) fn quote(word: &str) -> String {
    let mut quoted = String::from('"');
    let mut chars = word.chars().peekable();
    while let Some(next) = chars.next() {
        if next == '"' || next == '\\' && chars.peek().is_none_or(is_escapable) {
            quoted.push('\\');
        }
        quoted.push(next);
    }
    quoted + "\""
}

pub(super) fn quote_if_needed(word: &str) -> String {
    match word.contains([' ', '\t', '"', '\'', '\\']) {
        true => quote(word),
        false => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regexes_keep_their_backslashes() {
        let words = split(r#"--filter "\b(sp)\$" 'a "b' #c"#).unwrap();
        assert_eq!(words, ["--filter", r"\b(sp)\$", "a \"b", "#c"]);
        assert_eq!(split("\"open"), None);
    }

    #[test]
    fn quoted_words_read_back() {
        for word in [r"\bsp\b", r"a\\b", r#"say "x""#, r"end\", r#"\""#, "it's"] {
            assert_eq!(split(&quote(word)).unwrap(), [word]);
        }
        assert_eq!(quote(r"\bsp"), r#""\bsp""#);
    }
}
