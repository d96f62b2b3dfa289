//! The cache of llc's and opt's output.
//!
//! A stale hit is a false pass, so only a job that is known to be a pure function of its key has
//! one. `docs/engine.md` lists the rules.

mod arguments;
mod comments;
mod input;
mod store;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;

use self::input::{Input, InputFiles};
pub use self::store::Store;
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Status, Stdin};
use super::slots::Slots;
use super::tool::Tool;

/// Part of every key. The number goes up when the rules or the format of an entry change.
const RULES: (&str, u32) = (env!("CARGO_PKG_VERSION"), 1);
/// These differ from run to run, and a pure job makes no temporary file.
const UNKEYED_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP", "TEMPDIR"];

pub struct Cache {
    /// Without a store, identical jobs that run at the same time still share one process.
    store: Option<Store>,
    input_files: InputFiles,
    in_flight: Slots<(Digest, Option<Duration>), Output>,
}

/// Everything that the result of a pure job depends on.
#[derive(PartialEq, Eq)]
struct Question<'a> {
    /// The tool, its arguments and its environment.
    command: Digest,
    input: Input,
    /// What diagnostics call the input.
    input_name: &'a str,
}

impl Cache {
    pub fn new(store: Option<Store>) -> Self {
        Self { store, input_files: InputFiles::default(), in_flight: Slots::default() }
    }

    /// The output of `job`, from `run` unless it is known.
    pub fn answer(&self, job: &Job<'_>, tool: &Tool, run: impl FnOnce() -> Output) -> Output {
        let Some(question) = self.question(job, tool) else {
            return run();
        };
        let flight = (question.exact_key(), job.timeout);
        let slot = self.in_flight.get(flight);
        let mut shared = true;
        slot.get_or_init(|| {
            shared = false;
            self.recall(&question).unwrap_or_else(|| {
                let output = run();
                self.record(job, tool, &question, &output);
                output
            })
        });
        if !shared {
            self.in_flight.forget(&flight);
        }
        let mut output = Arc::unwrap_or_clone(slot).into_inner().expect("the slot was just filled");
        output.cached |= shared;
        output
    }

    /// What `tool` prints for `--version`, which does not depend on the environment.
    pub fn version(&self, tool: &Tool, run: impl FnOnce() -> Output) -> Output {
        let Some(store) = &self.store else {
            return run();
        };
        let key = digest_of(&(RULES, "version", tool.build.digest));
        store.get(&key).unwrap_or_else(|| {
            let output = run();
            if output.status.success() && tool.build.is_current() {
                store.put(&key, &output);
            }
            output
        })
    }

    fn question<'a>(&self, job: &Job<'a>, tool: &Tool) -> Option<Question<'a>> {
        let command = arguments::pure_command(job, tool.kind)?;
        let in_file =
            |path: &std::path::Path| self.input_files.get(&job.cwd.join(path), command.language);
        let input = match (command.named_input, job.stdin) {
            (Some(name), _) => in_file(name.as_ref()),
            (None, Stdin::File(path)) => in_file(path),
            (None, Stdin::Bytes(text)) => Input::of(text, command.language),
            (None, Stdin::Nothing) => Input::of(b"", command.language),
        }?;
        let bpf_argument = |argument: &OsString| argument.as_encoded_bytes().contains_str("bpf");
        if input.names_sources && (input.mentions_bpf || job.argv.iter().any(bpf_argument)) {
            return None;
        }
        let mut env: Vec<_> = job.env.iter().collect();
        env.retain(|(name, _)| !UNKEYED_VARIABLES.iter().any(|unkeyed| name == unkeyed));
        env.sort_by_key(|(name, _)| name);
        Some(Question {
            command: digest_of(&(RULES, tool.build.digest, job.argv, env, job.merge_stderr)),
            input,
            input_name: command.named_input.unwrap_or("<stdin>"),
        })
    }

    fn recall(&self, question: &Question<'_>) -> Option<Output> {
        let store = self.store.as_ref()?;
        question
            .commentless_key()
            .and_then(|key| store.get(&key))
            .or_else(|| store.get(&question.exact_key()))
    }

    fn record(&self, job: &Job<'_>, tool: &Tool, question: &Question<'_>, output: &Output) {
        let Some(store) = &self.store else { return };
        // LLVM reports errors with status 1. Any other end may be the machine's doing.
        let repeatable = matches!(output.status, Status::Exited(0 | 1));
        if !repeatable
            || !tool.build.is_current()
            || self.question(job, tool).as_ref() != Some(question)
        {
            return;
        }
        let diagnostics = if job.merge_stderr { &output.stdout } else { &output.stderr };
        let ignores_layout = output.status.success() && !question.is_cited_in(diagnostics);
        let key = question.commentless_key().filter(|_| ignores_layout);
        store.put(&key.unwrap_or_else(|| question.exact_key()), output);
    }
}

impl Question<'_> {
    fn exact_key(&self) -> Digest {
        digest_of(&(self.command, "whole", self.input.whole))
    }

    fn commentless_key(&self) -> Option<Digest> {
        Some(digest_of(&(self.command, "code", self.input.code?)))
    }

    /// Whether a diagnostic gives a line of the input, which comments move.
    fn is_cited_in(&self, diagnostics: &[u8]) -> bool {
        [self.input_name, "YAML"].iter().any(|name| {
            let mut ends = diagnostics.find_iter(name).map(|at| &diagnostics[at + name.len()..]);
            ends.any(|rest| matches!(rest, [b':', b'0'..=b'9', ..]))
        })
    }
}
