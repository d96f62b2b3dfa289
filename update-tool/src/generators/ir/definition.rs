//! The lines of a module that define globals, and the parts of them that no check should hold.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use testfile::scan::{self, Cursor};

/// The kinds of definition. Each is shared among prefixes as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    NumberedVariables,
    NamedVariables,
    AttributeGroups,
    Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'a> {
    /// Where it stands in the output. Runs share their definitions only if this agrees too.
    pub offset: usize,
    pub line: &'a [u8],
}

impl Category {
    pub fn definitions(self, module: &[u8]) -> Vec<Definition<'_>> {
        let opening: &[u8] = match self {
            Self::NumberedVariables | Self::NamedVariables => b"\n@",
            Self::AttributeGroups => b"\nattributes #",
            Self::Metadata => b"\n!",
        };
        let first = module.starts_with(&opening[1..]).then_some(0);
        let offsets = first.into_iter().chain(memmem::find_iter(module, opening).map(|at| at + 1));
        let lines = offsets.filter_map(|offset| {
            Some(Definition { offset, line: Cursor::new(module, offset).next()? })
        });
        lines.filter(|definition| self.admits(&definition.line[opening.len() - 1..])).collect()
    }

    /// `text` is a line without its sigil.
    fn admits(self, text: &[u8]) -> bool {
        let (name, rest) =
            scan::split_while(text, |byte| scan::is_identifier(byte) || b"$\"\\.-".contains(&byte));
        let Some(value) = rest.strip_prefix(b" = ").filter(|_| !name.is_empty()) else {
            return false;
        };
        let numbered = name.iter().all(u8::is_ascii_digit);
        match self {
            Self::NumberedVariables => numbered,
            Self::NamedVariables => !numbered,
            Self::AttributeGroups => {
                numbered
                    && value.starts_with(b"{")
                    && value.find_byte(b'}') == Some(value.len() - 1)
            }
            Self::Metadata => {
                numbered && value.strip_prefix(b"distinct ").unwrap_or(value).starts_with(b"!")
            }
        }
    }
}

/// Those of the metadata `nodes` that can be reached from `roots`.
pub fn reachable<'a, 'r>(
    nodes: &[Definition<'a>],
    roots: impl Iterator<Item = &'r [u8]>,
) -> Vec<Definition<'a>> {
    let symbol = |node: &Definition<'a>| references(node.line).next().unwrap_or_default();
    let mut unvisited: FxHashMap<&[u8], &[u8]> =
        nodes.iter().map(|node| (symbol(node), node.line)).collect();
    let mut pending: Vec<&[u8]> = roots.filter_map(|root| unvisited.remove(root)).collect();
    while let Some(line) = pending.pop() {
        pending.extend(references(line).filter_map(|symbol| unvisited.remove(symbol)));
    }
    nodes.iter().filter(|node| !unvisited.contains_key(symbol(node))).copied().collect()
}

/// Each `!7` in a text.
pub fn references(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let symbols = memchr::memchr_iter(b'!', line)
        .map(|at| &line[at..=at + scan::split_digits(&line[at + 1..]).0.len()]);
    symbols.filter(|symbol| symbol.len() > 1)
}

/// Whether `all` has the line of each of `some`.
pub fn includes(all: &[Definition], some: &[Definition]) -> bool {
    let lines: FxHashSet<&[u8]> = all.iter().map(|definition| definition.line).collect();
    some.iter().all(|definition| lines.contains(definition.line))
}

fn ascii_regex(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the regex is a valid constant")
}

/// Writes `i32 255` as `i32 [[#0xff]]`.
pub fn with_hex_integers(line: &[u8]) -> Cow<'_, [u8]> {
    static INTEGER: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r"\b(i[0-9]+) ([0-9]+)"));
    INTEGER.replace_all(line, |found: &regex::bytes::Captures| {
        match scan::lossy(&found[2]).parse::<u128>() {
            Ok(number) => format!("{} [[#{number:#x}]]", found[1].as_bstr()).into_bytes(),
            Err(_) => found[0].to_vec(),
        }
    })
}

/// Puts wildcards for a compiler's version and for the folders of a source file.
pub fn without_build_details(pattern: &[u8]) -> Vec<u8> {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| ascii_regex(r#""(?:.+ )?(\w+ version )[\d.]+[^" ]*(?: \([^)]+\))?"#));
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| ascii_regex(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )".+""#));

    let mut pattern = pattern.to_vec();
    if pattern.contains_str(" version ") {
        pattern = VERSION.replace_all(&pattern, br#""{{.*}}${1}{{.*}}"#).into_owned();
    }
    if pattern.contains_str("!DIFile(") {
        pattern = FILE.replace_all(&pattern, b"${1}{{.*}}${2}{{.*}}").into_owned();
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &[u8] = b"@0 = global i8 0\n@name = global i8 1\n!llvm.ident = !{!3}\n\
        !0 = distinct !{!0, !2}\n!1 = !{}\n!2 = !{!\"leaf\"}\n";

    fn lines(definitions: &[Definition]) -> Vec<String> {
        definitions.iter().map(|definition| scan::lossy(definition.line)).collect()
    }

    #[test]
    fn variables_are_numbered_or_named() {
        assert_eq!(lines(&Category::NumberedVariables.definitions(MODULE)), ["@0 = global i8 0"]);
        assert_eq!(lines(&Category::NamedVariables.definitions(MODULE)), ["@name = global i8 1"]);
    }

    #[test]
    fn nodes_are_reached_through_cycles() {
        let reached = reachable(&Category::Metadata.definitions(MODULE), [&b"!0"[..]].into_iter());
        assert_eq!(lines(&reached), ["!0 = distinct !{!0, !2}", "!2 = !{!\"leaf\"}"]);
    }

    #[test]
    fn build_details_become_wildcards() {
        let producer = without_build_details(
            br#"producer: "Vendor clang version 22.0.0git (abc 123)", flags: 1"#,
        );
        assert_eq!(producer.as_bstr(), r#"producer: "{{.*}}clang version {{.*}}", flags: 1"#);
        let file = without_build_details(br#"!DIFile(filename: "/src/a.c", directory: "/build")"#);
        assert_eq!(file.as_bstr(), r#"!DIFile(filename: "{{.*}}a.c", directory: {{.*}})"#);
    }
}
