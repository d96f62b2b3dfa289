//! Finds the checks that a function had before, whose variable names are worth keeping.

use filecheck::Kind;
use rustc_hash::FxHashMap;

use crate::layout::defined_name;
use crate::source::Line;

/// For each function and prefix, the lines after its label.
#[derive(Default)]
pub struct OldChecks<'a>(FxHashMap<Vec<u8>, Vec<(&'a str, &'a [Line<'a>])>>);

impl<'a> OldChecks<'a> {
    pub fn read(lines: &'a [Line<'a>]) -> Self {
        let mut blocks: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut define = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let Some((prefix, Kind::Label)) = line.check else {
                continue;
            };
            // As in LLVM's script, only a label that goes up to the parenthesis counts.
            define.clear();
            define.extend_from_slice(b"define ");
            define.extend_from_slice(line.pattern());
            if let Some(name) = defined_name(&define) {
                blocks
                    .entry(name.into_owned())
                    .or_default()
                    .push((prefix, &lines[index + 1..]));
            }
        }
        Self(blocks)
    }

    /// The patterns of the function's body under `prefix`.
    pub fn patterns(&self, name: &[u8], prefix: &str) -> Vec<&'a [u8]> {
        let block = self
            .0
            .get(name)
            .and_then(|blocks| blocks.iter().rfind(|block| block.0 == prefix));
        let lines = block.map_or(&[][..], |block| block.1).iter();
        let lines = lines
            .take_while(|line| line.prefix() == Some(prefix) && line.kind() != Some(Kind::Label));
        lines
            .filter(|line| line.kind() != Some(Kind::Same))
            .map(Line::pattern)
            .collect()
    }
}
