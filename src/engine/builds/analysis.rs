//! Reading a tool's files by function, once for each build.

use std::path::Path;
use std::sync::{Arc, Mutex};

use affected::{Build, Fingerprints, Module, Symbols, Unsupported};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::engine::cache::RULES;
use crate::engine::digest::{Digest, digest_of};
use crate::engine::slots::Slots;
use crate::engine::stamp::Stamp;
use crate::engine::store::Store;
use crate::engine::tool::Tool;
use crate::files::real_path;
use crate::sync::lock;

/// Names the stored fingerprints of a build, which also give its functions their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableId([u8; 32]);

/// The name of a file, and why its functions cannot be told apart.
type Obstacle = (String, Unsupported);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    ByFunction,
    AsAWhole,
}

/// One of a tool's files.
#[derive(Clone, Copy)]
struct Part<'a> {
    path: &'a Path,
    stamp: Stamp,
    reading: Reading,
}

pub struct Analyst {
    store: Store,
    /// The libraries read so far. The lock also lets one tool be read at a time, which bounds the memory.
    libraries: Mutex<FxHashMap<Digest, Arc<Module>>>,
    symbols: Slots<Digest, Option<Arc<Symbols>>>,
}

impl TableId {
    pub fn load(self, store: &Store) -> Option<Fingerprints> {
        store.get(&self.0.into())
    }
}

impl Part<'_> {
    /// The same for every version of the file, so that each replaces the last.
    fn key(&self) -> Digest {
        key_of(&("symbols", self.path, self.reading))
    }

    fn version(&self) -> Digest {
        digest_of(&(self.key(), self.stamp))
    }

    fn obstacle(&self, why: Unsupported) -> Obstacle {
        (self.path.file_name().unwrap_or_default().to_string_lossy().into(), why)
    }
}

fn key_of(what: &impl std::hash::Hash) -> Digest {
    digest_of(&(RULES, affected::VERSION, what))
}

impl Analyst {
    pub fn new(store: Store) -> Self {
        Self { store, libraries: Mutex::default(), symbols: Slots::default() }
    }

    pub fn analyse(&self, tool: &Tool) -> Result<(Build, TableId), Obstacle> {
        let tree = tool
            .real_path
            .ancestors()
            .nth(2)
            .filter(|tree| !["/", "/usr"].map(Path::new).contains(tree));
        let parts = tool.files.iter().enumerate().map(|(index, (path, stamp))| {
            let is_own = index == 0 || tree.is_some_and(|tree| real_path(path).starts_with(tree));
            Part {
                path: if index == 0 { &tool.real_path } else { path },
                stamp: *stamp,
                reading: if is_own { Reading::ByFunction } else { Reading::AsAWhole },
            }
        });
        let (parts, key) = (Vec::from_iter(parts), key_of(&("analysis", tool.identity)));
        match self.store.get::<Result<TableId, Obstacle>>(&key) {
            Some(Err(obstacle)) => return Err(obstacle),
            Some(Ok(table)) if let Some(build) = self.recall(&parts, table) => {
                return Ok((build, table));
            }
            _ => {}
        }
        let read = self.read(&parts);
        if !tool.is_current() {
            return Err(parts[0].obstacle(Unsupported::Unreadable("it has just changed".into())));
        }
        let read = read.map(|build| {
            let table = TableId(key_of(&build.fingerprints).into());
            let _ = self.store.put(&table.0.into(), &build.fingerprints);
            (build, table)
        });
        if !matches!(read, Err((_, Unsupported::Unreadable(_)))) {
            let _ = self.store.put(&key, &read.as_ref().map(|(_, table)| table));
        }
        read
    }

    fn recall(&self, parts: &[Part<'_>], table: TableId) -> Option<Build> {
        let symbols = |part: &Part<'_>| {
            let load = || {
                let (version, symbols): ([u8; 32], _) = self.store.get(&part.key())?;
                (part.version() == version).then_some(symbols)
            };
            self.symbols.get(part.version()).get_or_init(load).clone()
        };
        Build::from_parts(
            parts.iter().map(symbols).collect::<Option<_>>()?,
            table.load(&self.store)?,
        )
    }

    fn read(&self, parts: &[Part<'_>]) -> Result<Build, Obstacle> {
        let mut libraries = lock(&self.libraries);
        let mut read = |part: &Part<'_>| {
            if let Some(known) = libraries.get(&part.version()) {
                return Ok(known.clone());
            }
            let module = match part.reading {
                Reading::ByFunction => Module::by_function(part.path),
                Reading::AsAWhole => Module::as_a_whole(part.path),
            };
            let module = Arc::new(module.map_err(|why| part.obstacle(why))?);
            let _ = self.store.put(&part.key(), &(part.version().as_bytes(), &module.symbols));
            libraries.insert(part.version(), module.clone());
            Ok(module)
        };
        let mut own = parts.iter().filter(|part| part.reading == Reading::ByFunction);
        let is_any_divided = own.any(|it| read(it).is_ok_and(|it| it.symbols.obstacle.is_none()));
        let modules = match read(&parts[0])?.symbols.obstacle.clone() {
            Some(why) if !is_any_divided => Err(parts[0].obstacle(why)),
            _ => parts.iter().map(read).collect::<Result<Vec<_>, _>>(),
        };
        // No other tool has the executable.
        libraries.remove(&parts[0].version());
        Ok(Build::link(&Vec::from_iter(modules?.iter().map(Arc::as_ref))))
    }
}
