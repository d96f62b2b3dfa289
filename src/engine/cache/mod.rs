//! The cache of llc's and opt's output.
//!
//! A stale hit is a false pass, so a job is cached only if it is *pure*: its output is known to
//! depend on nothing but its key. `docs/engine.md` lists the rules.

mod arguments;
mod comments;
mod coverage;
mod input;
mod store;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use self::coverage::CoverageBuilds;
use self::input::{InputFacts, InputFiles};
pub use self::store::Store;
use super::decision::{Caching, Decision, Launch, Miss, NotCached, NotWarm};
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Status, Stdin};
use super::slots::Slots;
use super::tool::Tool;

/// Part of every key. The number goes up when the rules or the format of an entry change.
const RULES: (&str, u32) = (env!("CARGO_PKG_VERSION"), 2);
/// These differ from run to run, and a pure job makes no temporary file.
const UNKEYED_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP", "TEMPDIR"];
/// On AIX, llc may name a module's constructors after the process and the time, with this prefix.
const NAME_FROM_CLOCK: &str = "clangPidTidTime_";

pub struct OutputCache {
    store: Option<Store>,
    input_files: InputFiles,
    coverage_builds: CoverageBuilds,
    /// The jobs that are running, so that an identical one waits for the stored output.
    running: Slots<(Digest, Option<Duration>), ()>,
    /// For each build, and each build with an environment, whether an earlier run stored an output.
    seen_before: Slots<Digest, bool>,
}

/// Everything that the output of a cacheable job depends on.
#[derive(PartialEq, Eq)]
struct Dependencies<'a> {
    /// The tool's build and its environment.
    setting: Digest,
    /// The setting and the arguments.
    command: Digest,
    input: InputFacts,
    /// What diagnostics call the input.
    input_name: &'a str,
}

impl OutputCache {
    pub fn new(store: Option<Store>) -> Self {
        Self {
            store,
            input_files: InputFiles::default(),
            coverage_builds: CoverageBuilds::default(),
            running: Slots::default(),
            seen_before: Slots::default(),
        }
    }

    /// The output of `job`, from `run` unless it is stored. `run_plainly` starts it once more, where
    /// that is needed to tell whether its output varies.
    pub fn answer(
        &self,
        job: &Job<'_>,
        tool: &Tool,
        run: impl Fn() -> (Output, Launch),
        run_plainly: impl Fn() -> Output,
    ) -> (Output, Decision) {
        let store = self.store.as_ref().ok_or(NotCached::TurnedOff);
        let (store, needs) =
            match store.and_then(|store| Ok((store, self.dependencies(job, tool)?))) {
                Ok(cacheable) => cacheable,
                Err(why) => {
                    let (output, launch) = run();
                    return (output, Decision::Ran(launch, Caching::NotStored(why)));
                }
            };
        let recall_or_run = || {
            if let Some(output) = needs.recall(store) {
                return (output, Decision::Cached);
            }
            let (output, launch) = run();
            let stored = check_repeatable(&output, &launch, tool, &run_plainly)
                .and_then(|()| self.record(store, job, tool, &needs, &output));
            (output, Decision::Ran(launch, stored.map_or_else(Caching::NotStored, Caching::Stored)))
        };
        let key = (needs.exact_key(), job.timeout);
        let mut answer = None;
        self.running.get(key).get_or_init(|| {
            answer = Some(recall_or_run());
            self.running.forget(&key);
        });
        answer.unwrap_or_else(recall_or_run)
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
                let _ = store.put(&key, &output);
            }
            output
        })
    }

    fn dependencies<'a>(&self, job: &Job<'a>, tool: &Tool) -> Result<Dependencies<'a>, NotCached> {
        let command = arguments::pure_command(job, tool.kind)?;
        let in_file = |path: &Path| self.input_files.get(&job.cwd.join(path), command.language);
        let input = match (command.named_input, job.stdin) {
            (Some(name), _) => in_file(name.as_ref()),
            (None, Stdin::File(path)) => in_file(path),
            (None, Stdin::Bytes(text)) => InputFacts::of(text, command.language),
            (None, Stdin::Nothing) => InputFacts::of(b"", command.language),
        }?;
        let bpf_argument = |argument: &OsString| argument.as_encoded_bytes().contains_str("bpf");
        if input.names_sources && (input.mentions_bpf || job.argv.iter().any(bpf_argument)) {
            return Err(NotCached::BpfSources);
        }
        let mut env: Vec<_> = job.env.iter().collect();
        env.retain(|(name, _)| !UNKEYED_VARIABLES.iter().any(|unkeyed| name == unkeyed));
        env.sort_by_key(|(name, _)| name);
        let setting = digest_of(&(RULES, tool.build.digest, env));
        Ok(Dependencies {
            setting,
            command: digest_of(&(setting, job.argv, job.merge_stderr)),
            input,
            input_name: command.named_input.unwrap_or("<stdin>"),
        })
    }

    /// Stores `output`, and says why it was not there.
    fn record(
        &self,
        store: &Store,
        job: &Job<'_>,
        tool: &Tool,
        needs: &Dependencies<'_>,
        output: &Output,
    ) -> Result<Miss, NotCached> {
        if self.coverage_builds.contains(&tool.build) {
            return Err(NotCached::WritesCoverage);
        }
        if !tool.build.is_current() || self.dependencies(job, tool)? != *needs {
            return Err(NotCached::ChangedWhileRunning);
        }
        let diagnostics = if job.merge_stderr { &output.stdout } else { &output.stderr };
        let ignores_comments = output.status.success() && !needs.is_cited_in(diagnostics);
        let key = needs.commentless_key().filter(|_| ignores_comments);
        store.put(&key.unwrap_or_else(|| needs.exact_key()), output)?;
        let seen = |part| *self.seen_before.get(part).get_or_init(|| store.mark_seen(&part));
        Ok(match (seen(tool.build.digest), seen(needs.setting)) {
            (false, _) => Miss::Build,
            (true, false) => Miss::Environment,
            (true, true) => Miss::ArgumentsOrInput,
        })
    }
}

/// Fails unless another plain start would give `output` too.
fn check_repeatable(
    output: &Output,
    launch: &Launch,
    tool: &Tool,
    run_plainly: impl Fn() -> Output,
) -> Result<(), NotCached> {
    // LLVM reports errors with status 1. Any other end may be the machine's doing.
    if !matches!(output.status, Status::Exited(0 | 1)) {
        return Err(NotCached::Ended(output.status.clone()));
    }
    let holds_address = match launch {
        // The server's mappings were known, and the output has been compared with them.
        Launch::Warm => false,
        Launch::Plain(NotWarm::PrintedAddress) => true,
        // The process is gone, and its mappings with it.
        Launch::Plain(_) => tool.build.address_ranges.appear_in(output) && run_plainly() != *output,
    };
    if holds_address || output.stdout.contains_str(NAME_FROM_CLOCK) {
        return Err(NotCached::OutputVaries);
    }
    Ok(())
}

impl Dependencies<'_> {
    fn recall(&self, store: &Store) -> Option<Output> {
        let whatever_the_comments = self.commentless_key().and_then(|key| store.get(&key));
        whatever_the_comments.or_else(|| store.get(&self.exact_key()))
    }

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
