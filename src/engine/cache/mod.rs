//! The cache of what commands print and write.
//!
//! A stale hit is a false pass. An entry is found by its key, and used only if all that its job found
//! in the file system is still so. `docs/engine.md` lists the rules.

mod comments;
mod earlier;
mod key;
mod relocate;
mod roots;
mod source;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use affected::{Build, Executed};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use self::earlier::Functions;
use self::key::Key;
use self::roots::Roots;
use self::source::SourceFiles;
use super::EarlierBuilds;
use super::builds::{Builds, Current};
use super::contents::Contents;
use super::decision::{Caching, Decision, Miss, NotCached};
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Status, TEST_VARIABLE};
use super::record::{Change, Record};
use super::shortcuts::Run;
use super::slots::Slots;
use super::store::Store;
use super::survey::ToolSurvey;
use super::tool::Tool;

/// Part of every key. The number goes up when the rules or the format of an entry change.
pub const RULES: (&str, u32) = (env!("CARGO_PKG_VERSION"), 6);

pub struct OutputCache {
    store: Store,
    sources: SourceFiles,
    /// The jobs that are running, so that an identical one waits for the stored output.
    running: Slots<(Digest, Option<Duration>), ()>,
    /// For each build, and each build with an environment, whether an earlier run stored an output.
    seen_before: Slots<Digest, bool>,
    builds: Builds,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Those of the job that was recorded.
    roots: Roots,
    record: Record,
    functions: Functions,
    code: i32,
    #[serde(with = "serde_bytes")]
    stdout: Vec<u8>,
    #[serde(with = "serde_bytes")]
    stderr: Vec<u8>,
    /// See [`Output::is_relocated`].
    #[serde(skip)]
    is_relocated: bool,
}

/// One job's business with the cache.
struct Lookup<'a> {
    cache: &'a OutputCache,
    contents: &'a Contents,
    job: &'a Job<'a>,
    tool: &'a Tool,
    key: Key,
    /// Set unless earlier builds are ignored.
    current: Option<Arc<Current>>,
}

impl OutputCache {
    pub fn new(cache_dir: &Path, earlier_builds: EarlierBuilds) -> Self {
        Self {
            store: Store::of_outputs(cache_dir),
            sources: SourceFiles::default(),
            running: Slots::default(),
            seen_before: Slots::default(),
            builds: Builds::new(Store::of_outputs(cache_dir), earlier_builds),
        }
    }

    pub fn survey(&self) -> Vec<ToolSurvey> {
        self.builds.survey()
    }

    /// The output of `job`, from `run` unless it is stored.
    pub fn answer(
        &self,
        job: &Job<'_>,
        tool: &Tool,
        contents: &Contents,
        run: impl Fn(Option<&Build>) -> Run,
    ) -> (Output, Decision) {
        let key = match Key::of(job, tool, &Roots::of(job), contents, &self.sources) {
            Ok(key) => key,
            Err(why) => return run(None).without_cache(why),
        };
        let current = self.builds.current(job, tool, key.program, key.build);
        let lookup = Lookup { cache: self, contents, job, tool, key, current };
        let run_and_store = |miss: Option<Miss>, expected: Option<Entry>| {
            let run = run(lookup.probed());
            let verified = expected.map(|entry| Decision::Verified(entry.compare(&run)));
            let Run { mut output, launch, record, executed } = run;
            let stored = record.and_then(|record| lookup.store(record, executed, &mut output));
            let stored = stored.map(|()| miss.unwrap_or_else(|| lookup.what_is_new()));
            let caching = stored.map_or_else(Caching::NotStored, Caching::Stored);
            (output, verified.unwrap_or(Decision::Ran(launch, caching)))
        };
        if let Some(surveyed) = lookup.survey() {
            return surveyed;
        }
        let recall_or_run = || match lookup.find() {
            Ok((entry, _)) if self.builds.mode == EarlierBuilds::Verify => {
                run_and_store(None, Some(entry))
            }
            Ok((entry @ Entry { is_relocated, .. }, decision)) => match entry.replay() {
                Ok(output) => (Output { is_relocated, ..output }, decision),
                Err(miss) => run_and_store(Some(miss), None),
            },
            Err(miss) => run_and_store(miss, None),
        };
        let slot = (lookup.key.exact(), job.timeout);
        let mut answer = None;
        self.running.get(slot).get_or_init(|| {
            answer = Some(recall_or_run());
            self.running.forget(&slot);
        });
        answer.unwrap_or_else(recall_or_run)
    }
}

