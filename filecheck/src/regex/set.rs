//! Sets of bytes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub fn of(byte: u8) -> Self {
        let mut set = Self::default();
        set.insert(byte);
        set
    }

    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] & 1 << (byte & 63) != 0
    }

    /// How many bytes at the front of `text` are in the set.
    pub fn run(&self, text: &[u8]) -> usize {
        if *self == Self::default().negated() {
            return memchr::memchr(b'\n', text).unwrap_or(text.len());
        }
        text.iter().take_while(|&&byte| self.contains(byte)).count()
    }

    pub fn add_all(&mut self, other: Self) {
        self.0 = std::array::from_fn(|word| self.0[word] | other.0[word]);
    }

    /// Every other byte but the newline, which neither `.` nor `[^...]` matches.
    pub fn negated(mut self) -> Self {
        self.insert(b'\n');
        Self(self.0.map(|word| !word))
    }

    pub fn with_both_cases(mut self) -> Self {
        // Both alphabets are in the second word, 32 bits apart.
        const UPPER: u64 = ((1 << 26) - 1) << 1;
        let letters = (self.0[1] | self.0[1] >> 32) & UPPER;
        self.0[1] |= letters | letters << 32;
        self
    }
}
