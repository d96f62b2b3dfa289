//! What the evaluation of a lit configuration depended on, and whether that still holds.
//!
//! `lit_watch.py` makes the record. Files are compared by their stamps. A program may read
//! anything, so the engine runs it again, or finds it cached, and it must give the same answer.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::engine::{Engine, Job, Program, Relocation, Start, Status, Stdin};

pub type Variables = BTreeMap<OsString, OsString>;

#[derive(Deserialize, Serialize)]
pub struct Inputs {
    /// Paths that were looked for. Of a folder among them only its presence counts: its stamp
    /// changes with every file saved in it.
    asked: Vec<PathBuf>,
    /// Files that were read, and folders that were listed.
    read: Vec<PathBuf>,
    /// Files that another evaluation would have to write again if they changed.
    written: Vec<PathBuf>,
    pub commands: Vec<Command>,
    /// What the configuration did that no later check could stand in for.
    untracked: Vec<String>,
}

/// A command that the configuration ran. Of its result, `None` is what was never looked at.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Command {
    program: PathBuf,
    argv: Vec<String>,
    /// `None` stands for our own value, which may be a secret and so stays out of the cache.
    env: BTreeMap<String, Option<String>>,
    cwd: PathBuf,
    merge_stderr: bool,
    stdin: Vec<u8>,
    stdout: Option<Vec<u8>>,
    stderr: Option<Vec<u8>>,
    /// As Python has it: a signal is negative.
    status: Option<i32>,
}

impl Inputs {
    /// `None` unless the record is complete, and no input changed after `start` was written.
    pub fn parse(json: &[u8], environment: &Variables, start: &Metadata) -> Option<Self> {
        let mut inputs: Self = serde_json::from_slice(json).ok()?;
        for (name, value) in inputs.commands.iter_mut().flat_map(|command| &mut command.env) {
            let own = environment.get(&OsString::from(name));
            value.take_if(|value| own.is_some_and(|own| own == value.as_str()));
        }
        let asked = inputs.asked.iter().flat_map(|path| path.metadata()).filter(Metadata::is_file);
        let read = inputs.read.iter().flat_map(|path| path.metadata());
        let is_settled = asked.chain(read).all(|input| changed_at(&input) <= changed_at(start));
        (is_settled && inputs.untracked.is_empty()).then_some(inputs)
    }

    /// Changes with the present state of every path.
    pub fn stamp(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (index, path) in self.asked.iter().chain(&self.read).chain(&self.written).enumerate() {
            let was_opened = index >= self.asked.len();
            let state = path.metadata().ok().map(|file| {
                let content = (file.dev(), file.ino(), file.len(), changed_at(&file));
                (file.mode(), file.uid(), (was_opened || file.is_file()).then_some(content))
            });
            hasher.update(format!("{:?}", (state, path.read_link().ok())).as_bytes());
        }
        hasher.finalize()
    }
}

fn changed_at(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

impl Command {
    pub fn repeats_itself(&self, engine: &Engine, own: &Variables, timeout: Duration) -> bool {
        let variable = |(name, value): (&String, &Option<String>)| {
            let name = OsString::from(name);
            let value = value.as_ref().map(OsString::from).or_else(|| own.get(&name).cloned())?;
            Some((name, value))
        };
        let output = engine.consult(&Job {
            program: &Program::new(&self.program),
            argv: &Vec::from_iter(self.argv.iter().map(OsString::from)),
            env: &Vec::from_iter(self.env.iter().filter_map(variable)),
            cwd: &self.cwd,
            stdin: if self.stdin.is_empty() { Stdin::Nothing } else { Stdin::Bytes(&self.stdin) },
            merge_stderr: self.merge_stderr,
            timeout: Some(timeout),
            start: Start::NewProcess(0),
            roots: &[],
            relocation: Relocation::Allowed,
            test: None,
        });
        let status = match output.status {
            Status::Exited(code) => code,
            Status::Signalled(signal) => -signal,
            _ => return false,
        };
        self.status.is_none_or(|seen| seen == status)
            && self.stdout.as_ref().is_none_or(|seen| seen[..] == output.stdout[..])
            && self.stderr.as_ref().is_none_or(|seen| seen[..] == output.stderr[..])
    }
}
