//! The names under which violations are reported and waived.

use std::fmt;

/// Declares [`Rule`] with each rule's name and statement.
macro_rules! rules {
    ($($rule:ident = $name:literal: $statement:literal,)*) => {
        /// One demand of the documents.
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
    WriteBackOrder = "write-back-order":
        "earlier writes are complete before the write-back that publishes them",
    InvalidateWait = "invalidate-wait":
        "an invalidate is complete before memory is used",
    LdsLoadRelease = "lds-load-release":
        "a load into LDS is complete before a release that orders LDS",
    LdsLoadWait = "lds-load-wait":
        "a load into LDS is complete before the wave accesses what it wrote",
    DataWait = "data-wait":
        "no instruction reads or overwrites a register while a load into it is in flight",
    SourceWait = "source-wait":
        "no instruction overwrites a register that an earlier one may have yet to read",
    EntryWait = "entry-wait":
        "a callable function waits for its caller's work before it uses a register or returns",
    ReturnWait = "return-wait":
        "a function's work is complete before it returns, but for stores with a counter of their own",
    BarrierWait = "barrier-wait":
        "nothing is in flight at a barrier, where a waiting wave cannot handle an exception",
    AtomicKept = "atomic-kept":
        "a pass that rewrites an atomic leaves an atomic",
    OrderingKept = "ordering-kept":
        "a rewritten atomic keeps at least its ordering, by itself or with fences",
    ScopeKept = "scope-kept":
        "a rewritten atomic keeps at least its scope",
    AddressSpaceKept = "address-space-kept":
        "a rewritten atomic stays in its address space, unless a generic pointer is narrowed",
    VolatileKept = "volatile-kept":
        "a rewritten volatile atomic stays volatile",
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
