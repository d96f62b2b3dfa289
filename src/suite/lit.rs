//! Has the user's own lit evaluate a Python configuration, and remembers the answer.
//!
//! lit is pointed at a suite whose configuration is `lit_probe.py`. That script asks lit for the real
//! suite, writes the result as JSON and exits, so any lit will do, however it is installed.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::condition::Features;
use super::error::SuiteError;
use super::folder::Folder;
use super::setup::Setup;
use super::spelling::display_path;
use super::substitute::Substitution;
use super::targets;
use crate::engine::interrupt::ScratchDir;
use crate::engine::{self, Engine, Job, Program, Start, Stdin, Toolchain};

const PROBE: &str = include_str!("lit_probe.py");
const TIMEOUT: Duration = Duration::from_secs(120);
/// A shell changes these from one command to the next.
const VOLATILE_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

pub struct Lit<'a> {
    program: PathBuf,
    root: &'a Path,
    setup: &'a Setup<'a>,
    engine: &'a Engine,
}

/// What `lit.local.cfg` files build on where the suite has no working configuration of its own.
#[derive(Serialize)]
pub struct Base<'a> {
    suffixes: &'a [String],
    excludes: &'a [String],
    substitutions: &'a [Substitution],
    features: &'a Features,
    environment: BTreeMap<String, String>,
    targets: Vec<&'static str>,
    triple: &'a str,
    tools_dir: Option<&'a Path>,
}

impl<'a> Base<'a> {
    pub fn new(folder: &'a Folder, toolchain: Option<&'a Toolchain>) -> Self {
        let text = |text: &OsString| text.to_string_lossy().into_owned();
        Self {
            suffixes: &folder.suffixes,
            excludes: &folder.excludes,
            substitutions: &folder.substitutions,
            features: &folder.features,
            environment: folder
                .environment
                .variables()
                .iter()
                .map(|(name, value)| (text(name), text(value)))
                .collect(),
            targets: targets::built(toolchain).collect(),
            triple: toolchain.map_or("", |toolchain| &toolchain.version.default_triple),
            tools_dir: toolchain.and_then(Toolchain::bin),
        }
    }
}

#[derive(Serialize)]
struct Question<'a> {
    root: &'a Path,
    base: Option<&'a Base<'a>>,
    folders: &'a [&'a Path],
    llvm_bin: Option<&'a Path>,
}

#[derive(Deserialize)]
pub struct Answer {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub top: Folder,
    pub folders: HashMap<PathBuf, Folder>,
    /// Every path that the evaluation read, ran or asked about.
    inputs: Vec<PathBuf>,
}

impl<'a> Lit<'a> {
    /// The lit that belongs with the tests: their build's, their checkout's, their LLVM's, or any.
    pub fn find(
        root: &'a Path,
        toolchain: Option<&Toolchain>,
        setup: &'a Setup,
        engine: &'a Engine,
    ) -> Result<Self, SuiteError> {
        let named_bin = setup.llvm_bin.as_deref();
        let of_build = named_bin
            .map(Path::to_owned)
            .into_iter()
            .chain(root.ancestors().map(|folder| folder.join("bin")));
        let of_checkout = root.ancestors().map(|folder| folder.join("utils/lit/lit.py"));
        let of_llvm = named_bin.or(toolchain.and_then(Toolchain::bin)).map(|bin| bin.join("lit"));
        let versioned = (14..=40).rev().map(|major| format!("lit-{major}"));
        let names =
            ["lit", "llvm-lit"].map(String::from).into_iter().chain(versioned).map(PathBuf::from);
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let mut candidates =
            of_build.map(|bin| bin.join("llvm-lit")).chain(of_checkout).chain(of_llvm).chain(names);
        match candidates.find_map(|name| engine::which(name.as_os_str(), &search_path, root)) {
            Some(program) => Ok(Self { program, root, setup, engine }),
            None => Err(failure(root, "there is no lit on PATH (`pip install lit`)".into())),
        }
    }

