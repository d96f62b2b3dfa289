//! The two sides of every comparison: our executables, and LLVM's tools, scripts and tests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Each test's result code, by its path in the suite.
pub type Verdicts = BTreeMap<String, String>;

#[derive(Clone, clap::Args)]
pub struct Tools {
    /// An LLVM 22 or 23 checkout: the folder that holds llvm/test
    #[arg(long, env = "LLVM_SRC", value_parser = existing)]
    pub llvm_src: PathBuf,

    /// LLVM 22's bin folder, with llc, FileCheck and lit
    #[arg(long, env = "LLVM_BIN", default_value = "/usr/lib/llvm-22/bin", value_parser = existing)]
    pub llvm_bin: PathBuf,

    /// The lit to compare with [default: the checkout's, or else the one in --llvm-bin]
    #[arg(long = "lit", value_parser = existing)]
    named_lit: Option<PathBuf>,

    /// A build tree of the checkout with Clang, MLIR and lld: the folder that holds bin/llvm-lit
    #[arg(long, env = "LLVM_BUILD", value_parser = existing)]
    pub llvm_build: Option<PathBuf>,

    /// The folder with our atomcheck and FileCheck
    #[arg(long, default_value = "target/release", value_parser = existing)]
    pub our_bin: PathBuf,

    /// How many jobs each side runs at once
    #[arg(short, long, default_value_t = 2)]
    pub jobs: usize,
}

impl Tools {
    pub fn with_llvm_bin(&self, llvm_bin: PathBuf) -> Self {
        Self { llvm_bin, ..self.clone() }
    }

    /// The checkout's `llvm/test`.
    pub fn tests(&self) -> PathBuf {
        self.llvm_src.join("llvm/test")
    }

    /// `PATH`, with LLVM's tools first.
    pub fn search_path(&self) -> String {
        format!("{}:{}", self.llvm_bin.display(), std::env::var("PATH").unwrap_or_default())
    }

    /// `atomcheck`, with the compiler set and `cache` as its cache.
    pub fn atomcheck(&self, command: &str, cache: &Path) -> Command {
        let mut atomcheck = Command::new(self.our_bin.join("atomcheck"));
        atomcheck.args([command, &format!("-j{}", self.jobs)]);
        atomcheck.env("ATOMCHECK_CACHE_DIR", cache).env("ATOMCHECK_LLVM_BIN", &self.llvm_bin);
        atomcheck
    }

    /// The real lit, without arguments.
    pub fn bare_lit(&self) -> Command {
        let of_checkout = self.llvm_src.join("llvm/utils/lit/lit.py");
        match &self.named_lit {
            Some(named) => Command::new(named),
            None if !of_checkout.exists() => Command::new(self.llvm_bin.join("lit")),
            None => {
                // An archive of a checkout may have lost its permissions.
                let mut python = Command::new("python3");
                python.arg("-B").arg(of_checkout);
                python
            }
        }
    }

    /// The real lit, set to run `selection`: paths relative to the folder `tests`.
    pub fn lit(&self, tests: &Path, selection: &[impl AsRef<Path>]) -> Command {
        let config = Path::new(env!("CARGO_MANIFEST_DIR")).join("lit");
        let mut lit = self.bare_lit();
        lit.arg(format!("-j{}", self.jobs)).arg(format!("-Dtests={}", tests.display()));
        lit.arg(format!("-Dllvm={}", self.llvm_bin.display()));
        lit.args(selection.iter().map(|path| config.join(path)));
        lit
    }
}

/// Runs lit or `atomcheck run`, which both write lit's JSON for `-o`.
pub fn verdicts(command: &mut Command) -> Result<Verdicts> {
    let report = tempfile::NamedTempFile::new()?;
    let output = command.arg("-o").arg(report.path()).stdout(Stdio::null()).output();
    let output =
        output.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(
        matches!(output.status.code(), Some(0 | 1)),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report.path())?)?;
    let entry = |test: &serde_json::Value| {
        let (_, path) = test["name"].as_str()?.split_once(" :: ")?;
        Some((path.to_owned(), test["code"].as_str()?.to_owned()))
    };
    let tests = report["tests"].as_array().and_then(|tests| tests.iter().map(entry).collect());
    tests.context("the report is not in lit's format")
}

/// The `.ll` and `.mir` tests under `folders` of `tests`, in an order that looks random and never changes.
pub fn shuffled_tests(tests: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let mut paths = shuffled_files(tests, folders);
    paths.retain(|path| path.extension().is_some_and(|it| it == "ll" || it == "mir"));
    paths
}

/// The same for files of any kind.
pub fn shuffled_files(tests: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let walk = |folder: &&str| {
        walkdir::WalkDir::new(tests.join(folder))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "Inputs")
    };
    let files = folders.iter().flat_map(walk).flatten().filter(|it| !it.file_type().is_dir());
    let mut paths: Vec<PathBuf> =
        files.filter_map(|it| Some(it.path().strip_prefix(tests).ok()?.to_owned())).collect();
    paths.sort_by_cached_key(|path| *blake3::hash(path.as_os_str().as_encoded_bytes()).as_bytes());
    paths
}

fn existing(path: &str) -> std::io::Result<PathBuf> {
    fs::canonicalize(path)
}
