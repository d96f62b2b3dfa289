//! Recognising a real llc or opt, and knowing when it has been rebuilt.
//!
//! Only a recognised tool is cached or started warm. A script, or a compiled wrapper, may depend on
//! anything, so it always runs for real.

pub mod binary;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::addresses::AddressRanges;
use super::decision::Ineligible;
use super::digest::{Digest, digest_of};
use super::job::{Job, Program};
use super::slots::Slots;
use super::stamp::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Llc,
    Opt,
}

impl Kind {
    fn of(job: &Job<'_>) -> Option<Self> {
        let path = match job.program.library {
            Some(_) => Path::new(job.argv.first()?),
            None => &job.program.path,
        };
        match testfile::Tool::named(path.file_name()?.to_str()?)?.output {
            testfile::Output::MachineCode => Some(Self::Llc),
            testfile::Output::Ir => Some(Self::Opt),
            _ => None,
        }
    }

    /// The first line of the tool's help, which a wrapper does not contain.
    fn signature(self) -> &'static [u8] {
        match self {
            Self::Llc => b"llvm system compiler\n",
            Self::Opt => b"llvm .bc -> .bc modular optimizer",
        }
    }
}

/// An executable and the shared libraries that it loads, as they were at one moment.
pub struct Build {
    /// Different for every build of any of the files.
    pub digest: Digest,
    /// Where a plain start of it may be mapped.
    pub address_ranges: AddressRanges,
    files: Vec<(PathBuf, Stamp)>,
}

impl Build {
    fn inspect(job: &Job<'_>, kind: Kind) -> Result<Self, Ineligible> {
        let Program { path, library } = job.program;
        let stamp = stamp_of(path)?;
        let signature = library.is_none().then(|| kind.signature());
        let mut files = vec![(path.clone(), stamp)];
        let executable = binary::inspect(job, signature)?;
        for path in executable.libraries.into_iter().chain(library.clone()) {
            let stamp = stamp_of(&path)?;
            files.push((path, stamp));
        }
        // Wait out the file system's clock tick, so that any further write changes a stamp.
        if let Some(delay) = files.iter().filter_map(|(_, stamp)| stamp.unsettled_for()).max() {
            std::thread::sleep(delay);
        }
        let address_ranges = AddressRanges::above(executable.lowest_address);
        Ok(Self { digest: digest_of(&files), address_ranges, files })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path.as_path())
    }

    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, stamp)| Stamp::of(path).is_ok_and(|now| now == *stamp))
    }
}

fn stamp_of(path: &Path) -> Result<Stamp, Ineligible> {
    Stamp::of(path).map_err(|_| Ineligible::BeingRebuilt)
}

/// The llc or opt that a job runs.
pub struct Tool {
    pub kind: Kind,
    pub build: Arc<Build>,
}

/// What decides which files a program loads: the program, and the loader's variables.
type Identity = (Program, Stamp, Vec<(OsString, OsString)>);

/// The programs inspected so far.
#[derive(Default)]
pub struct InspectedTools(Slots<Identity, Result<Arc<Build>, Ineligible>>);

impl InspectedTools {
    pub fn recognise(&self, job: &Job<'_>) -> Result<Tool, Ineligible> {
        let kind = Kind::of(job).ok_or(Ineligible::OtherProgram)?;
        let stamp = stamp_of(&job.program.path)?;
        let identity = (job.program.clone(), stamp, job.loader_variables().cloned().collect());
        let slot = self.0.get(identity.clone());
        let build = slot.get_or_init(|| Build::inspect(job, kind).map(Arc::new)).clone()?;
        if !build.is_current() {
            self.0.forget(&identity);
            return Err(Ineligible::BeingRebuilt);
        }
        Ok(Tool { kind, build })
    }
}
