//! Where a test's commands run, and where its `%t` is. Both are the same from run to run.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::check::Noticed;
use super::schedule::Schedule;
use crate::engine::interrupt::ScratchDir;
use crate::shell::{Effects, Environment, State};
use crate::suite::{OUTPUT_FOLDER, Paths, Test};
use crate::sync::lock;

/// The places of all the tests of one command.
pub struct Workspaces {
    _scratch_guard: ScratchDir,
    /// Goes when the command ends, with whatever tools left in their `TMPDIR`.
    scratch: PathBuf,
    /// Mirrors the file system, with a folder in place of each test. It has no links, so that every
    /// spelling of `%t` starts with it.
    private: PathBuf,
    /// The names in each shared `Output` folder when it was first used. Listing it for every test
    /// would take quadratic time.
    leftovers: Mutex<HashMap<PathBuf, BTreeSet<Vec<u8>>>>,
}

pub struct Workspace<'a> {
    all: &'a Workspaces,
    test: &'a Test,
    /// The test's own folder. It is made only if a RUN line may use it.
    pub private: PathBuf,
    /// Where lit would run the test, if a lit configuration says so.
    shared: Option<PathBuf>,
}

/// Keeps other processes out of a workspace.
pub struct Tenancy {
    _locked: Option<File>,
}

impl Workspaces {
    /// Without a `lasting` folder that can be made, no `%t` outside a lit suite outlives the command.
    pub fn new(lasting: Option<&Path>) -> io::Result<Self> {
        let guard = ScratchDir::new()?;
        let scratch = guard.path().to_owned();
        let make = |folder: &Path| fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        let private = lasting.and_then(|it| make(it).ok()).unwrap_or_else(|| scratch.join("tests"));
        Ok(Self { _scratch_guard: guard, scratch, private, leftovers: Mutex::default() })
    }

    pub fn of<'a>(&'a self, test: &'a Test) -> Workspace<'a> {
        let private = self.private.join(test.path.strip_prefix("/").unwrap_or(&test.path));
        Workspace { all: self, test, private, shared: test.exec_folder() }
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Removes what an earlier run left as `%t`, `%t.o` and the like, so that no test passes on it.
    fn remove_leftovers(&self, temporary: &Path) -> io::Result<()> {
        let folder = temporary.parent().unwrap_or(temporary);
        let stem = temporary.file_name().unwrap_or_default().as_bytes();
        let names = || {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            entries.map(|entry| entry.file_name().into_vec()).collect()
        };
        let own: Vec<Vec<u8>> = {
            let mut leftovers = lock(&self.leftovers);
            let names = leftovers.entry(folder.to_owned()).or_insert_with(names);
            names
                .range(stem.to_vec()..)
                .take_while(|name| name.starts_with(stem))
                .cloned()
                .collect()
        };
        own.iter().try_for_each(|name| remove(&folder.join(std::ffi::OsStr::from_bytes(name))))
    }
}

impl Workspace<'_> {
    pub fn paths(&self) -> Paths {
        self.test.paths(self.shared.as_ref().unwrap_or(&self.private))
    }

    /// The folder of `%t`.
    pub fn output(&self) -> PathBuf {
        self.shared.as_ref().unwrap_or(&self.private).join(OUTPUT_FOLDER)
    }

    /// Waits for any other atomcheck that is running the test, and clears what earlier runs left.
    pub fn occupy(&self, schedule: &Schedule) -> io::Result<Tenancy> {
        if !schedule.needs_folder() {
            return Ok(Tenancy { _locked: None });
        }
        // The test's own file serves as the lock. Some file systems have none to offer.
        let locked = File::open(&self.test.path).ok().filter(|file| file.lock().is_ok());
        remove(&self.private)?;
        if self.shared.is_some() && schedule.effects != Effects::None {
            self.all.remove_leftovers(&self.paths().temporary)?;
        }
        Ok(Tenancy { _locked: locked })
    }

    /// Clears what a first attempt has left, for a second in the same tenancy.
    pub fn start_over(&self) -> io::Result<()> {
        remove(&self.private)?;
        if self.shared.is_some() {
            lock(&self.all.leftovers).remove(&self.output());
            self.all.remove_leftovers(&self.paths().temporary)?;
        }
        Ok(())
    }

    pub fn environment(&self) -> Environment {
        let mut environment = self.test.folder.environment.clone();
        if std::env::var_os("LIT_PRESERVES_TMP").is_none() {
            environment.set("TMPDIR", &self.all.scratch);
        }
        environment
    }

    /// The state for a command that writes no file.
    pub fn plain_state(&self) -> State {
        let mut state = State::new(self.all.scratch.clone(), self.output(), self.environment());
        // Any tool may look for a file in its working folder, or print that folder's name.
        if let Some(shared) =
            self.shared.as_ref().filter(|it| it.is_dir() || fs::create_dir_all(it).is_ok())
        {
            state.start_in(shared);
        }
        state
    }

    /// The state in which each of the schedule's chains begins.
    pub fn initial_state(&self, schedule: &Schedule) -> io::Result<State> {
        let mut state = self.plain_state();
        if self.shared.is_none() && schedule.needs_folder() {
            state.start_in(&self.private);
            fs::create_dir_all(&self.private)?;
        }
        if schedule.effects != Effects::None {
            fs::create_dir_all(self.output())?;
        }
        if schedule.effects == Effects::Unknown {
            state.environment.set("LIT_CURRENT_TESTCASE", self.test.name());
        }
        Ok(state)
    }

    /// When a file last came or went in lit's working folder.
    pub fn folder_date(&self) -> Option<SystemTime> {
        self.shared.as_ref()?.metadata().ok()?.modified().ok()
    }

    /// Whether a tool wrote a file that no word of its line gave away. `before` is the
    /// [`Self::folder_date`] from when the lines began.
    pub fn has_unforeseen_file(
        &self,
        noticed: Noticed,
        before: Option<SystemTime>,
    ) -> io::Result<bool> {
        if self.shared.is_some() {
            // Other tests change that date too, so it serves only for commands without a record.
            return Ok(
                noticed.wrote_in_folder || (noticed.may_vary && self.folder_date() != before)
            );
        }
        Ok(self.private.read_dir()?.flatten().any(|entry| entry.file_name() != OUTPUT_FOLDER))
    }

    /// What a lit suite's test wrote stays in any case, as under lit.
    pub fn discard_private(&self) {
        // The next run of the test tries again.
        let _ = remove(&self.private);
    }
}

/// Removes whatever is at `path`, also a folder that a test made read-only.
fn remove(path: &Path) -> io::Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    if !found.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        make_writable(path)?;
        fs::remove_dir_all(path)
    })
}

fn make_writable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    folder.read_dir()?.flatten().filter(is_folder).try_for_each(|it| make_writable(&it.path()))
}
