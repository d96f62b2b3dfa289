//! Knowing what a program is made of, and when it has been rebuilt.

mod binary;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::addresses::{RANDOM_MAPPINGS, Sighting};
use super::contents::Contents;
use super::decision::Ineligible;
use super::digest::{Digest, digest_of};
use super::job::{Job, Program};
use super::preloaded::Library;
use super::slots::Slots;
use super::stamp::Stamp;

/// LLVM's support library prints this, so every tool that is built on LLVM holds it.
const LLVM_SIGNATURE: &[u8] = b"LLVM ERROR: ";
/// Linux starts a fixed executable's heap at most 1 GiB after its end, and the heap may grow.
const FIXED_HEAP_SPAN: u64 = 4 << 30;

/// A tool whose lexer we know, and so which comments it ignores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Llc,
    Opt,
}

impl Compiler {
    /// What the job's program is called. It may still be something else.
    fn named_by(job: &Job<'_>) -> Option<Self> {
        let path = match job.program.library {
            Some(_) => Path::new(job.argv.first()?),
            None => &job.program.path,
        };
        let name = testfile::Tool::named(path.file_name()?.to_str()?)?.name;
        [("llc", Self::Llc), ("opt", Self::Opt)].into_iter().find(|it| it.0 == name).map(|it| it.1)
    }

    /// The first line of the tool's help, which another program does not contain.
    fn signature(self) -> &'static [u8] {
        match self {
            Self::Llc => b"llvm system compiler\n",
            Self::Opt => b"llvm .bc -> .bc modular optimizer",
        }
    }
}

/// An executable and the shared libraries that it loads, as they were at one moment.
pub struct Tool {
    /// Different for every build of any of the files, and for every copy.
    pub identity: Digest,
    pub real_path: PathBuf,
    pub compiler: Option<Compiler>,
    /// Where the executable ends, if it has a fixed address.
    fixed_end: Option<u64>,
    /// The executable first.
    pub files: Vec<(PathBuf, Stamp)>,
    content_digest: OnceLock<Option<Digest>>,
    is_built_on_llvm: OnceLock<bool>,
}

impl Tool {
    fn inspect(job: &Job<'_>, preloaded: &Library) -> Result<Self, Ineligible> {
        let Program { path, library } = job.program;
        let mut files = vec![(path.clone(), stamp_of(path)?)];
        let real_path = path.canonicalize().map_err(|_| Ineligible::BeingRebuilt)?;
        let executable = binary::inspect(job, &real_path, preloaded)?;
        for path in executable.libraries.into_iter().chain(library.clone()) {
            let stamp = stamp_of(&path)?;
            files.push((path, stamp));
        }
        let is_genuine = |it: &Compiler| library.is_some() || binary::holds(path, it.signature());
        let compiler = Compiler::named_by(job).filter(is_genuine);
        // Wait out the file system's clock tick, so that any further write changes a stamp.
        if let Some(delay) = files.iter().filter_map(|(_, stamp)| stamp.unsettled_for()).max() {
            std::thread::sleep(delay);
        }
        Ok(Self {
            identity: digest_of(&files),
            real_path,
            compiler,
            fixed_end: executable.fixed_end,
            files,
            content_digest: OnceLock::new(),
            is_built_on_llvm: OnceLock::new(),
        })
    }

    /// The same for equal files on any machine. `None` if one of them has changed meanwhile.
    pub fn content_digest(&self, contents: &Contents) -> Option<Digest> {
        *self.content_digest.get_or_init(|| {
            let each = self.files.iter().map(|(path, stamp)| contents.of(path, *stamp).ok());
            Some(digest_of(&each.collect::<Option<Vec<_>>>()?))
        })
    }

    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, stamp)| Stamp::of(path).is_ok_and(|now| now == *stamp))
    }

    pub fn is_built_on_llvm(&self) -> bool {
        let is_llvm = |(path, _): &(PathBuf, Stamp)| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libLLVM"))
        };
        *self.is_built_on_llvm.get_or_init(|| {
            self.compiler.is_some()
                || self.files.iter().any(is_llvm)
                || binary::holds(&self.real_path, LLVM_SIGNATURE)
        })
    }

    /// Whether `number` may be an address in a new process of this tool.
    pub fn classify(&self, number: u64) -> Sighting {
        let is_in_heap = |end: u64| (end..end.saturating_add(FIXED_HEAP_SPAN)).contains(&number);
        match RANDOM_MAPPINGS.contains(&number) || self.fixed_end.is_some_and(is_in_heap) {
            true => Sighting::Possible,
            false => Sighting::None,
        }
    }
}

fn stamp_of(path: &Path) -> Result<Stamp, Ineligible> {
    Stamp::of(path).map_err(|_| Ineligible::BeingRebuilt)
}

/// What decides which files a program loads, and what it acts as.
type Identity = (Program, Option<OsString>, Stamp, Vec<(OsString, OsString)>);

/// The programs inspected so far.
#[derive(Default)]
pub struct InspectedTools(Slots<Identity, Result<Arc<Tool>, Ineligible>>);

impl InspectedTools {
    pub fn recognise(&self, job: &Job<'_>, preloaded: &Library) -> Result<Arc<Tool>, Ineligible> {
        let stamp = stamp_of(&job.program.path)?;
        let role = job.program.library.as_ref().and(job.argv.first()).cloned();
        let variables = job.loader_variables().cloned().collect();
        let identity = (job.program.clone(), role, stamp, variables);
        let slot = self.0.get(identity.clone());
        let tool = slot.get_or_init(|| Tool::inspect(job, preloaded).map(Arc::new)).clone()?;
        if !tool.is_current() {
            self.0.forget(&identity);
            return Err(Ineligible::BeingRebuilt);
        }
        Ok(tool)
    }
}
