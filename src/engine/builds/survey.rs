//! Finding which tests have executed each function that has changed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use affected::{Change, Difference, Executed};
use rustc_hash::FxHashMap;

use super::{Current, Divided, TableId};
use crate::engine::digest::Digest;
use crate::engine::slots::Slots;
use crate::engine::survey::{Baseline, Comparison, ToolSurvey};
use crate::sync::lock;

pub struct Tally {
    current: Arc<Current>,
    /// In the order of the result's changes.
    differences: Vec<Difference>,
    /// For each recorded build, the differences that it has, each with its function's number there.
    numbers: Slots<TableId, Vec<(usize, usize)>>,
    result: Mutex<ToolSurvey>,
}

impl Tally {
    pub fn new(path: &Path, content: Digest, current: Arc<Current>, baseline: Baseline) -> Self {
        let (comparison, differences, causes) = match &*current {
            Current::Indivisible(file, why) => {
                (Comparison::Indivisible(file.clone(), why.clone()), Vec::new(), Vec::new())
            }
            Current::Divided(tool) => {
                let (comparison, differences) = compare(tool, path, content, baseline);
                let causes =
                    differences.iter().map(|it| (tool.cause(*it), BTreeSet::new())).collect();
                (comparison, differences, causes)
            }
        };
        let result = Mutex::new(ToolSurvey {
            path: path.into(),
            comparison,
            changes: causes,
            affected: BTreeSet::new(),
            unrecorded: BTreeSet::new(),
        });
        Self { current, differences, numbers: Slots::default(), result }
    }

    /// Notes one command of `test`, with what it executed under some build, if that is known.
    pub fn note(&self, test: &Path, recorded: Option<(TableId, &Executed)>) {
        let (Current::Divided(tool), Some((table, executed))) = (&*self.current, recorded) else {
            lock(&self.result).unrecorded.insert(test.into());
            return;
        };
        let Some(changes) = tool.changes_since(table) else { return self.note(test, None) };
        let numbers = self.numbers.get(table);
        let numbers = numbers.get_or_init(|| {
            let then = table.load(&tool.store).unwrap_or_default();
            let numbers: FxHashMap<u64, usize> = then.ids().zip(0..).collect();
            let number = |(index, it): (usize, &Difference)| Some((index, *numbers.get(&it.id)?));
            self.differences.iter().enumerate().filter_map(number).collect()
        });
        let mut result = lock(&self.result);
        for (index, _) in numbers.iter().filter(|(_, function)| executed.contains(*function)) {
            result.changes[*index].1.insert(test.into());
        }
        result.affected.extend(changes.affecting(executed).map(|_| test.into()));
    }

    pub fn result(&self) -> ToolSurvey {
        let mut result = lock(&self.result).clone();
        // These count as changed by every rebuild, which is news only where a test calls them.
        result
            .changes
            .retain(|(cause, tests)| cause.change != Change::Anything || !tests.is_empty());
        result
    }
}

fn compare(
    tool: &Divided,
    path: &Path,
    content: Digest,
    baseline: Baseline,
) -> (Comparison, Vec<Difference>) {
    let candidates =
        tool.earlier.iter().filter(|it| baseline == Baseline::Last || it.content() != content);
    match candidates.min_by_key(|build| build.path != path) {
        Some(build) if build.content() == content => (Comparison::SameBuild, Vec::new()),
        Some(build) if let Some(changes) = tool.changes_since(build.table) => {
            (Comparison::Rebuilt, changes.all().collect())
        }
        _ => (Comparison::NoBaseline, Vec::new()),
    }
}
