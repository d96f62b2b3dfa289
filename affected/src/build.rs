//! The modules of one process, and what differs between two builds of them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::graph::{Graph, Hash};
use crate::module::{Edge, Module};
use crate::symbols::Symbols;

/// An executable and its shared libraries. Functions are numbered through all the files, in order.
pub struct Build {
    pub files: Vec<Arc<Symbols>>,
    pub fingerprints: Fingerprints,
}

/// All that must be kept of a build, to compare a later one with it.
#[derive(Default, Hash, Serialize, Deserialize)]
pub struct Fingerprints(Vec<Fingerprint>);

#[derive(Clone, Copy, Hash, Serialize, Deserialize)]
struct Fingerprint {
    id: u64,
    /// Of its code, and of all that it can reach without a call.
    whole: u64,
    /// Only tells a change of code from one of data.
    instructions: u16,
}

/// The functions of one build that a process has executed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Executed(Vec<u64>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    /// Something that every process uses: the list of static initialisers, thread-local storage, data
    /// of unknown origin, or a file that is compared as a whole.
    File,
    Code,
    /// Its instructions are the same, but not the data or the functions that they refer to.
    Data,
    /// After a call of this function, a process may have used anything.
    Anything,
    Removed,
    Added,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub change: Change,
    /// The function's number in the later build.
    pub function: Option<usize>,
    /// The same for a function in every build.
    pub id: u64,
}

/// What differs between two builds.
pub struct Changes {
    /// Each with the function's number in the earlier build, the most telling first.
    differences: Vec<(Option<usize>, Difference)>,
    /// The earlier build's functions that are among them.
    changed: Executed,
}

impl Build {
    /// `modules` are in the loader's order, with the executable first.
    pub fn link(modules: &[&Module]) -> Self {
        let (mut graph, mut firsts) = (Graph::default(), Vec::new());
        let everything = graph.add(Hash::of(modules.iter().map(|module| module.digest)), []);
        // An import stands for every definition of its name, so no rule of the loader's matters.
        let mut definitions = FxHashMap::<u64, Vec<usize>>::default();
        let mut first_import = graph.len();
        for module in modules {
            for (name, node) in &module.exports {
                definitions.entry(*name).or_default().push(first_import + node);
            }
            firsts.push(first_import);
            first_import += module.graph.len();
        }
        let files = modules.iter().map(|module| xxh3_64(module.symbols.file_name.as_bytes()));
        let files = Vec::from_iter(files);
        let (mut imports, mut numbers) = (Vec::new(), FxHashMap::default());
        for ((module, first), file) in modules.iter().zip(&firsts).zip(&files) {
            for (node, (content, edges)) in module.graph.nodes().enumerate() {
                let edges = edges.iter().map(|edge| match *edge {
                    Edge::Node(node) => first + node,
                    Edge::Everything => everything,
                    Edge::Import(name) => *numbers.entry(name).or_insert_with(|| {
                        imports.push(name);
                        first_import + imports.len() - 1
                    }),
                });
                // The order of the files counts for every process.
                let place = if node == 0 { Hash::of(files.iter().copied()) } else { *file };
                graph.add(content ^ place, edges);
            }
        }
        for name in imports {
            graph.add(name, definitions.get(&name).into_iter().flatten().copied());
        }

        let (hashes, mut fingerprints) = (graph.deep_hashes(), Vec::new());
        for (index, (module, first)) in modules.iter().zip(firsts).enumerate() {
            let file = Hash::of([index as u64]);
            let each = module.functions.iter().zip(&hashes[first..]);
            fingerprints.extend(each.map(|(&(id, instructions), &whole)| Fingerprint {
                id: id ^ file,
                whole,
                instructions: instructions as u16,
            }));
        }
        let files = modules.iter().map(|module| module.symbols.clone()).collect();
        Self { files, fingerprints: Fingerprints(fingerprints) }
    }

