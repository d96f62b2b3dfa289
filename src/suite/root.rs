//! Which suite a path belongs to.

use std::path::{Path, PathBuf};

use super::config::CONFIG_FILE;

const LIT_CONFIG_FILES: [&str; 4] = ["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub folder: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It has an `atomcheck.toml`.
    Configured,
    /// `llvm/test` in a source checkout, whose lit configuration needs a build tree.
    Checkout,
    /// It has a lit configuration.
    Lit,
    Plain,
}

impl Root {
    /// The suite that begins at `folder`, if one does.
    pub fn at(folder: &Path) -> Option<Self> {
        let has = |names: &[&str]| names.iter().any(|name| folder.join(name).exists());
        let kind = if has(&[CONFIG_FILE]) {
            Kind::Configured
        } else if folder.ends_with("llvm/test") && !has(&LIT_CONFIG_FILES[..2]) {
            Kind::Checkout
        } else if has(&LIT_CONFIG_FILES) {
            Kind::Lit
        } else {
            return None;
        };
        Some(Self { folder: folder.to_owned(), kind })
    }

    /// The suite that a build tree configures at `folder`, if it does.
    pub fn of_build(folder: &Path) -> Option<Self> {
        let has_site = LIT_CONFIG_FILES[..2].iter().any(|name| folder.join(name).exists());
        has_site.then(|| Self { folder: folder.to_owned(), kind: Kind::Lit })
    }

    /// The nearest suite that holds `folder`.
    pub fn above(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }
}
