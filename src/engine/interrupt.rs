//! Ctrl-C and the other signals that ask the program to stop.
//!
//! A signal only raises a flag. Each running job sees it at its next check of the limits, and
//! kills its process group. Later jobs don't start, and the program unwinds as usual, removing its
//! temporary files. If a thread is too busy to notice, the signal thread ends the program.

#![allow(unsafe_code)]

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::sync::lock;

/// How long the program has to unwind by itself.
const GRACE: Duration = Duration::from_millis(500);

static REQUESTED: AtomicBool = AtomicBool::new(false);
static SCRATCH_DIRS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Starts listening for signals. If the program is still running half a second after one, every
/// [`ScratchDir`] is removed and `give_up` is called to end it.
pub fn install(give_up: fn()) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT])?;
    if !hangups_are_ignored() {
        signals.add_signal(SIGHUP)?;
    }
    std::thread::Builder::new().name("interrupt".into()).spawn(move || {
        signals.forever().next();
        REQUESTED.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        for dir in lock(&SCRATCH_DIRS).drain(..) {
            let _ = std::fs::remove_dir_all(dir);
        }
        give_up();
    })?;
    Ok(())
}

/// Whether the user has asked the program to stop.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// True under `nohup`.
fn hangups_are_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// A temporary directory that is removed when it is dropped, or when an interrupt ends the program.
#[derive(Debug)]
pub struct ScratchDir(tempfile::TempDir);

impl ScratchDir {
    pub fn new() -> io::Result<Self> {
        let parent = std::env::temp_dir().canonicalize()?;
        let dir = tempfile::Builder::new().prefix("atomcheck-").tempdir_in(parent)?;
        lock(&SCRATCH_DIRS).push(dir.path().to_owned());
        Ok(Self(dir))
    }

    /// Whether `path` is that of one which this process holds.
    pub(super) fn is_at(path: &Path) -> bool {
        lock(&SCRATCH_DIRS).iter().any(|dir| dir.as_os_str() == path.as_os_str())
    }

    /// Without links.
    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        lock(&SCRATCH_DIRS).retain(|dir| dir != self.path());
    }
}
