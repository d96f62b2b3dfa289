//! The sets of tests that the benchmark uses, copied from a checkout into a temporary one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::generated;
use crate::tools::{self, Tools};

pub const SMALL: &str = "CodeGen/AMDGPU/add_i1.ll";
pub const MATRIX: &str = "CodeGen/AMDGPU/memory-legalizer-global-agent.ll";
pub const HUGE: &str = "CodeGen/AMDGPU/amdgcn.bitcast.960bit.ll";
/// [`MATRIX`] with each function ten times.
pub const TENFOLD: &str = "CodeGen/AMDGPU/tenfold.ll";

pub struct Inputs {
    folder: TempDir,
    checkout: PathBuf,
    /// CodeGen, Transforms and Analysis, shuffled.
    shuffled: Vec<PathBuf>,
}

impl Inputs {
    pub fn new(tools: &Tools) -> Result<Self> {
        let checkout = tools.tests();
        let shuffled = tools::shuffled_tests(&checkout, &["Analysis", "CodeGen", "Transforms"]);
        Ok(Self { folder: TempDir::new()?, checkout, shuffled })
    }

    /// The temporary checkout's `llvm/test`.
    pub fn tests(&self) -> PathBuf {
        self.scratch("llvm/test")
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn memory_legalizer(&self) -> Vec<PathBuf> {
        let is_member = |path: &str| {
            path.starts_with("CodeGen/AMDGPU/memory-legalizer") && path.ends_with(".ll")
        };
        self.shuffled.iter().filter(|path| path.to_str().is_some_and(is_member)).cloned().collect()
    }

    pub fn mix(&self, size: usize) -> Vec<PathBuf> {
        self.shuffled
            .iter()
            .filter(|path| !path.starts_with("Analysis"))
            .take(size)
            .cloned()
            .collect()
    }

    pub fn generated_by(&self, script: &str, size: usize) -> Vec<PathBuf> {
        let has_header = |path: &&PathBuf| {
            self.read(path)
                .is_ok_and(|text| text.lines().next().is_some_and(|line| line.contains(script)))
        };
        self.shuffled.iter().filter(has_header).take(size).cloned().collect()
    }

    pub fn read(&self, test: impl AsRef<Path>) -> Result<String> {
        if test.as_ref() == Path::new(TENFOLD) {
            return tenfold(&self.read(MATRIX)?);
        }
        let path = self.checkout.join(test);
        fs::read_to_string(&path).with_context(|| {
            format!("cannot read {}; the benchmark needs a full checkout", path.display())
        })
    }

    /// Writes fresh copies of `selection`, each passed through `edit`.
    pub fn copy(&self, selection: &[PathBuf], edit: fn(String) -> String) -> Result<()> {
        for test in selection {
            let copy = self.tests().join(test);
            fs::create_dir_all(copy.parent().context("a test has a folder")?)?;
            fs::write(&copy, edit(self.read(test)?))?;
            if test.extension().is_none_or(|it| it != "ll" && it != "mir") {
                generated::link_inputs(&self.checkout.join(test), &copy)?;
            }
        }
        Ok(())
    }

    /// Commits the copies as they are.
    pub fn commit(&self) -> Result<()> {
        let identity = ["-c", "user.name=bench", "-c", "user.email=bench@localhost"];
        for args in [&["init"][..], &["add", "."], &["commit", "--allow-empty", "-m", "Before"]] {
            let output =
                Command::new("git").current_dir(self.tests()).args(identity).args(args).output()?;
            ensure!(
                output.status.success(),
                "git {}: {}",
                args[0],
                String::from_utf8_lossy(&output.stderr)
            );
        }
        Ok(())
    }
}

/// Makes a memory-legalizer test stale under its last RUN line, as a change to one target would.
pub fn make_stale(text: String) -> String {
    text.replace("GFX1250-NEXT:    s_wait_", "GFX1250-NEXT:    s_wait_other")
}

fn tenfold(text: &str) -> Result<String> {
    let first = text.find("\ndefine ").context("no function")?;
    let end = text.rfind("\n}\n").context("no function")? + "\n}\n".len();
    let copies =
        (0..10).map(|copy| text[first..end].replace("global_agent_", &format!("copy{copy}_")));
    Ok([&text[..first], &copies.collect::<String>(), &text[end..]].concat())
}
