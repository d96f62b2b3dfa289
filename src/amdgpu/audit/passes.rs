//! What the passes of an `opt` command may legally do to an atomic.

use testfile::{Command, split_option};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freedom {
    /// They rewrite each atomic where it stands.
    Rewrite,
    /// They may also move, copy or delete one, as in dead code or in memory that no other thread
    /// sees. One that stays keeps its strength.
    Remove,
    /// They may make one plain, move it to other memory, or put another function's in its place.
    Weaken,
}

/// With the names that only group passes or run analyses.
const REWRITING: &[&str] = &[
    "atomic-expand",
    "amdgpu-atomic-optimizer",
    "amdgpu-codegenprepare",
    "amdgpu-late-codegenprepare",
    "amdgpu-lower-kernel-arguments",
    "amdgpu-promote-kernel-arguments",
    "infer-address-spaces",
    "function",
    "module",
    "require",
    "verify",
];

/// A part of each name.
const WEAKENING: &[&str] = &[
    "lower-atomic",
    "loweratomic",
    "globalopt",
    "inline",
    "default",
    "lto",
    "openmp-opt",
    "sw-lower-lds",
    "asan",
    "tsan",
];

impl Freedom {
    /// The widest of any of `opt`'s passes. An unknown pass may remove, but not weaken.
    pub fn of(opt: &Command) -> Self {
        let pipelines = opt.values("passes").chain(opt.values("p"));
        let listed = pipelines.flat_map(|pipeline| pipeline.split([',', '(', ')']));
        let listed = listed.filter_map(|pass| pass.split('<').next()).filter(|it| !it.is_empty());
        // The old syntax names a pass by a flag, which cannot be told from an option.
        let flags = opt.arguments().iter().filter_map(|word| split_option(word));
        let is_pass = |name: &&str| *name != "S" && !name.starts_with("verify");
        let old = flags.filter(|(_, value)| value.is_none()).map(|(name, _)| name).filter(is_pass);
        let old =
            old.filter(|name| !matches!(*name, "" | "o" | "p" | "passes" | "mtriple" | "mcpu"));
        listed.chain(old).map(Self::of_pass).max().unwrap_or(Self::Rewrite)
    }

    fn of_pass(name: &str) -> Self {
        let is_level = matches!(name.as_bytes(), [b'O', _]);
        if REWRITING.contains(&name) {
            Self::Rewrite
        } else if is_level || WEAKENING.iter().any(|part| name.contains(part)) {
            Self::Weaken
        } else {
            Self::Remove
        }
    }
}
