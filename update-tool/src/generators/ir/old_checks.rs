//! Finds the checks that a function had before, whose variable names are worth keeping.

use std::borrow::Cow;

use filecheck::Kind;
use rustc_hash::FxHashMap;

use testfile::Line;
use testfile::ir;

/// The function that a label is for. As in LLVM's script, it must go up to the parenthesis, which
/// rules out labels with signatures before version 3.
pub fn labelled_function(label: &[u8]) -> Option<Cow<'_, [u8]>> {
    let (name, after) = ir::global_name(label)?;
    after.trim_ascii_start().starts_with(b"(").then(|| ir::symbol(name))
}

/// The lines after a label, with its prefix.
type OldBlock<'a> = (&'a str, &'a [Line<'a>]);

/// For each function and prefix, the lines after its label.
#[derive(Default)]
pub struct OldChecks<'a>(FxHashMap<Cow<'a, [u8]>, Vec<OldBlock<'a>>>);

impl<'a> OldChecks<'a> {
    pub fn read(lines: &'a [Line<'a>]) -> Self {
        let mut blocks: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, line) in lines.iter().enumerate() {
            let Some((prefix, Kind::Label)) = line.check() else {
                continue;
            };
            if let Some(name) = labelled_function(line.pattern()) {
                blocks.entry(name).or_default().push((prefix, &lines[index + 1..]));
            }
        }
        Self(blocks)
    }

    /// The patterns of the function's body under `prefix`.
    pub fn patterns(&self, name: &[u8], prefix: &str) -> Vec<&'a [u8]> {
        let block =
            self.0.get(name).and_then(|blocks| blocks.iter().rfind(|block| block.0 == prefix));
        let lines = block.map_or(&[][..], |block| block.1).iter();
        let lines = lines
            .take_while(|line| line.prefix() == Some(prefix) && line.kind() != Some(Kind::Label));
        lines.filter(|line| line.kind() != Some(Kind::Same)).map(Line::pattern).collect()
    }
}
