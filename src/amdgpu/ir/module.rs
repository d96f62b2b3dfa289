//! What functions refer to outside themselves: attribute groups and metadata.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use testfile::ir::{self, syntax};
use testfile::{Line, Source};

/// The top-level definitions of one file.
#[derive(Debug, Default)]
pub struct Module<'a> {
    attribute_groups: FxHashMap<&'a [u8], &'a [u8]>,
    metadata: FxHashMap<&'a [u8], &'a [u8]>,
}

impl<'a> Module<'a> {
    pub fn parse(source: &Source<'a>) -> Self {
        let mut module = Self::default();
        for line in source.lines.iter().map(Line::trimmed) {
            if let Some(node) = line.strip_prefix(b"!") {
                let name = syntax::name(node);
                module.metadata.insert(name, ir::code(&node[name.len()..]));
            } else if let Some(group) = line.strip_prefix(b"attributes #") {
                module.attribute_groups.insert(syntax::name(group), ir::code(group));
            }
        }
        module
    }

    /// The value of a string attribute, written in a function's `header` or in one of its groups.
    /// It is empty for an attribute without one.
    pub(super) fn attribute(&self, header: &'a [u8], key: &str) -> Option<&'a str> {
        let groups =
            syntax::names_after(header, "#").filter_map(|id| self.attribute_groups.get(id));
        let mut places = std::iter::once(header).chain(groups.copied());
        let (_, rest) = places.find_map(|place| place.split_once_str(key))?;
        let value = rest
            .trim_ascii_start()
            .strip_prefix(b"=")
            .and_then(|it| syntax::between(it, "\"", "\""));
        value.unwrap_or_default().to_str().ok()
    }

    /// The (prefix, suffix) tags of an `!mmra` attachment, which is one tag or a tuple of them.
    pub(super) fn tags(&self, attachment: &'a [u8]) -> Vec<(&'a [u8], &'a [u8])> {
        let referenced = |node: &'a [u8]| {
            syntax::names_after(node, "!").filter_map(|id| self.metadata.get(id).copied())
        };
        let mut nodes: Vec<_> = std::iter::once(attachment).chain(referenced(attachment)).collect();
        nodes.extend(referenced(attachment).flat_map(referenced));
        let strings: Vec<_> =
            nodes.iter().flat_map(|node| node.split_str("\"").skip(1).step_by(2)).collect();
        strings.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
    }
}
