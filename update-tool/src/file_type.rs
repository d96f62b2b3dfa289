//! What a test's extension says about it.

use std::path::Path;

#[derive(Clone, Copy)]
pub(crate) struct FileType {
    /// Starts the lines of the header and the footer.
    pub comment: &'static str,
    pub is_mir: bool,
}

impl FileType {
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().and_then(|it| it.to_str());
        let comment = match extension {
            Some("mir" | "txt") => "#",
            Some("s") => "//",
            _ => ";",
        };
        Self { comment, is_mir: extension == Some("mir") }
    }
}
