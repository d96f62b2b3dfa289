//! Turns a job's system calls into its record.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use affected::{Build, Executed};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::calls::{self, Access, Writing};
use super::change::{Change, PathState};
use super::listener::{CallListener, StoppedCall};
use super::observation::{Found, Look, Observation};
use super::paths::{PathKind, location};
use super::{Record, incidental};
use crate::engine::contents::Contents;
use crate::engine::decision::{NotCached, Unrecordable};
use crate::engine::job::{Job, Output};
use crate::engine::stamp::Stamp;
use crate::engine::tool::Tool;
use crate::files::real_path;

/// Far above what a compiler looks at.
const MOST_PATHS: usize = 100_000;

pub struct Trace<'a> {
    /// The functions whose calls are to be recorded, and then those that were called.
    pub probed: Option<&'a Build>,
    pub executed: Option<Executed>,
    folder: &'a Path,
    contents: &'a Contents,
    record: Record,
    looked_at: FxHashSet<(OsString, Look)>,
    /// For each file that was read, the index of its observation, and its stamp and age then.
    inputs: Vec<(usize, Stamp, Age)>,
    /// What was at each path before the job first changed it, in the order of those changes.
    originals: Vec<Change>,
    written: FxHashSet<PathBuf>,
    /// Those of them whose old content may not be in the record.
    replaced: FxHashSet<PathBuf>,
    /// The threads that have drawn a random name and not yet made a file of it.
    naming: FxHashSet<u32>,
    random_names: Vec<PathBuf>,
    /// The first reason that the record is incomplete.
    flaw: Option<NotCached>,
    has_used_files: bool,
    is_irreversible: bool,
    has_changed_folder: bool,
    has_left_group: bool,
}

/// What a server did before `main`, which counts for each of its jobs.
#[derive(Default)]
pub struct Prelude {
    observations: Vec<Observation>,
    flaw: Option<NotCached>,
}

#[derive(PartialEq)]
enum Age {
    /// Another write could leave its stamp as it is.
    JustWritten,
    Settled,
}

impl<'a> Trace<'a> {
    /// For a job that starts in `folder`.
    pub fn new(folder: &'a Path, contents: &'a Contents) -> Self {
        Self {
            probed: None,
            executed: None,
            folder,
            contents,
            record: Record::default(),
            looked_at: FxHashSet::default(),
            inputs: Vec::new(),
            originals: Vec::new(),
            written: FxHashSet::default(),
            replaced: FxHashSet::default(),
            naming: FxHashSet::default(),
            random_names: Vec::new(),
            flaw: None,
            has_used_files: false,
            is_irreversible: false,
            has_changed_folder: false,
            has_left_group: false,
        }
    }

    /// Notes the call that has stopped at `listener`, and lets it go on.
    pub fn take_call(&mut self, listener: &CallListener) {
        let Some(call) = listener.receive() else { return };
        match calls::decode(&call) {
            Ok(access) => self.note(access, &call),
            // The call will fail in the same way.
            Err(error) if matches!(error.raw_os_error(), Some(libc::EFAULT | libc::ENOENT)) => {}
            Err(error) => self.lose_track(NotCached::NoRecorder(error.to_string())),
        }
        listener.resume(&call);
    }

    pub fn give_up(&mut self, why: impl Into<NotCached>) {
        self.flaw.get_or_insert_with(|| why.into());
    }

    /// As [`Self::give_up`], and the job may have changed files unseen.
    pub fn lose_track(&mut self, why: impl Into<NotCached>) {
        self.is_irreversible = true;
        self.give_up(why);
    }

    /// For the trace of a server's start. `None` if it used files in a way that its jobs cannot share.
    pub fn prelude(&self) -> Option<Prelude> {
        let is_shareable = self.originals.is_empty()
            && self.record.folder.is_none()
            && !(self.has_used_files && self.flaw.is_some());
        let observations = self.record.observations.clone();
        is_shareable.then(|| Prelude { observations, flaw: self.flaw.clone() })
    }

    /// Takes over what the job's server did before `main`. False if a new process would find otherwise.
    pub fn begin_after(&mut self, prelude: &Prelude) -> bool {
        if !prelude.observations.iter().all(|observation| observation.holds(self.contents)) {
            return false;
        }
        self.record.observations.clone_from(&prelude.observations);
        self.inputs.clear();
        self.flaw.clone_from(&prelude.flaw);
        true
    }

