//! The builds of each tool: the current one by function, and how it differs from those recorded earlier.
//!
//! The crate in `affected/` does the comparing. `cache/earlier.rs` decides by it which outputs stand.

mod analysis;
mod history;
mod survey;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use affected::{Build, Change, Changes, Difference, Unsupported};
use rustc_hash::FxHashMap;

use self::analysis::Analyst;
pub use self::analysis::TableId;
use self::history::{History, RecordedBuild};
pub use self::survey::Tally;
use super::EarlierBuilds;
use super::decision::Cause;
use super::digest::Digest;
use super::job::Job;
use super::slots::Slots;
use super::store::Store;
use super::survey::ToolSurvey;
use super::tool::Tool;
use crate::sync::lock;

/// Programs from here are the system's helpers, such as `sed`, unless they are built on LLVM.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/bin", "/bin"];

pub struct Builds {
    pub mode: EarlierBuilds,
    store: Store,
    analyst: Analyst,
    current: Slots<(Digest, Digest), Arc<Current>>,
    tallies: Mutex<FxHashMap<PathBuf, Arc<Tally>>>,
}

/// A tool as it is now.
pub enum Current {
    Divided(Divided),
    /// The functions of this file cannot be told apart, nor those of any other of the tool's.
    Indivisible(String, Unsupported),
}

pub struct Divided {
    pub build: Build,
    pub table: TableId,
    /// The latest first. The current build may be among them.
    pub earlier: Vec<RecordedBuild>,
    history: History,
    store: Store,
    changes: Slots<TableId, Option<Arc<Changes>>>,
}

impl Builds {
    pub fn new(store: Store, mode: EarlierBuilds) -> Self {
        let analyst = Analyst::new(store.clone());
        Self { mode, store, analyst, current: Slots::default(), tallies: Mutex::default() }
    }

    /// `program` stands for the tool in any build, and `content` for this build.
    pub fn current(
        &self,
        job: &Job<'_>,
        tool: &Tool,
        program: Digest,
        content: Digest,
    ) -> Option<Arc<Current>> {
        let is_of_system =
            || SYSTEM_FOLDERS.iter().any(|folder| tool.real_path.starts_with(folder));
        if self.mode == EarlierBuilds::Ignore
            || job.program.library.is_some()
            || (is_of_system() && !tool.is_built_on_llvm())
        {
            return None;
        }
        let analyse = || match self.analyst.analyse(tool) {
            Err((file, why)) => Current::Indivisible(file, why),
            Ok((build, table)) => {
                let history = History::of(program, self.store.clone());
                let earlier = history.builds();
                if !matches!(self.mode, EarlierBuilds::Survey(_)) {
                    history.record(RecordedBuild::new(content, table, &tool.real_path));
                }
                let (store, changes) = (self.store.clone(), Slots::default());
                Current::Divided(Divided { build, table, earlier, history, store, changes })
            }
        };
        Some(self.current.get((tool.identity, program)).get_or_init(|| Arc::new(analyse())).clone())
    }

    /// `None` unless this is a survey.
    pub fn tally(
        &self,
        tool: &Tool,
        content: Digest,
        current: &Arc<Current>,
    ) -> Option<Arc<Tally>> {
        let EarlierBuilds::Survey(baseline) = self.mode else { return None };
        let new = || Arc::new(Tally::new(&tool.real_path, content, current.clone(), baseline));
        Some(lock(&self.tallies).entry(tool.real_path.clone()).or_insert_with(new).clone())
    }

    pub fn survey(&self) -> Vec<ToolSurvey> {
        let mut tools = Vec::from_iter(lock(&self.tallies).values().map(|tally| tally.result()));
        tools.sort_by(|a, b| a.path.cmp(&b.path));
        tools
    }
}

impl Divided {
    /// `None` if that table has been evicted.
    pub fn changes_since(&self, table: TableId) -> Option<Arc<Changes>> {
        let compare = || {
            let earlier = table.load(&self.store)?;
            self.history.keep(table);
            Some(Arc::new(self.build.changes_since(&earlier)))
        };
        self.changes.get(table).get_or_init(compare).clone()
    }

    pub fn cause(&self, Difference { change, function, .. }: Difference) -> Cause {
        let file = function.filter(|_| change == Change::File).map(|it| self.build.file_of(it));
        Cause {
            change,
            name: function.map(|function| self.build.name(function)),
            obstacle: file.and_then(|file| file.imprecision()),
        }
    }
}
