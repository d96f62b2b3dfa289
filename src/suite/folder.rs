//! The settings of one folder of tests, and lit's defaults for them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use super::clang;
use super::condition::Features;
use super::googletest;
use super::substitute::Substitution;
use super::targets;
use crate::engine::{self, Toolchain};
use crate::shell::{Environment, verbatim};

pub(super) const SUFFIXES: [&str; 6] = [".ll", ".mir", ".mlir", ".s", ".test", ".txt"];
/// What `llvm/test` has besides.
pub(super) const CHECKOUT_SUFFIXES: [&str; 3] = [".c", ".spv", ".yaml"];
const EXCLUDES: [&str; 4] = ["Inputs", "CMakeLists.txt", "LICENSE.txt", "README.txt"];

/// The variables that a test inherits, so that the rest cannot change its result.
const INHERITED: [&str; 9] = [
    "FILECHECK_OPTS",
    "HOME",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LIBRARY_PATH",
    "LLVM_PROFILE_FILE",
    "PATH",
    "SOURCE_DATE_EPOCH",
    "TERM",
];
/// The sanitizers' variables, such as `ASAN_OPTIONS`, are inherited too.
const INHERITED_ENDINGS: [&str; 2] = ["SAN_OPTIONS", "_SYMBOLIZER_PATH"];

#[derive(Clone, Debug, Deserialize)]
pub struct Folder {
    pub(super) suffixes: Vec<String>,
    /// Names of files and folders.
    pub(super) excludes: Vec<String>,
    pub(super) substitutions: Vec<Substitution>,
    pub(super) recursion_limit: Option<usize>,
    pub(super) features: Features,
    /// Why none of its tests applies.
    pub unsupported: Option<String>,
    /// The class of its lit test format, if that does anything but run RUN lines.
    pub(super) other_format: Option<String>,
    pub(super) googletest: Option<googletest::Format>,
    #[serde(deserialize_with = "environment_from_map")]
    pub environment: Environment,
    pub pipefail: bool,
    pub external_shell: bool,
    /// Seconds for a whole test, or 0 for no limit.
    pub time_limit: u64,
    /// For a test without `ALLOW_RETRIES`.
    pub(super) retries: Option<usize>,
    /// The major version of the lit whose rules apply.
    pub(super) lit_version: u32,
}

impl Folder {
    /// Without a toolchain, every target counts as built.
    pub(super) fn new(toolchain: Option<&Toolchain>) -> Self {
        Self {
            suffixes: SUFFIXES.map(String::from).into(),
            excludes: EXCLUDES.map(String::from).into(),
            substitutions: substitutions(toolchain.and_then(Toolchain::bin)),
            recursion_limit: None,
            features: features(toolchain),
            unsupported: None,
            other_format: None,
            googletest: None,
            environment: environment(toolchain.and_then(Toolchain::bin)),
            pipefail: true,
            external_shell: false,
            time_limit: 0,
            retries: None,
            lit_version: toolchain.and_then(|it| it.version.major()).unwrap_or(22),
        }
    }

    pub(super) fn excludes(&self, name: &OsStr) -> bool {
        self.excludes.iter().any(|excluded| name == excluded.as_str())
    }

    pub(super) fn takes(&self, file_name: &OsStr) -> bool {
        let name = file_name.as_encoded_bytes();
        let has_suffix = || self.suffixes.iter().any(|suffix| name.ends_with(suffix.as_bytes()));
        self.googletest.as_ref().map_or_else(has_suffix, |format| format.takes(file_name))
            && self.admits(file_name)
    }

    /// Whether the file would be a test if it had the right suffix.
    pub(super) fn admits(&self, file_name: &OsStr) -> bool {
        !file_name.as_encoded_bytes().starts_with(b".") && !self.excludes(file_name)
    }
}

fn substitutions(bin: Option<&Path>) -> Vec<Substitution> {
    let mut all = vec![Substitution::literal("%python", python())];
    all.extend(clang::substitutions(bin.map(|bin| bin.join("clang")).as_deref()));
    all
}

/// By its whole path, as under lit: tests pass it to programs that search no `PATH`.
fn python() -> String {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let found = engine::which("python3".as_ref(), &search_path, Path::new("/"));
    found.map_or("python3".into(), verbatim::protect)
}

fn features(toolchain: Option<&Toolchain>) -> Features {
    let system = std::env::consts::OS.replace("macos", "darwin");
    let mut features = Features::from([format!("system-{system}")]);
    features.extend(
        targets::built(toolchain).map(|name| format!("{}-registered-target", name.to_lowercase())),
    );
    if let Some(Toolchain { version, .. }) = toolchain {
        if !version.default_triple.is_empty() {
            features
                .extend(["default_triple".into(), format!("target={}", version.default_triple)]);
        }
        features.extend(version.assertions.then(|| "asserts".into()));
    }
    features
}

fn environment(bin: Option<&Path>) -> Environment {
    let is_inherited = |name: &str| {
        INHERITED.contains(&name) || INHERITED_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    let mut environment = Environment::default();
    environment.set("LLVM_DISABLE_CRASH_REPORT", "1");
    for (name, value) in std::env::vars_os() {
        if name.to_str().is_some_and(is_inherited) && !value.is_empty() {
            environment.set(name, value);
        }
    }
    if let Some(bin) = bin {
        environment.search_first(bin);
    }
    environment
}

fn environment_from_map<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Environment, D::Error> {
    let mut environment = Environment::default();
    for (name, value) in BTreeMap::<String, String>::deserialize(deserializer)? {
        environment.set(name, value);
    }
    Ok(environment)
}
