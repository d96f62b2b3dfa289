//! `atomcheck.toml`. `docs/configuration.md` describes each key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};

use super::error::SuiteError;
use super::folder::Folder;
use super::spelling::display_path;
use super::substitute::Substitution;

pub const CONFIG_FILE: &str = "atomcheck.toml";
const FORMAT_VERSION: i64 = 1;

/// Paths in it are relative to the suite's root.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub name: Option<String>,
    /// The major version of LLVM that the checks are written for.
    pub llvm: Option<u32>,
    #[serde(alias = "llvm_bin")]
    pub llvm_bin: Option<PathBuf>,
    /// Whether the embedded engine may fall back on the LLVM of a Rust toolchain.
    pub allow_rust_llvm: bool,
    exact: Option<bool>,
    /// The folder that holds a digest of each test.
    pub golden: Option<PathBuf>,
    /// Seconds for each command.
    pub timeout: Option<u64>,
    pub(super) suffixes: Option<Vec<String>>,
    excludes: Vec<String>,
    features: Vec<String>,
    substitutions: BTreeMap<String, String>,
    environment: BTreeMap<String, String>,
    pub(super) tools: BTreeMap<String, PathBuf>,
    /// Whether `run` and `update` hold the checks against the memory model.
    pub audit: bool,
    #[serde(rename = "waiver")]
    pub waivers: Vec<Waiver>,
}

/// A known compiler bug, which the audit is not to fail on.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub rule: String,
    /// Processors, as `-mcpu` names them.
    #[serde(deserialize_with = "globs")]
    pub targets: Vec<glob::Pattern>,
    pub reason: String,
}

fn globs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<glob::Pattern>, D::Error> {
    let texts = Vec::<String>::deserialize(deserializer)?;
    texts.iter().map(|text| text.parse().map_err(serde::de::Error::custom)).collect()
}

impl Config {
    pub(crate) fn load(root: &Path) -> Result<Self, SuiteError> {
        let path = root.join(CONFIG_FILE);
        let path = display_path(&path);
        let text = crate::files::read(path)?;
        Self::parse(&text).map_err(|message| SuiteError::Config { path: path.to_owned(), message })
    }

    fn parse(text: &[u8]) -> Result<Self, String> {
        // The version comes first: a later format's keys would only look like mistakes.
        let table: toml::Table = toml::from_slice(text).map_err(|error| error.to_string())?;
        if let Some(version) = table
            .get("version")
            .and_then(toml::Value::as_integer)
            .filter(|&version| version != FORMAT_VERSION)
        {
            return Err(format!(
                "this atomcheck reads format version {FORMAT_VERSION}, not {version}; upgrade atomcheck"
            ));
        }
        let config: Self = toml::from_slice(text).map_err(|error| error.to_string())?;
        if config.substitutions.contains_key("") {
            return Err("a substitution has an empty name".into());
        }
        if let Some(exclude) = config.excludes.iter().find(|name| name.contains(['/', '*'])) {
            return Err(format!(
                "`excludes` takes plain names of files and folders, so `{exclude}` would exclude nothing"
            ));
        }
        let is_blank =
            |waiver: &&Waiver| waiver.targets.is_empty() || waiver.reason.trim().is_empty();
        if let Some(Waiver { rule, .. }) = config.waivers.iter().find(is_blank) {
            return Err(format!("the waiver of `{rule}` needs a target and a reason"));
        }
        Ok(config)
    }

    /// Whether `run` fails a generated test that passes but is stale.
    pub fn is_exact(&self) -> bool {
        self.exact.unwrap_or(true)
    }

    pub(super) fn apply_to(&self, folder: &mut Folder) {
        if let Some(suffixes) = &self.suffixes {
            folder.suffixes.clone_from(suffixes);
        }
        folder.excludes.extend(self.excludes.iter().cloned());
        folder.features.extend(self.features.iter().cloned());
        for (name, value) in &self.environment {
            folder.environment.set(name, value);
        }
        // In reverse order a name comes before those that it begins with: `%llc_gpu`, then `%llc`.
        let substitutions = self.substitutions.iter().rev();
        folder
            .substitutions
            .splice(..0, substitutions.map(|(name, value)| Substitution::literal(name, value)));
    }
}
