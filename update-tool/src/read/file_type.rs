//! What a test's extension says about it.

use std::path::Path;

use testfile::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileType {
    Ir,
    Mir,
    Assembly,
    /// For the disassembler, bytes in hexadecimal.
    Text,
    Mlir,
    Other,
}

impl FileType {
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|it| it.to_str()) {
            Some("ll") => Self::Ir,
            Some("mir") => Self::Mir,
            Some("s") => Self::Assembly,
            Some("txt") => Self::Text,
            Some("mlir") => Self::Mlir,
            _ => Self::Other,
        }
    }

    /// Under any other extension, IR is known by the `;` before its RUN lines.
    pub fn is_ir_or_mir(self, source: &Source) -> bool {
        let is_ir_comment = |index: usize| source.lines[index].trimmed().starts_with(b";");
        matches!(self, Self::Ir | Self::Mir) || source.lines_with("RUN:").all(is_ir_comment)
    }
}
