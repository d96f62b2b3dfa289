//! What a test's extension says about it.

use std::path::Path;

use testfile::Source;

#[derive(Clone, Copy)]
pub(crate) struct FileType {
    /// Starts the lines of the header and the footer.
    pub comment: &'static str,
    pub is_mir: bool,
    is_ir: bool,
}

impl FileType {
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().and_then(|it| it.to_str());
        let comment = match extension {
            Some("mir" | "txt") => "#",
            Some("s") => "//",
            _ => ";",
        };
        Self { comment, is_mir: extension == Some("mir"), is_ir: extension == Some("ll") }
    }

    /// Under any other extension, IR is known by the `;` before its RUN lines.
    pub fn is_ir_or_mir(self, source: &Source) -> bool {
        let is_ir_comment = |index: usize| source.lines[index].trimmed().starts_with(b";");
        self.is_ir || self.is_mir || source.lines_with("RUN:").all(is_ir_comment)
    }
}
