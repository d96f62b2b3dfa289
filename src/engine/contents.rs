//! The digests of files' contents. A file is read again only when its stamp has changed.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::panic::resume_unwind;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::digest::digest_of;
use super::slots::Slots;
use super::stamp::Stamp;
use super::store::Store;
use crate::files::SIZE_LIMIT;

/// Starts Clang's precompiled headers and modules, which hold the dates of their sources.
pub const AST_SIGNATURE: &[u8] = b"CPCH";
/// Fits in the processor's cache.
const PIECE: u64 = 256 << 10;
/// What one thread reads of a large file.
const SHARE: u64 = 16 << 20;
/// From this size on, a digest is kept from one run to the next.
const WORTH_STORING: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Content {
    /// XXH3, because each rebuild has hundreds of megabytes to hash before the first job is stored.
    digest: u128,
    /// Whether it starts as, or soon wraps, a precompiled header or module.
    pub is_ast: bool,
}

pub struct Contents {
    known: Slots<Stamp, Result<Content, Option<i32>>>,
    store: Option<Store>,
}

impl Contents {
    pub fn new(store: Option<Store>) -> Self {
        Self { known: Slots::default(), store }
    }

    /// As [`Self::of`], within the limit on the size of inputs.
    pub fn of_input(&self, path: &Path, metadata: &Metadata) -> io::Result<Content> {
        match metadata.len() {
            0..=SIZE_LIMIT => self.of(path, Stamp::from(metadata)),
            _ => Err(rustix::io::Errno::FBIG.into()),
        }
    }

    /// Fails unless the file has `stamp` while it is read.
    pub fn of(&self, path: &Path, stamp: Stamp) -> io::Result<Content> {
        if stamp.unsettled_for().is_some() {
            return read(path, stamp);
        }
        let recall_or_read = || {
            let Some(store) = self.store.as_ref().filter(|_| stamp.size() >= WORTH_STORING) else {
                return read(path, stamp);
            };
            let key = digest_of(&(super::cache::RULES, stamp));
            store.get(&key).map_or_else(
                || read(path, stamp).inspect(|content| drop(store.put(&key, content))),
                Ok,
            )
        };
        let slot = self.known.get(stamp);
        let content = slot.get_or_init(|| recall_or_read().map_err(|error| error.raw_os_error()));
        content.map_err(|number| io::Error::from_raw_os_error(number.unwrap_or_default()))
    }
}

fn read(path: &Path, stamp: Stamp) -> io::Result<Content> {
    let file = File::open(path)?;
    let share = |start: u64| read_range(&file, start..stamp.size().min(start + SHARE));
    // Threads of our own: in rayon's pool, one could take up a job that waits for this very digest.
    let shares = std::thread::scope(|threads| {
        let starts = (SHARE..stamp.size()).step_by(SHARE as usize);
        let others = Vec::from_iter(starts.map(|start| threads.spawn(move || share(start))));
        let joined =
            others.into_iter().map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
        std::iter::once(share(0)).chain(joined).collect::<io::Result<Vec<_>>>()
    })?;
    if Stamp::from(&file.metadata()?) != stamp {
        return Err(rustix::io::Errno::STALE.into());
    }
    let digests = Vec::from_iter(shares.iter().flat_map(|share| share.digest.to_le_bytes()));
    Ok(Content { digest: xxh3_128(&digests), ..shares[0] })
}

fn read_range(file: &File, range: Range<u64>) -> io::Result<Content> {
    let mut buffer = vec![0; PIECE.min(range.end - range.start) as usize];
    let (mut digests, mut is_ast) = (Vec::new(), false);
    for start in range.clone().step_by(PIECE as usize) {
        let piece = &mut buffer[..PIECE.min(range.end - start) as usize];
        file.read_exact_at(piece, start)?;
        is_ast |= start == 0 && piece.contains_str(AST_SIGNATURE);
        digests.extend(xxh3_128(piece).to_le_bytes());
    }
    Ok(Content { digest: xxh3_128(&digests), is_ast })
}
