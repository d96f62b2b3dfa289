//! Serves a job by the cache or a warm start, and otherwise records it for next time.

use std::ffi::OsString;
use std::sync::{Mutex, OnceLock};

use affected::{Build, Executed};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::addresses::{self, Sighting};
use super::cache::{OutputCache, RULES};
use super::contents::Contents;
use super::decision::{Caching, Decision, Ineligible, Launch, NotCached, NotWarm};
use super::digest::{Digest, digest_of};
use super::job::{Job, Output, Start, Status, Stdin};
use super::preloaded::Library;
use super::process::Limits;
use super::record::{Change, Record, Trace};
use super::store::Store;
use super::survey::ToolSurvey;
use super::tool::{InspectedTools, Tool};
use super::warm::WarmStarts;
use super::{Settings, refusal, start_plainly};
use crate::sync::lock;

pub struct Shortcuts {
    limits: Limits,
    library: OnceLock<Result<Library, Ineligible>>,
    tools: InspectedTools,
    contents: Contents,
    /// What is known about files, by their stamps.
    memos: Option<Store>,
    cache: Option<OutputCache>,
    warm_starts: Option<WarmStarts>,
    /// The commands that have printed an address. The jobs of one server would agree on it, where two
    /// plain starts do not.
    printing_addresses: Mutex<FxHashSet<Digest>>,
}

/// A job that has run as a process.
pub struct Run {
    pub output: Output,
    pub launch: Launch,
    /// An error unless another start would do the same, wherever the record holds.
    pub record: Result<Record, NotCached>,
    pub executed: Option<Executed>,
}

impl Run {
    pub fn without_cache(self, why: NotCached) -> (Output, Decision) {
        let why = self.record.err().unwrap_or(why);
        (self.output, Decision::Ran(self.launch, Caching::NotStored(why)))
    }
}

impl Shortcuts {
    pub fn new(settings: &Settings) -> Self {
        let cache_dir = settings.cache_dir.as_deref();
        let memos = cache_dir.map(Store::of_memos);
        Self {
            limits: settings.limits,
            library: OnceLock::new(),
            tools: InspectedTools::default(),
            contents: Contents::new(memos.clone()),
            memos,
            cache: cache_dir.map(|dir| OutputCache::new(dir, settings.earlier_builds)),
            warm_starts: settings.warm_start.then(WarmStarts::default),
            printing_addresses: Mutex::default(),
        }
    }

    pub fn serve(&self, job: &Job<'_>) -> Result<(Output, Decision), Ineligible> {
        if self.cache.is_none() && self.warm_starts.is_none() {
            return Err(Ineligible::TurnedOff);
        }
        let library = self.library()?;
        let tool = &self.tools.recognise(job, library)?;
        let run =
            |probed: Option<&Build>| Attempt { shortcuts: self, library, job, tool, probed }.run();
        Ok(match &self.cache {
            Some(cache) => cache.answer(job, tool, &self.contents, run),
            None => run(None).without_cache(NotCached::TurnedOff),
        })
    }

    pub fn survey(&self) -> Vec<ToolSurvey> {
        self.cache.as_ref().map(OutputCache::survey).unwrap_or_default()
    }

    /// What a tool prints for `--version`, which does not depend on the environment.
    pub fn version(&self, job: &Job<'_>) -> Option<Output> {
        let memos = self.memos.as_ref()?;
        let tool = self.tools.recognise(job, self.library().ok()?).ok()?;
        // A wrapper's answer may depend on anything.
        tool.compiler?;
        let key = digest_of(&(RULES, "version", tool.identity));
        if let Some(stdout) = memos.get(&key) {
            return Some(Output { stdout, ..Status::Exited(0).into() });
        }
        let output = std::thread::scope(|threads| {
            // The build is new, and its first job will need this.
            threads.spawn(|| tool.content_digest(&self.contents));
            start_plainly(job, self.limits)
        });
        if output.status.success() && tool.is_current() {
            let _ = memos.put(&key, &output.stdout);
        }
        Some(output)
    }

    fn library(&self) -> Result<&Library, Ineligible> {
        let create = || Library::new().map_err(|error| Ineligible::NoRecorder(error.to_string()));
        self.library.get_or_init(create).as_ref().map_err(Clone::clone)
    }
}

/// Running one job, more than once where the first result is in doubt.
struct Attempt<'a> {
    shortcuts: &'a Shortcuts,
    library: &'a Library,
    job: &'a Job<'a>,
    tool: &'a Tool,
    /// The tool's functions, if those that the job executes are to be recorded.
    probed: Option<&'a Build>,
}

