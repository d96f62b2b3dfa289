//! The builds of a tool under which outputs were recorded with their functions.
//!
//! Of two runs that write the list at once, one may lose its addition. That only costs a miss.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::TableId;
use crate::engine::cache::RULES;
use crate::engine::digest::{Digest, digest_of};
use crate::engine::store::Store;
use crate::sync::lock;

/// A job without an entry looks for one under each.
const LONGEST: usize = 32;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedBuild {
    content: [u8; 32],
    pub table: TableId,
    /// Build trees share a history, since one's outputs may serve another.
    pub path: OsString,
}

#[derive(Default, Serialize, Deserialize)]
struct Lists {
    /// The latest first.
    builds: Vec<RecordedBuild>,
    /// The most recently useful first. An old build may hold the outputs of most tests.
    useful: Vec<TableId>,
}

pub struct History {
    key: Digest,
    store: Mutex<Store>,
}

impl RecordedBuild {
    pub fn new(content: Digest, table: TableId, path: &Path) -> Self {
        Self { content: content.into(), table, path: path.into() }
    }

    pub fn content(&self) -> Digest {
        self.content.into()
    }
}

impl History {
    pub fn of(program: Digest, store: Store) -> Self {
        let key = digest_of(&(RULES, affected::VERSION, "history", program));
        Self { key, store: Mutex::new(store) }
    }

    pub fn builds(&self) -> Vec<RecordedBuild> {
        lock(&self.store).get::<Lists>(&self.key).unwrap_or_default().builds
    }

    pub fn record(&self, build: RecordedBuild) {
        self.update(|Lists { builds, useful }| {
            move_to_front(useful, build.table);
            move_to_front(builds, build);
            useful.truncate(LONGEST);
            builds.retain(|build| useful.contains(&build.table));
            builds.truncate(2 * LONGEST);
        });
    }

    /// Notes that an entry of the build with this table was found.
    pub fn keep(&self, table: TableId) {
        self.update(|lists| move_to_front(&mut lists.useful, table));
    }

    fn update(&self, change: impl FnOnce(&mut Lists)) {
        let store = lock(&self.store);
        let mut lists = store.get(&self.key).unwrap_or_default();
        change(&mut lists);
        let _ = store.put(&self.key, &lists);
    }
}

fn move_to_front<T: PartialEq>(list: &mut Vec<T>, item: T) {
    list.retain(|other| *other != item);
    list.insert(0, item);
}
