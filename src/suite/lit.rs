//! Has the user's own lit evaluate a Python configuration, and remembers the answer.
//!
//! lit is pointed at a suite whose configuration is `lit_probe.py`. That script asks lit for the real
//! suite, writes the result as JSON and exits, so any lit will do, however it is installed.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::condition::Features;
use super::error::SuiteError;
use super::folder::Folder;
use super::lit_inputs::{Command, Inputs, Variables};
use super::setup::{Setup, UnitTests};
use super::spelling::display_path;
use super::substitute::Substitution;
use super::targets;
use crate::engine::interrupt::ScratchDir;
use crate::engine::{self, Engine, Job, Program, Relocation, Start, Stdin, Toolchain};
use crate::sync::lock;

const PROBE: &str = include_str!("lit_probe.py");
const WATCH: &str = include_str!("lit_watch.py");
const TIMEOUT: Duration = Duration::from_secs(120);
/// Set for the lit that evaluates, so that a script which leads back to atomcheck ends.
pub const EVALUATION_MARK: &str = "ATOMCHECK_EVALUATING";
/// A shell changes the first four from one command to the next. The rest choose tests and output,
/// which is our business and not that lit's.
const WITHHELD_VARIABLES: [&str; 14] = [
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "LIT_FILTER",
    "LIT_FILTER_OUT",
    "LIT_MAX_WORKERS",
    "LIT_NUM_SHARDS",
    "LIT_OPTS",
    "LIT_RUN_SHARD",
    "LIT_UNSUPPORTED",
    "LIT_UNSUPPORTED_NOT",
    "LIT_XFAIL",
    "LIT_XFAIL_NOT",
];
/// What a configuration can learn from `uname`.
const SYSTEM_FACTS: [&str; 2] = ["/proc/version", "/proc/sys/kernel/hostname"];
/// How much of what a failing lit said is shown.
const ERROR_LINES: usize = 12;
const LOST_TEMPORARY: &str = "a temporary path that it gives to its tests was removed when lit ended, \
                              before they ran; use a folder under `config.test_exec_root`";

pub struct Lit<'a> {
    program: PathBuf,
    root: &'a Path,
    setup: &'a Setup<'a>,
    engine: &'a Engine,
    /// The configuration's commands that have already given their recorded result in this run.
    confirmed: Mutex<Vec<Command>>,
}

/// A folder with a `lit.local.cfg`.
#[derive(Serialize)]
pub struct LocalFolder<'a> {
    pub path: &'a Path,
    /// How far it lies below a requested path. If one of those steps is excluded, it is not evaluated.
    pub depth: usize,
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
    folders: &'a [LocalFolder<'a>],
    llvm_bin: Option<&'a Path>,
}

