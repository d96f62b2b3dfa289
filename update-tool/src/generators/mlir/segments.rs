//! Turns printed MLIR into checks, a run of them for each top-level operation.

use bstr::ByteSlice;
use testfile::{ir, scan};

use super::names::{Attributes, Naming, Values};
use crate::Release;
use crate::read::flags::Flags;

const LABEL: &str = "-LABEL: ";
const SAME: &str = "-SAME:  ";
/// As wide as the two above.
const PLAIN: &str = ":       ";
/// Arguments line up below the end of their label, unless it is longer than this.
const MAX_PADDING: usize = 20;
const SHORT_PADDING: usize = 4;

#[derive(Default)]
pub(super) struct Segment {
    /// Each with what goes between the prefix and the pattern.
    pub checks: Vec<(&'static str, Vec<u8>)>,
}

impl Segment {
    pub fn label(&self) -> Option<&[u8]> {
        self.checks.iter().find(|(suffix, _)| *suffix == LABEL).map(|(_, pattern)| &pattern[..])
    }

    /// The name of the operation, without its `@`.
    pub fn symbol(&self) -> Option<&[u8]> {
        Some(ir::global_name(self.label()?)?.0)
    }
}

/// The first segment is what comes before the first operation that has a region.
pub(super) fn segments(output: &[u8], flags: &Flags, release: Release) -> Vec<Segment> {
    let top_level = flags.starts_from_scope.unwrap_or(1);
    let (values, attributes) = (Values::new(flags), Attributes::new(flags));
    let mut builder =
        Builder { values, attributes, waiting: Vec::new(), current: Segment::default(), release };
    let mut segments = Vec::new();
    for line in scan::lines(output).map(<[u8]>::trim_ascii_end) {
        if line.is_empty() || line.starts_with(b"// -----") {
            continue;
        }
        if let Some(definition) = Attributes::split_definition(line) {
            builder.waiting.push(definition);
            continue;
        }
        let line = match line.trim_ascii_start() {
            // A block's label has a comment on its predecessors.
            [b'^', ..] => {
                line.rsplit_once_str("//").map_or(line, |(code, _)| code.trim_ascii_end())
            }
            [b'}', ..] => {
                builder.values.leave_scope();
                line
            }
            _ => line,
        };
        let level = builder.values.depth();
        if line.ends_with(b"{") {
            builder.values.enter_scope(line);
            if level == top_level {
                segments.push(std::mem::take(&mut builder.current));
            }
        }
        if level >= top_level {
            builder.add(&escape(line));
        }
    }
    segments.push(builder.current);
    segments
}

/// A `[` before a value would run into the brackets of its variable.
fn escape(line: &[u8]) -> Vec<u8> {
    line.replace("{{", r"{{\{\{}}").replace("[[", r"{{\[\[}}").replace("[%", r"{{\[}}%")
}

struct Builder<'a> {
    values: Values,
    attributes: Attributes,
    /// The definitions of attributes that the next label's segment will check.
    waiting: Vec<(&'a [u8], &'a [u8])>,
    current: Segment,
    release: Release,
}

impl Builder<'_> {
    fn add(&mut self, line: &[u8]) {
        let line = self.attributes.with_variables(line);
        let is_first = self.current.checks.is_empty();
        if is_first {
            self.values.start_afresh();
        }
        if is_first && !line.starts_with(b"%") {
            return self.add_heading(line);
        }
        let mut pieces = line.split_str("%");
        let mut pattern = pieces.next().unwrap_or_default().to_vec();
        pieces.for_each(|piece| self.values.write(piece, Naming::ByOperation, &mut pattern));
        self.current.checks.push((PLAIN, pattern));
    }

    /// A label can hold no variable, so each argument gets a line of its own.
    fn add_heading(&mut self, mut line: Vec<u8>) {
        for (name, value) in std::mem::take(&mut self.waiting) {
            let variable = self.attributes.define(name);
            let pattern = [
                format!("#[[{variable}:.+]] =").into_bytes(),
                self.attributes.with_variables(value),
            ];
            self.current.checks.push((": ", pattern.concat()));
        }
        let moves_attributes = self.release >= Release::Llvm23;
        if moves_attributes {
            line = self.attributes.with_variables(&line);
        }
        let mut pieces = line.split_str("%");
        let heading = pieces.next().unwrap_or_default();
        let (label, attributes) = heading
            .split_at(heading.find("#[[$").filter(|_| moves_attributes).unwrap_or(heading.len()));
        let padding =
            vec![b' '; if label.len() <= MAX_PADDING { label.len() } else { SHORT_PADDING }];
        self.current
            .checks
            .push((LABEL, if moves_attributes { label.trim_ascii_end() } else { label }.to_vec()));
        if !attributes.is_empty() {
            self.current.checks.push((SAME, [&padding, attributes.trim_ascii_end()].concat()));
        }
        for piece in pieces {
            let mut pattern = padding.clone();
            self.values.write(piece.trim_ascii_end(), Naming::ByArgument, &mut pattern);
            self.current.checks.push((SAME, pattern));
        }
    }
}
