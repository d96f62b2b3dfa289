//! Remembers the tests in which the audit and the digest's check found nothing to say.
//!
//! Both read the test and no compiler's output, so they would say the same after every rebuild. Any
//! finding, and anything that they left out, is worked out anew in each run.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files;
use crate::review::golden;
use crate::suite::Parsed;

/// A file for each test, with the hash of all that its last clean check depended on.
pub struct Clearance {
    file: PathBuf,
    key: blake3::Hash,
}

impl Clearance {
    /// `None` if the test's suite asks for neither check, or an input cannot be read.
    pub fn of(parsed: &Parsed, state_dir: &Path) -> Option<Self> {
        let (test, suite) = (parsed.test, &parsed.test.suite);
        let config = suite.config.as_ref().filter(|it| it.audit || it.golden.is_some())?;
        let digest = golden::path(test).map(|path| files::read(&path)).transpose().ok()?;
        // Another build of atomcheck may have other rules.
        let rules = fs::metadata("/proc/self/exe").ok()?;
        let rules = (rules.dev(), rules.ino(), rules.ctime(), rules.ctime_nsec());
        let versions = (suite.compiler_version, suite.checkout_version);
        let setting = format!("{:?}", (rules, config, versions, parsed.feeds().ok()?));
        let mut hasher = blake3::Hasher::new();
        for part in [setting.as_bytes(), parsed.text(), &digest.unwrap_or_default()] {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        let name = blake3::hash(test.path.as_os_str().as_encoded_bytes()).to_string();
        Some(Self { file: state_dir.join("cleared").join(name), key: hasher.finalize() })
    }

    pub fn is_granted(&self) -> bool {
        fs::read(&self.file).is_ok_and(|stored| stored == self.key.as_bytes())
    }

    pub fn grant(&self) {
        // Without the file the next run only checks again.
        let _ = files::write_state(&self.file, self.key.as_bytes());
    }
}
