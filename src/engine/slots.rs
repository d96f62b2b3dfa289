//! Values that several threads may ask for at once, and that only one of them should compute.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use crate::sync::lock;

/// Old entries are forgotten beyond this number, so that memory does not grow with the run.
const CAPACITY: usize = 1024;

pub struct Slots<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Slots<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Slots<K, V> {
    pub fn get(&self, key: K) -> Arc<OnceLock<V>> {
        let mut slots = lock(&self.0);
        if slots.len() >= CAPACITY {
            slots.retain(|_, slot| Arc::strong_count(slot) > 1);
        }
        Arc::clone(slots.entry(key).or_default())
    }

    pub fn forget(&self, key: &K) {
        lock(&self.0).remove(key);
    }
}
