//! Which LLVM a suite is run against.
//!
//! A green run against a compiler that the user did not mean is the worst possible result, so a choice
//! that cannot be honoured is an error and never a fallback.

mod location;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use testfile::LlvmVersion;

use self::location::Location;
pub use self::location::which;
use super::Engine;
use super::job::{Program, Status};

/// Whether the compiler is an installed tool, or a libLLVM driven by this program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum EngineChoice {
    /// Installed tools, or else the embedded engine for a suite that pins a version
    #[default]
    Auto,
    /// Only installed tools
    External,
    /// Only the embedded engine
    Embedded,
}

/// What the user and the suite ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ToolchainRequest {
    /// From `--llvm-bin`, `ATOMCHECK_LLVM_BIN` or the configuration. It wins over `major`.
    pub llvm_bin: Option<PathBuf>,
    /// The suite's `llvm = N`.
    pub major: Option<u32>,
    pub engine: EngineChoice,
    /// The suite's `allow-rust-llvm`. Without it, only `--engine embedded` uses Rust's fork of LLVM.
    pub allow_rust_llvm: bool,
    /// The user's PATH.
    pub search_path: OsString,
}

impl ToolchainRequest {
    fn may_use_rust_llvm(&self) -> bool {
        self.allow_rust_llvm || self.engine == EngineChoice::Embedded
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error(
        "there is no llc in {}, the directory given for LLVM's tools\n\
         Point --llvm-bin at the bin directory of an LLVM build or installation, or build llc there.",
        .0.display()
    )]
    NoLlcIn(PathBuf),
    #[error(
        "there is no llc on PATH\nPass --llvm-bin with the bin directory of your LLVM build, or {}",
        how_to_install(22)
    )]
    NoLlc,
    #[error(
        "these tests need LLVM {major}, but {}\nPass --llvm-bin with the bin directory of a build, or {}",
        if rejected.is_empty() { "it is not installed".to_owned() } else { rejected.join(", and ") },
        how_to_install(*major)
    )]
    NoSuchVersion { major: u32, rejected: Vec<String> },
    #[error(
        "`{} --version` {status}{}\nRepair or rebuild it, or pass --llvm-bin with another LLVM.",
        llc.display(),
        stderr.lines().next().map(|line| format!(": {line}")).unwrap_or_default()
    )]
    Broken { llc: PathBuf, status: Status, stderr: String },
    #[error(
        "--engine embedded contradicts --llvm-bin (or ATOMCHECK_LLVM_BIN, or `llvm-bin` in atomcheck.toml); drop one of them"
    )]
    EmbeddedNotApplicable,
}

fn how_to_install(major: u32) -> String {
    format!(
        "install LLVM {major}:\n  \
         Debian, Ubuntu:  sudo apt-get install llvm-{major} llvm-{major}-tools\n  \
         without root:    micromamba create -p ~/llvm-{major} -c conda-forge llvm-tools={major}\n                   \
         and put ~/llvm-{major}/bin on PATH"
    )
}

/// A command name that leads to no program.
#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("{}: command not found", .0.display())]
    NotFound(OsString),
    #[error(
        "there is no {} in {}, and one from elsewhere would be another compiler; build or install it there",
        .name.display(), .bin.display()
    )]
    NotInToolchain { name: OsString, bin: PathBuf },
}

/// One LLVM. It displays as the first line of a run's output.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub version: LlvmVersion,
    provider: Provider,
}

#[derive(Clone, Debug)]
enum Provider {
    /// Given by its directory or its version, so that no other LLVM may supply a missing compiler.
    AskedFor(Location),
    FirstOnPath(Location),
    Embedded(Program),
}

impl Toolchain {
    pub fn choose(request: &ToolchainRequest, engine: &Engine) -> Result<Self, ToolchainError> {
        let is_embedded = request.engine == EngineChoice::Embedded;
        match (&request.llvm_bin, request.major) {
            (None, Some(major)) => Self::pinned(major, request, engine),
            (None, None) if is_embedded => Self::pinned(embedded::MAJOR, request, engine),
            _ if is_embedded => Err(ToolchainError::EmbeddedNotApplicable),
            (Some(bin), major) => {
                let bin = std::path::absolute(bin).unwrap_or_else(|_| bin.clone());
                let location =
                    Location::in_directory(&bin, major).ok_or(ToolchainError::NoLlcIn(bin))?;
                Self::probe(Provider::AskedFor(location), engine)
            }
            (None, None) => {
                let location = on_path("llc", request).ok_or(ToolchainError::NoLlc)?;
                Self::probe(Provider::FirstOnPath(location), engine)
            }
        }
    }

