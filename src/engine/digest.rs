//! Collision-resistant digests of structured values.

use std::hash::{Hash, Hasher};

pub type Digest = blake3::Hash;

/// `Hash` encodes values without ambiguity, so different values have different digests. The encoding
/// may change with the Rust version, which costs a cache miss.
pub fn digest_of(value: &impl Hash) -> Digest {
    let mut encoding = Encoding(Vec::with_capacity(1024));
    value.hash(&mut encoding);
    blake3::hash(&encoding.0)
}

struct Encoding(Vec<u8>);

impl Hasher for Encoding {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("`Hash` implementations only write")
    }
}
