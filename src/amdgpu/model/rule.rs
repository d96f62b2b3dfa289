//! The names under which violations are reported and waived.

use std::fmt;

/// Declares [`Rule`] with each rule's name and statement.
macro_rules! rules {
    ($($rule:ident = $name:literal: $statement:literal,)*) => {
        /// One demand of the memory model.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Rule { $($rule,)* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name,)* }
            }

            /// The demand, in a sentence.
            pub fn statement(self) -> &'static str {
                match self { $(Self::$rule => $statement,)* }
            }
        }
    };
}

rules! {
    RmwBecameLoad = "rmw-became-load":
        "an rmw writes even when the value stays the same, and only a write can release",
    RmwReturns = "rmw-returns":
        "an atomic whose old value is used has the bit that returns it",
    ScopeBits = "scope-bits":
        "an atomic access has the bits that take it past every cache inside its scope",
    ReleaseWriteBack = "release-write-back":
        "a release first writes back the caches inside its scope",
    WriteBackWait = "write-back-wait":
        "a write-back is complete before the release that it serves",
    ReleaseWait = "release-wait":
        "earlier accesses are complete before a release",
    SeqCstWait = "seq-cst-wait":
        "earlier accesses are complete before a seq_cst load",
    AcquireWait = "acquire-wait":
        "what an acquire reads has arrived before caches are invalidated or memory is used",
    AcquireInvalidate = "acquire-invalidate":
        "an acquire invalidates the caches inside its scope before memory is used",
    TranslationWait = "translation-wait":
        "earlier addresses are translated before an atomic write, so that no replay repeats it",
    VolatileBits = "volatile-bits":
        "a volatile access has the bits that bypass the caches",
    VolatileWait = "volatile-wait":
        "a volatile access is complete before the next access",
    NontemporalBits = "nontemporal-bits":
        "a nontemporal or last-use access has the bits that keep it out of the caches",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