#[derive(Deserialize)]
pub struct Answer {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    /// If it did and is gone, it was a temporary folder that went with lit.
    pub exec_root_existed: bool,
    pub tools_dir: Option<PathBuf>,
    pub top: Folder,
    pub folders: HashMap<PathBuf, Folder>,
    /// What the configuration gave to `lit_config.warning`.
    warnings: Vec<String>,
    /// The temporary files and folders that it made for its tests.
    temporaries: Vec<PathBuf>,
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
        let of_checkout = root.ancestors().flat_map(|folder| {
            ["utils/lit/lit.py", "llvm/utils/lit/lit.py"].map(|script| folder.join(script))
        });
        let of_llvm = named_bin.or(toolchain.and_then(Toolchain::bin)).map(|bin| bin.join("lit"));
        let versioned = (14..=40).rev().map(|major| format!("lit-{major}"));
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = (["lit", "llvm-lit"].map(String::from).into_iter().chain(versioned))
            .flat_map(|name| std::env::split_paths(&search_path).map(move |bin| bin.join(&name)));
        let candidates = of_build
            .map(|bin| bin.join("llvm-lit"))
            .chain(of_checkout)
            .chain(of_llvm)
            .chain(on_path);
        let mut programs =
            candidates.filter_map(|it| engine::which(it.as_os_str(), "".as_ref(), root));
        // What is no script is atomcheck itself, standing in for lit.
        match programs.find(|program| crate::files::is_script(program)) {
            Some(program) => Ok(Self { program, root, setup, engine, confirmed: Mutex::default() }),
            None => Err(failure(root, "there is no lit on PATH (`pip install lit`)".into())),
        }
    }

    /// The suite's configuration, or `base`, and the `lit.local.cfg` of each of `folders` on top of it.
    pub fn evaluate(
        &self,
        base: Option<&Base>,
        folders: &[LocalFolder],
    ) -> Result<Answer, SuiteError> {
        let question =
            Question { root: self.root, base, folders, llvm_bin: self.setup.llvm_bin.as_deref() };
        let answer =
            self.recall_or_ask(&question).and_then(|json| Ok(serde_json::from_slice(&json)?));
        let answer: Option<Answer> =
            answer.map_err(|error| failure(self.root, error.to_string()))?;
        let mut answer =
            answer.ok_or_else(|| SuiteError::NeedsBuildTree(display_path(self.root).to_owned()))?;
        let lost = answer.temporaries.iter().any(|path| !path.exists()).then_some(LOST_TEMPORARY);
        let warnings = answer.warnings.iter().map(String::as_str).chain(lost);
        let name = &answer.name;
        lock(&self.setup.warnings)
            .extend(warnings.map(|it| format!("the lit configuration of {name}: {it}")));
        for folder in answer.folders.values_mut().chain([&mut answer.top]) {
            match self.setup.unit_tests {
                UnitTests::Listed if folder.googletest.is_some() => folder.other_format = None,
                _ => folder.googletest = None,
            }
        }
        Ok(answer)
    }

    /// The answer as JSON.
    fn recall_or_ask(&self, question: &Question) -> Result<Vec<u8>, Box<dyn Error>> {
        let question = serde_json::to_string(question)?;
        let is_stable = |(name, _): &(OsString, OsString)| {
            !WITHHELD_VARIABLES.iter().any(|withheld| name == withheld)
        };
        let mut environment: Variables = std::env::vars_os().filter(is_stable).collect();
        environment.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
        environment.insert(EVALUATION_MARK.into(), "1".into());
        let name = format!("lit-{}", blake3::hash(question.as_bytes()));
        let entry = self.setup.state_dir.as_ref().map(|dir| dir.join(name));
        let user = (rustix::process::geteuid(), rustix::process::getegid());
        let system = (user, SYSTEM_FACTS.map(|path| fs::read(path).ok()), std::env::current_dir()?);
        let key = format!(
            "{PROBE}{WATCH}{:?}",
            (&self.program, &self.setup.lit_arguments, &environment, system)
        );
        if let Some(answer) =
            entry.as_ref().and_then(|entry| self.recall(entry, &key, &environment))
        {
            return Ok(answer);
        }
        let (answer, inputs) = self.ask(&question, &environment)?;
        if let Some((entry, inputs)) = entry.zip(inputs) {
            let content = [&serde_json::to_vec(&inputs)?[..], b"\n", &answer].concat();
            let sealed = [&seal(&key, &content, &inputs)[..], &content].concat();
            // Without the entry the next run only evaluates again.
            let _ = crate::files::write_state(&entry, &sealed);
            *lock(&self.confirmed) = inputs.commands;
        }
        Ok(answer)
    }

    /// An entry is a seal, a line with the inputs, and then the answer.
    fn recall(&self, entry: &Path, key: &str, environment: &Variables) -> Option<Vec<u8>> {
        let sealed = fs::read(entry).ok()?;
        let (stored_seal, content) = sealed.split_first_chunk()?;
        let (inputs, answer) = content.split_once_str("\n")?;
        let inputs: Inputs = serde_json::from_slice(inputs).ok()?;
        let is_intact = || *stored_seal == seal(key, content, &inputs);
        let mut confirmed = lock(&self.confirmed);
        let open: Vec<&Command> =
            inputs.commands.iter().filter(|command| !confirmed.contains(command)).collect();
        // Before the commands, since a changed configuration might not run them; and after, since
        // they may write what it reads.
        let holds = is_intact()
            && open.iter().all(|command| command.repeats_itself(self.engine, environment, TIMEOUT))
            && (open.is_empty() || is_intact());
        holds.then(|| {
            *confirmed = inputs.commands.clone();
            answer.to_vec()
        })
    }

    /// The answer, and what it depends on if that is known.
    fn ask(
        &self,
        question: &str,
        environment: &Variables,
    ) -> Result<(Vec<u8>, Option<Inputs>), Box<dyn Error>> {
        let scratch = ScratchDir::new()?;
        let file = |name| scratch.path().join(name);
        fs::write(file("lit.cfg.py"), PROBE)?;
        fs::write(file("lit_watch.py"), WATCH)?;
        fs::write(file("question.json"), question)?;
        let start = file("question.json").metadata()?;
        let mut argv = vec![self.program.clone().into(), scratch.path().into()];
        argv.extend(self.setup.lit_arguments.iter().map(OsString::from));
        let output = self.engine.consult(&Job {
            program: &Program::new(&self.program),
            argv: &argv,
            env: &Vec::from_iter(environment.clone()),
            cwd: &std::env::current_dir()?,
            stdin: Stdin::Nothing,
            merge_stderr: true,
            timeout: Some(TIMEOUT),
            start: Start::Plain,
            roots: &[],
            relocation: Relocation::Allowed,
            test: None,
        });
        let answer = fs::read(file("answer.json")).map_err(|_| {
            format!("{} {}\n{}", self.program.display(), output.status, last_error(&output.stdout))
        })?;
        let inputs = fs::read(file("inputs.json")).ok();
        Ok((answer, inputs.and_then(|json| Inputs::parse(&json, environment, &start))))
    }
}

/// The line in which lit names the failing file, and the end of what follows it.
fn last_error(said: &[u8]) -> String {
    let said = said.to_str_lossy();
    let mut lines: Vec<&str> = said.trim_end().lines().collect();
    let fatal = lines.iter().rposition(|line| line.contains(": fatal: "));
    let heading = fatal.and_then(|index| lines.drain(..=index).next_back());
    let ending = &lines[lines.len().saturating_sub(ERROR_LINES)..];
    heading.iter().chain(ending).copied().collect::<Vec<_>>().join("\n")
}

fn failure(root: &Path, message: String) -> SuiteError {
    SuiteError::Lit { folder: display_path(root).to_owned(), message }
}

/// Changes with the key, the entry's bytes, and the present state of every input.
fn seal(key: &str, content: &[u8], inputs: &Inputs) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(key.as_bytes()).update(content).update(inputs.stamp().as_bytes());
    hasher.finalize().into()
}
