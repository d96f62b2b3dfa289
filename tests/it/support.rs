//! A temporary project to run the executables in, and the real LLVM to compare them with.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

pub const ATOMCHECK: &str = env!("CARGO_BIN_EXE_atomcheck");

/// How the variables start with which a developer's shell, a git hook or CI would steer a test.
const OUTSIDE_SETTINGS: [&str; 8] = [
    "ATOMCHECK_AFFECTED",
    "CLICOLOR_FORCE",
    "FILECHECK_OPTS",
    "GITHUB_ACTIONS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "LIT_",
];

/// llc 22 drops the wait after `buffer_wbl2` here.
pub const WRITE_BACK_BUG: &str = r#"; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s | FileCheck --check-prefixes=GFX942 %s

define amdgpu_kernel void @publish(ptr addrspace(1) %flag) {
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  ret void
}
"#;

/// LLVM 22's `bin` folder. `make test` sets `LLVM_BIN`; the default is Debian's.
pub fn llvm_bin() -> &'static Path {
    static BIN: LazyLock<PathBuf> = LazyLock::new(|| {
        let bin =
            PathBuf::from(std::env::var_os("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into()));
        assert!(
            bin.join("llc").exists(),
            "the tests need LLVM 22, and {} has no llc: run `make test`, or set LLVM_BIN",
            bin.display()
        );
        bin
    });
    &BIN
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// An empty working folder, with a cache and a temporary folder of its own beside it.
pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        for name in ["work", "tmp"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self { folder }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    pub fn temp_dir(&self) -> PathBuf {
        self.folder.path().join("tmp")
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Copies in a file of `tests/pitfalls`, the inputs that LLVM's own tools get wrong.
    pub fn pitfall(&self, name: &str) -> &Self {
        let source = repository("tests/pitfalls").join(name);
        self.write(name, fs::read(source).unwrap())
    }

    /// Writes an executable shell script. A child writes it: a file that this process held open
    /// while another test forked could not be executed.
    pub fn script(&self, name: impl AsRef<Path>, body: &str) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let write = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        let mut shell = Command::new("sh");
        run(shell.args(["-c", write, "sh"]).arg(path).arg(body)).exits(0);
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `program`, set to run in this project with LLVM 22.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env("ATOMCHECK_CACHE_DIR", self.cache_dir())
            .env("ATOMCHECK_LLVM_BIN", llvm_bin())
            .env("TMPDIR", self.temp_dir())
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        for (name, _) in std::env::vars_os() {
            if OUTSIDE_SETTINGS
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
            {
                command.env_remove(name);
            }
        }
        command
    }

    /// Makes the project a git repository, with its files committed on the branch `trunk`.
    pub fn commit(&self) -> &Self {
        for args in ["init -q -b trunk", "add .", "commit -q -m tests"] {
            self.git(args);
        }
        self
    }

    pub fn git(&self, args: &str) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        run(self.command("git").args(identity).args(args.split(' '))).exits(0);
    }

    /// Runs `atomcheck` with `args`, split as a shell would.
    pub fn atomcheck(&self, args: &str) -> Ran {
        run(self.command(ATOMCHECK).args(shlex::split(args).unwrap()))
    }
}

pub fn run(command: &mut Command) -> Ran {
    match command.output() {
        Ok(output) => output.into(),
        Err(error) => panic!("cannot start {command:?}: {error}"),
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    for _ in 0..3000 {
        if is_done() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("{what} never happened");
}

#[track_caller]
pub fn assert_ends(pid: &str) {
    let stat = format!("/proc/{}/stat", pid.trim());
    // Without an init process, a killed orphan stays as a zombie.
    wait_until("the process's end", || {
        fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "))
    });
}

/// What a finished command did, with chainable assertions.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "in:\n{}", self.printed());
        self
    }

    /// Asserts that `text` is on stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let printed = self.printed();
        assert!(printed.contains(text), "no {text:?} in:\n{printed}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let printed = self.printed();
        assert!(!printed.contains(text), "{text:?} in:\n{printed}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error} in:\n{}", self.printed()),
        }
    }

    fn printed(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}