impl<'a> Attempt<'a> {
    fn run(&self) -> Run {
        let mut trace = self.trace();
        let (mut run, sighting) = match self.start_warm(&mut trace) {
            Ok(warm) => warm,
            Err(why) => {
                trace.undo();
                trace = self.trace();
                let run = self.start_cold(&mut trace, why);
                let sighting = self.sighting(&run, |number| self.tool.classify(number));
                (run, sighting)
            }
        };
        let is_warm = run.launch == Launch::Warm;
        let holds_address = match sighting {
            Sighting::None => false,
            // If a new process prints the same, the number was a constant.
            Sighting::Possible if run.record.is_ok() && trace.can_undo() => {
                trace.undo();
                let again = self.start_new_process(&mut self.trace(), NotWarm::PrintedAddress);
                let differs = !did_the_same(&run, &again);
                run = Run {
                    launch: if is_warm && differs { again.launch } else { run.launch },
                    ..again
                };
                differs
            }
            Sighting::Possible | Sighting::Certain => true,
        };
        if holds_address {
            lock(&self.shortcuts.printing_addresses).insert(self.command());
            run.record = run.record.and(Err(NotCached::OutputVaries));
        }
        run
    }

    fn start_warm(&self, trace: &mut Trace<'_>) -> Result<(Run, Sighting), NotWarm> {
        let Self { shortcuts, library, job, tool, .. } = self;
        let warm_starts = shortcuts.warm_starts.as_ref().ok_or(NotWarm::TurnedOff)?;
        if let Start::NewProcess(_) = job.start {
            return Err(NotWarm::NewProcessAsked);
        }
        if lock(&shortcuts.printing_addresses).contains(&self.command()) {
            return Err(NotWarm::PrintedAddress);
        }
        let (output, mappings) = warm_starts.run(job, tool, library, shortcuts.limits, trace)?;
        let run = self.conclude(output, Launch::Warm, trace);
        let sighting = self.sighting(&run, |number| mappings.classify(number));
        Ok((run, sighting))
    }

    /// A crash that is reported is that of a process without probes.
    fn start_cold(&self, trace: &mut Trace<'a>, why: NotWarm) -> Run {
        if why == NotWarm::DiedBySignal || self.job.start == Start::DOOMED {
            trace.probed = None;
        }
        let run = self.start_new_process(trace, why);
        let has_crashed = matches!(run.output.status, Status::Signalled(_));
        if !has_crashed || trace.probed.is_none() || !trace.can_undo() {
            return run;
        }
        trace.undo();
        *trace = self.trace();
        self.start_cold(trace, NotWarm::DiedBySignal)
    }

    fn start_new_process(&self, trace: &mut Trace<'_>, why: NotWarm) -> Run {
        let limits = self.shortcuts.limits;
        let output = self.library.run(self.job, limits, trace).unwrap_or_else(|error| {
            trace.undo();
            trace.lose_track(NotCached::NotRecorded(error.to_string()));
            start_plainly(self.job, limits)
        });
        self.conclude(output, Launch::Plain(why), trace)
    }

    fn conclude(&self, output: Output, launch: Launch, trace: &mut Trace<'_>) -> Run {
        let output = refusal::recognise(self.job, output);
        let record = match output.status {
            // Tools report errors with status 1. Any other end may be the machine's doing.
            Status::Exited(0 | 1) => trace.finish(self.job, self.tool, &output),
            _ => Err(NotCached::Ended(output.status.clone())),
        };
        // No record shows that a write has failed.
        let is_disk_full = [&output.stdout, &output.stderr].iter().any(|stream| {
            !output.status.success() && stream.contains_str("No space left on device")
        });
        let record =
            if is_disk_full { Err(NotCached::Ended(output.status.clone())) } else { record };
        let wrote_in_folder = record.as_ref().is_ok_and(Record::wrote_in_folder);
        let output = Output { wrote_in_folder, ..output };
        Run { output, launch, record, executed: trace.executed.take() }
    }

    fn sighting(&self, run: &Run, classify: impl Fn(u64) -> Sighting) -> Sighting {
        let nothing = Record::default();
        let products = run.record.as_ref().unwrap_or(&nothing).products(&run.output);
        products.flat_map(addresses::hex_numbers).map(classify).max().unwrap_or(Sighting::None)
    }

    fn trace(&self) -> Trace<'a> {
        let mut trace = Trace::new(self.job.cwd, &self.shortcuts.contents);
        trace.probed = self.probed;
        trace
    }

    /// The same for each run of a RUN line, wherever its temporary files are.
    fn command(&self) -> Digest {
        let is_kept = |argument: &&OsString| !argument.as_encoded_bytes().contains_str(".tmp");
        let stdin = if let Stdin::File(path) = self.job.stdin { Some(path) } else { None };
        digest_of(&(Vec::from_iter(self.job.argv.iter().filter(is_kept)), stdin))
    }
}

fn did_the_same(one: &Run, other: &Run) -> bool {
    fn written(run: &Run) -> Option<Vec<Option<&[u8]>>> {
        Some(run.record.as_ref().ok()?.changes.iter().map(Change::bytes).collect())
    }
    one.output == other.output && written(one) == written(other)
}
