//! The engine: choice of LLVM, faulty commands, the cache and warm starts.

#[cfg(warm_start)]
mod cache;
#[cfg(warm_start)]
mod explain;
mod faults;
#[cfg(warm_start)]
mod moved;
#[cfg(warm_start)]
mod record;
mod toolchain;
mod unrepeatable;
#[cfg(warm_start)]
mod warm;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomcheck::engine::{Engine, Job, Limits, Output, Program, Relocation, Settings, Start, Stdin};

use crate::support::{Project, repository, run};

/// A job under construction, in a project's folder.
struct Call {
    program: Program,
    argv: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: PathBuf,
    stdin: Option<PathBuf>,
    merge_stderr: bool,
    timeout: Duration,
}

impl Call {
    /// `command` starts with the name of a tool in `bin`, and may end with `< FILE` and `2>&1`.
    fn new(project: &Project, bin: &Path, command: &str) -> Self {
        let mut words = shlex::split(command).unwrap();
        let merge_stderr = words.pop_if(|word| word == "2>&1").is_some();
        let stdin = words
            .iter()
            .position(|word| word == "<")
            .map(|at| words.split_off(at).remove(1).into());
        Self {
            program: Program::new(bin.join(&words[0])),
            argv: words.into_iter().map(Into::into).collect(),
            env: vec![("PATH".into(), "/usr/bin:/bin".into())],
            cwd: project.path(""),
            stdin,
            merge_stderr,
            timeout: Duration::from_secs(60),
        }
    }

    fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    fn job(&self) -> Job<'_> {
        Job {
            program: &self.program,
            argv: &self.argv,
            env: &self.env,
            cwd: &self.cwd,
            stdin: self.stdin.as_deref().map_or(Stdin::Nothing, Stdin::File),
            merge_stderr: self.merge_stderr,
            timeout: Some(self.timeout),
            start: Start::Any,
            roots: &[],
            relocation: Relocation::Allowed,
            test: None,
        }
    }

    fn on(&self, engine: &Engine) -> Output {
        engine.execute(&self.job())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Starts {
    Plain,
    Warm,
}

fn engine(cache_dir: Option<PathBuf>, starts: Starts) -> Engine {
    Engine::new(Settings {
        cache_dir,
        warm_start: starts == Starts::Warm,
        limits: Limits { output: 8 << 20, memory: 200 << 20 },
        ..Settings::default()
    })
}

fn stdout(output: &Output) -> &str {
    str::from_utf8(&output.stdout).unwrap()
}

/// Builds `fake_llc.c` as `bin/llc`, with its library, and returns `bin`.
fn fake_llc(project: &Project, flags: &str) -> PathBuf {
    fake_library(project, "bin/libfake.so", 1);
    let source = repository("tests/it/engine/fake_llc.c");
    let link =
        "-w -pthread -rdynamic -o bin/llc -Lbin -lfake -Wl,--enable-new-dtags,-rpath,$ORIGIN";
    run(project.command("cc").arg(source).args(link.split(' ')).args(flags.split_whitespace()))
        .exits(0);
    project.path("bin")
}

/// Builds `file_tool.c` as `bin/tool`, and returns `bin`.
fn file_tool(project: &Project) -> PathBuf {
    std::fs::create_dir_all(project.path("bin")).unwrap();
    let source = repository("tests/it/engine/file_tool.c");
    run(project.command("cc").arg(source).args(["-w", "-pthread", "-o", "bin/tool"])).exits(0);
    project.path("bin")
}

/// Runs `call` as a new run of atomcheck would, with the project's cache.
fn cached(project: &Project, call: &Call) -> Output {
    call.on(&engine(Some(project.cache_dir()), Starts::Warm))
}

fn fake_library(project: &Project, path: &str, build: u32) {
    let source = format!("{path}.c");
    project.write(&source, format!("int library_build(void) {{ return {build}; }}"));
    run(project.command("cc").args(["-shared", "-fPIC", "-o", path, &source])).exits(0);
}
