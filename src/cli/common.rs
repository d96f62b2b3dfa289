//! The flags that several commands share, and the set-up that they ask for.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, anyhow, bail};

use super::Exit;
use super::affected::RebuildNotice;
use super::explain::{Explainer, RecorderNotice};
use super::terminal;
use crate::amdgpu::audit;
use crate::engine::survey::Baseline;
use crate::engine::{self, EarlierBuilds, Engine, EngineChoice, Limits, Settings, interrupt};
use crate::review::golden;
use crate::runner::{self, FileCheckChoice, LastFailures, Runner};
use crate::shell::quote;
use crate::skipped::Item;
use crate::suite::{
    self, CONFIG_FILE, Discovery, Omission, Parsed, PrefixFilter, Setup, Test, UnitTests,
};
use crate::sync::lock;
use crate::words;

/// Stands in for `--llvm-bin`.
pub const LLVM_BIN_VARIABLE: &str = "ATOMCHECK_LLVM_BIN";

/// Which tests, and which of their RUN lines.
#[derive(Clone, Default, clap::Args)]
pub struct Selection {
    /// Files, folders or globs [default: the suite of the nearest atomcheck.toml, or suites/, or this folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Only the RUN lines with a check prefix that matches, such as 'GFX942-*'
    #[arg(long = "prefix", value_name = "GLOB", value_delimiter = ',')]
    prefixes: Vec<glob::Pattern>,

    /// How many jobs to run at once [default: one for each core]
    #[arg(
        short,
        long,
        value_name = "N",
        alias = "workers",
        alias = "threads",
        env = "LIT_MAX_WORKERS"
    )]
    jobs: Option<NonZeroUsize>,
}

/// Which compiler, and how it is run.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Compiler")]
pub struct Compiler {
    /// The folder with the llc and opt to test
    #[arg(long, value_name = "DIR", env = LLVM_BIN_VARIABLE)]
    llvm_bin: Option<OsString>,

    /// Whether to use installed tools or a libLLVM
    #[arg(long, value_enum, default_value_t)]
    engine: EngineChoice,

    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,

    /// After a rebuild, reuse the output of each command that executed nothing that has changed
    #[arg(long, env = "ATOMCHECK_AFFECTED", value_parser = clap::builder::FalseyValueParser::new())]
    affected: bool,

    /// Run every command, and report each output that --affected would have wrongly reused
    #[arg(long, conflicts_with = "no_cache")]
    verify_affected: bool,

    #[arg(skip)]
    pub survey: Option<Baseline>,

    /// Start llc and opt afresh for every job
    #[arg(long)]
    no_warm_start: bool,

    /// Say on stderr why each command was not cached, or started cold
    #[arg(long)]
    explain: bool,

    /// Run the LLVM's own FileCheck, and not the one built into atomcheck
    #[arg(long, env = "ATOMCHECK_EXTERNAL_FILECHECK", value_parser = clap::builder::FalseyValueParser::new())]
    external_filecheck: bool,

    /// Stop any one command after this long; 0 never does [default: 300]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,

    /// Stop any one command that holds more memory than this [default: 4]
    #[arg(long, value_name = "GIB")]
    max_memory: Option<NonZeroU32>,

    /// A parameter for a lit configuration
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    lit_parameters: Vec<String>,

    /// A folder that a lit configuration is to search for programs first
    #[arg(long = "path", value_name = "DIR", hide = true)]
    lit_path: Vec<PathBuf>,

    #[arg(skip)]
    pub unit_tests: UnitTests,
}

