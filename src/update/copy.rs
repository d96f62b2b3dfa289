//! A temporary copy of a test, for running tools on a text that is not yet, or never will be, the file's.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::problem::Problem;
use crate::engine::interrupt::ScratchDir;

/// It is removed when this is dropped.
pub struct TestCopy {
    folder: ScratchDir,
    pub path: PathBuf,
}

impl TestCopy {
    /// A file with the name of `original` that holds `text`.
    pub fn new(original: &Path, text: &[u8]) -> Result<Self, Problem> {
        Self::try_new(original, text).map_err(Problem::TemporaryCopy)
    }

    fn try_new(original: &Path, text: &[u8]) -> io::Result<Self> {
        let naming = text.lines().filter(|line| names_neighbour(line));
        // How many folders the test looks into, going up from its own.
        let reach = naming.map(|line| 1 + line.find_iter("..").count()).max().unwrap_or(0);
        let mut steps: Vec<&Path> = original.ancestors().take(reach.max(1)).collect();
        steps.retain(|step| step.file_name().is_some());
        let folder = ScratchDir::new()?;
        let mut path = folder.path().to_owned();
        for step in steps.into_iter().rev() {
            fs::create_dir_all(&path)?;
            let neighbours = step.parent().filter(|_| reach > 0).map(fs::read_dir).transpose()?;
            for entry in neighbours.into_iter().flatten().flatten().filter(|it| it.path() != step) {
                symlink(entry.path(), path.join(entry.file_name()))?;
            }
            path.extend(step.file_name());
        }
        fs::write(&path, text)?;
        Ok(Self { folder, path })
    }

    pub fn is_named_in(&self, text: &[u8]) -> bool {
        text.contains_str(self.folder.path().as_os_str().as_encoded_bytes())
    }
}

/// Whether a line names another file, relative to the test.
fn names_neighbour(line: &[u8]) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| line.contains_str(word));
    has_any(&["%S", "%p"]) || line.contains(&b'"') && has_any(&["include", "import", "embed"])
}
