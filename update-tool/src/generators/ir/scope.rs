//! The variables for globals, which outlive the block that defines them.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tbaa::AccessTypes;
use super::value::{Kind, TBAA_NODE};
use crate::generators::Run;

/// The globals that the checks of one prefix have defined so far.
#[derive(Default)]
struct Defined {
    /// By symbol. The first mention decides what a global is called.
    kinds: FxHashMap<Box<[u8]>, Kind>,
    names: FxHashSet<Box<[u8]>>,
}

pub struct Scopes<'a> {
    runs: &'a [Run<'a>],
    defined: FxHashMap<&'a str, Defined>,
    /// For each run, read on first use. Empty if tags are not to be named after their types.
    access_types: Vec<OnceCell<AccessTypes<'a>>>,
}

impl<'a> Scopes<'a> {
    pub fn new(runs: &'a [Run<'a>], version: i32) -> Self {
        let access_types = runs.iter().filter(|_| version >= 6).map(|_| OnceCell::new()).collect();
        Self { runs, defined: FxHashMap::default(), access_types }
    }

    /// What the checks of the last `visible` prefix may use: all that was defined under any of them.
    pub fn scope<'s>(&'s self, visible: &[&'s str]) -> Scope<'s, 'a> {
        let prefix = visible.last().copied().unwrap_or_default();
        let visible = visible.iter().rev().filter_map(|&prefix| self.defined.get(prefix)).collect();
        Scope { scopes: self, prefix, visible }
    }

    pub fn define(&mut self, prefix: &'a str, globals: impl IntoIterator<Item = NewGlobal>) {
        for NewGlobal { symbol, kind, name } in globals {
            let defined = self.defined.entry(prefix).or_default();
            defined.kinds.insert(symbol, kind);
            defined.names.insert(name);
        }
    }

    /// Those of the last run that has the same prefixes as the first that has `prefix`.
    fn access_types(&self, prefix: &str) -> Option<&AccessTypes<'a>> {
        let first = self.runs.iter().find(|run| run.prefixes.contains(&prefix))?;
        let index = self.runs.iter().rposition(|run| run.prefixes == first.prefixes)?;
        Some(self.access_types.get(index)?.get_or_init(|| AccessTypes::of(self.runs[index].output)))
    }
}

/// A global whose variable some lines have just defined.
pub struct NewGlobal {
    pub symbol: Box<[u8]>,
    pub kind: Kind,
    pub name: Box<[u8]>,
}

pub struct Scope<'s, 'a> {
    scopes: &'s Scopes<'a>,
    prefix: &'s str,
    /// Innermost first.
    visible: Vec<&'s Defined>,
}

impl<'s> Scope<'s, '_> {
    pub fn kind_of(&self, symbol: &[u8]) -> Option<Kind> {
        self.visible.iter().find_map(|defined| defined.kinds.get(symbol).copied())
    }

    pub fn has_name(&self, name: &[u8]) -> bool {
        self.visible.iter().any(|defined| defined.names.contains(name))
    }

    pub fn symbols(&self) -> impl Iterator<Item = &'s [u8]> {
        self.visible.iter().flat_map(|defined| defined.kinds.keys().map(|symbol| &**symbol))
    }

    /// What goes before the name of a global's variable, such as the `INT_` of `INT_TBAA3`.
    pub fn qualifier(&self, kind: Kind, symbol: &[u8]) -> &'s [u8] {
        let types = (kind == TBAA_NODE).then(|| self.scopes.access_types(self.prefix)).flatten();
        types.map_or(&[], |types| types.qualifier(symbol))
    }
}
