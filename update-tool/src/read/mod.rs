//! What the old text of a test says: its header, its flags, its functions and who wrote its checks.

pub(crate) mod authorship;
pub(crate) mod file_type;
pub(crate) mod flags;
pub(crate) mod header;
pub(crate) mod layout;
pub(crate) mod stale;
pub(crate) mod strays;
