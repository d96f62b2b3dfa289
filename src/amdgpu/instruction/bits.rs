//! The modifiers that steer caches: `glc`, `sc1`, `scope:SCOPE_DEV`, `th:TH_LOAD_NT` and their kin.

use std::fmt;

/// Declares [`Bit`] and its spellings side by side.
macro_rules! bits {
    ($($bit:ident = $word:literal,)*) => {
        /// One cache modifier. The order is the one in which the assembler prints them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Bit { $($bit,)* }

        impl Bit {
            const ALL: &[Self] = &[$(Self::$bit,)*];

            /// The modifier as it is written.
            pub fn name(self) -> &'static str {
                match self { $(Self::$bit => $word,)* }
            }

            pub fn parse(word: &[u8]) -> Option<Self> {
                $(if word == $word.as_bytes() { return Some(Self::$bit); })*
                None
            }
        }
    };
}

bits! {
    Glc = "glc",
    Sc0 = "sc0",
    Slc = "slc",
    Nt = "nt",
    Dlc = "dlc",
    Scc = "scc",
    Sc1 = "sc1",
    LoadNt = "th:TH_LOAD_NT",
    LoadHt = "th:TH_LOAD_HT",
    LoadLu = "th:TH_LOAD_LU",
    LoadBypass = "th:TH_LOAD_BYPASS",
    LoadNtRt = "th:TH_LOAD_NT_RT",
    LoadRtNt = "th:TH_LOAD_RT_NT",
    LoadNtHt = "th:TH_LOAD_NT_HT",
    StoreNt = "th:TH_STORE_NT",
    StoreHt = "th:TH_STORE_HT",
    StoreWb = "th:TH_STORE_WB",
    StoreBypass = "th:TH_STORE_BYPASS",
    StoreNtRt = "th:TH_STORE_NT_RT",
    StoreRtNt = "th:TH_STORE_RT_NT",
    StoreNtHt = "th:TH_STORE_NT_HT",
    StoreNtWb = "th:TH_STORE_NT_WB",
    AtomicReturn = "th:TH_ATOMIC_RETURN",
    AtomicNt = "th:TH_ATOMIC_NT",
    AtomicNtReturn = "th:TH_ATOMIC_NT_RETURN",
    AtomicCascadeRt = "th:TH_ATOMIC_CASCADE_RT",
    AtomicCascadeNt = "th:TH_ATOMIC_CASCADE_NT",
    ScopeCu = "scope:SCOPE_CU",
    ScopeSe = "scope:SCOPE_SE",
    ScopeDev = "scope:SCOPE_DEV",
    ScopeSys = "scope:SCOPE_SYS",
    Nv = "nv",
}

/// How far an instruction's scope bits reach. Narrower is less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reach {
    /// No bit, or `SCOPE_CU`.
    Unit,
    /// `sc0` or `SCOPE_SE`.
    Group,
    /// `sc1` or `SCOPE_DEV`.
    Device,
    /// `sc0 sc1` or `SCOPE_SYS`.
    System,
}

/// A set of cache modifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bits(u64);

impl Bits {
    pub const NONE: Self = Self(0);
    /// The bits that mean "returns the old value" on an atomic.
    pub const RETURN: Self =
        Self::of(&[Bit::Glc, Bit::Sc0, Bit::AtomicReturn, Bit::AtomicNtReturn]);
    /// The bits that together spell a [`Reach`].
    pub const SCOPE: Self =
        Self::of(&[Bit::Sc0, Bit::Sc1, Bit::ScopeCu, Bit::ScopeSe, Bit::ScopeDev, Bit::ScopeSys]);

    pub const fn of(bits: &[Bit]) -> Self {
        match bits {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn contains(self, bit: Bit) -> bool {
        self.intersects(Self::of(&[bit]))
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Bit> {
        Bit::ALL.iter().copied().filter(move |&bit| self.contains(bit))
    }

    /// The reach that these bits spell on anything but an atomic.
    pub fn reach(self) -> Reach {
        let has = |bit| self.contains(bit);
        if has(Bit::ScopeSys) || has(Bit::Sc0) && has(Bit::Sc1) {
            Reach::System
        } else if has(Bit::ScopeDev) || has(Bit::Sc1) {
            Reach::Device
        } else if has(Bit::ScopeSe) || has(Bit::Sc0) {
            Reach::Group
        } else {
            Reach::Unit
        }
    }
}

impl FromIterator<Bit> for Bits {
    fn from_iter<I: IntoIterator<Item = Bit>>(bits: I) -> Self {
        Self(bits.into_iter().fold(0, |set, bit| set | Self::of(&[bit]).0))
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Bit::name).collect::<Vec<_>>().join(" "))
    }
}