/// The output formats of a command that lists findings.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Selection {
    pub fn prefixes(&self) -> PrefixFilter {
        PrefixFilter(self.prefixes.clone())
    }

    /// The tests, for a command that runs none of their programs or configuration. Finding none is an error.
    pub fn tests(&self) -> anyhow::Result<Discovery> {
        self.find(&Setup::default())
    }

    /// The tests, each suite with its compiler chosen. Finding none is an error.
    pub fn tests_with(&self, compiler: &Compiler, engine: &Engine) -> anyhow::Result<Discovery> {
        let llvm_bin = compiler.llvm_bin.as_ref().filter(|bin| !bin.is_empty());
        self.find(&Setup {
            engine: Some(engine),
            engine_choice: compiler.engine,
            llvm_bin: llvm_bin.map(std::path::absolute).transpose()?,
            lit_arguments: compiler.lit_arguments()?,
            unit_tests: compiler.unit_tests,
            state_dir: compiler.cached_state_dir(),
            warnings: Arc::default(),
        })
    }

    /// As [`Self::tests_with`], but where neither a path nor a suite says which tests are meant,
    /// the `failures` under the working folder do. There may be none.
    pub fn tests_or_failures(
        &self,
        compiler: &Compiler,
        engine: &Engine,
        failures: Option<&LastFailures>,
    ) -> anyhow::Result<Discovery> {
        let has_paths = !self.paths.is_empty() || suite::default_folder().is_some();
        let Some(failures) = failures.filter(|_| !has_paths) else {
            return self.tests_with(compiler, engine);
        };
        let paths = failures.under(&std::env::current_dir()?);
        if paths.is_empty() {
            return Ok(Discovery::default());
        }
        let mut discovery = Self { paths, ..self.clone() }.tests_with(compiler, engine)?;
        discovery.tests.iter_mut().for_each(|test| test.named = false);
        Ok(discovery)
    }

    /// Starts as many threads as `-j` asks for, unless that is done.
    pub fn start_threads(&self) -> anyhow::Result<()> {
        static STARTED: AtomicBool = AtomicBool::new(false);
        if STARTED.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, NonZeroUsize::get));
        // As much stack as the main thread has, so that no input works in one and not the other.
        threads.stack_size(8 << 20).build_global().context("cannot start the worker threads")
    }

    fn find(&self, setup: &Setup) -> anyhow::Result<Discovery> {
        self.start_threads()?;
        // Git's lists of changed or conflicted files hold digests beside their tests.
        let (digests, paths): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| golden::is_digest(path));
        if let ([digest, ..], []) = (&digests[..], &paths[..]) {
            bail!("{} is a golden digest; name its test instead", digest.display());
        }
        let discovery = suite::discover(&paths, setup);
        lock(&setup.warnings).iter().for_each(terminal::warn);
        let mut discovery = discovery?;
        for digest in digests {
            discovery.skipped.add(Item::File(digest), &Omission::Digest);
        }
        // A hook names whatever files are staged, and there need be no test among them.
        let are_all_files = !self.paths.is_empty() && self.paths.iter().all(|path| path.is_file());
        if discovery.tests.is_empty() && !are_all_files {
            let paths = self.paths.iter().map(|path| path.to_string_lossy());
            let place =
                if self.paths.is_empty() { "the suite".into() } else { words::list(paths, 3) };
            let advice = "check the path, and the suite's `suffixes` and `excludes`";
            let message = format!("there are no tests in {place}; {advice}\n{}", discovery.skipped);
            bail!("{}", message.trim_end());
        }
        check_waivers(&discovery.tests)?;
        Ok(discovery)
    }
}

/// A waiver with a mistyped rule would otherwise waive nothing, without a word.
fn check_waivers(tests: &[Test]) -> anyhow::Result<()> {
    let suites =
        tests.chunk_by(|a, b| Arc::ptr_eq(&a.suite, &b.suite)).map(|tests| &tests[0].suite);
    for suite in suites {
        let config = suite.root.join(CONFIG_FILE);
        audit::check_waivers(suite)
            .with_context(|| suite::display_path(&config).display().to_string())?;
    }
    Ok(())
}

impl Compiler {
    /// Also starts listening for Ctrl-C.
    pub fn engine(&self) -> anyhow::Result<Engine> {
        interrupt::install(|| std::process::exit(Exit::Interrupted as i32))
            .context("cannot listen for signals")?;
        let mut limits = Limits::default();
        if let Some(gib) = self.max_memory {
            limits.memory = u64::from(gib.get()) << 30;
        }
        let earlier_builds = match self.survey {
            Some(baseline) => EarlierBuilds::Survey(baseline),
            None if self.verify_affected => EarlierBuilds::Verify,
            None if self.affected => EarlierBuilds::Reuse,
            None => EarlierBuilds::Ignore,
        };
        let mut engine = Engine::new(Settings {
            cache_dir: engine::cache_dir().filter(|_| !self.no_cache),
            warm_start: !self.no_warm_start,
            limits,
            earlier_builds,
        });
        if matches!(earlier_builds, EarlierBuilds::Reuse | EarlierBuilds::Verify) {
            engine = engine.with_listener(RebuildNotice::default());
        }
        let engine = engine.with_listener(RecorderNotice::default());
        Ok(if self.explain { engine.with_listener(Explainer::default()) } else { engine })
    }