    /// Whether a process may have left the job's group, and so outlive it.
    pub fn may_leave_process(&self) -> bool {
        self.has_left_group
    }

    pub fn can_undo(&self) -> bool {
        !self.is_irreversible
    }

    /// Puts back what the job has changed, as far as that is known, so that it can run again.
    pub fn undo(&self) {
        for original in self.originals.iter().rev() {
            let _ = original.apply();
        }
    }

    fn note(&mut self, access: Access, call: &StoppedCall) {
        let has_drawn_name = self.naming.remove(&call.thread());
        let draws_name = match &access {
            Access::RandomName => true,
            // Where glibc has no `arc4random`, LLVM seeds its names from this.
            Access::Look(path, _) => path == "/dev/urandom",
            _ => false,
        };
        if draws_name {
            self.naming.insert(call.thread());
            return;
        }
        if has_drawn_name && !matches!(access, Access::Write(_, Writing::Create)) {
            self.give_up(Unrecordable::Random);
        }
        match access {
            Access::Nothing | Access::RandomName => {}
            Access::Look(path, _) | Access::Write(path, _) if path.as_os_str().is_empty() => {}
            Access::Look(path, look) => {
                let path = self.absolute(path, call);
                self.look(&path, look);
            }
            Access::Write(path, writing) => {
                let path = self.absolute(path, call);
                if has_drawn_name {
                    self.random_names.push(path.clone());
                }
                self.write(&path, writing);
            }
            Access::Rename(from, to) => {
                let [from, to] = [from, to].map(|path| self.absolute(path, call));
                if from.is_dir() {
                    self.lose_track(Unrecordable::Path(from.clone()));
                }
                self.write(&from, Writing::Modify);
                self.write(&to, Writing::Replace);
            }
            Access::ChangeFolder => {
                self.has_changed_folder = true;
                self.give_up(Unrecordable::ChangesFolder);
            }
            Access::LeaveGroup => {
                self.has_left_group = true;
                self.give_up(Unrecordable::ProcessId);
            }
            Access::Unrecordable(why) => self.give_up(why),
            Access::Unknown(why) => self.lose_track(why),
        }
    }

    fn absolute(&mut self, path: PathBuf, call: &StoppedCall) -> PathBuf {
        if path.is_absolute() {
            return path;
        }
        if self.has_changed_folder {
            let folder = fs::read_link(format!("/proc/{}/cwd", call.thread()));
            return folder.unwrap_or_default().join(path);
        }
        self.record.folder.get_or_insert_with(|| self.folder.into());
        self.folder.join(path)
    }

    fn look(&mut self, path: &Path, look: Look) {
        // The name of an open file was observed when the job opened it.
        let names_open_file =
            matches!(look, Look::Link | Look::LinkStatus) && path.starts_with("/proc/self/fd");
        if names_open_file || self.is_special(path) {
            return;
        }
        self.has_used_files = true;
        if self.flaw.is_some() {
            return;
        }
        if !self.looked_at.insert((path.into(), look)) {
            self.record.reread.extend((look == Look::Content).then(|| path.into()));
            return;
        }
        if self.is_own(path) {
            // How the path leads there still counts.
            return path.parent().into_iter().for_each(|parent| self.look(parent, Look::Status));
        }
        let (observation, metadata) = Observation::make(path, look, self.contents);
        // The kernel's files take no blocks, and `..` may lead to one.
        let is_hollow = metadata.as_ref().is_some_and(|it| it.is_file() && it.blocks() == 0);
        let real_path = is_hollow.then(|| real_path(path));
        let real_path = real_path.as_deref().or(observation.real_path.as_deref().map(Path::new));
        match (&observation.found, metadata.as_ref().map(Stamp::from)) {
            _ if self.looked_at.len() > MOST_PATHS => self.give_up(NotCached::TooLarge),
            (Found::Error(libc::EFBIG), _) => self.give_up(NotCached::TooLarge),
            (Found::Special, _) => self.give_up(Unrecordable::Path(path.into())),
            _ if real_path.is_some_and(|real_path| self.is_special(real_path)) => {}
            (Found::File(_), Some(stamp)) if look == Look::Content => {
                let age = stamp.unsettled_for().map_or(Age::Settled, |_| Age::JustWritten);
                self.inputs.push((self.record.observations.len(), stamp, age));
            }
            _ => {}
        }
        self.record.observations.push(observation);
    }

