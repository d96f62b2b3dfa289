//! Values on disk: a file per key, bounded in size, and safe for any number of processes.
//!
//! An entry appears by a rename, and carries a checksum of its key and content, so a reader sees a
//! whole, right entry or a miss. A cache that cannot be written only makes the next run slower.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::CACHE_LIMIT;
use super::decision::NotCached;
use super::digest::Digest;
use crate::files;

/// A shard is named by one hex digit, and is kept within its share of the limit.
const SHARDS: u64 = 16;
const MEMO_LIMIT: u64 = 32 << 20;
/// What the smallest entry takes on disk.
const BLOCK: u64 = 4096;
/// Entries are evicted by their modification time. A hit renews that time if it is older than this.
const RENEW_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    limit: u64,
}

/// How full a store is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StoreUsage {
    pub entries: usize,
    pub bytes: u64,
}

impl Store {
    /// The files in a store are deleted, so it needs a name that no folder of the user's would have.
    pub fn of_outputs(cache_dir: &Path) -> Self {
        Self { root: cache_dir.join("atomcheck-outputs"), limit: CACHE_LIMIT }
    }

    /// For what is known about large files and tools, by their stamps.
    pub fn of_memos(cache_dir: &Path) -> Self {
        Self { root: cache_dir.join("atomcheck-memos"), limit: MEMO_LIMIT }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        let mut file = File::open(self.path(key)).ok()?;
        let metadata =
            file.metadata().ok().filter(|metadata| metadata.len() <= self.limit / SHARDS)?;
        let mut entry = vec![0; usize::try_from(metadata.len()).ok()?];
        file.read_exact(&mut entry).ok()?;
        let value = decode(key, &entry)?;
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > RENEW_AFTER) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(value)
    }

    pub(super) fn put(&self, key: &Digest, value: &impl Serialize) -> Result<(), NotCached> {
        let share = self.limit / SHARDS;
        let entry = encode(key, value).filter(|entry| entry.len() as u64 <= share / 2);
        let entry = entry.ok_or(NotCached::TooLarge)?;
        let path = self.path(key);
        let written = files::write_state(&path, &entry);
        // Check the shard's size on a random sample of writes, chosen by the key's bits, so that
        // processes share no counter. On average that is once for each 1/64 of its share written.
        let random = key.as_bytes().last_chunk().copied().map_or(0, u64::from_le_bytes);
        if random % (share / 64).max(1) < (entry.len() as u64).next_multiple_of(BLOCK) {
            trim(path.parent().unwrap_or(&self.root), share / 4 * 3);
        }
        written.map_err(|error| NotCached::Unwritable(error.kind().to_string()))
    }

    /// Notes, as an empty file, that outputs were stored for a part of a key. Returns whether that was
    /// noted before. It serves only to explain a miss.
    pub(super) fn mark_seen(&self, part: &Digest) -> bool {
        let path = self.path(part);
        let was_seen = path.exists();
        let _ = files::write_state(&path, b"");
        was_seen
    }

    pub fn usage(&self) -> StoreUsage {
        let entries = self.shards().flat_map(|shard| entries(&shard));
        let sizes = entries.map(|(_, entry)| size_on_disk(&entry)).filter(|size| *size > 0);
        sizes.fold(StoreUsage::default(), |sum, size| StoreUsage {
            entries: sum.entries + 1,
            bytes: sum.bytes + size,
        })
    }

    /// Removes only what a store holds: the cache directory may be one that the user shares.
    pub fn clear(&self) -> io::Result<()> {
        for (path, _) in self.shards().flat_map(|shard| entries(&shard)) {
            match fs::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn shards(&self) -> impl Iterator<Item = PathBuf> {
        (0..SHARDS).map(|shard| self.root.join(format!("{shard:x}")))
    }

    fn path(&self, key: &Digest) -> PathBuf {
        let hex = key.to_hex();
        self.root.join(&hex[..1]).join(&hex[1..])
    }
}

fn entries(shard: &Path) -> Vec<(PathBuf, Metadata)> {
    let listing = fs::read_dir(shard).into_iter().flatten().flatten();
    let entries = listing.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)));
    entries.filter(|(_, metadata)| metadata.is_file()).collect()
}

fn size_on_disk(entry: &Metadata) -> u64 {
    entry.len().next_multiple_of(BLOCK)
}

/// Keeps the most recently used entries that fit in `room`.
fn trim(shard: &Path, room: u64) {
    let mut entries = entries(shard);
    entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.modified().ok()));
    let mut used = 0;
    for (path, entry) in entries {
        used += size_on_disk(&entry);
        if used > room {
            let _ = fs::remove_file(path);
        }
    }
}

/// A checksum, then the value, packed.
fn encode(key: &Digest, value: &impl Serialize) -> Option<Vec<u8>> {
    let body = lz4_flex::compress_prepend_size(&postcard::to_stdvec(value).ok()?);
    Some([&blake3::keyed_hash(key.as_bytes(), &body).as_bytes()[..], &body].concat())
}

fn decode<T: DeserializeOwned>(key: &Digest, entry: &[u8]) -> Option<T> {
    let (checksum, body) = entry.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    if blake3::keyed_hash(key.as_bytes(), body) != *checksum {
        return None;
    }
    postcard::from_bytes(&lz4_flex::decompress_size_prepended(body).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::digest::digest_of;

    #[test]
    fn any_damage_to_an_entry_is_a_miss() {
        let key = digest_of(&1);
        let entry = encode(&key, &"s_endpgm").unwrap();
        assert_eq!(decode(&key, &entry), Some("s_endpgm".to_owned()));
        assert_eq!(decode::<String>(&digest_of(&2), &entry), None);
        for at in 0..entry.len() {
            let mut flipped = entry.clone();
            flipped[at] ^= 1;
            assert_eq!(decode::<String>(&key, &flipped), None);
            assert_eq!(decode::<String>(&key, &entry[..at]), None);
        }
    }

    #[test]
    fn the_store_stays_within_its_limit_and_keeps_what_is_used() {
        let dir = tempfile::tempdir().unwrap();
        let limit = SHARDS * 8 * BLOCK;
        let store = Store { root: dir.path().into(), limit };
        let keys: Vec<_> = (0..400).map(|number| digest_of(&number)).collect();
        let last_week = SystemTime::now() - Duration::from_secs(7 * 24 * 3600);
        for key in &keys {
            store.put(key, &"text").unwrap();
            File::open(store.path(key)).unwrap().set_modified(last_week).unwrap();
            assert!(store.get::<String>(&keys[0]).is_some(), "the entry in use was evicted");
            assert!(store.usage().bytes <= limit);
        }
        assert!(store.usage().entries > 64);
        store.clear().unwrap();
        assert_eq!(store.usage(), StoreUsage::default());
    }
}