    /// The major version of the llc that the flags or `PATH` name, whatever a suite asks for.
    pub fn version(&self) -> Option<u32> {
        let request = engine::ToolchainRequest {
            llvm_bin: self.llvm_bin.as_ref().filter(|bin| !bin.is_empty()).map(PathBuf::from),
            search_path: std::env::var_os("PATH").unwrap_or_default(),
            engine: self.engine,
            ..Default::default()
        };
        engine::Toolchain::choose(&request, &self.engine().ok()?).ok()?.version.major()
    }

    pub fn uses_cache(&self) -> bool {
        !self.no_cache
    }

    /// The flags, each followed by a space, with which another command uses the same compiler.
    pub fn flags(&self) -> String {
        let is_inherited =
            |bin: &&OsString| std::env::var_os(LLVM_BIN_VARIABLE).as_ref() == Some(bin);
        let llvm_bin = self
            .llvm_bin
            .iter()
            .filter(|bin| !is_inherited(bin))
            .map(|bin| format!("--llvm-bin {} ", quote(bin)));
        let engine = (self.engine == EngineChoice::Embedded).then(|| "--engine embedded ".into());
        let parameters =
            self.lit_parameters.iter().map(|parameter| format!("-D {} ", quote(parameter)));
        let filecheck = self.external_filecheck.then(|| "--external-filecheck ".into());
        llvm_bin.chain(engine).chain(filecheck).chain(parameters).collect()
    }

    /// For what `--no-cache` keeps from being remembered.
    pub fn cached_state_dir(&self) -> Option<PathBuf> {
        state_dir().filter(|_| !self.no_cache)
    }

    fn lit_arguments(&self) -> std::io::Result<Vec<String>> {
        let parameters = self.lit_parameters.iter().map(|it| Ok(format!("--param={it}")));
        let folder = |it| Ok(format!("--path={}", std::path::absolute(it)?.display()));
        parameters.chain(self.lit_path.iter().map(folder)).collect()
    }

    pub fn runner_settings(&self) -> runner::Settings {
        runner::Settings {
            timeout_seconds: self.timeout,
            time_limit_seconds: self.timeout.map(|_| 0),
            filecheck: match self.external_filecheck {
                true => FileCheckChoice::External,
                false => FileCheckChoice::InProcess,
            },
            output_root: state_dir().map(|dir| dir.join("output")),
            ..runner::Settings::default()
        }
    }

    pub fn runner<'a>(&self, engine: &'a Engine) -> anyhow::Result<Runner<'a>> {
        runner_with(engine, self.runner_settings())
    }
}

pub fn runner_with(engine: &Engine, settings: runner::Settings) -> anyhow::Result<Runner<'_>> {
    Runner::new(engine, settings).context("cannot make a temporary folder; check TMPDIR")
}

/// The first line of a command's output: the LLVM, or the several, that `tests` run against.
pub fn describe_compilers(tests: &[Test]) -> String {
    if tests.is_empty() {
        return "No test is selected".into();
    }
    let mut compilers: Vec<&str> =
        tests.iter().filter_map(|test| test.suite.compiler.as_deref()).collect();
    compilers.sort_unstable();
    compilers.dedup();
    if compilers.is_empty() { "No llc".into() } else { compilers.join(", ") }
}

/// The error for a `--prefix` that selects nothing in `tests`.
pub fn no_such_prefix(tests: &[Test]) -> anyhow::Error {
    let feeds = |test| Some(Parsed::new(test, &test.read_checks().ok()?).feeds().ok()?.to_vec());
    no_such_prefix_among(
        tests.iter().filter_map(feeds).flatten().flat_map(|it| it.options.check_prefixes),
    )
}

/// The error for a `--prefix` that matches none of `prefixes`.
pub fn no_such_prefix_among(
    prefixes: impl IntoIterator<Item = impl AsRef<str> + Ord>,
) -> anyhow::Error {
    let known = words::list(BTreeSet::from_iter(prefixes), 30);
    anyhow!("no RUN line has a prefix that --prefix matches; they have {known}")
}

/// Where the evaluated lit configurations, the last run's failures and `%t` are kept. The cache
/// directory may be shared, and `cache clear` removes this folder whole, so its name is ours alone.
pub fn state_dir() -> Option<PathBuf> {
    Some(engine::cache_dir()?.join("atomcheck-state"))
}
