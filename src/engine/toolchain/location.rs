//! Where one installation of LLVM keeps its tools.
//!
//! A build tree has `bin/llc`. Debian has `/usr/lib/llvm-22/bin/llc`, linked from `/usr/bin/llc-22`.
//! conda-forge has `bin/llc-22`, perhaps a link `bin/llc`, and the test utilities in `libexec/llvm`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

#[derive(Clone, Debug)]
pub struct Location {
    pub bin: PathBuf,
    /// What follows `llc` in its file name: nothing, or a version such as `-22`.
    pub suffix: String,
}

impl Location {
    /// The tools in a directory that the user named. Links are not followed: it may be a deliberate mix.
    pub fn in_directory(bin: &Path, major: Option<u32>) -> Option<Self> {
        let at = |suffix| {
            Some(Self { bin: bin.to_owned(), suffix }).filter(|at| is_executable(&at.llc()))
        };
        let only_version = || {
            let names = bin.read_dir().ok()?.flatten().map(|entry| entry.file_name());
            let mut suffixes: Vec<_> = names.filter_map(|name| llc_suffix(&name)).collect();
            suffixes.pop().filter(|_| suffixes.is_empty())
        };
        at(String::new()).or_else(|| at(format!("-{}", major?))).or_else(|| at(only_version()?))
    }

    /// The installation that an llc on PATH belongs to.
    pub fn around(llc: &Path) -> Option<Self> {
        let beside = |llc: &Path| {
            Some(Self { bin: llc.parent()?.to_owned(), suffix: llc_suffix(llc.file_name()?)? })
        };
        beside(&llc.canonicalize().ok()?).or_else(|| beside(llc))
    }

    pub fn llc(&self) -> PathBuf {
        self.bin.join(format!("llc{}", self.suffix))
    }

    /// The tool that belongs with this llc. Beside `llc-22` that is `opt-22`, since a plain `opt` there
    /// may be of any version.
    pub fn tool(&self, name: &OsStr) -> Option<PathBuf> {
        let mut file_name = name.to_owned();
        file_name.push(&self.suffix);
        let in_bin = self.bin.join(file_name);
        if !is_executable(&in_bin) {
            return Some(self.bin.join("../libexec/llvm").join(name))
                .filter(|path| is_executable(path));
        }
        Some(in_bin)
    }
}

fn llc_suffix(file_name: &OsStr) -> Option<String> {
    let suffix = file_name.to_str()?.strip_prefix("llc")?;
    let is_version = |text: &str| text.parse::<u32>().is_ok();
    (suffix.is_empty() || suffix.strip_prefix('-').is_some_and(is_version))
        .then(|| suffix.to_owned())
}

fn is_executable(path: &Path) -> bool {
    rustix::fs::access(path, Access::EXEC_OK).is_ok() && path.is_file()
}

/// Finds a command as a shell would: by its path if it has a slash, and otherwise in `search_path`.
pub fn which(name: &OsStr, search_path: &OsStr, cwd: &Path) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Some(cwd.join(name)).filter(|path| path.exists());
    }
    let mut candidates = std::env::split_paths(search_path).map(|dir| cwd.join(dir).join(name));
    candidates.find(|path| is_executable(path))
}