    /// Whether `path` is the kernel's and no ordinary file. Gives up unless it is harmless.
    fn is_special(&mut self, path: &Path) -> bool {
        let kind = PathKind::of(path);
        if kind == PathKind::Kernel {
            self.give_up(Unrecordable::Path(path.into()));
        }
        kind != PathKind::Ordinary
    }

    /// Whether the job itself has decided what is at `path`.
    fn is_own(&self, path: &Path) -> bool {
        if self.written.is_empty() {
            return false;
        }
        // Resolving a path is slow, and most have no name in common with one that was written.
        let shares_name = |written: &PathBuf| path.iter().any(|it| Some(it) == written.file_name());
        (self.written.len() > 16 || self.written.iter().any(shares_name))
            && location(path).ancestors().any(|place| self.written.contains(place))
    }

    fn write(&mut self, path: &Path, writing: Writing) {
        if self.is_special(path) {
            return;
        }
        match writing {
            // Another job may append to it too.
            Writing::Append => self.give_up(Unrecordable::Appends),
            Writing::Modify => self.look(path, Look::Content),
            Writing::Create | Writing::Replace | Writing::Remove => {}
        }
        if self.random_names.last().is_none_or(|name| name != path) {
            self.look(path, Look::Destination);
        }
        path.parent().into_iter().for_each(|parent| self.look(parent, Look::Status));
        let place = location(path);
        let is_refused = writing == Writing::Create && place.symlink_metadata().is_ok();
        if !is_refused && writing != Writing::Modify {
            self.replaced.insert(place.clone());
        }
        if is_refused || self.written.contains(&place) {
            return;
        }
        match Change::read(&place) {
            Ok(original) => {
                // Whether these calls succeed depends on more than we have observed.
                if let PathState::Folder { .. } = original.state {
                    self.give_up(Unrecordable::Path(path.into()));
                } else if matches!(original.state, PathState::File { mode, .. } if mode & 0o200 == 0)
                {
                    self.give_up(Unrecordable::Path(path.into()));
                }
                self.written.insert(place);
                self.originals.push(original);
            }
            Err(error) => self.lose_track(unreadable(path, error.kind())),
        }
    }

    /// The record of a job that has ended with `output`.
    pub fn finish(
        &mut self,
        job: &Job<'_>,
        tool: &Tool,
        output: &Output,
    ) -> Result<Record, NotCached> {
        if !self.naming.is_empty() {
            self.give_up(Unrecordable::Random);
        }
        self.flaw.clone().map_or(Ok(()), Err)?;
        let is_unchanged = |(index, stamp, age): &(usize, Stamp, Age)| {
            let input = &self.record.observations[*index];
            let is_same = Stamp::of(input.path()).is_ok_and(|now| now == *stamp);
            (is_same && (*age == Age::Settled || input.holds(self.contents)))
                || self.is_own(input.path())
        };
        if !self.inputs.iter().all(is_unchanged) {
            return Err(NotCached::ChangedWhileRunning);
        }
        let mut record = std::mem::take(&mut self.record);
        for original in &self.originals {
            let path = Path::new(&original.path);
            let mut change = Change::read(path).map_err(|error| unreadable(path, error.kind()))?;
            if !self.replaced.contains(path) {
                change.keep_file_of(original);
            }
            if change.state != PathState::Absent || original.state != PathState::Absent {
                record.changes.push(change);
            }
        }
        let shows = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            path.exists() || record.products(output).any(|product| product.contains_str(name))
        };
        if self.random_names.iter().any(shows) {
            return Err(NotCached::OutputVaries);
        }
        incidental::forget_unless_used(&mut record, job, tool, output);
        Ok(record)
    }
}

fn unreadable(path: &Path, error: ErrorKind) -> NotCached {
    match error {
        ErrorKind::FileTooLarge => NotCached::TooLarge,
        _ => Unrecordable::Path(path.into()).into(),
    }
}