    /// The first LLVM of the right version.
    fn pinned(
        major: u32,
        request: &ToolchainRequest,
        engine: &Engine,
    ) -> Result<Self, ToolchainError> {
        let installed = ["llc".to_owned(), format!("llc-{major}")]
            .into_iter()
            .filter(|_| request.engine != EngineChoice::Embedded)
            .filter_map(|name| on_path(&name, request))
            .map(Provider::AskedFor);
        let may_embed = request.engine != EngineChoice::External && major == embedded::MAJOR;
        let libraries = may_embed.then_some(request).into_iter().flat_map(embedded_programs);
        let mut rejected = Vec::new();
        for provider in installed.chain(libraries.map(Provider::Embedded)) {
            let origin = provider.origin().display().to_string();
            match Self::probe(provider, engine) {
                Ok(found) if found.version.major() == Some(major) => return Ok(found),
                Ok(found) => rejected.push(format!("{origin} is LLVM {}", found.version.number)),
                Err(_) => rejected.push(format!("{origin} does not run")),
            }
        }
        if may_embed && !request.may_use_rust_llvm() && embedded::chosen_library().is_none() {
            rejected.extend(embedded::rust_libraries().first().map(|library| {
                format!(
                    "{} is Rust's fork of LLVM, which needs --engine embedded or \
                     `allow-rust-llvm = true` in atomcheck.toml",
                    library.display()
                )
            }));
        }
        Err(ToolchainError::NoSuchVersion { major, rejected })
    }

    fn probe(provider: Provider, engine: &Engine) -> Result<Self, ToolchainError> {
        let llc = match &provider {
            Provider::AskedFor(location) | Provider::FirstOnPath(location) => {
                Program::new(location.llc())
            }
            Provider::Embedded(program) => program.clone(),
        };
        let output = engine.ask_version(&llc);
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
            return Err(ToolchainError::Broken { llc: llc.path, status: output.status, stderr });
        }
        Ok(Self { version: LlvmVersion::parse(&String::from_utf8_lossy(&output.stdout)), provider })
    }

    /// The directory to put first on the tests' PATH. The embedded engine has none.
    pub fn bin(&self) -> Option<&Path> {
        match &self.provider {
            Provider::AskedFor(location) | Provider::FirstOnPath(location) => Some(&location.bin),
            Provider::Embedded(_) => None,
        }
    }

    /// The program that a command name in a RUN line stands for, given that command's PATH and directory.
    pub fn resolve(
        &self,
        name: &OsStr,
        search_path: &OsStr,
        cwd: &Path,
    ) -> Result<Program, ResolveError> {
        let is_compiler = name == "llc" || name == "opt";
        let is_bare = !name.as_encoded_bytes().contains(&b'/');
        match &self.provider {
            Provider::Embedded(program) if is_compiler => return Ok(program.clone()),
            Provider::AskedFor(location) | Provider::FirstOnPath(location) if is_bare => {
                match location.tool(name) {
                    Some(path) => return Ok(Program::new(path)),
                    None if is_compiler && matches!(self.provider, Provider::AskedFor(_)) => {
                        let (name, bin) = (name.to_owned(), location.bin.clone());
                        return Err(ResolveError::NotInToolchain { name, bin });
                    }
                    None => {}
                }
            }
            _ => {}
        }
        which(name, search_path, cwd)
            .map(Program::new)
            .ok_or_else(|| ResolveError::NotFound(name.to_owned()))
    }
}

impl Provider {
    /// The file by which to name this LLVM: its llc, or the embedded engine's library.
    fn origin(&self) -> PathBuf {
        match self {
            Self::AskedFor(location) | Self::FirstOnPath(location) => location.llc(),
            Self::Embedded(program) => program.library.clone().unwrap_or_default(),
        }
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.bin().is_none() { "embedded " } else { "" };
        write!(f, "{kind}LLVM {} ({})", self.version.number, self.provider.origin().display())
    }
}

fn on_path(name: &str, request: &ToolchainRequest) -> Option<Location> {
    let cwd = std::env::current_dir().unwrap_or_default();
    Location::around(&which(name.as_ref(), &request.search_path, &cwd)?)
}

/// This program, paired with each libLLVM that it may use, best first.
fn embedded_programs(request: &ToolchainRequest) -> Vec<Program> {
    let libraries = match embedded::chosen_library() {
        Some(chosen) => vec![chosen],
        None if request.may_use_rust_llvm() => {
            [embedded::system_libraries(), embedded::rust_libraries()].concat()
        }
        None => embedded::system_libraries(),
    };
    let with_library =
        |library| Some(Program { path: std::env::current_exe().ok()?, library: Some(library) });
    libraries.into_iter().filter_map(with_library).collect()
}
