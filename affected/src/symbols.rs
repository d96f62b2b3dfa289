//! The functions of one file: their names, and where to watch for their calls.

use cpp_demangle::{DemangleOptions, Symbol};
use serde::{Deserialize, Serialize};

use crate::Unsupported;

/// The length of the `call` that a recorder writes over the start of a function.
pub const PROBE_BYTES: usize = 5;

/// A function whose start may be overwritten until it is first called.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Probe {
    /// Counted within the file.
    pub function: u32,
    pub address: u32,
    pub original: [u8; PROBE_BYTES],
}

/// The first function stands for what every process uses of the file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Symbols {
    pub file_name: String,
    /// In order of address.
    pub probes: Vec<Probe>,
    /// Why the file is compared as a whole, if it was to be compared by function.
    pub obstacle: Option<Unsupported>,
    /// How many functions no object file accounts for.
    pub of_unknown_origin: usize,
    /// The functions without a probe that count as executed by every process.
    pub(crate) assumed: Vec<u32>,
    /// The functions after whose call a process may have used anything.
    pub(crate) alarms: Vec<u32>,
    names: String,
    name_ends: Vec<usize>,
}

impl Symbols {
    pub fn count(&self) -> usize {
        self.name_ends.len()
    }

    /// Why a change to the file may affect every process that it need not.
    pub fn imprecision(&self) -> Option<Unsupported> {
        let lacks_objects = self.of_unknown_origin > self.count() / 2;
        self.obstacle.clone().or(lacks_objects.then_some(Unsupported::NoObjects))
    }

    pub(crate) fn add_name(&mut self, name: &[u8]) -> u32 {
        self.names.push_str(&String::from_utf8_lossy(name));
        self.name_ends.push(self.names.len());
        self.count() as u32 - 1
    }

    /// As it is written in C++.
    pub(crate) fn name(&self, function: usize) -> String {
        let start = function.checked_sub(1).map_or(0, |before| self.name_ends[before]);
        let name = &self.names[start..self.name_ends[function]];
        let symbol = Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
        let demangled = symbol.and_then(|it| it.demangle(&DemangleOptions::new()).ok());
        demangled.unwrap_or_else(|| name.into())
    }
}
