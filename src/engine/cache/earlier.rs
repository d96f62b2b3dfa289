//! Answering a job with what an earlier build of its tool did.
//!
//! Such an entry must hold in every way that one of the current build must. In addition, no function
//! that its job executed may have changed. It stays under the key of the build that made it, so a run
//! that ignores earlier builds never finds it.

use affected::{Build, Executed};
use serde::{Deserialize, Serialize};

use super::{Entry, Lookup};
use crate::engine::builds::{Current, Divided, TableId};
use crate::engine::decision::{Decision, Miss, Reuse};
use crate::engine::digest::Digest;
use crate::engine::job::{Output, Status};
use crate::engine::record::Change;
use crate::engine::shortcuts::Run;

/// An older entry helps after an edit is undone. Reading them all would slow down a job that is often
/// affected.
const ENTRIES_TRIED: usize = 4;

/// The functions that an entry's job executed.
#[derive(Serialize, Deserialize)]
pub enum Functions {
    NotAsked,
    /// The probes could not be put in.
    Unknown,
    Known(TableId, Executed),
}

impl Lookup<'_> {
    pub(super) fn probed(&self) -> Option<&Build> {
        self.divided().map(|tool| &tool.build)
    }

    pub(super) fn functions(&self, executed: Option<Executed>) -> Functions {
        match (self.divided(), executed) {
            (Some(tool), Some(executed)) => Functions::Known(tool.table, executed),
            (Some(_), None) => Functions::Unknown,
            (None, _) => Functions::NotAsked,
        }
    }

    /// An entry that stands for the job, of this build or of an earlier one.
    pub(super) fn find(&self) -> Result<(Entry, Decision), Option<Miss>> {
        let mut miss = match self.find_under(self.key.build) {
            // The job must run now, or there would be nothing to go by after the next rebuild.
            Ok(Entry { functions: Functions::NotAsked, .. }) if self.divided().is_some() => {
                Some(Miss::FunctionsUnknown)
            }
            Ok(entry) => return Ok((entry, Decision::Cached)),
            Err(miss) => miss,
        };
        let tool = match self.current.as_deref() {
            None => return Err(miss),
            Some(Current::Divided(tool)) => tool,
            Some(Current::Indivisible(file, why)) => {
                return Err(Some(Miss::Indivisible(file.clone(), why.clone())));
            }
        };
        for found in self.entries_under(self.earlier_builds()).take(ENTRIES_TRIED) {
            match found.and_then(|entry| if_unaffected(tool, entry)) {
                Ok(entry) => return Ok((entry, Decision::Unaffected)),
                Err(why) => miss = miss.or(Some(why)),
            }
        }
        Err(miss)
    }

    /// In a survey, the job's latest recorded output, affected or not, so that its test can go on.
    pub(super) fn survey(&self) -> Option<(Output, Decision)> {
        let tally = self.cache.builds.tally(self.tool, self.key.build, self.current.as_ref()?)?;
        let test = self.job.test?;
        let builds = [self.key.build].into_iter().chain(self.earlier_builds());
        let entries = Vec::from_iter(self.entries_under(builds).flatten().take(2));
        let recorded = entries.iter().find_map(|entry| match &entry.functions {
            Functions::Known(table, executed) => Some((*table, executed)),
            Functions::NotAsked | Functions::Unknown => None,
        });
        tally.note(test, recorded);
        let output = entries.into_iter().next().and_then(|entry| entry.replay().ok());
        let unrecorded = || Status::CouldNotStart("it has no recorded output".into()).into();
        Some((output.unwrap_or_else(unrecorded), Decision::Cached))
    }

    fn divided(&self) -> Option<&Divided> {
        if let Current::Divided(tool) = self.current.as_deref()? { Some(tool) } else { None }
    }

    fn earlier_builds(&self) -> impl Iterator<Item = Digest> {
        let recorded = self.divided().into_iter().flat_map(|tool| &tool.earlier);
        recorded.map(|build| build.content()).filter(|build| *build != self.key.build)
    }

    fn entries_under(
        &self,
        builds: impl Iterator<Item = Digest>,
    ) -> impl Iterator<Item = Result<Entry, Miss>> {
        builds.filter_map(|build| {
            self.find_under(build).map_or_else(|miss| miss.map(Err), |it| Some(Ok(it)))
        })
    }
}

fn if_unaffected(tool: &Divided, entry: Entry) -> Result<Entry, Miss> {
    let Functions::Known(table, executed) = &entry.functions else {
        return Err(Miss::FunctionsUnknown);
    };
    match tool.changes_since(*table).ok_or(Miss::FunctionsUnknown)?.affecting(executed) {
        Some(difference) => Err(Miss::Affected(Box::new(tool.cause(difference)))),
        None => Ok(entry),
    }
}

impl Entry {
    /// Whether the entry says what `run` did.
    pub(super) fn compare(&self, run: &Run) -> Reuse {
        let Output { status, stdout, stderr, .. } = &run.output;
        let is_known =
            |change: &Change| self.record.changes.iter().any(|it| it.path == change.path);
        let is_same = (status, stdout, stderr)
            == (&Status::Exited(self.code), &self.stdout, &self.stderr)
            && self.record.changes.iter().all(Change::is_in_place)
            && run.record.iter().flat_map(|record| &record.changes).all(is_known);
        if is_same || *status == Status::Interrupted { Reuse::Right } else { Reuse::Wrong }
    }
}