    /// The suite's configuration, or `base`, and the `lit.local.cfg` of each of `folders` on top of it.
    pub fn evaluate(&self, base: Option<&Base>, folders: &[&Path]) -> Result<Answer, SuiteError> {
        let question =
            Question { root: self.root, base, folders, llvm_bin: self.setup.llvm_bin.as_deref() };
        self.recall_or_ask(&question).map_err(|error| failure(self.root, error.to_string()))
    }

    fn recall_or_ask(&self, question: &Question) -> Result<Answer, Box<dyn Error>> {
        let question = serde_json::to_string(question)?;
        let is_stable = |(name, _): &(OsString, OsString)| {
            !VOLATILE_VARIABLES.iter().any(|volatile| name == volatile)
        };
        let environment: BTreeMap<OsString, OsString> =
            std::env::vars_os().filter(is_stable).collect();
        let name = format!("lit-{}", blake3::hash(question.as_bytes()));
        let entry = self.setup.state_dir.as_ref().map(|dir| dir.join(name));
        let key = format!(
            "{PROBE}{:?}",
            (&self.program, &self.setup.lit_parameters, &environment, std::env::current_dir()?)
        );
        if let Some(answer) = entry.as_deref().and_then(|entry| recall(entry, &key)) {
            return Ok(answer);
        }
        let json = self.ask(&question, environment)?;
        let answer = serde_json::from_slice(&json)?;
        if let Some(entry) = entry {
            // Without the entry the next run only evaluates again.
            let _ = crate::files::write_state(
                &entry,
                &[seal(&key, &json, &answer).as_slice(), &json].concat(),
            );
        }
        Ok(answer)
    }

    fn ask(
        &self,
        question: &str,
        mut environment: BTreeMap<OsString, OsString>,
    ) -> Result<Vec<u8>, Box<dyn Error>> {
        let scratch = ScratchDir::new()?;
        fs::write(scratch.path().join("lit.cfg.py"), PROBE)?;
        fs::write(scratch.path().join("question.json"), question)?;
        environment.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
        let mut argv = vec![self.program.clone().into(), scratch.path().into()];
        argv.extend(
            self.setup.lit_parameters.iter().map(|parameter| format!("--param={parameter}").into()),
        );
        let output = self.engine.execute(&Job {
            program: &Program::new(&self.program),
            argv: &argv,
            env: &Vec::from_iter(environment),
            cwd: &std::env::current_dir()?,
            stdin: Stdin::Nothing,
            merge_stderr: true,
            timeout: Some(TIMEOUT),
            start: Start::Any,
        });
        fs::read(scratch.path().join("answer.json")).map_err(|_| {
            let said = String::from_utf8_lossy(&output.stdout);
            let lines: Vec<&str> = said.trim_end().lines().collect();
            let ending = lines[lines.len().saturating_sub(4)..].join("\n");
            format!("{} {}\n{ending}", self.program.display(), output.status).into()
        })
    }
}

fn failure(root: &Path, message: String) -> SuiteError {
    SuiteError::Lit { folder: display_path(root).to_owned(), message }
}

/// An entry is a seal and then the answer.
fn recall(entry: &Path, key: &str) -> Option<Answer> {
    let content = fs::read(entry).ok()?;
    let (stored_seal, json) = content.split_first_chunk()?;
    let answer = serde_json::from_slice(json).ok()?;
    (*stored_seal == seal(key, json, &answer)).then_some(answer)
}

/// Changes with the question, the answer's bytes, and the present state of every input.
fn seal(key: &str, json: &[u8], answer: &Answer) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(key.as_bytes()).update(json);
    for input in &answer.inputs {
        // Of a folder only its presence counts: it changes with every file saved in it.
        let stamp = |file: fs::Metadata| {
            file.is_file().then(|| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
        };
        hasher.update(format!("{:?}", input.metadata().ok().map(stamp)).as_bytes());
    }
    hasher.finalize().into()
}
