//! lit's standard substitutions, which all derive from three paths.

use std::path::{Path, PathBuf};

use super::spelling::real_path;
use crate::shell::verbatim;

/// What the path substitutions of one test stand for.
#[derive(Clone, Debug)]
pub struct Paths {
    /// `%s`
    pub source: PathBuf,
    /// `%S` and `%p`
    pub source_folder: PathBuf,
    /// `%t`
    pub temporary: PathBuf,
}

impl Paths {
    /// The value of the standard substitution that `text` opens (after its `%`), and the rest.
    pub(super) fn look_up<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let file_name = |path: &Path| verbatim::protect(path.file_name().unwrap_or_default());
        let stem = || file_name(&self.temporary.with_extension(""));
        let Some((name, rest)) = text.strip_prefix('{').and_then(|inner| inner.split_once('}'))
        else {
            if let Some(rest) = text.strip_prefix("basename_t") {
                return Some((stem(), rest));
            }
            // `%/s` and `%/et` differ from `%s` and `%t` only on Windows.
            let plain = if text.starts_with("/et") {
                &text[2..]
            } else {
                text.strip_prefix(['/', ':']).unwrap_or(text)
            };
            let (letter, rest) = plain.split_at_checked(1)?;
            let path = verbatim::protect(self.by_letter(letter)?);
            return Some((
                if text.starts_with(':') { path.trim_start_matches('/').into() } else { path },
                rest,
            ));
        };
        let value = match name {
            "pathsep" => ":".into(),
            "fs-src-root" | "fs-tmp-root" | "fs-sep" => "/".into(),
            "s:basename" => file_name(&self.source),
            "s:stem" => file_name(&self.source.with_extension("")),
            "t:stem" => stem(),
            _ => match name.strip_prefix('/').unwrap_or(name).split_once(':')? {
                (letter, "real") => verbatim::protect(real_path(self.by_letter(letter)?)),
                (letter, "regex_replacement") if name.starts_with('/') => {
                    verbatim::protect(self.by_letter(letter)?)
                        .replace('@', r"\@")
                        .replace(&verbatim::protect("&"), &verbatim::protect(r"\&"))
                }
                _ => return None,
            },
        };
        Some((value, rest))
    }

    fn by_letter(&self, letter: &str) -> Option<&Path> {
        match letter {
            "s" => Some(&self.source),
            "S" | "p" => Some(&self.source_folder),
            "t" => Some(&self.temporary),
            _ => None,
        }
    }
}
