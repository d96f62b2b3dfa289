//! The `target` and `source_filename` definitions that open a textual module.
//!
//! The parser takes default alignments from the data layout, so the target's must be in place before
//! it reads a function. The C API cannot hand one to the parser, so it is added to the text.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// One definition, after any blanks and comments.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\A(?:\s|;[^\r\n]*[\r\n]|/\*(?s:.)*?\*/)*(?:target\s+(triple|datalayout)|source_filename)\s*=\s*"([^"]*)""#)
        .expect("a valid pattern")
});

#[derive(Debug, Default, PartialEq, Eq)]
pub struct ModuleHeader {
    pub triple: Option<String>,
    pub has_layout: bool,
    /// The offset just past the last definition.
    end: usize,
}

impl ModuleHeader {
    pub fn scan(source: &[u8]) -> Self {
        let mut header = Self::default();
        while let Some(definition) = DEFINITION.captures(&source[header.end..]) {
            let value = String::from_utf8_lossy(&definition[2]).into_owned();
            match definition.get(1).map(|key| key.as_bytes()) {
                Some(b"triple") => header.triple = Some(value).filter(|triple| !triple.is_empty()),
                Some(_) => header.has_layout = !value.is_empty(),
                None => {}
            }
            header.end += definition[0].len();
        }
        header
    }

    /// `source` with `layout` as its last data layout, which is the one that counts. No line moves.
    pub fn with_layout(&self, source: &[u8], layout: &str) -> Vec<u8> {
        let (header, body) = source.split_at(self.end);
        [header, format!(" target datalayout = \"{layout}\" ").as_bytes(), body].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_goes_after_the_modules_own() {
        let source =
            b"; a\ntarget datalayout = \"e\" ; b\n\ntarget  triple=\"r600\"\n@g = global i8 0\n";
        let header = ModuleHeader::scan(source);
        assert_eq!(header.triple.as_deref(), Some("r600"));
        assert!(header.has_layout);
        assert!(
            header
                .with_layout(source, "E")
                .ends_with(b"\"r600\" target datalayout = \"E\" \n@g = global i8 0\n")
        );
    }

    #[test]
    fn a_comment_defines_nothing() {
        let source =
            b"; CHECK: target triple = \"r600\"\n/* target triple = \"r600\" */ declare void @f()";
        assert_eq!(ModuleHeader::scan(source), ModuleHeader::default());
    }
}
