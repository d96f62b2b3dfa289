//! LLVM's backends: their names in features and folders, and in `llc --version`.

use std::ffi::OsStr;

use crate::engine::{BACKENDS, Toolchain};

/// Folders of a checkout that are not named like their backend.
const ALIASES: [(&str, &str); 3] = [("Power", "PowerPC"), ("Thumb", "ARM"), ("Thumb2", "ARM")];

/// The backends that `toolchain` has; without one, all of them.
pub fn built(toolchain: Option<&Toolchain>) -> impl Iterator<Item = &'static str> {
    let has = move |target: &str| {
        toolchain
            .is_none_or(|toolchain| toolchain.version.targets.iter().any(|name| name == target))
    };
    BACKENDS.into_iter().filter(move |(_, target)| has(target)).map(|(backend, _)| backend)
}

/// The backend that a checkout's folder of this name tests.
pub fn of_folder(name: &OsStr) -> Option<&'static str> {
    let mut names = BACKENDS.into_iter().map(|(backend, _)| (backend, backend)).chain(ALIASES);
    names.find(|(folder, _)| name.eq_ignore_ascii_case(folder)).map(|(_, backend)| backend)
}