impl Entry {
    /// The stored output, once the files that came with it are in place.
    fn replay(self) -> Result<Output, Miss> {
        let Self { record, code, stdout, stderr, .. } = self;
        let apply = |change: &Change| change.apply().map_err(|_| Miss::File((&change.path).into()));
        record.changes.iter().try_for_each(apply)?;
        let wrote_in_folder = record.wrote_in_folder();
        Ok(Output { stdout, stderr, cached: true, wrote_in_folder, ..Status::Exited(code).into() })
    }
}

impl Lookup<'_> {
    /// The entry that `build` of the tool stored. If there is one that no longer holds, the error says why.
    fn find_under(&self, build: Digest) -> Result<Entry, Option<Miss>> {
        let mut miss = None;
        for key in self.key.all_under(build) {
            match self.cache.store.get(&key).map(|entry| self.if_it_holds(entry)) {
                Some(Ok(entry)) => return Ok(entry),
                Some(Err(why)) => miss = Some(why),
                None => {}
            }
        }
        Err(miss)
    }

    fn if_it_holds(&self, mut entry: Entry) -> Result<Entry, Miss> {
        relocate::relocate(&mut entry, &Roots::of(self.job), self.job).ok_or(Miss::Moved)?;
        if entry.record.folder.as_ref().is_some_and(|folder| folder != self.job.cwd) {
            return Err(Miss::Moved);
        }
        match entry.record.observations.iter().find(|it| !it.holds(self.contents)) {
            Some(changed) => Err(Miss::File(changed.path().into())),
            None => Ok(entry),
        }
    }

    fn store(
        &self,
        mut record: Record,
        executed: Option<Executed>,
        output: &mut Output,
    ) -> Result<(), NotCached> {
        let Self { cache, job, tool, key, .. } = self;
        let Status::Exited(code) = output.status else {
            return Err(NotCached::Ended(output.status.clone()));
        };
        if !key.is_current(job, tool, &cache.sources) {
            return Err(NotCached::ChangedWhileRunning);
        }
        // The key lacks the name of the suite.
        let test = job.variable(TEST_VARIABLE).map(|name| name.as_encoded_bytes());
        if test.is_some_and(|name| record.products(output).any(|it| it.contains_str(name))) {
            return Err(NotCached::OutputVaries);
        }
        let ignores_comments =
            key.source.as_ref().is_some_and(|source| source.forget_comments(&mut record, output));
        let key = key.commentless().filter(|_| ignores_comments).unwrap_or_else(|| key.exact());
        let [stdout, stderr] = [&mut output.stdout, &mut output.stderr].map(std::mem::take);
        let functions = self.functions(executed);
        let entry = Entry {
            roots: Roots::of(job),
            record,
            functions,
            code,
            stdout,
            stderr,
            is_relocated: false,
        };
        let stored = cache.store.put(&key, &entry);
        (output.stdout, output.stderr) = (entry.stdout, entry.stderr);
        stored
    }

    /// The first part of the key that the cache had not seen.
    fn what_is_new(&self) -> Miss {
        let OutputCache { store, seen_before, .. } = self.cache;
        let seen = |part| *seen_before.get(part).get_or_init(|| store.mark_seen(&part));
        match (seen(self.key.build), seen(digest_of(&(self.key.build, self.key.setting)))) {
            (false, _) => Miss::Build,
            (true, false) => Miss::Environment,
            (true, true) => Miss::ArgumentsOrInput,
        }
    }
}