    /// Puts together what was stored apart. `None` if the parts do not fit.
    pub fn from_parts(files: Vec<Arc<Symbols>>, fingerprints: Fingerprints) -> Option<Self> {
        let functions: usize = files.iter().map(|file| file.count()).sum();
        (functions == fingerprints.0.len()).then_some(Self { files, fingerprints })
    }

    /// `hits` has an item for each probe of each file, in order.
    pub fn executed(&self, mut hits: impl Iterator<Item = bool>) -> Executed {
        let mut executed = Executed::none_of(&self.fingerprints);
        for (first, file) in self.numbered_files() {
            let hit = file.probes.iter().filter(|_| hits.next() != Some(false));
            let functions = hit.map(|probe| &probe.function).chain(&file.assumed);
            functions.for_each(|function| executed.insert(first + *function as usize));
        }
        executed
    }

    pub fn changes_since(&self, earlier: &Fingerprints) -> Changes {
        let now = &self.fingerprints.0;
        let mut added: FxHashMap<u64, usize> = now.iter().map(|it| it.id).zip(0..).collect();
        let (mut differences, mut changed) = (Vec::new(), Executed::none_of(earlier));
        for (old, then) in earlier.0.iter().enumerate() {
            let function = added.remove(&then.id);
            let change = match function.map(|function| (now[function], function)) {
                None => Change::Removed,
                Some((now, _)) if now.whole == then.whole => continue,
                Some((now, function)) => match self.locate(function) {
                    (_, 0) => Change::File,
                    (file, index) if file.alarms.contains(&(index as u32)) => Change::Anything,
                    _ if now.instructions == then.instructions => Change::Data,
                    _ => Change::Code,
                },
            };
            changed.insert(old);
            differences.push((Some(old), Difference { change, function, id: then.id }));
        }
        let addition =
            |(id, function)| Difference { change: Change::Added, function: Some(function), id };
        differences.extend(added.into_iter().map(|it| (None, addition(it))));
        differences.sort_unstable_by_key(|(old, it)| (it.change, it.function, *old));
        Changes { differences, changed }
    }

    /// The name of a function, or for [`Change::File`] that of its file.
    pub fn name(&self, function: usize) -> String {
        match self.locate(function) {
            (file, 0) => file.file_name.clone(),
            (file, index) => file.name(index),
        }
    }

    pub fn file_of(&self, function: usize) -> &Symbols {
        self.locate(function).0
    }

    fn numbered_files(&self) -> impl Iterator<Item = (usize, &Symbols)> {
        self.files
            .iter()
            .scan(0, |next, file| Some((std::mem::replace(next, *next + file.count()), &**file)))
    }

    fn locate(&self, function: usize) -> (&Symbols, usize) {
        let file = self.numbered_files().take_while(|(first, _)| *first <= function).last();
        let (first, file) = file.expect("a build has an executable");
        (file, function - first)
    }
}

impl Fingerprints {
    /// Each function's [`Difference::id`], in order.
    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|fingerprint| fingerprint.id)
    }
}

impl Executed {
    fn none_of(build: &Fingerprints) -> Self {
        Self(vec![0; build.0.len().div_ceil(64)])
    }

    fn insert(&mut self, function: usize) {
        self.0[function / 64] |= 1 << (function % 64);
    }

    pub fn contains(&self, function: usize) -> bool {
        self.0.get(function / 64).is_some_and(|word| word & (1 << (function % 64)) != 0)
    }
}

impl Changes {
    pub fn all(&self) -> impl Iterator<Item = Difference> {
        self.differences.iter().map(|(_, difference)| *difference)
    }

    /// A reason why a process that ran under the earlier build may now do something else.
    pub fn affecting(&self, executed: &Executed) -> Option<Difference> {
        self.changed.0.iter().zip(&executed.0).find(|(changed, ran)| *changed & *ran != 0)?;
        let was_executed = |old: &Option<usize>| old.is_some_and(|old| executed.contains(old));
        self.differences
            .iter()
            .find(|(old, _)| was_executed(old))
            .map(|(_, difference)| *difference)
    }
}
