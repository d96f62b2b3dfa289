//! Which functions of a program a rebuild has changed.
//!
//! A [`Module`] is an executable or a shared library, as a graph of functions and data. [`Build::link`]
//! joins the modules of one process, and gives each function a fingerprint of its code and of all the
//! data that it can reach. Addresses are left out: a reference counts as the name of its target. If
//! every function that a run executed has the same fingerprint in another build, that build does the
//! same. `docs/affected.md` has the argument and its limits.
//!
//! The linked file decides what the code and data are. Object files, where they match it, only add
//! what linking has erased: where unnamed data ends, and which datum an address belongs to.

mod binary;
mod build;
mod code;
mod data;
mod graph;
mod layout;
mod module;
mod objects;
mod origins;
mod reference;
mod symbols;

pub use self::build::{Build, Change, Changes, Difference, Executed, Fingerprints};
pub use self::module::Module;
pub use self::symbols::{PROBE_BYTES, Probe, Symbols};

/// Goes up when fingerprints or the order of functions change their meaning.
pub const VERSION: u32 = 1;

/// Why the functions or the data of a file cannot be told apart. Reads as the rest of a sentence about the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum Unsupported {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is not for x86-64")]
    Architecture,
    #[error("is stripped")]
    Stripped,
    #[error("is not position-independent; link it with -pie")]
    FixedAddress,
    #[error("has relocations of type {0}, which are not followed")]
    Relocation(u32),
    #[error("has indirect functions, which run before anything can be recorded")]
    IndirectFunctions,
    #[error("matches no static library in lib/, so all its data counts as one")]
    NoObjects,
    #[error("is larger than 2 GiB")]
    TooLarge,
}

impl From<object::Error> for Unsupported {
    fn from(error: object::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<std::io::Error> for Unsupported {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
